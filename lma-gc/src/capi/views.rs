//! Addresses that are good until the next safepoint.

use core::ffi::{c_int, c_void};
use core::ptr::NonNull;

use super::fault::{Out, Outcome, given, quickly, require};
use super::object::{Object, Type};
use super::thread::Thread;
use crate::gc::RawHandle;
use crate::types::{Rights, Schema};

/// The object, if it has this type and C has these rights to that.
#[inline(always)]
unsafe fn typed<'a, const QUICK: bool>(
    thread: *const Thread,
    ty: Type,
    object: u64,
    rights: Rights,
) -> Outcome<(Object<'a>, &'static Schema)> {
    // SAFETY: C's promise.
    let (entered, ty) =
        (unsafe { Thread::enter::<QUICK>(thread) }?, given::<QUICK, _>(ty, "the type")?);
    let object = match rights {
        Rights::Read => Object::readable::<QUICK>(entered, RawHandle(object)),
        _ => Object::live::<QUICK>(entered.1, RawHandle(object)),
    }?;
    object.expect::<QUICK>(ty)?;
    ty.allow::<QUICK>(rights).map(|()| (object, ty))
}

#[inline(always)]
fn element<const QUICK: bool>(
    array: Object<'_>,
    ty: &Schema,
    index: usize,
) -> Outcome<NonNull<u8>> {
    ty.expect_array::<QUICK>(true)?;
    let length = array.length(ty);
    require!(index < length, QUICK => LMA_EINVAL, "index {index} is past the length {length}");
    // SAFETY: the length is within the array's slot.
    Ok(unsafe { array.topology.add(ty.offset_of(index)) })
}

#[inline(always)]
unsafe fn type_of<const QUICK: bool>(thread: *const Thread, object: u64) -> Outcome<Type> {
    // SAFETY: C's promise.
    let object =
        Object::readable::<QUICK>(unsafe { Thread::enter::<QUICK>(thread) }?, RawHandle(object))?;
    object.ty::<QUICK>(Rights::Refer).map(Some)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LMA_gcTypeOf(
    thread: *const Thread,
    object: u64,
    out_type: Out<Type>,
) -> c_int {
    quickly!(type_of(thread: *const Thread, object: u64) => out_type: Type)
}

#[inline(always)]
unsafe fn view<const QUICK: bool>(
    thread: *const Thread,
    ty: Type,
    object: u64,
) -> Outcome<*const c_void> {
    // SAFETY: C's promise.
    let (object, _) = unsafe { typed::<QUICK>(thread, ty, object, Rights::Read) }?;
    Ok(object.topology.as_ptr().cast())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LMA_gcView(
    thread: *const Thread,
    ty: Type,
    object: u64,
    out_address: Out<*const c_void>,
) -> c_int {
    quickly!(view(thread: *const Thread, ty: Type, object: u64) => out_address: *const c_void)
}

#[inline(always)]
unsafe fn edit<const QUICK: bool>(
    thread: *const Thread,
    ty: Type,
    object: u64,
) -> Outcome<*mut c_void> {
    // SAFETY: C's promise.
    let (object, _) = unsafe { typed::<QUICK>(thread, ty, object, Rights::Borrow) }?;
    object.record::<QUICK>(None)?;
    Ok(object.topology.as_ptr().cast())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LMA_gcEdit(
    thread: *mut Thread,
    ty: Type,
    object: u64,
    out_address: Out<*mut c_void>,
) -> c_int {
    quickly!(edit(thread: *mut Thread, ty: Type, object: u64) => out_address: *mut c_void)
}

#[inline(always)]
unsafe fn view_payload<const QUICK: bool>(
    thread: *const Thread,
    ty: Type,
    object: u64,
) -> Outcome<*const c_void> {
    // SAFETY: C's promise.
    let (object, ty) = unsafe { typed::<QUICK>(thread, ty, object, Rights::Read) }?;
    ty.expect_split::<QUICK>().map(|()| object.payload().as_ptr().cast_const().cast())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LMA_gcViewPayload(
    thread: *const Thread,
    ty: Type,
    object: u64,
    out_address: Out<*const c_void>,
) -> c_int {
    quickly!(view_payload(thread: *const Thread, ty: Type, object: u64) => out_address: *const c_void)
}

#[inline(always)]
unsafe fn edit_payload<const QUICK: bool>(
    thread: *const Thread,
    ty: Type,
    object: u64,
) -> Outcome<*mut c_void> {
    // SAFETY: C's promise.
    let (object, ty) = unsafe { typed::<QUICK>(thread, ty, object, Rights::Write) }?;
    ty.expect_split::<QUICK>().map(|()| object.payload().as_ptr().cast())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LMA_gcEditPayload(
    thread: *mut Thread,
    ty: Type,
    object: u64,
    out_address: Out<*mut c_void>,
) -> c_int {
    quickly!(edit_payload(thread: *mut Thread, ty: Type, object: u64) => out_address: *mut c_void)
}

#[inline(always)]
unsafe fn view_element<const QUICK: bool>(
    thread: *const Thread,
    ty: Type,
    array: u64,
    index: usize,
) -> Outcome<*const c_void> {
    // SAFETY: C's promise.
    let (array, ty) = unsafe { typed::<QUICK>(thread, ty, array, Rights::Read) }?;
    Ok(element::<QUICK>(array, ty, index)?.as_ptr().cast())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LMA_gcViewElement(
    thread: *const Thread,
    ty: Type,
    array: u64,
    index: usize,
    out_address: Out<*const c_void>,
) -> c_int {
    quickly!(
        view_element(thread: *const Thread, ty: Type, array: u64, index: usize)
            => out_address: *const c_void
    )
}

#[inline(always)]
unsafe fn edit_element<const QUICK: bool>(
    thread: *const Thread,
    ty: Type,
    array: u64,
    index: usize,
) -> Outcome<*mut c_void> {
    // SAFETY: C's promise.
    let (array, ty) = unsafe { typed::<QUICK>(thread, ty, array, Rights::Write) }?;
    let element = element::<QUICK>(array, ty, index)?;
    array.record::<QUICK>(Some(index)).map(|()| element.as_ptr().cast())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LMA_gcEditElement(
    thread: *mut Thread,
    ty: Type,
    array: u64,
    index: usize,
    out_address: Out<*mut c_void>,
) -> c_int {
    quickly!(
        edit_element(thread: *mut Thread, ty: Type, array: u64, index: usize)
            => out_address: *mut c_void
    )
}
