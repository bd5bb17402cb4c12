//! Random graphs against a plain model of reachability.

use std::collections::{BTreeMap, BTreeSet};

use lma_gc::{AnyGc, Gc, Heap, Managed, Root};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;

use crate::{DropLog, Token, seeded};

type Edges = [Option<AnyGc>; 3];

#[derive(Managed)]
struct Whole(Edges, Token);

#[derive(Managed)]
#[managed(split)]
struct Split(Token, Box<Edges>);

/// The first element has the edges, and the others only set the size class.
type Slice = [Option<Whole>];

#[derive(Clone, Copy)]
enum Vertex {
    Whole(Gc<Whole>),
    Split(Gc<Split>),
    Slice(Gc<Slice>),
}

impl Vertex {
    fn new(heap: &Heap, edges: Edges, token: Token, kind: usize) -> Self {
        match kind {
            0 => Self::Whole(heap.alloc(Whole(edges, token))),
            1 => Self::Split(heap.alloc(Split(token, Box::new(edges)))),
            len => {
                let mut first = Some(Whole(edges, token));
                Self::Slice(heap.alloc_slice_from_fn(len, |_| first.take()))
            }
        }
    }

    fn erase(self) -> AnyGc {
        match self {
            Self::Whole(gc) => gc.erase(),
            Self::Split(gc) => gc.erase(),
            Self::Slice(gc) => gc.erase(),
        }
    }

    fn edges(self, heap: &mut Heap) -> &mut Edges {
        match self {
            Self::Whole(gc) => &mut heap[gc].0,
            Self::Split(gc) => heap.view_mut(gc).into_fields().1,
            Self::Slice(gc) => &mut heap[gc][0].as_mut().unwrap().0,
        }
    }
}

#[derive(Clone, Debug)]
enum Step {
    /// Allocates a list, whose first vertex points to an older one.
    Grow {
        kind: usize,
        len: usize,
        onto: Index,
    },
    Link {
        from: Index,
        edge: usize,
        to: Option<Index>,
    },
    Root(Index),
    Unroot(Index),
    Collect {
        extra: Option<Index>,
    },
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        3 => (0..5usize, prop_oneof![9 => 1..4usize, 1 => 60..200usize], any::<Index>())
            .prop_map(|(kind, len, onto)| Step::Grow { kind, len, onto }),
        6 => (any::<Index>(), 0..3usize, any::<Option<Index>>())
            .prop_map(|(from, edge, to)| Step::Link { from, edge, to }),
        2 => any::<Index>().prop_map(Step::Root),
        1 => any::<Index>().prop_map(Step::Unroot),
        1 => any::<Option<Index>>().prop_map(|extra| Step::Collect { extra }),
    ]
}

#[derive(Default)]
struct World {
    heap: Heap,
    log: DropLog,
    /// Every vertex that there has been, by id.
    vertices: Vec<Vertex>,
    /// The edges of the live ones.
    model: BTreeMap<usize, [Option<usize>; 3]>,
    roots: Vec<(usize, Root<dyn std::any::Any>)>,
}

impl World {
    fn pick(&self, index: Index) -> Option<usize> {
        self.model.keys().nth(index.index(self.model.len().max(1))).copied()
    }

    fn handle(&self, id: Option<usize>) -> Option<AnyGc> {
        id.map(|id| self.vertices[id].erase())
    }

    /// Gives `None` if the step needs an object and there is none.
    fn apply(&mut self, step: Step) -> Option<()> {
        match step {
            Step::Grow { kind, len, onto } => {
                let mut next = self.pick(onto);
                for id in (self.vertices.len()..).take(len) {
                    let edges = [self.handle(next), None, None];
                    self.vertices.push(Vertex::new(&self.heap, edges, self.log.token(id), kind));
                    self.model.insert(id, [next.replace(id), None, None]);
                }
            }
            Step::Link { from, edge, to } => {
                let (from, to) = (self.pick(from)?, to.and_then(|to| self.pick(to)));
                self.vertices[from].edges(&mut self.heap)[edge] = self.handle(to);
                self.model.get_mut(&from)?[edge] = to;
            }
            Step::Root(index) => {
                let id = self.pick(index)?;
                self.roots.push((id, self.heap.root(self.vertices[id].erase())));
            }
            Step::Unroot(index) => {
                let last = self.roots.len().checked_sub(1)?;
                drop(self.roots.swap_remove(index.index(last + 1)));
            }
            Step::Collect { extra } => self.collect(extra.and_then(|extra| self.pick(extra))),
        }
        Some(())
    }

    fn collect(&mut self, extra: Option<usize>) {
        let mut unreached: BTreeSet<_> = self.model.keys().copied().collect();
        let mut pending: Vec<_> = self.roots.iter().map(|(id, _)| *id).chain(extra).collect();
        while let Some(id) = pending.pop() {
            if unreached.remove(&id) {
                pending.extend(self.model[&id].iter().flatten());
            }
        }
        self.model.retain(|id, _| !unreached.contains(id));

        assert_eq!(self.log.take(), [], "only a collection runs destructors");
        self.heap.collect_with(&self.handle(extra));
        assert_eq!(self.log.take(), Vec::from_iter(unreached));
        for (id, vertex) in self.vertices.iter().enumerate() {
            assert_eq!(self.heap.contains(vertex.erase()), self.model.contains_key(&id));
        }
        for (&id, edges) in &self.model {
            let expected = edges.map(|to| self.handle(to));
            assert_eq!(*self.vertices[id].edges(&mut self.heap), expected);
        }
    }
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn exactly_the_unreachable_are_freed_and_each_is_dropped_once(steps in vec(step(), 0..150)) {
        let mut world = World::default();
        for step in steps {
            world.apply(step);
        }
        world.collect(None);
        assert_eq!(world.heap.verify().unwrap().reachable_objects, world.model.len());
        drop(world.heap);
        assert_eq!(world.log.take(), Vec::from_iter(world.model.into_keys()));
    }
}
