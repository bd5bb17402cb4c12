//! A reference slot that threads can change at once.

use core::fmt;
use core::marker::PhantomData;
use core::sync::atomic::Ordering::SeqCst;

use lma_layout::{Descriptor, Reference, Shape, SlotKind};

use super::{Contents, Managed, Object};
use crate::sync::atomic::AtomicU64;
use crate::{Gc, Trace, Tracer};

/// An `Option<Gc<T>>` that can be changed through a shared reference, by several threads at once.
///
/// Every operation is sequentially consistent, so a thread that loads a handle sees its object
/// whole. A handle never comes to mean another object, so a compare-exchange cannot be fooled by
/// reuse, and a lock-free structure needs no hazard pointers or epochs.
///
/// ```
/// use lma_gc::{AtomicGc, Gc, Heap, Managed};
///
/// #[derive(Managed)]
/// struct Stack { top: AtomicGc<Node> }
///
/// #[derive(Managed)]
/// struct Node { below: Option<Gc<Node>> }
///
/// let heap = Heap::new();
/// let stack = &heap[heap.alloc(Stack { top: AtomicGc::default() })];
/// let node = heap.alloc(Node { below: stack.top.load() });
/// assert_eq!(stack.top.compare_exchange(None, Some(node)), Ok(None));
/// assert_eq!(stack.top.compare_exchange(None, None), Err(Some(node)));
/// ```
#[repr(transparent)]
pub struct AtomicGc<T: ?Sized> {
    bits: AtomicU64,
    target: PhantomData<Gc<T>>,
}

#[inline]
const fn bits_of<T: ?Sized>(gc: Option<Gc<T>>) -> u64 {
    if let Some(gc) = gc { gc.to_bits() } else { 0 }
}

impl<T: ?Sized> AtomicGc<T> {
    /// A slot that holds `gc`.
    #[inline]
    pub const fn new(gc: Option<Gc<T>>) -> Self {
        Self { bits: AtomicU64::new(bits_of(gc)), target: PhantomData }
    }

    /// The handle in the slot.
    #[inline]
    pub fn load(&self) -> Option<Gc<T>> {
        Gc::from_bits(self.bits.load(SeqCst))
    }

    /// Puts `gc` in the slot.
    #[inline]
    pub fn store(&self, gc: Option<Gc<T>>) {
        self.bits.store(bits_of(gc), SeqCst);
    }

    /// Puts `gc` in the slot, and gives what was there.
    #[inline]
    pub fn swap(&self, gc: Option<Gc<T>>) -> Option<Gc<T>> {
        Gc::from_bits(self.bits.swap(bits_of(gc), SeqCst))
    }

    /// Puts `new` in the slot if it holds `current`. Either way it gives what was there.
    #[inline]
    pub fn compare_exchange(
        &self,
        current: Option<Gc<T>>,
        new: Option<Gc<T>>,
    ) -> Result<Option<Gc<T>>, Option<Gc<T>>> {
        let outcome = self.bits.compare_exchange(bits_of(current), bits_of(new), SeqCst, SeqCst);
        outcome.map(Gc::from_bits).map_err(Gc::from_bits)
    }
}

impl<T: ?Sized> Default for AtomicGc<T> {
    fn default() -> Self {
        Self::new(None)
    }
}

impl<T: ?Sized> From<Gc<T>> for AtomicGc<T> {
    fn from(gc: Gc<T>) -> Self {
        Self::new(Some(gc))
    }
}

impl<T: ?Sized> fmt::Debug for AtomicGc<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.load().fmt(f)
    }
}

impl<T: ?Sized> Trace for AtomicGc<T> {
    #[inline(always)]
    fn trace(&self, tracer: &mut Tracer<'_>) {
        tracer.meet_cell::<Gc<T>>();
        self.load().inspect(|gc| gc.trace(tracer));
    }
}

// SAFETY: it is a transparent `AtomicU64`, with zero for `None`.
unsafe impl<T: Object + ?Sized> Managed for AtomicGc<T> {
    const DESCRIPTOR: &'static Descriptor = &Descriptor::of::<Self>(Shape::Reference(Reference {
        kind: SlotKind::Atomic,
        nullable: true,
        target: T::TARGET,
    }));
    holds!(only Contents::HANDLE.in_cell());
}
