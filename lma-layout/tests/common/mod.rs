//! Hand-built descriptors: a small stand-in for the derive.

#![allow(dead_code, unused_macros, unused_imports, reason = "each test file uses a part")]

pub mod cc;
mod containers;
pub mod forge;
pub mod zoo;

use std::alloc::Layout;
use std::marker::PhantomData;

use lma_layout::*;

pub trait Described: 'static {
    const DESCRIPTOR: &'static Descriptor;
}

pub fn link<T: Described>() -> &'static Descriptor {
    T::DESCRIPTOR
}

pub const fn field<T: Described>(name: &'static str, offset: usize, column: Column) -> Field {
    Field { name, ty: link::<T>, offset, layout: Layout::new::<T>(), column }
}

pub const fn member<T: Described>(name: &'static str) -> Member {
    Member { name, ty: link::<T> }
}

/// Implements [`Described`] for a type, given its shape.
macro_rules! describe {
    ([$($generics:tt)*] $ty:ty = $shape:expr) => {
        impl<$($generics)*> $crate::common::Described for $ty {
            const DESCRIPTOR: &'static lma_layout::Descriptor =
                &lma_layout::Descriptor::of::<Self>($shape);
        }
    };
}

/// Defines and describes a struct. Naming each field's column, as in `a: u8 => Payload`, splits it.
macro_rules! record {
    (@column) => { lma_layout::Column::Topology };
    (@column $column:ident) => { lma_layout::Column::$column };
    ($(#[$meta:meta])* $name:ident $(<$param:ident>)? {
        $($field:ident: $ty:ty $(=> $column:ident)?),* $(,)?
    }) => {
        $(#[$meta])*
        #[allow(dead_code)]
        pub(crate) struct $name $(<$param>)? { $(pub $field: $ty),* }

        $crate::common::describe!([$($param: $crate::common::Described)?] $name $(<$param>)? =
            lma_layout::Shape::Struct(lma_layout::Struct {
                fields: &[$($crate::common::field::<$ty>(
                    stringify!($field),
                    std::mem::offset_of!(Self, $field),
                    $crate::common::record!(@column $($column)?),
                )),*],
                split: !<[&str]>::is_empty(&[$($(stringify!($column),)?)*]),
            })
        );
    };
}

/// Defines and describes an enum. `[u8, true]` gives its tag's type and `before_union`.
macro_rules! choice {
    (@tag) => { None };
    (@tag $tag:ty, $union:expr) => {
        Some(lma_layout::Tag { ty: $crate::common::link::<$tag>, before_union: $union })
    };
    ($(#[$meta:meta])* $name:ident $([$tag:ty, $union:expr])? {
        $($variant:ident { $($field:ident: $ty:ty),* } = $discriminant:expr),* $(,)?
    }) => {
        $(#[$meta])*
        #[allow(dead_code)]
        pub(crate) enum $name { $($variant { $($field: $ty),* }),* }

        $crate::common::describe!([] $name = lma_layout::Shape::Enum(lma_layout::Enum {
            variants: &[$(lma_layout::Variant {
                name: stringify!($variant),
                discriminant: $discriminant,
                fields: &[$($crate::common::member::<$ty>(stringify!($field))),*],
            }),*],
            tag: $crate::common::choice!(@tag $($tag, $union)?),
            variant_of: |value| {
                // SAFETY: A projection is given a value of its own type.
                let value = unsafe { &*value.cast::<Self>() };
                [$(matches!(value, Self::$variant { .. })),*].iter().position(|&is| is).unwrap()
            },
            // SAFETY: A projection is given a value of its own type.
            field_of: |value, index| match unsafe { &*value.cast::<Self>() } {
                $(Self::$variant { $($field),* } => {
                    let fields: &[*const u8] = &[$($crate::common::address($field)),*];
                    fields[index]
                })*
            },
        }));
    };
}

pub(crate) use {choice, describe, record};

pub fn address<T>(value: &T) -> *const u8 {
    std::ptr::from_ref(value).cast()
}

macro_rules! scalars {
    ($($kind:ident: $($ty:ty),*;)*) => { $($(describe!([] $ty = Shape::Scalar(Scalar::$kind));)*)* };
}

scalars! {
    Bool: bool;
    Char: char;
    Signed: i8, i16, i32, i64, i128;
    Unsigned: u8, u16, u32, u64, u128, usize;
    Float: f32, f64;
    Pointer: *const u8;
}

describe!([] String = Shape::Opaque);
describe!([]() = Shape::Struct(Struct { fields: &[], split: false }));
describe!([T: Described, const N: usize] [T; N] = Shape::Array { element: link::<T>, len: N });
describe!([A: Described, B: Described] (A, B) = Shape::Struct(Struct {
    fields: &[
        field::<A>("0", std::mem::offset_of!(Self, 0), Column::Topology),
        field::<B>("1", std::mem::offset_of!(Self, 1), Column::Topology),
    ],
    split: false,
}));

/// A handle to a `T`.
#[repr(transparent)]
pub struct Ref<T, const NULLABLE: bool = true>(pub u64, PhantomData<fn() -> T>);

pub const fn handle<T, const NULLABLE: bool>(bits: u64) -> Ref<T, NULLABLE> {
    Ref(bits, PhantomData)
}

describe!([T: Described, const NULLABLE: bool] Ref<T, NULLABLE> = Shape::Reference(Reference {
    kind: SlotKind::Strong,
    nullable: NULLABLE,
    target: Some(link::<T>),
}));

/// A handle to anything.
#[repr(transparent)]
pub struct Any(pub u64);

describe!([] Any =
    Shape::Reference(Reference { kind: SlotKind::Strong, nullable: true, target: None }));

/// A heap slice with `N` elements. The descriptor is that of an empty one.
#[repr(C)]
pub struct Slice<T, const N: usize = 0> {
    pub len: usize,
    pub elements: [T; N],
}

describe!([T: Described] Slice<T> = Shape::Slice { element: link::<T> });

/// A heap string.
pub struct Str;

impl Described for Str {
    const DESCRIPTOR: &'static Descriptor = &Descriptor {
        stable: false,
        name: || "str",
        id: std::any::TypeId::of::<str>(),
        ..*Slice::<u8>::DESCRIPTOR
    };
}

/// Handles that only a hand-written scanner finds.
pub struct Hidden(pub Vec<u64>);

describe!([] Hidden = Shape::Custom(|value, _, visit| {
    // SAFETY: A scanner is given a value of its own type.
    unsafe { &*value.cast::<Self>() }.0.iter().copied().for_each(visit);
    Ok(())
}));
