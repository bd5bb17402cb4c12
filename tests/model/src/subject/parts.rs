//! What specimens are made of: fields that hold edges, and payloads that hold none.

use std::any::Any;
use std::cell::RefCell;
use std::ptr;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, RwLock};

use lma_gc::{AtomicGc, Managed};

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

/// The part of a struct that holds no edges.
pub trait Payload: Managed + PartialEq {
    fn new(seed: &Seed) -> Self;

    fn is_from(&self, seed: &Seed) -> bool {
        *self == Self::new(seed)
    }
}

impl Payload for u64 {
    fn new(seed: &Seed) -> Self {
        seed.number
    }
}

impl<const N: usize> Payload for [u64; N] {
    fn new(seed: &Seed) -> Self {
        [seed.number; N]
    }
}

impl Payload for String {
    fn new(seed: &Seed) -> Self {
        let word = format!("{} ", seed.number);
        let mut text = word.repeat(seed.shape.len.div_ceil(word.len()));
        text.truncate(seed.shape.len);
        text
    }
}

#[derive(Managed, PartialEq)]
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

impl PartialEq for Guard {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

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
