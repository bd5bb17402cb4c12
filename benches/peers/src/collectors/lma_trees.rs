//! The trees workload on any kind of lma heap.

use lma_gc::{FitsIn, Gc, Heap, Managed, Root, Sharing};
use lma_peers::workloads;

#[derive(Managed)]
pub struct Tree {
    left: Option<Gc<Tree>>,
    right: Option<Gc<Tree>>,
}

impl Tree {
    fn build<S: Sharing>(heap: &Heap<S>, depth: usize) -> Gc<Self>
    where
        Self: FitsIn<S>,
    {
        let child = || (depth > 0).then(|| Self::build(heap, depth - 1));
        heap.alloc(Self { left: child(), right: child() })
    }

    fn count(&self, heap: &Heap<impl Sharing>) -> u64 {
        let count = |child: Option<Gc<Self>>| child.map_or(0, |child| heap[child].count(heap));
        1 + count(self.left) + count(self.right)
    }
}

pub struct Trees<S: Sharing> {
    pub heap: Heap<S>,
    kept: Option<Root<Tree>>,
}

impl<S: Sharing> Trees<S> {
    pub fn on(heap: Heap<S>) -> Self {
        Self { heap, kept: None }
    }
}

impl<S: Sharing> workloads::Trees for Trees<S>
where
    Self: Default,
    Tree: FitsIn<S>,
{
    fn short_lived(&mut self, depth: usize) -> u64 {
        let tree = Tree::build(&self.heap, depth);
        let nodes = self.heap[tree].count(&self.heap);
        self.heap.safepoint();
        nodes
    }

    fn keep(&mut self, depth: usize) {
        self.kept = Some(self.heap.root(Tree::build(&self.heap, depth)));
    }

    fn count_kept(&self) -> u64 {
        let tree = self.kept.as_ref().expect("a tree was kept");
        self.heap[tree.gc()].count(&self.heap)
    }
}
