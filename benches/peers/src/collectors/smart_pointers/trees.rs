//! The trees workload, for the parent module's `Gc`, `Trace` and `object!`.

use lma_peers::workloads;

use super::{Gc, Trace};

object! {
    #[derive(Trace)]
    struct Tree {
        left: Option<Gc<Tree>>,
        right: Option<Gc<Tree>>,
    }
}

impl Tree {
    fn build(depth: usize) -> Gc<Self> {
        let child = || (depth > 0).then(|| Self::build(depth - 1));
        Gc::new(Self { left: child(), right: child() })
    }

    fn count(&self) -> u64 {
        1 + self.left.as_deref().map_or(0, Self::count)
            + self.right.as_deref().map_or(0, Self::count)
    }
}

#[derive(Default)]
pub struct Trees(Option<Gc<Tree>>);

impl workloads::Trees for Trees {
    fn short_lived(&mut self, depth: usize) -> u64 {
        Tree::build(depth).count()
    }

    fn keep(&mut self, depth: usize) {
        self.0 = Some(Tree::build(depth));
    }

    fn count_kept(&self) -> u64 {
        self.0.as_ref().expect("a tree was kept").count()
    }
}
