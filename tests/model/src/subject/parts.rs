//! What specimens are made of: fields that hold edges, and payloads that hold none.

use std::any::Any;
use std::cell::RefCell;
use std::ptr;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, RwLock};

use lma_gc::{AnyGc, AtomicGc, Ephemeron, Heap, Managed, Sharing, Weak, WeakMap};

use super::specimens::{Edge, Seed};

pub type AtomicEdge = AtomicGc<dyn Any>;

/// A place for one edge.
pub trait Slot: Managed {
    fn new(edge: Edge) -> Self;
    fn edge(&self) -> Edge;
}

impl Slot for Edge {
    fn new(edge: Edge) -> Self {
        edge
    }

    fn edge(&self) -> Edge {
        *self
    }
}

impl Slot for AtomicEdge {
    fn new(edge: Edge) -> Self {
        Self::new(edge)
    }

    fn edge(&self) -> Edge {
        self.load()
    }
}

/// The part of a struct that holds its edges.
pub trait Fields: Managed {
    fn new(edges: Vec<Edge>) -> Self;
    fn edges(&self) -> Vec<Edge>;
}

/// Fields that change through a shared reference.
pub trait Interior: Fields {
    fn store(&self, field: usize, edge: Edge);
}

impl<E: Slot, const N: usize> Fields for [E; N] {
    fn new(edges: Vec<Edge>) -> Self {
        std::array::from_fn(|field| E::new(edges[field]))
    }

    fn edges(&self) -> Vec<Edge> {
        self.iter().map(E::edge).collect()
    }
}

impl<const N: usize> Interior for [AtomicEdge; N] {
    fn store(&self, field: usize, edge: Edge) {
        self[field].store(edge);
    }
}

impl Fields for Vec<Edge> {
    fn new(edges: Vec<Edge>) -> Self {
        edges
    }

    fn edges(&self) -> Vec<Edge> {
        self.clone()
    }
}

macro_rules! in_cell {
    ($($cell:ty, |$it:ident| $read:expr, $write:expr;)*) => {$(
        impl Fields for $cell {
            fn new(edges: Vec<Edge>) -> Self {
                Self::new(Fields::new(edges))
            }

            fn edges(&self) -> Vec<Edge> {
                let $it = self;
                $read.to_vec()
            }
        }

        impl Interior for $cell {
            fn store(&self, field: usize, edge: Edge) {
                let $it = self;
                $write[field] = edge;
            }
        }
    )*};
}

in_cell! {
    RefCell<[Edge; 2]>, |cell| cell.borrow(), cell.borrow_mut();
    Mutex<[Edge; 2]>, |mutex| mutex.lock().unwrap(), mutex.lock().unwrap();
    RwLock<Vec<Edge>>, |lock| lock.read().unwrap(), lock.write().unwrap();
}

/// The rest of a struct: data, or ties.
pub trait Payload: Managed {
    fn new(seed: &Seed) -> Self;

    fn is_from(&self, _: &Seed) -> bool {
        true
    }

    /// Takes out the tie of `key`, and makes another if there is a `value`.
    fn tie(&self, _: &Heap<impl Sharing>, _key: AnyGc, _value: Option<Edge>) {
        unreachable!("the model allows ties only in the kinds that have them");
    }

    /// The ties that the program can still see.
    fn ties(&self, _: &Heap<impl Sharing>) -> Vec<(AnyGc, Edge)> {
        Vec::new()
    }
}

pub type Weaks = Mutex<Vec<Weak<dyn Any>>>;
pub type Ephemerons = Mutex<Vec<Ephemeron<dyn Any, Edge>>>;
pub type Map = WeakMap<dyn Any, Edge>;

impl Payload for Weaks {
    fn new(_: &Seed) -> Self {
        Self::default()
    }

    fn tie(&self, _: &Heap<impl Sharing>, key: AnyGc, value: Option<Edge>) {
        let mut list = self.lock().unwrap();
        list.retain(|&weak| weak != key.downgrade());
        list.extend(value.map(|_| key.downgrade()));
    }

    fn ties(&self, heap: &Heap<impl Sharing>) -> Vec<(AnyGc, Edge)> {
        self.lock().unwrap().iter().filter_map(|&weak| Some((heap.upgrade(weak)?, None))).collect()
    }
}

impl Payload for Ephemerons {
    fn new(_: &Seed) -> Self {
        Self::default()
    }

    fn tie(&self, heap: &Heap<impl Sharing>, key: AnyGc, value: Option<Edge>) {
        let mut list = self.lock().unwrap();
        list.retain(|pair| pair.get(heap).is_none_or(|(other, _)| other != key));
        list.extend(value.map(|value| Ephemeron::new(key, value)));
    }

    fn ties(&self, heap: &Heap<impl Sharing>) -> Vec<(AnyGc, Edge)> {
        self.lock().unwrap().iter().filter_map(|pair| pair.get(heap)).collect()
    }
}

impl Payload for Map {
    fn new(_: &Seed) -> Self {
        Self::default()
    }

    fn tie(&self, _: &Heap<impl Sharing>, key: AnyGc, value: Option<Edge>) {
        match value {
            Some(value) => self.insert(key, value),
            None => self.remove(key),
        };
    }

    fn ties(&self, _: &Heap<impl Sharing>) -> Vec<(AnyGc, Edge)> {
        self.to_vec()
    }
}

impl<const N: usize> Payload for [u64; N] {
    fn new(seed: &Seed) -> Self {
        [seed.number; N]
    }

    fn is_from(&self, seed: &Seed) -> bool {
        *self == Self::new(seed)
    }
}

impl Payload for String {
    fn new(seed: &Seed) -> Self {
        let word = format!("{} ", seed.number);
        let mut text = word.repeat(seed.shape.len.div_ceil(word.len()));
        text.truncate(seed.shape.len);
        text
    }

    fn is_from(&self, seed: &Seed) -> bool {
        *self == <Self as Payload>::new(seed)
    }
}

#[derive(Managed)]
#[repr(align(256))]
pub struct Aligned(u64);

impl Payload for Aligned {
    fn new(seed: &Seed) -> Self {
        Self(seed.number)
    }

    fn is_from(&self, seed: &Seed) -> bool {
        ptr::from_ref(self).is_aligned() && self.0 == seed.number
    }
}

#[derive(Managed)]
pub struct Guard(#[managed(skip)] Arc<AtomicU32>);

impl Payload for Guard {
    fn new(seed: &Seed) -> Self {
        Self(Arc::clone(&seed.drops))
    }

    fn is_from(&self, seed: &Seed) -> bool {
        Arc::ptr_eq(&self.0, &seed.drops)
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        self.0.fetch_add(1, Relaxed);
    }
}
