//! Scanners, and the tracer to which they report.

#[cfg(feature = "alloc")]
mod backlog;
mod sink;
mod tracer;

pub use sink::Targets;
pub(crate) use sink::{EdgeBuffer, Plain, Sink, Verdict};
pub use tracer::Tracer;
pub(crate) use tracer::check_targets;

use lma_layout::Access;

use crate::gc::RawHandle;
use crate::{AnyGc, Error, Gc};

/// A scanner: reports the handles that a value holds.
///
/// [`derive(Managed)`](derive@crate::Managed) writes one. Write your own for a value that hides
/// its handles, or make it a supertrait to scan trait objects. Either kind of value goes into an
/// object as a `#[managed(trace)]` field.
///
/// A wrong scanner is safe. An object whose handle it leaves out may be freed, and then using that
/// handle is an error.
///
/// ```
/// use lma_gc::{AnyGc, Heap, Managed, Trace, Tracer};
///
/// /// A number or a handle, as `is_handle` says.
/// struct Word { bits: u64, is_handle: bool }
///
/// impl Trace for Word {
///     fn trace(&self, tracer: &mut Tracer) {
///         if self.is_handle {
///             AnyGc::from_bits(self.bits).trace(tracer);
///         }
///     }
/// }
///
/// #[derive(Managed)]
/// struct Stack { #[managed(trace)] words: Vec<Word> }
///
/// let mut heap = Heap::new();
/// let text = heap.alloc_str("kept");
/// let stack = heap.alloc(Stack { words: vec![Word { bits: text.to_bits(), is_handle: true }] });
/// heap.collect_with(&stack);
/// assert_eq!(&heap[text], "kept");
/// ```
#[diagnostic::on_unimplemented(
    message = "the collector cannot scan `{Self}` for handles",
    label = "this type does not implement `Trace`",
    note = "add `#[derive(Managed)]` to the type, or implement `Trace` for it by hand",
    note = "for a trait object, make `Trace` a supertrait: `trait Callable: Trace`"
)]
pub trait Trace {
    /// Calls `trace` on each handle in `self`, or on each part that holds some.
    fn trace(&self, tracer: &mut Tracer<'_>);

    /// Like `trace`, but may leave deeply nested parts to the tracer, to scan after it returns.
    ///
    /// # Safety
    ///
    /// Whatever `self` owns or points to must stay borrowed until the tracer next settles. If the
    /// tracer's access is exclusive, nobody else may be able to reach `self`.
    #[doc(hidden)]
    #[inline]
    unsafe fn scan(&self, tracer: &mut Tracer<'_>) {
        self.trace(tracer);
    }

    /// Scans values that lie side by side.
    ///
    /// # Safety
    ///
    /// As for [`scan`](Self::scan), for each.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn scan_slice(values: &[Self], tracer: &mut Tracer<'_>)
    where
        Self: Sized,
    {
        // SAFETY: the caller's promise.
        unsafe { scan_each(values, tracer) };
    }

    /// Whether values of this type are known to have nothing to report.
    #[doc(hidden)]
    #[inline]
    fn type_is_leaf() -> bool
    where
        Self: Sized,
    {
        false
    }

    /// Whether values of this type are known to hold no handles, though they may own buffers.
    #[doc(hidden)]
    #[inline]
    fn type_lacks_handles() -> bool
    where
        Self: Sized,
    {
        Self::type_is_leaf()
    }

    /// Whether this value, which may be unsized, is known to have nothing to report.
    #[doc(hidden)]
    #[inline]
    fn is_leaf(&self) -> bool {
        false
    }

    /// Equal only for values that the same code scans, even behind `dyn`. A type's name is not.
    #[doc(hidden)]
    fn scanner_address(&self) -> usize {
        (Self::trace as *const ()).addr()
    }
}

impl<T: ?Sized> Trace for Gc<T> {
    #[inline(always)]
    fn trace(&self, tracer: &mut Tracer<'_>) {
        tracer.edge(self.raw());
    }

    #[inline(always)]
    unsafe fn scan(&self, tracer: &mut Tracer<'_>) {
        self.trace(tracer);
    }

    #[inline(always)]
    unsafe fn scan_slice(handles: &[Self], tracer: &mut Tracer<'_>) {
        // SAFETY: both types are transparent 64-bit numbers.
        tracer
            .edges(unsafe { core::slice::from_raw_parts(handles.as_ptr().cast(), handles.len()) });
    }
}

/// Scans each of `parts`, unless their type has nothing to report.
///
/// # Safety
///
/// The conditions of [`Trace::scan`] must hold for each.
#[inline(always)]
pub(crate) unsafe fn scan_each<'a, T: Trace + 'a>(
    parts: impl IntoIterator<Item = &'a T>,
    tracer: &mut Tracer<'_>,
) {
    if !T::type_is_leaf() {
        for part in parts {
            // SAFETY: the caller's promise.
            unsafe { part.scan(tracer) };
        }
    }
}

/// Calls `visit` with each handle that the scanner of `value` reports: for testing a scanner, or
/// for walking a graph without knowing its types.
///
/// # Errors
///
/// [`Error::Unreadable`] if a cell or lock in `value` is held for writing. The handles outside it
/// have been visited.
pub fn for_each_handle(
    value: &(impl Trace + ?Sized),
    mut visit: impl FnMut(AnyGc),
) -> Result<(), Error> {
    let mut each = |bits| AnyGc::from_bits(bits).into_iter().for_each(&mut visit);
    // SAFETY: shared access is true of anything.
    unsafe { scan_into(value, Access::Shared, &mut each) }
}

/// Calls `each` with the bits of each handle in `value`.
///
/// # Safety
///
/// `access` must be true of `value`.
pub(crate) unsafe fn scan_into(
    value: &(impl Trace + ?Sized),
    access: Access,
    each: &mut dyn FnMut(u64),
) -> Result<(), Error> {
    let mut sink = Plain(|edges: &[RawHandle]| edges.iter().for_each(|edge| each(edge.0)));
    let mut buffer = EdgeBuffer::new(&mut sink);
    let mut tracer = Tracer::collecting(&mut buffer);
    tracer.set_access(access);
    // SAFETY: `value` stays borrowed while the tracer finishes, and the caller vouches for
    // `access`.
    unsafe { value.scan(&mut tracer) };
    tracer.finish().map(drop)
}
