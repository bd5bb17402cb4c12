//! The tree and its edits.

use std::fmt;
use std::iter::successors;

use lma_gc::{Gc, Heap, Managed, Root};

type Link = Option<Gc<Node>>;

/// `split` puts the links in one column and the rest in another, so the collector and walks over
/// the structure read only links. Nothing else here would change without it.
#[derive(Managed, Default)]
#[managed(split)]
pub struct Node {
    parent: Link,
    previous: Link,
    next: Link,
    first_child: Link,
    last_child: Link,
    text: String,
}

#[derive(Clone, Copy)]
pub enum Place {
    Before(Gc<Node>),
    LastIn(Gc<Node>),
}

/// Why a node cannot go to a [`Place`].
#[derive(Debug, PartialEq)]
pub enum Refusal {
    InsideItself,
    NoParent,
}

pub struct Document {
    heap: Heap,
    top: Root<Node>,
}

impl Document {
    pub fn new(title: &str) -> Self {
        let heap = Heap::new();
        let top = heap.root(heap.alloc(Node { text: title.into(), ..Node::default() }));
        Self { heap, top }
    }

    pub fn top(&self) -> Gc<Node> {
        self.top.gc()
    }

    /// Gives `parent` a new last child.
    pub fn add(&mut self, parent: Gc<Node>, text: &str) -> Gc<Node> {
        let node = self.heap.alloc(Node { text: text.into(), ..Node::default() });
        self.link(node, parent, None);
        node
    }

    /// Moves `node`, with everything below it.
    pub fn place(&mut self, node: Gc<Node>, place: Place) -> Result<(), Refusal> {
        let (parent, next) = match place {
            Place::Before(next) => (self.parent(next).ok_or(Refusal::NoParent)?, Some(next)),
            Place::LastIn(parent) => (parent, None),
        };
        if self.lineage(parent).any(|ancestor| ancestor == node) {
            return Err(Refusal::InsideItself);
        }
        if next != Some(node) {
            self.detach(node);
            self.link(node, parent, next);
        }
        Ok(())
    }

    /// Takes `node` out of its parent. The links below it stay, cycles and all.
    pub fn detach(&mut self, node: Gc<Node>) {
        let fields = self.heap.view_mut(node).into_fields();
        let (previous, next) = (fields.previous.take(), fields.next.take());
        if let Some(parent) = fields.parent.take() {
            self.join(parent, previous, next);
        }
    }

    /// Keeps `node` and its tree alive, in the document or out of it.
    pub fn keep(&self, node: Gc<Node>) -> Root<Node> {
        self.heap.root(node)
    }

    /// Frees the trees that are detached and not kept, and says how many nodes they had.
    pub fn collect(&mut self) -> usize {
        let before = self.heap.stats().live_objects;
        self.heap.collect();
        before - self.heap.stats().live_objects
    }

    pub fn contains(&self, node: Gc<Node>) -> bool {
        self.heap.contains(node)
    }

    /// Puts a detached `node` into `parent`, before `next` or else last.
    fn link(&mut self, node: Gc<Node>, parent: Gc<Node>, next: Link) {
        let previous = match next {
            Some(next) => *self.heap.view(next).previous(),
            None => *self.heap.view(parent).last_child(),
        };
        self.heap.view_mut(node).set_parent(Some(parent));
        self.join(parent, previous, Some(node));
        self.join(parent, Some(node), next);
    }

    /// Makes neighbours of two children. `None` stands for that end of the row.
    fn join(&mut self, parent: Gc<Node>, left: Link, right: Link) {
        match left {
            Some(left) => self.heap.view_mut(left).set_next(right),
            None => self.heap.view_mut(parent).set_first_child(right),
        }
        match right {
            Some(right) => self.heap.view_mut(right).set_previous(left),
            None => self.heap.view_mut(parent).set_last_child(left),
        }
    }

    fn parent(&self, node: Gc<Node>) -> Link {
        *self.heap.view(node).parent()
    }

    /// The node and its ancestors.
    fn lineage(&self, node: Gc<Node>) -> impl Iterator<Item = Gc<Node>> {
        successors(Some(node), |&node| self.parent(node))
    }

    /// Every node in reading order. The links back make a stack needless.
    fn nodes(&self) -> impl Iterator<Item = Gc<Node>> {
        successors(Some(self.top()), |&node| {
            let following = || self.lineage(node).find_map(|above| *self.heap.view(above).next());
            self.heap.view(node).first_child().or_else(following)
        })
    }
}

impl fmt::Display for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.nodes().try_for_each(|node| {
            let indent = "  ".repeat(self.lineage(node).count() - 1);
            writeln!(f, "{indent}{}", self.heap.view(node).text())
        })
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::InsideItself => "a node cannot go inside itself",
            Self::NoParent => "a node without a parent has no neighbours",
        })
    }
}

impl std::error::Error for Refusal {}
