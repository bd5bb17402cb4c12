//! The types as which the derive treats `#[managed(skip)]` and `#[managed(trace)]` fields.

use core::alloc::Layout;
use core::any::{TypeId, type_name};

use lma_layout::{Descriptor, Locked, Shape};

use super::{Contents, Managed};
use crate::trace::scan_into;
use crate::{Trace, Tracer};

/// Foreign data, said to hold no handles.
#[repr(transparent)]
pub struct Skipped<T>(T);

/// A value with a scanner but no descriptor.
#[repr(transparent)]
pub struct Traced<T>(T);

/// Describes the adapter `A` under the name of the type `T` that it wraps.
const fn describe<A: 'static, T>(shape: Shape) -> Descriptor {
    Descriptor {
        name: type_name::<T>,
        id: TypeId::of::<A>(),
        layout: Layout::new::<A>(),
        stable: false,
        shape,
    }
}

impl<T> Trace for Skipped<T> {
    #[inline]
    fn trace(&self, _: &mut Tracer<'_>) {}
}

// SAFETY: an opaque shape has no parts.
unsafe impl<T: 'static> Managed for Skipped<T> {
    const DESCRIPTOR: &'static Descriptor = &describe::<Self, T>(Shape::Opaque);
    holds!(only Contents::NOTHING);
}

impl<T: Trace> Trace for Traced<T> {
    scanner!(|Self(value), tracer| {
        tracer.meet_unseen();
        value.scan(tracer);
    });
}

// SAFETY: the custom scanner reads the value as what it is.
unsafe impl<T: Trace + 'static> Managed for Traced<T> {
    const DESCRIPTOR: &'static Descriptor =
        &describe::<Self, T>(Shape::Custom(|value, access, each| {
            // SAFETY: a custom scanner is given a value of its own type, and the truth about
            // access.
            unsafe { scan_into(&*value.cast::<T>(), access, each) }.map_err(|_| Locked)
        }));
    holds!(only Contents::UNKNOWN);
}
