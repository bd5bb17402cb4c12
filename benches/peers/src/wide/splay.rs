//! A top-down splay tree over any collector's nodes. It keeps storing into old objects.

/// A collector's nodes. Side 0 has the lesser keys, and side 1 the greater.
pub trait Nodes {
    type Node: Copy;

    fn alloc(&mut self, key: usize, value: u64, children: [Option<Self::Node>; 2]) -> Self::Node;
    fn key(&self, node: Self::Node) -> usize;
    fn value(&self, node: Self::Node) -> u64;
    fn child(&self, node: Self::Node, side: usize) -> Option<Self::Node>;
    fn set_child(&mut self, node: Self::Node, side: usize, child: Option<Self::Node>);
}

/// Makes a new node the root, in place of any that has the same key.
pub fn insert<N: Nodes>(nodes: &mut N, root: &mut Option<N::Node>, (key, value): (usize, u64)) {
    let children = root.map_or([None; 2], |root| split(nodes, root, key));
    *root = Some(nodes.alloc(key, value, children));
}

/// Splays for `key`, and gives the trees of the lesser and of the greater keys.
fn split<N: Nodes>(nodes: &mut N, root: N::Node, key: usize) -> [Option<N::Node>; 2] {
    let side_of_key = |nodes: &N, node| {
        let other = nodes.key(node);
        (key != other).then_some(usize::from(key > other))
    };
    let (mut trees, mut tips) = ([None; 2], [None; 2]);
    // Hangs a subtree from the inner tip of one of the two trees.
    let mut hang = |nodes: &mut N, tree: usize, subtree: Option<N::Node>| match std::mem::replace(
        &mut tips[tree],
        subtree,
    ) {
        Some(tip) => nodes.set_child(tip, 1 - tree, subtree),
        None => trees[tree] = subtree,
    };

    let mut rest = Some(root);
    while let Some(mut node) = rest
        && let Some(side) = side_of_key(nodes, node)
    {
        if let Some(child) = nodes.child(node, side)
            && side_of_key(nodes, child) == Some(side)
        {
            nodes.set_child(node, side, nodes.child(child, 1 - side));
            nodes.set_child(child, 1 - side, Some(node));
            node = child;
        }
        rest = nodes.child(node, side);
        hang(nodes, 1 - side, Some(node));
    }
    for side in 0..2 {
        let subtree = rest.and_then(|replaced| nodes.child(replaced, side));
        hang(nodes, side, subtree);
    }
    trees
}

pub fn sum<N: Nodes>(nodes: &N, root: Option<N::Node>) -> u64 {
    let (mut pending, mut sum) = (Vec::from_iter(root), 0);
    while let Some(node) = pending.pop() {
        sum += nodes.value(node);
        pending.extend((0..2).filter_map(|side| nodes.child(node, side)));
    }
    sum
}
