//! Handles that do not keep their objects alive, and values that live only while a key does.

use core::fmt;
use core::hash::{Hash, Hasher};

use lma_layout::{Descriptor, Holding, Reference, Shape, SlotKind};

use super::{Contents, Managed, Object, address};
use crate::{Gc, Trace, Tracer};

/// A handle that does not keep its object alive. See [`Gc::downgrade`] and
/// [`Heap::upgrade`](crate::Heap::upgrade).
///
/// It is 8 bytes and `Copy`, and costs a collection nothing.
///
/// ```
/// # use lma_gc::Heap;
/// let mut heap = Heap::new();
/// let text = heap.alloc_str("here today");
/// let weak = text.downgrade();
/// heap.collect_with(&text);
/// assert_eq!(heap.upgrade(weak), Some(text));
/// heap.collect_with(&weak);
/// assert_eq!(heap.upgrade(weak), None);
/// ```
#[repr(transparent)]
pub struct Weak<T: ?Sized>(pub(crate) Gc<T>);

impl<T: ?Sized> Gc<T> {
    /// The same identity, in a form that scanners do not report.
    #[inline]
    pub const fn downgrade(self) -> Weak<T> {
        Weak(self)
    }
}

impl<T: ?Sized> Clone for Weak<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Weak<T> {}

impl<T: ?Sized> PartialEq for Weak<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T: ?Sized> Eq for Weak<T> {}

impl<T: ?Sized> Hash for Weak<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

impl<T: ?Sized> fmt::Debug for Weak<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Weak<{}>({})", core::any::type_name::<T>(), self.0.raw())
    }
}

impl<T: ?Sized> Trace for Weak<T> {
    #[inline(always)]
    fn trace(&self, _: &mut Tracer<'_>) {}
    made_of!();
}

// SAFETY: it is a transparent `NonZeroU64`.
unsafe impl<T: Object + ?Sized> Managed for Weak<T> {
    const DESCRIPTOR: &'static Descriptor = &Descriptor::of::<Self>(Shape::Reference(Reference {
        kind: SlotKind::Weak,
        nullable: false,
        target: T::TARGET,
    }));
    holds!(only Contents::WEAK_HANDLE);
}

/// A value that lives for as long as both the ephemeron and its key do, even if it points to the
/// key.
///
/// The value is `Copy`, so that nothing is left to drop when the key dies: keep anything larger
/// behind a `Gc`. Read it with [`get`](Self::get).
pub struct Ephemeron<K: ?Sized, V> {
    pub(crate) key: Weak<K>,
    /// Its handles may be stale once the key is.
    pub(crate) value: V,
}

impl<K: ?Sized, V: Copy> Ephemeron<K, V> {
    /// Ties `value` to `key`.
    pub const fn new(key: Gc<K>, value: V) -> Self {
        Self { key: key.downgrade(), value }
    }
}

impl<K: ?Sized, V: Copy> Clone for Ephemeron<K, V> {
    fn clone(&self) -> Self {
        Self { key: self.key, value: self.value }
    }
}

impl<K: ?Sized, V> fmt::Debug for Ephemeron<K, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ephemeron").field("key", &self.key).finish_non_exhaustive()
    }
}

impl<K: ?Sized, V: Trace + Copy> Trace for Ephemeron<K, V> {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        tracer.ephemeron(self.key.0.raw(), &self.value);
    }
}

// SAFETY: the projection gives the key and then its value, which the ephemeron owns.
unsafe impl<K: Object + ?Sized, V: Managed + Copy> Managed for Ephemeron<K, V> {
    const DESCRIPTOR: &'static Descriptor = sequence!(Holding::Ephemeral, ["key": Weak<K>, "value": V], |pair, _, each| {
        each(0, address(&pair.key));
        each(1, address(&pair.value));
        Ok(())
    });
    holds!(inline Weak<K>, V);
}
