//! Handles: identities of objects, which say nothing about where they are or whether they live.

use core::any::{Any, type_name};
use core::cmp::Ordering;
use core::fmt;
use core::hash::{Hash, Hasher};
use core::marker::PhantomData;
use core::num::NonZeroU64;

/// A page has at most this many slots: 64 words of a bitmap, which one word can summarise.
pub(crate) const MAX_SLOTS: usize = 1 << SLOT_BITS;
pub(crate) const MAX_PAGES: usize = 1 << (32 - SLOT_BITS);
const SLOT_BITS: u32 = 12;

/// Any 64 bits, read as a handle. From the top: generation (32), page number (20), slot (12).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub(crate) struct RawHandle(pub u64);

impl RawHandle {
    pub fn new(page: u32, slot: usize, generation: u32) -> Self {
        Self(u64::from(generation) << 32 | u64::from(page) << SLOT_BITS | slot as u64)
    }

    #[inline(always)]
    pub fn page(self) -> usize {
        (self.0 as u32 >> SLOT_BITS) as usize
    }

    #[inline(always)]
    pub fn slot(self) -> usize {
        self.0 as usize % MAX_SLOTS
    }

    #[inline(always)]
    pub fn generation(self) -> u32 {
        (self.0 >> 32) as u32
    }
}

impl fmt::Display for RawHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}#{:x}", self.page(), self.slot(), self.generation())
    }
}

/// The identity of an object in a [`Heap`](crate::Heap): 8 bytes, `Copy`, and not a root.
///
/// A handle is good until the first collection that finds no path from a root to its object. From
/// then on it is *stale*: every use fails, and it never comes to mean another object.
///
/// Equality, order and hash go by identity. `Option<Gc<T>>` is 8 bytes too, and is C's
/// `lma_gc_ref_t`, with zero for `None`.
#[repr(transparent)]
pub struct Gc<T: ?Sized> {
    bits: NonZeroU64,
    // Invariant, and `Send + Sync` whatever `T` is, because a handle alone gives no access.
    target: PhantomData<fn(*const T) -> *const T>,
}

/// A handle to an object of any type. See [`Gc::erase`] and
/// [`Heap::downcast`](crate::Heap::downcast).
pub type AnyGc = Gc<dyn Any>;

impl<T: ?Sized> Gc<T> {
    /// The handle as a number, which is never zero.
    #[inline]
    pub const fn to_bits(self) -> u64 {
        self.bits.get()
    }

    /// The inverse of [`to_bits`](Self::to_bits), or `None` for zero.
    ///
    /// Any number is safe: using the handle gives an error or a live object of type `T`.
    #[inline]
    pub const fn from_bits(bits: u64) -> Option<Self> {
        match NonZeroU64::new(bits) {
            Some(bits) => Some(Self { bits, target: PhantomData }),
            None => None,
        }
    }

    /// The same identity without its type.
    #[inline]
    pub const fn erase(self) -> AnyGc {
        self.cast()
    }

    #[inline]
    pub(crate) const fn cast<U: ?Sized>(self) -> Gc<U> {
        Gc { bits: self.bits, target: PhantomData }
    }

    #[inline(always)]
    pub(crate) const fn raw(self) -> RawHandle {
        RawHandle(self.bits.get())
    }
}

impl<T: ?Sized> Clone for Gc<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Gc<T> {}

impl<T: ?Sized> PartialEq for Gc<T> {
    fn eq(&self, other: &Self) -> bool {
        self.bits == other.bits
    }
}

impl<T: ?Sized> Eq for Gc<T> {}

impl<T: ?Sized> PartialOrd for Gc<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T: ?Sized> Ord for Gc<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.bits.cmp(&other.bits)
    }
}

impl<T: ?Sized> Hash for Gc<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.bits.hash(state);
    }
}

impl<T: ?Sized> fmt::Debug for Gc<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Gc<{}>({})", type_name::<T>(), self.raw())
    }
}

/// A hash table keyed by handles.
#[cfg(feature = "std")]
pub(crate) type HandleMap<V> =
    std::collections::HashMap<RawHandle, V, core::hash::BuildHasherDefault<HandleHasher>>;

/// The heap chooses handles, so one multiplication mixes them well enough.
#[cfg(feature = "std")]
#[derive(Default)]
pub(crate) struct HandleHasher(u64);

#[cfg(feature = "std")]
impl Hasher for HandleHasher {
    #[inline]
    fn write_u64(&mut self, bits: u64) {
        let product = u128::from(self.0 ^ bits) * 0x9e37_79b9_7f4a_7c15;
        self.0 = product as u64 ^ (product >> 64) as u64;
    }

    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u64(byte.into()));
    }

    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }
}
