//! Handles, and the types that hold their parts within their own bytes.

use core::cmp::Reverse;
use core::mem::offset_of;
use core::ops::{Bound, ControlFlow, Range, RangeFrom, RangeInclusive, RangeTo, RangeToInclusive};
use core::task::Poll;

use lma_layout::{
    Descriptor, Enum, Field, Holding, Member, Reference, Shape, SlotKind, Struct, Variant,
};

use super::{Contents, Managed, Object, address, link, project_each};
use crate::trace::scan_each;
use crate::{Gc, Trace};

// SAFETY: `Gc` is a transparent `NonZeroU64`.
unsafe impl<T: Object + ?Sized> Managed for Gc<T> {
    const DESCRIPTOR: &'static Descriptor = &Descriptor::of::<Self>(Shape::Reference(Reference {
        kind: SlotKind::Strong,
        nullable: false,
        target: T::TARGET,
    }));
    holds!(only Contents::HANDLE);
}

impl<T: Trace> Trace for Option<T> {
    scanner!(|value, tracer| if let Some(value) = value {
        value.scan(tracer);
    });
    made_of!(T);
}

// SAFETY: only a transparent `NonZeroU64` is a reference that cannot be null, and the language
// makes `None` of one zero. The projections match on the value itself.
unsafe impl<T: Managed> Managed for Option<T> {
    const DESCRIPTOR: &'static Descriptor = &Descriptor::of::<Self>(match T::DESCRIPTOR.shape {
        Shape::Reference(slot) if !slot.nullable => {
            Shape::Reference(Reference { nullable: true, ..slot })
        }
        _ => Shape::Enum(Enum {
            variants: const {
                &[
                    Variant { name: "None", discriminant: 0, fields: &[] },
                    Variant { name: "Some", discriminant: 1, fields: only_field::<T>() },
                ]
            },
            tag: None,
            // SAFETY: a projection is given the address of a value of its own type.
            variant_of: |value| unsafe { &*value.cast::<Self>() }.is_some().into(),
            // SAFETY: as above.
            field_of: |value, _| address(unsafe { &*value.cast::<Self>() }.as_slice()),
        }),
    });
    holds!(inline T);
}

const fn only_field<T: Managed>() -> &'static [Member] {
    const { &[Member { name: "0", ty: link::<T> }] }
}

/// `Managed` for an enum whose variants have one field each, but for an empty one at the end.
macro_rules! describe_enum {
    (
        [$($generics:tt)*] $ty:ty {
            $($index:literal $variant:ident($field:ty)),* $(; $last:literal $empty:ident)?
        }
    ) => {
        // SAFETY: the projections match on the value itself.
        unsafe impl<$($generics)*> Managed for $ty {
            const DESCRIPTOR: &'static Descriptor = &Descriptor::of::<Self>(Shape::Enum(Enum {
                variants: &[
                    $(Variant {
                        name: stringify!($variant),
                        discriminant: $index,
                        fields: only_field::<$field>(),
                    },)*
                    $(Variant { name: stringify!($empty), discriminant: $last, fields: &[] })?
                ],
                tag: None,
                // SAFETY: a projection is given the address of a value of its own type.
                variant_of: |value| match unsafe { &*value.cast::<Self>() } {
                    $(Self::$variant(_) => $index,)*
                    $(Self::$empty => $last,)?
                },
                // SAFETY: as above.
                field_of: |value, _| match unsafe { &*value.cast::<Self>() } {
                    $(Self::$variant(field) => address(field),)*
                    $(Self::$empty => unreachable!("an empty variant has no field"),)?
                },
            }));
            holds!(inline $($field),*);
        }
    };
}

/// Both traits for such an enum, whose fields are its parameters.
macro_rules! plain_enum {
    (
        $name:ident<$($param:ident),*> {
            $($index:literal $variant:ident($field:ty)),* $(; $last:literal $empty:ident)?
        }
    ) => {
        impl<$($param: Trace),*> Trace for $name<$($param),*> {
            scanner!(|value, tracer| match value {
                $(Self::$variant(field) => field.scan(tracer),)*
                $(Self::$empty => {})?
            });
            made_of!($($param),*);
        }

        describe_enum!([$($param: Managed),*] $name<$($param),*> {
            $($index $variant($field)),* $(; $last $empty)?
        });
    };
}

plain_enum!(Result<T, E> { 0 Ok(T), 1 Err(E) });
plain_enum!(ControlFlow<B, C> { 0 Continue(C), 1 Break(B) });
plain_enum!(Bound<T> { 0 Included(T), 1 Excluded(T); 2 Unbounded });
plain_enum!(Poll<T> { 0 Ready(T); 1 Pending });
#[cfg(feature = "alloc")]
describe_enum!([T: Managed + Clone] alloc::borrow::Cow<'static, [T]> {
    0 Borrowed(&'static [T]), 1 Owned(alloc::vec::Vec<T>)
});

impl<T: Trace> Trace for [T] {
    scanner!(|elements, tracer| T::scan_slice(elements, tracer));

    #[inline]
    fn is_leaf(&self) -> bool {
        T::type_is_leaf()
    }
}

impl<T: Trace, const N: usize> Trace for [T; N] {
    // A loop over a few handles would keep a new object from being built in registers.
    scanner!(|elements, tracer| if const { N <= 4 && size_of::<T>() == size_of::<u64>() } {
        scan_each(elements.first(), tracer);
        scan_each(elements.get(1), tracer);
        scan_each(elements.get(2), tracer);
        scan_each(elements.get(3), tracer);
    } else {
        T::scan_slice(elements, tracer);
    });
    made_of!(T);
}

// SAFETY: an array is its elements, one after another.
unsafe impl<T: Managed, const N: usize> Managed for [T; N] {
    const DESCRIPTOR: &'static Descriptor =
        &Descriptor::of::<Self>(Shape::Array { element: link::<T>, len: N });
    holds!(inline T);
}

/// A type with public fields, such as a tuple.
macro_rules! plain_struct {
    ([$($param:ident),*] $ty:ty { $($field:tt: $field_ty:ident),* }) => {
        impl<$($param: Trace),*> Trace for $ty {
            scanner!(|value, tracer| { $(value.$field.scan(tracer);)* });
            made_of!($($param),*);
        }

        // SAFETY: every field is listed, with the compiler's offset.
        unsafe impl<$($param: Managed),*> Managed for $ty {
            const DESCRIPTOR: &'static Descriptor = &Descriptor::of::<Self>(Shape::Struct(Struct {
                fields: &[$(Field {
                    name: stringify!($field),
                    offset: offset_of!(Self, $field),
                    ..$field_ty::FIELD
                }),*],
                split: false,
            }));
            holds!(inline $($param),*);
        }
    };
}

/// Tuples of every length up to that of the list.
macro_rules! tuples {
    ([$($index:tt $param:ident)*]) => {};
    ([$($index:tt $param:ident)*] $next_index:tt $next:ident $($rest:tt)*) => {
        plain_struct!([$($param,)* $next] ($($param,)* $next,) { $($index: $param,)* $next_index: $next });
        tuples!([$($index $param)* $next_index $next] $($rest)*);
    };
}

tuples!([] 0 A 1 B 2 C 3 D 4 E 5 F 6 G 7 H 8 I 9 J 10 K 11 L);
plain_struct!([T] Reverse<T> { 0: T });
plain_struct!([T] Range<T> { start: T, end: T });
plain_struct!([T] RangeFrom<T> { start: T });
plain_struct!([T] RangeTo<T> { end: T });
plain_struct!([T] RangeToInclusive<T> { end: T });

impl<T: Trace> Trace for RangeInclusive<T> {
    scanner!(|range, tracer| scan_each([range.start(), range.end()], tracer));
    made_of!(T);
}

// SAFETY: the projection gives both bounds, which the range owns.
unsafe impl<T: Managed> Managed for RangeInclusive<T> {
    const DESCRIPTOR: &'static Descriptor = sequence!(Holding::Owned, ["bound": T], |range, _, each| {
        project_each([range.start(), range.end()], each)
    });
    holds!(inline T);
}
