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

pub use crate::types::{
    Contents, FieldVisitor, Managed, Object, RawView, RawViewMut, Record, Skipped, Split, Traced,
    Whole, address,
};
pub use crate::{Trace, Tracer};

#[inline]
pub fn nth(addresses: &[*const u8], index: usize) -> *const u8 {
    addresses[index]
}

/// Stands for `T`, and neither coerces nor is a subtype of anything.
pub struct Exactly<T: ?Sized>(PhantomData<*mut T>);

pub fn type_of<T: ?Sized>(_: &mut T) -> Exactly<T> {
    Exactly(PhantomData)
}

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
