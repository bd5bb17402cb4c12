//! A top-down splay tree over any collector's nodes. It keeps storing into old objects.

/// A collector's nodes. Side 0 has the lesser keys, and side 1 the greater.
pub trait Nodes {
    type Node: Clone;

    fn alloc(&mut self, key: usize, value: u64, children: [Option<Self::Node>; 2]) -> Self::Node;
    fn key(&self, node: &Self::Node) -> usize;
    fn value(&self, node: &Self::Node) -> u64;
    fn child(&self, node: &Self::Node, side: usize) -> Option<Self::Node>;
    fn set_child(&mut self, node: &Self::Node, side: usize, child: Option<Self::Node>);
}

/// Makes a new node the root, in place of any that has the same key.
pub fn insert<N: Nodes>(nodes: &mut N, root: &mut Option<N::Node>, (key, value): (usize, u64)) {
    let children = split(nodes, root.take(), key);
    *root = Some(nodes.alloc(key, value, children));
}

/// Splays for `key`, and gives the trees of the lesser and of the greater keys.
fn split<N: Nodes>(nodes: &mut N, mut rest: Option<N::Node>, key: usize) -> [Option<N::Node>; 2] {
    let side_of_key = |nodes: &N, node: &N::Node| {
        let other = nodes.key(node);
        (key != other).then_some(usize::from(key > other))
    };
    let (mut trees, mut tips) = ([None, None], [None, None]);
    // Hangs a subtree from the inner tip of one of the two trees.
    let mut hang = |nodes: &mut N, tree: usize, subtree: Option<N::Node>| {
        let tip = std::mem::replace(&mut tips[tree], subtree.clone());
        match tip {
            Some(tip) => nodes.set_child(&tip, 1 - tree, subtree),
            None => trees[tree] = subtree,
        }
    };

    while let Some(side) = rest.as_ref().and_then(|node| side_of_key(nodes, node))
        && let Some(mut node) = rest
    {
        if let Some(child) = nodes.child(&node, side)
            && side_of_key(nodes, &child) == Some(side)
        {
            nodes.set_child(&node, side, nodes.child(&child, 1 - side));
            nodes.set_child(&child, 1 - side, Some(node));
            node = child;
        }
        rest = nodes.child(&node, side);
        hang(nodes, 1 - side, Some(node));
    }
    for side in 0..2 {
        let subtree = rest.as_ref().and_then(|replaced| nodes.child(replaced, side));
        hang(nodes, side, subtree);
    }
    trees
}

/// Weights each value by its depth, so that the sum also vouches for the tree's shape.
pub fn sum<N: Nodes>(nodes: &N, root: Option<N::Node>) -> u64 {
    let (mut pending, mut sum) = (Vec::from_iter(root.zip(Some(1))), 0_u64);
    while let Some((node, depth)) = pending.pop() {
        sum = sum.wrapping_add(depth * nodes.value(&node));
        pending.extend((0..2).filter_map(|side| Some((nodes.child(&node, side)?, depth + 1))));
    }
    sum
}
