//! What the collector knows about types: the traits that the derive implements, and their
//! implementations for the standard library.

/// The hidden items of `Managed` for a type that is never split, by how it holds its parts.
macro_rules! holds {
    (only $contents:expr) => {
        type Storage = $crate::types::Whole;
        const OUTLINE: $crate::types::Contents = $contents;
        const INLINE: $crate::types::Contents = $contents;
        const CONTENTS: $crate::types::Contents = $contents;
    };
    (inline $($part:ty),*) => {
        type Storage = $crate::types::Whole;
        const OUTLINE: $crate::types::Contents = $crate::types::Contents::NOTHING$(.and(<$part>::OUTLINE))*;
        const INLINE: $crate::types::Contents = $crate::types::Contents::NOTHING$(.and(<$part>::INLINE))*;
        const CONTENTS: $crate::types::Contents = $crate::types::Contents::NOTHING$(.and(<$part>::CONTENTS))*;
    };
    (in_cell $part:ty) => {
        type Storage = $crate::types::Whole;
        const OUTLINE: $crate::types::Contents = <$part>::OUTLINE.in_cell();
        const INLINE: $crate::types::Contents = <$part>::INLINE.in_cell();
        const CONTENTS: $crate::types::Contents = <$part>::CONTENTS.in_cell();
    };
    (spilling $part:ty) => {
        type Storage = $crate::types::Whole;
        const OUTLINE: $crate::types::Contents = $crate::types::Contents::BUFFERS.and(<$part>::OUTLINE);
        const INLINE: $crate::types::Contents = $crate::types::Contents::BUFFERS.and(<$part>::INLINE);
        const CONTENTS: $crate::types::Contents = $crate::types::Contents::BUFFERS.and(<$part>::CONTENTS);
    };
    (indirectly $($part:ty),*) => {
        type Storage = $crate::types::Whole;
        const OUTLINE: $crate::types::Contents = $crate::types::Contents::BUFFERS$(.and(<$part>::OUTLINE.elsewhere()))*;
        const INLINE: $crate::types::Contents = Self::OUTLINE;
        const CONTENTS: $crate::types::Contents = $crate::types::Contents::BUFFERS$(.and(<$part>::CONTENTS.elsewhere()))*;
    };
}

/// The methods of `Trace` for a type whose `scan` is `$body`. The body may pass on the promises
/// that `scan` was given, to the parts of `$value` and to the tracer, and does nothing else unsafe.
macro_rules! scanner {
    (|$value:pat_param, $tracer:ident| $body:expr) => {
        #[inline]
        fn trace(&self, tracer: &mut $crate::Tracer<'_>) {
            tracer.visit(self);
        }

        #[inline(always)]
        unsafe fn scan(&self, $tracer: &mut $crate::Tracer<'_>) {
            let $value = self;
            // SAFETY: a value's parts are borrowed for as long as it is, and reached only through
            // it.
            unsafe { $body }
        }
    };
}

/// The methods of `Trace` that tell what a sized type has to report, given its parts.
macro_rules! made_of {
    (buffers $(, $part:ty)*) => {
        #[inline]
        fn type_lacks_handles() -> bool {
            true $(&& <$part>::type_lacks_handles())*
        }
    };
    ($($part:ty),*) => {
        made_of!(buffers $(, $part)*);

        #[inline]
        fn type_is_leaf() -> bool {
            true $(&& <$part>::type_is_leaf())*
        }

        #[inline]
        fn is_leaf(&self) -> bool {
            Self::type_is_leaf()
        }
    };
}

/// The descriptor of `Self` as a sequence. `$body` gives the address of each part of `$value` to
/// `$each`, with the position of its name.
macro_rules! sequence {
    ($holding:expr, [$($name:literal: $part:ty),*], |$value:ident, $access:pat_param, $each:ident| $body:expr) => {
        &lma_layout::Descriptor::of::<Self>(lma_layout::Shape::Sequence(lma_layout::Sequence {
            parts: &[$(lma_layout::Member { name: $name, ty: $crate::types::link::<$part> }),*],
            holding: $holding,
            project: |address, $access, $each| {
                // SAFETY: a projection is given the address of a value of its own type.
                let $value = unsafe { &*address.cast::<Self>() };
                $body
            },
        }))
        // The shape does not tell whether the parts lie in the value's own bytes.
        .stable(!Self::INLINE.is_relocatable())
    };
}

mod adapters;
#[cfg(target_has_atomic = "64")]
mod atomic;
mod cells;
#[cfg(feature = "alloc")]
mod collections;
mod contents;
mod inline;
mod leaves;
mod object;
mod pointers;
mod record;
#[cfg(feature = "capi")]
mod schema;
#[cfg(feature = "capi")]
mod slots;
mod storage;
mod weak;
#[cfg(feature = "std")]
mod weak_map;

use lma_layout::{Descriptor, Field};

pub use adapters::{Skipped, Traced};
#[cfg(target_has_atomic = "64")]
pub use atomic::AtomicGc;
pub use contents::Contents;
pub(crate) use object::{Identity, Kind, SlotType, Stored};
pub use object::{Object, Unsplit};
pub use record::{FieldVisitor, Fields, FieldsMut, RawView, RawViewMut, Record, View, ViewMut};
#[cfg(feature = "capi")]
pub(crate) use schema::{Rights, Schema, Shortcuts};
#[cfg(feature = "capi")]
pub(crate) use slots::{Hold as SlotHold, Run, Slots, Tag, Variant};
pub use storage::{Split, Storage, Whole};
pub use weak::{Ephemeron, Weak};
#[cfg(feature = "std")]
pub use weak_map::WeakMap;

use crate::trace::Targets;
use crate::{Trace, Tracer};

/// A type that can be a heap object, or a field of one.
///
/// [Derive it](derive@crate::Managed) for your own types. It is implemented for primitives, handles
/// and the standard containers, pointers and cells.
///
/// # Safety
///
/// The descriptor must be true of the type. Implementing this trait by hand is not supported: write
/// a [`Trace`] instead, and mark the field `#[managed(trace)]`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not `Managed`, so the collector cannot tell which handles it holds",
    label = "not `Managed`",
    note = "if the type is yours, add `#[derive(Managed)]` to it",
    note = "if it holds no `Gc` handles, mark the field `#[managed(skip)]`",
    note = "if it implements `Trace`, by hand or as a trait object, mark the field `#[managed(trace)]`",
    note = "if it is a type parameter, give it the bound `Managed`"
)]
pub unsafe trait Managed: Trace + Sized + 'static {
    /// Describes the type, for listings, the oracle scanner and C headers.
    const DESCRIPTOR: &'static Descriptor;

    /// How a heap object of the type lies in its page.
    #[doc(hidden)]
    type Storage: Storage<Self>;

    // What values may hold, at three depths, because a constant may not depend on itself and types
    // are recursive. Each is built only from those above it and from its own of an inline part.

    /// Looks into no derived type.
    #[doc(hidden)]
    const OUTLINE: Contents;

    /// Looks into derived types, except those behind a pointer.
    #[doc(hidden)]
    const INLINE: Contents;

    /// Looks into the first derived type behind pointers too.
    #[doc(hidden)]
    const CONTENTS: Contents;

    /// Never called: the derive puts its compile-time checks here.
    #[doc(hidden)]
    fn check_shape(&mut self) {}

    // The derive reaches a field's type only through items of this trait. A type that lacks it then
    // gets the same error each time, which the compiler prints once.

    /// A field of this type, but for its name and offset.
    #[doc(hidden)]
    const FIELD: Field = Field {
        name: "",
        ty: link::<Self>,
        offset: 0,
        layout: core::alloc::Layout::new::<Self>(),
        column: Self::CONTENTS.column(),
    };

    /// # Safety
    ///
    /// `field` must point to a `Self` for which the conditions of [`Trace::scan`] hold.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn scan_field(field: *const u8, tracer: &mut Tracer<'_>) {
        // SAFETY: the caller's promise.
        unsafe {
            let field = &*field.cast::<Self>();
            if const { Self::CONTENTS.may_hold_handles() } {
                field.scan(tracer);
            } else if const { Self::CONTENTS.may_own_buffers() } {
                tracer.measure(|tracer| field.scan(tracer));
            }
        }
    }

    /// # Safety
    ///
    /// `value` must point to a `Self` that stays borrowed through the call.
    #[doc(hidden)]
    #[inline(always)]
    #[track_caller]
    unsafe fn check_field(value: *const u8, targets: Targets<'_>) {
        // SAFETY: the caller's promise.
        targets.check(unsafe { &*value.cast::<Self>() });
    }

    /// # Safety
    ///
    /// As for [`FieldVisitor::field`].
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn visit_field<const INDEX: usize>(visitor: &mut impl FieldVisitor) {
        // SAFETY: the caller's promise.
        unsafe { visitor.field::<Self, INDEX>() }
    }
}

fn link<T: Managed>() -> &'static Descriptor {
    T::DESCRIPTOR
}

/// The address of a value, as descriptors pass it about.
#[inline(always)]
pub fn address<T: ?Sized>(value: &T) -> *const u8 {
    core::ptr::from_ref(value).cast()
}

/// The body of a projection over parts of one kind.
fn project_each<'a, T: 'a>(
    parts: impl IntoIterator<Item = &'a T>,
    each: &mut dyn FnMut(usize, *const u8),
) -> Result<(), lma_layout::Locked> {
    parts.into_iter().for_each(|part| each(0, address(part)));
    Ok(())
}
