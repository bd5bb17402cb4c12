//! The wide workloads on `dumpster::unsync`. They make no cycles, so its counts free everything.

use std::cell::RefCell;
use std::hint::black_box;
use std::iter;

use dumpster::Trace;
use dumpster::unsync::{Gc, coerce_gc};
use lma_peers::per_type;
use lma_peers::wide::{self, Collector, HashMap, PerType, Store, digest, put, splay, text};

pub struct Dumpster;

impl Collector for Dumpster {
    type Strings = Vector<Gc<str>>;
    type Slices = Vector<Gc<[Gc<u64>]>>;
    type Buffers = Vector<Gc<Buffer>>;
    type Types = Vector<Gc<dyn Valued>>;
    type Roots<const TEMPORARIES: usize> = Vector<Root<TEMPORARIES>>;
    type List = List;
    type Splay = Splay;
    type Maps<const KEYS: usize> = Maps<KEYS>;
}

pub trait Item {
    fn make(value: u64) -> Self;
    fn read(&self) -> u64;
}

pub struct Vector<T>(Vec<T>);

impl<T> Default for Vector<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Item> Store for Vector<T> {
    fn batch(&mut self, entries: impl Iterator<Item = (usize, u64)>) {
        entries.for_each(|(key, value)| put(&mut self.0, key, T::make(value)));
    }

    fn sum(&mut self) -> u64 {
        self.0.iter().map(T::read).sum()
    }
}

impl Item for Gc<str> {
    fn make(value: u64) -> Self {
        text(value).into()
    }

    fn read(&self) -> u64 {
        digest(self.as_bytes())
    }
}

impl Item for Gc<[Gc<u64>]> {
    fn make(value: u64) -> Self {
        vec![Gc::new(value); wide::slice_len(value)].into()
    }

    fn read(&self) -> u64 {
        self.iter().map(|leaf| **leaf).sum()
    }
}

#[derive(Trace)]
pub struct Buffer(Vec<u8>);

impl Drop for Buffer {
    fn drop(&mut self) {
        wide::count_drop();
    }
}

impl Item for Gc<Buffer> {
    fn make(value: u64) -> Self {
        Gc::new(Buffer(text(value).into()))
    }

    fn read(&self) -> u64 {
        digest(&self.0)
    }
}

#[derive(Trace)]
struct Numbered<const ROW: u8, const COLUMN: u8>(u64);

pub trait Valued: Trace {
    fn value(&self) -> u64;
}

impl<const ROW: u8, const COLUMN: u8> Valued for Numbered<ROW, COLUMN> {
    fn value(&self) -> u64 {
        self.0
    }
}

fn make_numbered<const ROW: u8, const COLUMN: u8>(value: u64) -> Gc<dyn Valued> {
    coerce_gc!(Gc::new(Numbered::<ROW, COLUMN>(value)))
}

impl Item for Gc<dyn Valued> {
    fn make(value: u64) -> Self {
        static MAKERS: PerType<fn(u64) -> Gc<dyn Valued>> = per_type!(make_numbered);
        wide::pick_type(&MAKERS, value)(value)
    }

    fn read(&self) -> u64 {
        self.value()
    }
}

/// Every pointer outside the heap is a root.
pub struct Root<const TEMPORARIES: usize>(Gc<u64>);

impl<const TEMPORARIES: usize> Item for Root<TEMPORARIES> {
    fn make(value: u64) -> Self {
        (0..TEMPORARIES).for_each(|_| _ = black_box(Gc::new(value)));
        Self(Gc::new(value))
    }

    fn read(&self) -> u64 {
        *self.0
    }
}

#[derive(Trace)]
struct Link {
    next: Option<Gc<Link>>,
    value: u64,
}

#[derive(Default)]
pub struct List(Option<Gc<Link>>);

impl Store for List {
    fn batch(&mut self, entries: impl Iterator<Item = (usize, u64)>) {
        self.0 =
            entries.fold(self.0.take(), |next, (_, value)| Some(Gc::new(Link { next, value })));
    }

    fn sum(&mut self) -> u64 {
        iter::successors(self.0.as_deref(), |link| link.next.as_deref()).map(|it| it.value).sum()
    }
}

#[derive(Trace)]
struct Node {
    children: RefCell<[Option<Gc<Node>>; 2]>,
    key: usize,
    value: Gc<u64>,
}

struct Nodes;

impl splay::Nodes for Nodes {
    type Node = Gc<Node>;

    fn alloc(&mut self, key: usize, value: u64, children: [Option<Gc<Node>>; 2]) -> Gc<Node> {
        Gc::new(Node { children: children.into(), key, value: Gc::new(value) })
    }

    fn key(&self, node: &Gc<Node>) -> usize {
        node.key
    }

    fn value(&self, node: &Gc<Node>) -> u64 {
        *node.value
    }

    fn child(&self, node: &Gc<Node>, side: usize) -> Option<Gc<Node>> {
        node.children.borrow()[side].clone()
    }

    fn set_child(&mut self, node: &Gc<Node>, side: usize, child: Option<Gc<Node>>) {
        node.children.borrow_mut()[side] = child;
    }
}

#[derive(Default)]
pub struct Splay(Option<Gc<Node>>);

impl Store for Splay {
    fn batch(&mut self, entries: impl Iterator<Item = (usize, u64)>) {
        entries.for_each(|entry| splay::insert(&mut Nodes, &mut self.0, entry));
    }

    fn sum(&mut self) -> u64 {
        splay::sum(&Nodes, self.0.clone())
    }
}

type Map = RefCell<HashMap<usize, Gc<u64>>>;

#[derive(Default)]
pub struct Maps<const KEYS: usize>(Vec<Gc<Map>>);

impl<const KEYS: usize> Store for Maps<KEYS> {
    fn batch(&mut self, entries: impl Iterator<Item = (usize, u64)>) {
        for (key, value) in entries {
            if key / KEYS == self.0.len() {
                self.0.push(Gc::new(Map::default()));
            }
            self.0[key / KEYS].borrow_mut().insert(key, Gc::new(value));
        }
    }

    fn sum(&mut self) -> u64 {
        self.0.iter().map(|map| map.borrow().values().map(|leaf| **leaf).sum::<u64>()).sum()
    }
}
