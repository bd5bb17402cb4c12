//! Derived structs, and the raw views on which their generated accessors rest.

use core::any::type_name;
use core::marker::PhantomData;
use core::ptr::NonNull;

use lma_layout::Column;

use super::Managed;
use crate::Error;
use crate::directory::Address;
use crate::error::or_raise;
use crate::gc::RawHandle;
use crate::trace::{Targets, check_targets};

/// A struct with generated accessors, which [`Heap::view`](crate::Heap::view) and
/// [`Heap::view_mut`](crate::Heap::view_mut) give. Every struct that derives `Managed` is one.
///
/// # Safety
///
/// Only the derive may implement this trait.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no accessors, so it cannot be viewed",
    label = "not a struct that derives `Managed`",
    note = "reach an enum, a primitive or a container with `heap[gc]`"
)]
pub unsafe trait Record: Managed {
    /// See [`View`].
    type View<'h>: Copy;

    /// See [`ViewMut`].
    type ViewMut<'h>;

    /// See [`Fields`].
    type Fields<'h>;

    /// See [`FieldsMut`].
    type FieldsMut<'h>;

    #[doc(hidden)]
    fn view(raw: RawView<'_, Self>) -> Self::View<'_>;

    #[doc(hidden)]
    fn view_mut(raw: RawViewMut<'_, Self>) -> Self::ViewMut<'_>;

    /// Shows the visitor each field, in declaration order. Only a split struct has to.
    ///
    /// # Safety
    ///
    /// The visitor must be for `Self`.
    #[doc(hidden)]
    unsafe fn visit_fields(_visitor: &mut impl FieldVisitor) {}
}

/// Shared access to a struct in a heap, whether it is split or not.
///
/// For each field `f` there is `f()`, which borrows the heap and not the view. `into_fields()`
/// gives a struct of references to all of them.
pub type View<'h, T> = <T as Record>::View<'h>;

/// Exclusive access to a struct in a heap, whether it is split or not.
///
/// For each field `f` there are `f()`, `f_mut()` and `set_f(value)`, which panics if the value
/// holds a stale handle. `into_fields()` gives a struct of mutable references to all of them at
/// once.
pub type ViewMut<'h, T> = <T as Record>::ViewMut<'h>;

/// What `into_fields()` gives for a [`View`]: a struct like `T`, with a reference for each field.
pub type Fields<'h, T> = <T as Record>::Fields<'h>;

/// What `into_fields()` gives for a [`ViewMut`]: a struct like `T`, with a mutable reference for
/// each field.
///
/// ```
/// use lma_gc::{FieldsMut, Heap, Managed};
///
/// #[derive(Managed)]
/// #[managed(split)]
/// struct Pair { left: String, right: String }
///
/// let mut heap = Heap::new();
/// let pair = heap.alloc(Pair { left: "l".into(), right: "r".into() });
/// let FieldsMut::<Pair> { left, right } = heap.view_mut(pair).into_fields();
/// std::mem::swap(left, right);
/// assert_eq!(heap.view(pair).left(), "r");
/// ```
pub type FieldsMut<'h, T> = <T as Record>::FieldsMut<'h>;

/// Something done to each field of a split struct.
pub trait FieldVisitor {
    /// # Safety
    ///
    /// `F` must be the type, or the adapter, of field `INDEX` of the struct that the visitor is
    /// for.
    unsafe fn field<F: Managed, const INDEX: usize>(&mut self);
}

impl Address {
    /// # Safety
    ///
    /// `self` must be a slot for a `T`, which must be a struct with a field `INDEX`.
    #[inline(always)]
    pub(super) unsafe fn field<T: Managed, const INDEX: usize>(self) -> NonNull<u8> {
        let place = const { T::DESCRIPTOR.place(INDEX) };
        let column = match place.column {
            Column::Topology => self.topology,
            Column::Payload => self.payload,
        };
        // SAFETY: a field's place lies within the object's part of its column.
        unsafe { column.add(place.offset) }
    }
}

/// A `&'h T` for an object that may be split. Invariant in `T`, and neither `Send` nor `Sync`.
pub struct RawView<'h, T> {
    address: Address,
    borrow: PhantomData<(&'h (), *mut T)>,
}

impl<T> Clone for RawView<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for RawView<'_, T> {}

impl<'h, T: Managed> RawView<'h, T> {
    /// # Safety
    ///
    /// `address` must hold a `T` that stays alive, and is not borrowed mutably, for `'h`.
    #[inline(always)]
    pub(crate) unsafe fn new(address: Address) -> Self {
        Self { address, borrow: PhantomData }
    }

    /// # Safety
    ///
    /// `F` must be the type of field `INDEX`.
    #[inline(always)]
    pub unsafe fn get<F, const INDEX: usize>(self) -> &'h F {
        // SAFETY: the view borrows a live `T`, and the caller vouches for the field.
        unsafe { self.address.field::<T, INDEX>().cast().as_ref() }
    }
}

/// A `&'h mut T` for an object that may be split.
pub struct RawViewMut<'h, T> {
    view: RawView<'h, T>,
    targets: Targets<'h>,
}

impl<'h, T: Managed> RawViewMut<'h, T> {
    /// # Safety
    ///
    /// `address` must hold a `T` that stays alive, and is not otherwise borrowed, for `'h`.
    #[inline(always)]
    pub(crate) unsafe fn new(address: Address, targets: Targets<'h>) -> Self {
        // SAFETY: the caller promises more than a shared view needs.
        Self { view: unsafe { RawView::new(address) }, targets }
    }

    /// # Safety
    ///
    /// `F` must be the type of field `INDEX`.
    #[inline(always)]
    pub unsafe fn get<F, const INDEX: usize>(&self) -> &F {
        // SAFETY: the caller's promise; the result borrows `self`, which rules out `get_mut`.
        unsafe { self.view.get::<F, INDEX>() }
    }

    /// # Safety
    ///
    /// `F` must be the type of field `INDEX`, and no other borrow of it may overlap the result.
    #[inline(always)]
    pub unsafe fn get_mut<F, const INDEX: usize>(&self) -> &'h mut F {
        // SAFETY: the view borrows a live `T` exclusively, and the caller vouches for the field.
        unsafe { self.view.address.field::<T, INDEX>().cast().as_mut() }
    }

    /// The page table, against which a setter checks its value.
    #[inline(always)]
    pub fn targets(&self) -> Targets<'h> {
        self.targets
    }
}

impl Targets<'_> {
    /// The bytes of the buffers that `value` owns, or else a stale handle in it.
    #[inline(always)]
    pub(crate) fn survey<F: Managed>(self, value: &F) -> Result<usize, RawHandle> {
        if const { F::CONTENTS.is_empty() } {
            return Ok(0);
        }
        check_targets(value, const { F::CONTENTS.may_own_buffers() }, self)
    }

    /// Like `survey`, with an error that explains.
    #[inline(always)]
    pub(crate) fn admit<F: Managed>(self, value: &F) -> Result<usize, Error> {
        self.survey(value).map_err(|handle| Error::StaleTarget {
            holder: type_name::<F>(),
            freed_at: self.directory.obituaries.freed_at(handle),
        })
    }

    /// Panics if `value` holds a stale handle.
    #[inline(always)]
    #[track_caller]
    pub(super) fn check<F: Managed>(self, value: &F) {
        if const { F::CONTENTS.may_hold_handles() } {
            or_raise(self.admit(value));
        }
    }
}
