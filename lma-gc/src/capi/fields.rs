//! Loads and stores between roots and slots.

use core::ffi::c_int;
use core::sync::atomic::Ordering::{Release, SeqCst};

use super::fault::{Outcome, fault, given, quickly, require, status};
use super::object::{Object, Type};
use super::roots::Root;
use super::thread::Door;
use crate::gc::RawHandle;
use crate::pages::Found;
use crate::types::{Rights, Run, Schema, SlotHold};

pub const LMA_GC_NO_FIELD: usize = usize::MAX;

/// The object that a root holds, with its type.
#[inline(always)]
pub(super) fn open<const QUICK: bool>(
    root: Root,
    rights: Rights,
) -> Outcome<(Door<'static>, Object<'static>, &'static Schema)> {
    let (door, root) = Door::of::<QUICK>(root)?;
    let object = Object::live::<QUICK>(door, root.get())?;
    Ok((door, object, object.ty::<QUICK>(rights)?))
}

/// What `target` holds, if a slot of `run` may hold that.
#[inline(always)]
fn storable<const QUICK: bool>(door: Door<'_>, run: &Run, target: Root) -> Outcome<u64> {
    let handle = if target.is_some() { door.admit::<QUICK>(target)?.get() } else { RawHandle(0) };
    if handle.0 == 0 {
        require!(run.nullable, QUICK => LMA_EINVAL, "the slot `{}` cannot hold null", run.name);
    } else if let Some(ty) = run.target() {
        Object::live::<QUICK>(door, handle)?.expect::<QUICK>(ty)?;
    }
    Ok(handle.0)
}

#[inline(always)]
unsafe fn load<const QUICK: bool>(owner: Root, offset: usize, destination: Root) -> Outcome {
    let (door, object, ty) = open::<QUICK>(owner, Rights::Read)?;
    let (destination, slot) =
        (door.admit::<QUICK>(destination)?, object.slot::<QUICK>(ty, offset)?);
    let target = RawHandle(slot.cell.load(SeqCst));
    // A quick attempt finds only strong slots.
    let has_died =
        !QUICK && slot.run.is_weak() && Found::live(target, &door.collector.directory).is_none();
    destination.set(if has_died { RawHandle(0) } else { target });
    Ok(())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LMA_gcLoadInto(
    owner: Root,
    field_offset_bytes: usize,
    destination: Root,
) -> c_int {
    quickly!(load(owner: Root, field_offset_bytes: usize, destination: Root))
}

#[inline(always)]
unsafe fn store<const QUICK: bool>(owner: Root, offset: usize, target: Root) -> Outcome {
    let (door, object, ty) = open::<QUICK>(owner, Rights::Write)?;
    let slot = object.slot::<QUICK>(ty, offset)?;
    let target = storable::<QUICK>(door, slot.run, target)?;
    object.record::<QUICK>(Some(slot.element))?;
    match slot.run.hold {
        SlotHold::Atomic if !QUICK => slot.cell.store(target, SeqCst),
        _ => slot.cell.store(target, Release),
    }
    Ok(())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LMA_gcStore(
    owner: Root,
    field_offset_bytes: usize,
    target: Root,
) -> c_int {
    quickly!(store(owner: Root, field_offset_bytes: usize, target: Root))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LMA_gcStoreVariant(
    owner: Root,
    tag_offset_bytes: usize,
    tag: u64,
    field_offset_bytes: usize,
    target: Root,
) -> c_int {
    status(|| {
        let (door, object, ty) = open::<false>(owner, Rights::Write)?;
        let union = object.value_around(ty, tag_offset_bytes).and_then(|(element, start)| {
            let (slots, start, _) = object.descend(ty, start, tag_offset_bytes);
            let place = slots.tag.filter(|tag| start + tag.offset == tag_offset_bytes)?;
            Some((element, slots, start, place))
        });
        let (element, slots, start, place) = union.ok_or_else(|| {
            fault!(LMA_EINVAL, "this `{}` has no tag at offset {tag_offset_bytes}", ty.name)
        })?;
        let variant = slots.variant(tag);
        let variant = variant.ok_or_else(|| fault!(LMA_EINVAL, "no variant has the tag {tag}"))?;
        let stored = if field_offset_bytes == LMA_GC_NO_FIELD {
            require!(target.is_none(), LMA_EINVAL, "there is a target, but no field for it");
            None
        } else {
            let run = field_offset_bytes
                .checked_sub(start)
                .and_then(|at| Run::fixed_at(variant.runs, at));
            let run = run.ok_or_else(|| {
                fault!(LMA_EINVAL, "variant {tag} has no reference at offset {field_offset_bytes}")
            })?;
            Some(storable::<false>(door, run, target)?)
        };
        object.record::<false>(Some(element))?;
        // SAFETY: the union starts there, and its tag and all of its variants' slots lie within it.
        unsafe {
            let union = object.topology.add(start);
            for run in variant.runs {
                run.offsets().for_each(|offset| union.add(offset).write_bytes(0, run.width()));
            }
            stored.inspect(|&target| object.topology.add(field_offset_bytes).cast().write(target));
            place.write(union, tag);
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LMA_gcCompareExchange(
    owner: Root,
    field_offset_bytes: usize,
    expected: Root,
    target: Root,
) -> c_int {
    status(|| {
        let (door, object, ty) = open::<false>(owner, Rights::Write)?;
        let (expected, slot) =
            (door.admit::<false>(expected)?, object.slot::<false>(ty, field_offset_bytes)?);
        let is_atomic = matches!(slot.run.hold, SlotHold::Atomic);
        require!(is_atomic, LMA_EINVAL, "the slot `{}` is not atomic", slot.run.name);
        let target = storable::<false>(door, slot.run, target)?;
        object.record::<false>(Some(slot.element))?;
        let exchanged = slot.cell.compare_exchange(expected.get().0, target, SeqCst, SeqCst);
        exchanged.map(drop).map_err(|actual| {
            expected.set(RawHandle(actual));
            fault!(LMA_EAGAIN, "the slot holds another reference")
        })
    })
}

#[inline(always)]
unsafe fn check_type<const QUICK: bool>(root: Root, ty: Type) -> Outcome {
    let (door, root) = Door::of::<QUICK>(root)?;
    let ty = given::<QUICK, _>(ty, "the type")?;
    Object::live::<QUICK>(door, root.get())?.expect::<QUICK>(ty)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LMA_gcTypeCheck(root: Root, ty: Type) -> c_int {
    quickly!(check_type(root: Root, ty: Type))
}
