//! The Rust types behind each [`Shape`].

use std::any::Any;
use std::cell::RefCell;
use std::convert::identity;
use std::ptr;
use std::sync::atomic::AtomicU32;
use std::sync::{Arc, Mutex, RwLock};

use lma_gc::{AnyGc, Error, Exclusive, FitsIn, Heap, Local, Managed, Mutator, Record, RootsIn};
use lma_gc::{Finalizing, Sendable, Shared, Sharing, Unsplit, View, ViewMut};

use super::parts::{Aligned, AtomicEdge, Fields, Guard, Interior, Payload, Slot};
use super::parts::{Ephemerons, Map, Weaks};
use crate::{Kind, Shape};

pub type Edge = Option<AnyGc>;

/// What an object is made from, besides its edges.
#[derive(Clone)]
pub struct Seed {
    /// Its payload derives from this, so that one object cannot pass for another.
    pub number: u64,
    pub shape: Shape,
    /// How often its destructor has run, if it is a guard.
    pub drops: Arc<AtomicU32>,
}

/// What an object holds now.
pub struct Contents {
    pub edges: Vec<Edge>,
    pub ties: Vec<(AnyGc, Edge)>,
    pub payload_is_intact: bool,
    /// Where its edges and its payload lie.
    pub addresses: [usize; 2],
}

/// The edges of a new object, given its own handle if it has one yet.
pub type Birth<'a> = &'a dyn Fn(Edge) -> Vec<Edge>;

/// Makes, reads and writes the objects of one type.
pub struct Specimen<S: Sharing> {
    pub create: fn(&Heap<S>, &Seed, bool, Birth) -> Result<AnyGc, Error>,
    pub read: fn(&Reader<S>, AnyGc, &Seed) -> Result<Contents, Error>,
    pub store: Store<S>,
    pub tie: Tie<S>,
}

/// Who is reading an object.
pub enum Reader<'h, S: Sharing> {
    Program(&'h Heap<S>),
    Finalizer(Finalizing<'h, S>),
}

impl<'h, S: Sharing> Reader<'h, S> {
    fn heap(&self) -> &'h Heap<S> {
        match self {
            Self::Program(heap) => heap,
            Self::Finalizer(dead) => dead.heap(),
        }
    }

    fn get<T: Unsplit + ?Sized>(&self, gc: AnyGc) -> Result<&'h T, Error> {
        match self {
            Self::Program(heap) => heap.get(heap.downcast::<T>(gc)?),
            Self::Finalizer(dead) => dead.get(dead.downcast(gc)?),
        }
    }

    pub fn can_read(&self, gc: AnyGc) -> bool {
        match self {
            Self::Program(heap) => heap.contains(gc),
            Self::Finalizer(dead) => dead.downcast::<dyn Any>(gc).is_ok(),
        }
    }

    fn parts<T: Struct>(&self, gc: AnyGc) -> Result<(&'h T::Edges, &'h T::Payload), Error> {
        match self {
            Self::Program(heap) => heap.try_view(heap.downcast::<T>(gc)?),
            Self::Finalizer(dead) => dead.try_view(dead.downcast::<T>(gc)?),
        }
        .map(T::parts)
    }
}

type Tie<S> = fn(&Heap<S>, AnyGc, AnyGc, Option<Edge>) -> Result<(), Error>;
type Store<S> = fn(&mut Heap<S>, AnyGc, usize, Edge) -> Result<(), Error>;

/// A kind of heap, with the types that stand for each shape in it.
pub trait Host: Sharing + Sized {
    fn specimen(shape: Shape) -> Specimen<Self>;

    /// What a collection gave, in the form that a mutator's has.
    fn verdict(collected: Self::Collected) -> Result<(), Error>;

    /// Shows generic code that this kind of heap takes such a finalizer.
    fn watch(
        heap: &Heap<Self>,
        gc: AnyGc,
        finalizer: impl FnOnce(Finalizing<'_, Self>, AnyGc) + Send + Sync + 'static,
    ) -> Result<(), Error>;

    /// Shows generic code that this kind of heap takes handles as further roots.
    fn roots(handles: &[AnyGc]) -> &(impl lma_gc::Trace + RootsIn<Self> + ?Sized);
}

macro_rules! record {
    ($shape:ident, $store:ident, $fields:ty, $payload:ty) => {
        if $shape.split {
            record::<Self, Split<$fields, $payload>>($store::<Self, Split<$fields, $payload>>)
        } else {
            record::<Self, Whole<$fields, $payload>>($store::<Self, Whole<$fields, $payload>>)
        }
    };
}

macro_rules! host {
    ($kind:ty, $verdict:expr, $slot:ty, $cell:ty, $vec:ty, $store:ident, $store_element:expr) => {
        impl Host for $kind {
            fn specimen(shape: Shape) -> Specimen<Self> {
                match shape.kind {
                    Kind::Leaf => record!(shape, $store, [$slot; 0], [u64; 1]),
                    Kind::Node => record!(shape, $store, [$slot; 2], [u64; 1]),
                    Kind::Guard => record!(shape, $store, [$slot; 2], Guard),
                    Kind::Cell => record!(shape, by_ref, $cell, [u64; 1]),
                    Kind::Aligned => record!(shape, $store, [$slot; 2], Aligned),
                    Kind::Large => record!(shape, $store, [$slot; 2], [u64; 5000]),
                    Kind::Weaks => record!(shape, $store, [$slot; 2], Weaks),
                    Kind::Ephemerons => record!(shape, $store, [$slot; 2], Ephemerons),
                    Kind::Map => record!(shape, $store, [$slot; 2], Map),
                    Kind::Vec => record!(shape, $store, $vec, String),
                    Kind::Slice => slice::<Self, $slot>($store_element),
                    Kind::Text => text(),
                }
            }

            fn verdict(collected: Self::Collected) -> Result<(), Error> {
                $verdict(collected)
            }

            fn watch(
                heap: &Heap<Self>,
                gc: AnyGc,
                finalizer: impl FnOnce(Finalizing<'_, Self>, AnyGc) + Send + Sync + 'static,
            ) -> Result<(), Error> {
                heap.try_add_finalizer(gc, finalizer)
            }

            fn roots(handles: &[AnyGc]) -> &(impl lma_gc::Trace + RootsIn<Self> + ?Sized) {
                handles
            }
        }
    };
}

host!(Local, Ok, Edge, RefCell<[Edge; 2]>, Vec<Edge>, by_mut, element_by_mut);
host!(Sendable, Ok, Edge, RefCell<[Edge; 2]>, Vec<Edge>, by_mut, element_by_mut);
host!(Shared, identity, AtomicEdge, Mutex<[Edge; 2]>, RwLock<Vec<Edge>>, by_ref, atomic_element);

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

/// A struct in either layout.
trait Struct: Record + Managed {
    type Edges: Fields;
    type Payload: Payload;

    fn new(fields: Self::Edges, payload: Self::Payload) -> Self;
    fn parts(view: View<'_, Self>) -> (&Self::Edges, &Self::Payload);
    fn replace(view: ViewMut<'_, Self>, fields: Self::Edges, by_setter: bool);
}

macro_rules! structs {
    ($($name:ident),*) => {$(
        impl<F: Fields, P: Payload> Struct for $name<F, P> {
            type Edges = F;
            type Payload = P;

            fn new(fields: F, payload: P) -> Self {
                Self { fields, payload }
            }

            fn parts(view: View<'_, Self>) -> (&F, &P) {
                (view.fields(), view.payload())
            }

            fn replace(mut view: ViewMut<'_, Self>, fields: F, by_setter: bool) {
                if by_setter { view.set_fields(fields) } else { *view.fields_mut() = fields }
            }
        }
    )*};
}

structs!(Whole, Split);

fn record<S: Sharing, T: Struct + FitsIn<S>>(store: Store<S>) -> Specimen<S> {
    Specimen {
        create: |heap, seed, cyclic, edges| {
            let make = |own| T::new(Fields::new(edges(own)), Payload::new(seed));
            let gc = if cyclic {
                heap.try_alloc_cyclic(|own| make(Some(own.erase())))?
            } else {
                heap.try_alloc(make(None))?
            };
            Ok(gc.erase())
        },
        read: |reader, gc, seed| {
            let (fields, payload) = reader.parts::<T>(gc)?;
            Ok(Contents {
                edges: fields.edges(),
                ties: payload.ties(reader.heap()),
                payload_is_intact: payload.is_from(seed),
                addresses: [address(fields), address(payload)],
            })
        },
        store,
        tie: |heap, gc, key, value| {
            Reader::Program(heap).parts::<T>(gc).map(|(_, payload)| payload.tie(heap, key, value))
        },
    }
}

fn by_ref<S: Sharing, T: Struct<Edges: Interior>>(
    heap: &mut Heap<S>,
    gc: AnyGc,
    field: usize,
    edge: Edge,
) -> Result<(), Error> {
    Reader::Program(heap).parts::<T>(gc).map(|(fields, _)| fields.store(field, edge))
}

/// Even fields go through the setter, and odd ones through a plain `&mut`.
fn by_mut<S: Exclusive, T: Struct>(
    heap: &mut Heap<S>,
    gc: AnyGc,
    field: usize,
    edge: Edge,
) -> Result<(), Error> {
    let mut edges = Reader::Program(heap).parts::<T>(gc)?.0.edges();
    edges[field] = edge;
    let view = heap.try_view_mut(heap.downcast::<T>(gc)?)?;
    T::replace(view, Fields::new(edges), field.is_multiple_of(2));
    Ok(())
}

fn slice<S: Sharing, E: Slot + FitsIn<S>>(store: Store<S>) -> Specimen<S> {
    Specimen {
        create: |heap, _, _, edges| {
            let edges = edges(None);
            Ok(heap.try_alloc_slice_from_fn(edges.len(), |index| E::new(edges[index]))?.erase())
        },
        read: |reader, gc, _| {
            let slots = reader.get::<[E]>(gc)?;
            let edges = slots.iter().map(E::edge).collect();
            Ok(Contents {
                edges,
                ties: Vec::new(),
                payload_is_intact: true,
                addresses: [address(slots); 2],
            })
        },
        store,
        tie: |_, _, _, _| Err(Error::OutOfRange { len: 0 }),
    }
}

fn element_by_mut<S: Exclusive>(
    heap: &mut Heap<S>,
    gc: AnyGc,
    field: usize,
    edge: Edge,
) -> Result<(), Error> {
    let gc = heap.downcast::<[Edge]>(gc)?;
    match field % 2 {
        0 => heap.slice_mut(gc, field..=field)?[0] = edge,
        _ => heap[gc][field] = edge,
    }
    Ok(())
}

fn atomic_element(heap: &mut Mutator, gc: AnyGc, field: usize, edge: Edge) -> Result<(), Error> {
    heap.downcast::<[AtomicEdge]>(gc).map(|gc| heap[gc][field].store(edge))
}

fn text<S: Sharing>() -> Specimen<S> {
    Specimen {
        create: |heap, seed, _, _| Ok(heap.try_alloc_str(&<String as Payload>::new(seed))?.erase()),
        read: |reader, gc, seed| {
            let text = reader.get::<str>(gc)?;
            let payload_is_intact = text == <String as Payload>::new(seed);
            Ok(Contents {
                edges: Vec::new(),
                ties: Vec::new(),
                payload_is_intact,
                addresses: [address(text); 2],
            })
        },
        store: |_, _, _, _| Err(Error::OutOfRange { len: 0 }),
        tie: |_, _, _, _| Err(Error::OutOfRange { len: 0 }),
    }
}

fn address<T: ?Sized>(value: &T) -> usize {
    ptr::from_ref(value).addr()
}
