//! The wide workloads on lma, through its safe API and with its default settings.

use std::hint::black_box;
use std::iter;

use lma_gc::{AnyGc, Gc, Heap, Managed, Root};
use lma_peers::per_type;
use lma_peers::wide::{self, Collector, HashMap, PerType, Store, digest, put, splay, text};

pub struct Lma;

impl Collector for Lma {
    type Strings = Vector<Gc<str>>;
    type Slices = Vector<Gc<[Gc<u64>]>>;
    type Buffers = Vector<Gc<Buffer>>;
    type Types = Vector<Tagged>;
    type Roots<const TEMPORARIES: usize> = Roots<TEMPORARIES>;
    type List = List;
    type Splay = Splay;
    type Maps<const KEYS: usize> = Maps<KEYS>;
}

pub trait Item: Managed {
    fn make(heap: &Heap, value: u64) -> Self;
    fn read(&self, heap: &Heap) -> u64;
}

/// The vector is outside the heap, like an interpreter's stack.
pub struct Vector<T> {
    heap: Heap,
    items: Vec<T>,
}

impl<T> Default for Vector<T> {
    fn default() -> Self {
        Self { heap: Heap::new(), items: Vec::new() }
    }
}

impl<T: Item> Store for Vector<T> {
    fn batch(&mut self, entries: impl Iterator<Item = (usize, u64)>) {
        entries.for_each(|(key, value)| put(&mut self.items, key, T::make(&self.heap, value)));
        self.heap.safepoint_with(&self.items);
    }

    fn sum(&self) -> u64 {
        self.items.iter().map(|item| item.read(&self.heap)).sum()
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

#[derive(Default)]
pub struct Roots<const TEMPORARIES: usize> {
    heap: Heap,
    roots: Vec<Root<u64>>,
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

    fn sum(&self) -> u64 {
        self.roots.iter().map(|root| self.heap[root]).sum()
    }
}

#[derive(Managed)]
struct Link {
    next: Option<Gc<Link>>,
    value: u64,
}

#[derive(Default)]
pub struct List {
    heap: Heap,
    head: Option<Gc<Link>>,
}

impl Store for List {
    fn batch(&mut self, entries: impl Iterator<Item = (usize, u64)>) {
        let Self { heap, head } = self;
        *head = entries.fold(*head, |next, (_, value)| Some(heap.alloc(Link { next, value })));
        heap.safepoint_with(head);
    }

    fn sum(&self) -> u64 {
        let links = iter::successors(self.head, |&link| self.heap[link].next);
        links.map(|link| self.heap[link].value).sum()
    }
}

#[derive(Managed)]
pub struct Node {
    children: [Option<Gc<Node>>; 2],
    key: usize,
    value: Gc<u64>,
}

#[derive(Default)]
struct Nodes(Heap);

impl splay::Nodes for Nodes {
    type Node = Gc<Node>;

    fn alloc(&mut self, key: usize, value: u64, children: [Option<Gc<Node>>; 2]) -> Gc<Node> {
        self.0.alloc(Node { children, key, value: self.0.alloc(value) })
    }

    fn key(&self, node: Gc<Node>) -> usize {
        self.0[node].key
    }

    fn value(&self, node: Gc<Node>) -> u64 {
        self.0[self.0[node].value]
    }

    fn child(&self, node: Gc<Node>, side: usize) -> Option<Gc<Node>> {
        self.0[node].children[side]
    }

    fn set_child(&mut self, node: Gc<Node>, side: usize, child: Option<Gc<Node>>) {
        self.0[node].children[side] = child;
    }
}

#[derive(Default)]
pub struct Splay {
    nodes: Nodes,
    root: Option<Gc<Node>>,
}

impl Store for Splay {
    fn batch(&mut self, entries: impl Iterator<Item = (usize, u64)>) {
        entries.for_each(|entry| splay::insert(&mut self.nodes, &mut self.root, entry));
        self.nodes.0.safepoint_with(&self.root);
    }

    fn sum(&self) -> u64 {
        splay::sum(&self.nodes, self.root)
    }
}

#[derive(Default)]
pub struct Maps<const KEYS: usize> {
    heap: Heap,
    maps: Vec<Gc<HashMap<usize, Gc<u64>>>>,
}

impl<const KEYS: usize> Store for Maps<KEYS> {
    fn batch(&mut self, entries: impl Iterator<Item = (usize, u64)>) {
        let Self { heap, maps } = self;
        for (key, value) in entries {
            if key / KEYS == maps.len() {
                maps.push(heap.alloc(HashMap::default()));
            }
            let leaf = heap.alloc(value);
            heap[maps[key / KEYS]].insert(key, leaf);
        }
        heap.safepoint_with(maps);
    }

    fn sum(&self) -> u64 {
        self.maps.iter().flat_map(|map| self.heap[map].values()).map(|leaf| self.heap[leaf]).sum()
    }
}
