//! The two ways in which an object lies in its slot: whole, or split into columns.

use core::marker::PhantomData;
use core::mem;
use core::ptr::NonNull;

use lma_layout::{Column, Shape};

use super::{FieldVisitor, Managed, Record};
use crate::Tracer;
use crate::directory::Address;

/// Moves values of `T` into slots, scans them there and drops them.
///
/// # Safety
///
/// The methods must agree with the columns and places of `T`'s descriptor.
pub unsafe trait Storage<T> {
    /// Copies a value into a slot.
    ///
    /// # Safety
    ///
    /// `slot` must be a free slot for a `T`, and `value` must never be moved or dropped after.
    unsafe fn write(value: &mut T, slot: Address);

    /// Scans the fields that lie in `column`, touching no other.
    ///
    /// # Safety
    ///
    /// `part` must be an object's part of `column`, and the conditions of `Trace::scan` must hold.
    unsafe fn scan(part: NonNull<u8>, column: Column, tracer: &mut Tracer<'_>);

    /// # Safety
    ///
    /// `slot` must hold a `T`, which is never used again.
    unsafe fn destroy(slot: Address);
}

/// The object lies in the topology column, as Rust lays it out.
pub struct Whole;

// SAFETY: the topology column of an unsplit type has the type's own layout.
unsafe impl<T: Managed> Storage<T> for Whole {
    #[inline(always)]
    unsafe fn write(value: &mut T, slot: Address) {
        // SAFETY: the slot is free and fits a `T`.
        unsafe { slot.topology.cast::<T>().as_ptr().copy_from_nonoverlapping(value, 1) }
    }

    #[inline(always)]
    unsafe fn scan(part: NonNull<u8>, column: Column, tracer: &mut Tracer<'_>) {
        if column == Column::Topology {
            // SAFETY: this part is the whole `T`, and the caller vouches for the rest.
            unsafe { T::scan_field(part.as_ptr(), tracer) }
        }
    }

    unsafe fn destroy(slot: Address) {
        // SAFETY: the caller gives up the `T` there.
        unsafe { slot.topology.cast::<T>().drop_in_place() }
    }
}

/// Each field of the struct lies at its own place in one of two columns.
pub struct Split;

// SAFETY: each visitor takes a field's place from the descriptor.
unsafe impl<T: Record> Storage<T> for Split {
    #[inline(always)]
    unsafe fn write(value: &mut T, slot: Address) {
        // SAFETY: the visitor is for `T`.
        unsafe { T::visit_fields(&mut Scatter { value, slot }) }
    }

    #[inline(always)]
    unsafe fn scan(part: NonNull<u8>, column: Column, tracer: &mut Tracer<'_>) {
        // SAFETY: the visitor is for `T`.
        unsafe { T::visit_fields(&mut Scan::<T> { part, column, tracer, record: PhantomData }) }
    }

    unsafe fn destroy(slot: Address) {
        let mut destroy = Destroy::<T> { slot, next: 0, record: PhantomData };
        // SAFETY: the visitor is for `T`.
        unsafe { T::visit_fields(&mut destroy) };
        mem::forget(destroy);
    }
}

/// Copies `value` into the free `slot`.
struct Scatter<'a, T> {
    value: &'a T,
    slot: Address,
}

impl<T: Record> FieldVisitor for Scatter<'_, T> {
    #[inline(always)]
    unsafe fn field<F: Managed, const INDEX: usize>(&mut self) {
        let offset = const {
            let Shape::Struct(record) = &T::DESCRIPTOR.shape else { unreachable!() };
            record.fields[INDEX].offset
        };
        // SAFETY: an `F` lies at that offset of a `T`, and its place in the slot is free.
        unsafe {
            let source = NonNull::from(self.value).byte_add(offset).cast::<F>();
            self.slot.field::<T, INDEX>().cast::<F>().copy_from_nonoverlapping(source, 1);
        }
    }
}

/// Scans `part`, on the conditions of [`Storage::scan`].
struct Scan<'a, 't, T> {
    part: NonNull<u8>,
    column: Column,
    tracer: &'a mut Tracer<'t>,
    record: PhantomData<T>,
}

impl<T: Record> FieldVisitor for Scan<'_, '_, T> {
    #[inline(always)]
    unsafe fn field<F: Managed, const INDEX: usize>(&mut self) {
        let place = const { T::DESCRIPTOR.place(INDEX) };
        if place.column == self.column {
            // SAFETY: an `F` lies at that offset of this part.
            unsafe { F::scan_field(self.part.add(place.offset).as_ptr(), self.tracer) }
        }
    }
}

/// Drops the fields from `next` on, which `slot` holds and nobody else will use.
struct Destroy<T: Record> {
    slot: Address,
    next: usize,
    record: PhantomData<T>,
}

impl<T: Record> FieldVisitor for Destroy<T> {
    #[inline]
    unsafe fn field<F: Managed, const INDEX: usize>(&mut self) {
        if INDEX >= self.next {
            self.next = INDEX + 1;
            // SAFETY: an `F` lies there, and `next` has just passed it for good.
            unsafe { self.slot.field::<T, INDEX>().cast::<F>().drop_in_place() }
        }
    }
}

// Runs only if a field's destructor panics. The rest are dropped then, as in any Rust struct.
impl<T: Record> Drop for Destroy<T> {
    fn drop(&mut self) {
        // SAFETY: the visitor is for `T`.
        unsafe { T::visit_fields(self) }
    }
}
