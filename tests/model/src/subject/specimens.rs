//! The Rust types behind each [`Shape`].

use std::cell::{Cell, RefCell};
use std::marker::PhantomData;
use std::ptr;
use std::rc::Rc;

use lma_gc::{AnyGc, Error, Heap, Managed};

use crate::{Kind, Shape};

pub type Edge = Option<AnyGc>;

/// What an object is made from, besides its edges.
pub struct Seed {
    /// Its payload derives from this, so that one object cannot pass for another.
    pub number: u64,
    pub shape: Shape,
    /// How often its destructor has run, if it is a guard.
    pub drops: Rc<Cell<u32>>,
}

/// What an object holds now.
pub struct Contents {
    pub edges: Vec<Edge>,
    pub payload_is_intact: bool,
    /// Where its edges and its payload lie.
    pub addresses: [usize; 2],
}

/// The edges of a new object, given its own handle if it has one yet.
pub type Birth<'a> = &'a dyn Fn(Edge) -> Vec<Edge>;

/// Makes, reads and writes the objects of one type.
pub trait Specimen {
    fn create(&self, heap: &Heap, seed: &Seed, cyclic: bool, edges: Birth) -> Result<AnyGc, Error>;
    fn read(&self, heap: &Heap, gc: AnyGc, seed: &Seed) -> Result<Contents, Error>;
    fn store(&self, heap: &mut Heap, gc: AnyGc, field: usize, edge: Edge) -> Result<(), Error>;
}

pub fn specimen(Shape { kind, split, .. }: Shape) -> &'static dyn Specimen {
    fn record<F: Fields, P: Payload>(split: bool) -> &'static dyn Specimen {
        if split { &PhantomData::<Split<F, P>> } else { &PhantomData::<Whole<F, P>> }
    }
    match kind {
        Kind::Leaf => record::<[Edge; 0], u64>(split),
        Kind::Node => record::<[Edge; 2], u64>(split),
        Kind::Guard => record::<[Edge; 2], Guard>(split),
        Kind::Cell => record::<RefCell<[Edge; 2]>, u64>(split),
        Kind::Aligned => record::<[Edge; 2], Aligned>(split),
        Kind::Large => record::<[Edge; 2], [u64; 5000]>(split),
        Kind::Vec => record::<Vec<Edge>, String>(split),
        Kind::Slice => &Slice,
        Kind::Text => &Text,
    }
}

#[derive(Managed)]
struct Whole<F, P> {
    fields: F,
    payload: P,
}

#[derive(Managed)]
#[managed(split)]
struct Split<F, P> {
    payload: P,
    fields: F,
}

macro_rules! record_specimen {
    ($($record:ident),*) => {$(
        impl<F: Fields, P: Payload> Specimen for PhantomData<$record<F, P>> {
            fn create(&self, heap: &Heap, seed: &Seed, cyclic: bool, edges: Birth) -> Result<AnyGc, Error> {
                let make = |own| $record { fields: F::new(edges(own)), payload: P::new(seed) };
                let gc = if cyclic {
                    heap.try_alloc_cyclic(|own| make(Some(own.erase())))?
                } else {
                    heap.try_alloc(make(None))?
                };
                Ok(gc.erase())
            }

            fn read(&self, heap: &Heap, gc: AnyGc, seed: &Seed) -> Result<Contents, Error> {
                let view = heap.try_view(heap.downcast::<$record<F, P>>(gc)?)?;
                Ok(Contents {
                    edges: view.fields().edges(),
                    payload_is_intact: view.payload().is_from(seed),
                    addresses: [address(view.fields()), address(view.payload())],
                })
            }

            fn store(&self, heap: &mut Heap, gc: AnyGc, field: usize, edge: Edge) -> Result<(), Error> {
                let gc = heap.downcast::<$record<F, P>>(gc)?;
                let fields = heap.try_view(gc)?.fields();
                if let Some(cell) = fields.as_cell() {
                    cell.borrow_mut()[field] = edge;
                    return Ok(());
                }
                let mut edges = fields.edges();
                edges[field] = edge;
                // Even fields go through the setter, and odd ones through a plain `&mut`.
                let mut view = heap.try_view_mut(gc)?;
                match field % 2 {
                    0 => view.set_fields(F::new(edges)),
                    _ => *view.fields_mut() = F::new(edges),
                }
                Ok(())
            }
        }
    )*};
}

record_specimen!(Whole, Split);

struct Slice;

impl Specimen for Slice {
    fn create(&self, heap: &Heap, _: &Seed, _: bool, edges: Birth) -> Result<AnyGc, Error> {
        Ok(heap.try_alloc_slice(&edges(None))?.erase())
    }

    fn read(&self, heap: &Heap, gc: AnyGc, _: &Seed) -> Result<Contents, Error> {
        let edges = heap.get(heap.downcast::<[Edge]>(gc)?)?;
        let addresses = [address(edges); 2];
        Ok(Contents { edges: edges.to_vec(), payload_is_intact: true, addresses })
    }

    fn store(&self, heap: &mut Heap, gc: AnyGc, field: usize, edge: Edge) -> Result<(), Error> {
        let gc = heap.downcast::<[Edge]>(gc)?;
        match field % 2 {
            0 => heap.slice_mut(gc, field..=field)?[0] = edge,
            _ => heap[gc][field] = edge,
        }
        Ok(())
    }
}

struct Text;

impl Specimen for Text {
    fn create(&self, heap: &Heap, seed: &Seed, _: bool, _: Birth) -> Result<AnyGc, Error> {
        Ok(heap.try_alloc_str(&<String as Payload>::new(seed))?.erase())
    }

    fn read(&self, heap: &Heap, gc: AnyGc, seed: &Seed) -> Result<Contents, Error> {
        let text = heap.get(heap.downcast::<str>(gc)?)?;
        let payload_is_intact = text == <String as Payload>::new(seed);
        Ok(Contents { edges: Vec::new(), payload_is_intact, addresses: [address(text); 2] })
    }

    fn store(&self, _: &mut Heap, _: AnyGc, _: usize, _: Edge) -> Result<(), Error> {
        Err(Error::OutOfRange { len: 0 })
    }
}

fn address<T: ?Sized>(value: &T) -> usize {
    ptr::from_ref(value).addr()
}

/// The part of a struct that holds its edges.
trait Fields: Managed {
    fn new(edges: Vec<Edge>) -> Self;
    fn edges(&self) -> Vec<Edge>;

    fn as_cell(&self) -> Option<&RefCell<[Edge]>> {
        None
    }
}

impl<const N: usize> Fields for [Edge; N] {
    fn new(edges: Vec<Edge>) -> Self {
        std::array::from_fn(|field| edges[field])
    }

    fn edges(&self) -> Vec<Edge> {
        self.to_vec()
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

impl Fields for RefCell<[Edge; 2]> {
    fn new(edges: Vec<Edge>) -> Self {
        Self::new(Fields::new(edges))
    }

    fn edges(&self) -> Vec<Edge> {
        self.borrow().to_vec()
    }

    fn as_cell(&self) -> Option<&RefCell<[Edge]>> {
        Some(self)
    }
}

/// The part of a struct that holds no edges.
trait Payload: Managed + PartialEq {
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
struct Aligned(u64);

impl Payload for Aligned {
    fn new(seed: &Seed) -> Self {
        Self(seed.number)
    }

    fn is_from(&self, seed: &Seed) -> bool {
        ptr::from_ref(self).is_aligned() && self.0 == seed.number
    }
}

#[derive(Managed, PartialEq)]
struct Guard(#[managed(skip)] Rc<Cell<u32>>);

impl Payload for Guard {
    fn new(seed: &Seed) -> Self {
        Self(Rc::clone(&seed.drops))
    }

    fn is_from(&self, seed: &Seed) -> bool {
        Rc::ptr_eq(&self.0, &seed.drops)
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        self.0.update(|drops| drops + 1);
    }
}
