//! The wide workloads on the parent module's kind of heap, which supplies the stores that change
//! their objects. `VIEWS` has fields reached through the generated accessors.

use std::hint::black_box;
use std::iter;

use lma_gc::{AnyGc, Gc, Managed, Root};
use lma_peers::per_type;
use lma_peers::wide::{self, Collector, PerType, Store, digest, put, splay, text};

use super::{Heap, Maps, Node, Nodes, new_heap};

pub struct Lma<const VIEWS: bool>;

impl<const VIEWS: bool> Collector for Lma<VIEWS> {
    type Strings = Rooted<Vec<Gc<str>>>;
    type Slices = Rooted<Vec<Gc<[Gc<u64>]>>>;
    type Buffers = Rooted<Vec<Gc<Buffer>>>;
    type Types = Rooted<Vec<Tagged>>;
    type Roots<const TEMPORARIES: usize> = Roots<TEMPORARIES>;
    type List = Rooted<List<VIEWS>>;
    type Splay = Rooted<Splay<VIEWS>>;
    type Maps<const KEYS: usize> = Rooted<Maps<KEYS>>;
}

/// The top of a store. It lies outside the heap, like an interpreter's stack.
pub trait Structure: Managed + Default + Sync {
    fn store(&mut self, heap: &mut Heap, key: usize, value: u64);
    fn sum(&self, heap: &mut Heap) -> u64;
}

pub struct Rooted<S> {
    heap: Heap,
    top: S,
}

impl<S: Structure> Default for Rooted<S> {
    fn default() -> Self {
        Self { heap: new_heap(), top: S::default() }
    }
}

impl<S: Structure> Store for Rooted<S> {
    fn batch(&mut self, entries: impl Iterator<Item = (usize, u64)>) {
        entries.for_each(|(key, value)| self.top.store(&mut self.heap, key, value));
        self.heap.safepoint_with(&self.top);
    }

    fn sum(&mut self) -> u64 {
        self.top.sum(&mut self.heap)
    }
}

pub trait Item: Managed + Sync {
    fn make(heap: &Heap, value: u64) -> Self;
    fn read(&self, heap: &Heap) -> u64;
}

impl<T: Item> Structure for Vec<T> {
    fn store(&mut self, heap: &mut Heap, key: usize, value: u64) {
        put(self, key, T::make(heap, value));
    }

    fn sum(&self, heap: &mut Heap) -> u64 {
        self.iter().map(|item| item.read(heap)).sum()
    }
}

impl Item for Gc<str> {
    fn make(heap: &Heap, value: u64) -> Self {
        heap.alloc_str(text(value))
    }

    fn read(&self, heap: &Heap) -> u64 {
        digest(heap[self].as_bytes())
    }
}

impl Item for Gc<[Gc<u64>]> {
    fn make(heap: &Heap, value: u64) -> Self {
        let leaf = heap.alloc(value);
        heap.alloc_slice_from_fn(wide::slice_len(value), |_| leaf)
    }

    fn read(&self, heap: &Heap) -> u64 {
        heap[self].iter().map(|leaf| heap[leaf]).sum()
    }
}

#[derive(Managed)]
pub struct Buffer(Vec<u8>);

impl Drop for Buffer {
    fn drop(&mut self) {
        wide::count_drop();
    }
}

impl Item for Gc<Buffer> {
    fn make(heap: &Heap, value: u64) -> Self {
        heap.alloc(Buffer(text(value).into()))
    }

    fn read(&self, heap: &Heap) -> u64 {
        digest(&heap[self].0)
    }
}

#[derive(Managed)]
struct Numbered<const ROW: u8, const COLUMN: u8>(u64);

/// An object of any type, and the way to read it.
#[derive(Managed)]
pub struct Tagged(AnyGc, fn(&Heap, AnyGc) -> u64);

fn make_numbered<const ROW: u8, const COLUMN: u8>(heap: &Heap, value: u64) -> Tagged {
    Tagged(heap.alloc(Numbered::<ROW, COLUMN>(value)).erase(), |heap, object| {
        heap[heap.downcast::<Numbered<ROW, COLUMN>>(object).expect("the tag is true")].0
    })
}

impl Item for Tagged {
    fn make(heap: &Heap, value: u64) -> Self {
        static MAKERS: PerType<fn(&Heap, u64) -> Tagged> = per_type!(make_numbered);
        wide::pick_type(&MAKERS, value)(heap, value)
    }

    fn read(&self, heap: &Heap) -> u64 {
        self.1(heap, self.0)
    }
}

pub struct Roots<const TEMPORARIES: usize> {
    heap: Heap,
    roots: Vec<Root<u64>>,
}

impl<const TEMPORARIES: usize> Default for Roots<TEMPORARIES> {
    fn default() -> Self {
        Self { heap: new_heap(), roots: Vec::new() }
    }
}

impl<const TEMPORARIES: usize> Store for Roots<TEMPORARIES> {
    fn batch(&mut self, entries: impl Iterator<Item = (usize, u64)>) {
        let Self { heap, roots } = self;
        for (key, value) in entries {
            (0..TEMPORARIES).for_each(|_| _ = black_box(heap.alloc(value)));
            put(roots, key, heap.root(heap.alloc(value)));
        }
        heap.safepoint();
    }

    fn sum(&mut self) -> u64 {
        self.roots.iter().map(|root| self.heap[root]).sum()
    }
}

#[derive(Managed)]
struct Link {
    next: Option<Gc<Link>>,
    value: u64,
}

#[derive(Managed, Default)]
pub struct List<const VIEWS: bool>(Option<Gc<Link>>);

impl<const VIEWS: bool> Structure for List<VIEWS> {
    fn store(&mut self, heap: &mut Heap, _: usize, value: u64) {
        self.0 = Some(heap.alloc(Link { next: self.0, value }));
    }

    fn sum(&self, heap: &mut Heap) -> u64 {
        if VIEWS {
            let view = |link: Option<Gc<Link>>| link.map(|link| heap.view(link));
            iter::successors(view(self.0), |link| view(*link.next())).map(|link| link.value()).sum()
        } else {
            let get = |link: Option<Gc<Link>>| link.map(|link| &heap[link]);
            iter::successors(get(self.0), |link| get(link.next)).map(|link| link.value).sum()
        }
    }
}

#[derive(Managed, Default)]
pub struct Splay<const VIEWS: bool>(Option<Gc<Node>>);

impl<const VIEWS: bool> Structure for Splay<VIEWS> {
    fn store(&mut self, heap: &mut Heap, key: usize, value: u64) {
        splay::insert(&mut Nodes::<VIEWS>(heap), &mut self.0, (key, value));
    }

    fn sum(&self, heap: &mut Heap) -> u64 {
        splay::sum(&Nodes::<VIEWS>(heap), self.0)
    }
}
