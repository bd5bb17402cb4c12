//! What derived code uses. It is no part of the API, and changes in step with `lma-derive`.

pub use core::clone::Clone;
pub use core::convert::identity;
pub use core::ffi::c_int;
pub use core::marker::Copy;
use core::marker::PhantomData;
pub use core::mem::offset_of;
pub use core::option::Option::{None, Some};
pub use core::panic;
pub use core::primitive::{bool, i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize};

pub use lma_layout::{Descriptor, Enum, Field, Member, Shape, Struct, Tag, Variant};

use crate::trace::Targets;
pub use crate::types::{
    Contents, FieldVisitor, Managed, Object, RawView, RawViewMut, Record, Split, Whole, address,
};
use crate::types::{Skipped, Traced};
pub use crate::{Trace, Tracer};

/// Declares the trait through which derived code reaches a field in one role. Its items are those
/// of `Managed` for `$adapter`, which has the layout of `T`, and they have the same conditions.
///
/// It has no supertraits, because the compiler would report an unmet one for each item that is
/// used.
macro_rules! field_role {
    ($(#[$advice:meta])? $role:ident: [$($bounds:tt)*] as $adapter:ty) => {
        $(#[$advice])?
        pub trait $role {
            const FIELD: Field;
            const INLINE: Contents;
            unsafe fn scan_field(field: *const u8, tracer: &mut Tracer<'_>);
            unsafe fn check_field(value: *const u8, targets: Targets<'_>);
            unsafe fn visit_field<const INDEX: usize>(visitor: &mut impl FieldVisitor);
        }

        impl<T: $($bounds)*> $role for T {
            const FIELD: Field = <$adapter as Managed>::FIELD;
            const INLINE: Contents = <$adapter as Managed>::INLINE;

            #[inline(always)]
            unsafe fn scan_field(field: *const u8, tracer: &mut Tracer<'_>) {
                // SAFETY: the caller's promise.
                unsafe { <$adapter as Managed>::scan_field(field, tracer) }
            }

            #[inline(always)]
            #[track_caller]
            unsafe fn check_field(value: *const u8, targets: Targets<'_>) {
                // SAFETY: the caller's promise.
                unsafe { <$adapter as Managed>::check_field(value, targets) }
            }

            #[inline(always)]
            unsafe fn visit_field<const INDEX: usize>(visitor: &mut impl FieldVisitor) {
                // SAFETY: the caller's promise.
                unsafe { <$adapter as Managed>::visit_field::<INDEX>(visitor) }
            }
        }
    };
}

// This advice is for a field's own type. For a type within it, the compiler gives that of the
// bound.
field_role! {
    #[diagnostic::on_unimplemented(
        message = "a field of type `{Self}` is not `Managed`, so the collector cannot scan it",
        label = "not `Managed`",
        note = "add `#[derive(Managed)]` to a type of your own, or the bound `Managed` to a parameter",
        note = "or mark the field `#[managed(skip)]`, if it holds no `Gc` handles",
        note = "or mark it `#[managed(trace)]`, and implement `Trace` for the type by hand"
    )]
    ManagedField: [Managed] as T
}
field_role! {
    #[diagnostic::on_unimplemented(
        message = "this field is marked `trace`, but `{Self}` does not implement `Trace`",
        label = "the collector cannot scan this",
        note = "implement `Trace` for the type, or use `skip` instead if it holds no `Gc` handles"
    )]
    TracedField: [Trace + 'static] as Traced<T>
}
field_role!(SkippedField: ['static] as Skipped<T>);

#[inline]
pub fn nth(addresses: &[*const u8], index: usize) -> *const u8 {
    addresses[index]
}

/// Stands for `T`, and neither coerces nor is a subtype of anything.
pub struct Exactly<T: ?Sized>(PhantomData<*mut T>);

pub fn type_of<T: ?Sized>(_: &mut T) -> Exactly<T> {
    Exactly(PhantomData)
}

impl<T: ?Sized> Exactly<T> {
    pub fn must_be<Seen: ?Sized>(self)
    where
        T: Unchanged<Seen>,
    {
    }
}

#[diagnostic::on_unimplemented(
    message = "`derive(Managed)` saw a field of type `{Seen}`, but it has become `{Self}`",
    label = "an attribute macro has changed this field",
    note = "put that attribute above `#[derive(Managed)]`, so that it runs first"
)]
pub trait Unchanged<Seen: ?Sized> {}

#[diagnostic::do_not_recommend]
impl<T: ?Sized> Unchanged<T> for T {}

/// Asks questions of a type that may lack a trait. An inherent constant answers if its bound holds,
/// and [`ProbeDefaults`] otherwise.
pub struct Probe<T: ?Sized>(PhantomData<T>);

impl<T: Managed> Probe<T> {
    pub const HOLDS_HANDLES: bool = T::CONTENTS.has_handle_slots();
}

#[expect(drop_bounds, reason = "the question is about the impl, not about drop glue")]
impl<T: Drop> Probe<T> {
    pub const DROP: ImplementsDrop = ImplementsDrop;
}

pub trait ProbeDefaults {
    const HOLDS_HANDLES: bool = false;
    const DROP: () = ();
}

impl<T: ?Sized> ProbeDefaults for Probe<T> {}

pub struct ImplementsDrop;

#[diagnostic::on_unimplemented(
    message = "a `#[managed(split)]` struct cannot implement `Drop`",
    label = "its fields lie in two columns, so there is no whole value for `drop` to borrow",
    note = "move the fields that need a destructor into a type of their own, and implement `Drop` \
            for that; or remove `split`"
)]
pub trait WithoutDrop {}

#[diagnostic::do_not_recommend]
impl WithoutDrop for () {}

pub fn refuse_drop(_: impl WithoutDrop) {}
