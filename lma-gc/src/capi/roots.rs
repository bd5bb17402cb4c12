//! Roots and ranges.

use core::ffi::c_int;
use core::ptr;

use super::fault::{Out, Outcome, given, only_carefully, quickly, require, status};
use super::object::Object;
use super::thread::{Door, Owner, Thread};
use crate::Error;
use crate::collector::State;
use crate::gc::RawHandle;
use crate::roots::{Node, Range};

/// `lma_gc_root_t *`. A node lasts as long as its thread's record or its heap.
pub(super) type Root = Option<&'static Node>;

impl Owner {
    #[inline(always)]
    fn push(&self, range: *const Range) -> Root {
        self.nodes.push(ptr::from_ref(self).cast(), range)
    }

    /// `state` must be that of the owner's heap.
    fn push_or_grow(&self, range: *const Range, state: &mut State) -> Result<Root, Error> {
        self.push(range).map(|node| Ok(Some(node))).unwrap_or_else(|| {
            // SAFETY: the rule above, which all callers keep.
            unsafe { self.nodes.grow(&mut state.pool.memory) }.map(|()| self.push(range))
        })
    }
}

#[inline(always)]
unsafe fn create<const QUICK: bool>(thread: *const Thread, range: *const Range) -> Outcome<Root> {
    // SAFETY: C's promise.
    let (thread, door) = unsafe { Thread::enter::<QUICK>(thread) }?;
    if let Some(node) = thread.owner.push(range) {
        return Ok(Some(node));
    }
    only_carefully::<QUICK>()?;
    Ok(door.collector.acquire(|state| thread.owner.push_or_grow(range, state))?)
}

#[inline(always)]
unsafe fn create_root<const QUICK: bool>(thread: *const Thread) -> Outcome<Root> {
    // SAFETY: C's promise.
    unsafe { create::<QUICK>(thread, ptr::null()) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LMA_gcRootCreate(thread: *mut Thread, out_root: Out<Root>) -> c_int {
    quickly!(create_root(thread: *mut Thread) => out_root: Root)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LMA_gcRootCreateShared(thread: *mut Thread, out_root: Out<Root>) -> c_int {
    out_root.answer(|| {
        let (_, door) = Thread::running(thread)?;
        let owner = &door.coordinator().owner;
        Ok(door.collector.acquire(|state| owner.push_or_grow(ptr::null(), state))?)
    })
}

#[inline(always)]
unsafe fn destroy<const QUICK: bool>(root: Root) -> Outcome {
    let Some(node) = root else { return Ok(()) };
    let owner = Owner::of::<QUICK>(node)?;
    if owner.door().is_some() {
        owner.nodes.remove(node);
        return Ok(());
    }
    let (door, _) = Door::of::<QUICK>(root)?;
    let is_shared = ptr::eq(owner, &door.coordinator().owner);
    require!(is_shared, QUICK => LMA_EPERM, "the root's thread is in foreign code");
    door.collector.update(|_| owner.nodes.remove(node));
    Ok(())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LMA_gcRootDestroy(root: Root) -> c_int {
    quickly!(destroy(root: Root))
}

#[inline(always)]
unsafe fn get<const QUICK: bool>(root: Root) -> Outcome<u64> {
    Ok(Door::of::<QUICK>(root)?.1.get().0)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LMA_gcRootGet(root: Root, out_object: Out<u64>) -> c_int {
    quickly!(get(root: Root) => out_object: u64)
}

#[inline(always)]
unsafe fn set<const QUICK: bool>(root: Root, object: u64) -> Outcome {
    let (door, root) = Door::of::<QUICK>(root)?;
    if object != 0 {
        Object::live::<QUICK>(door, RawHandle(object))?;
    }
    root.set(RawHandle(object));
    Ok(())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LMA_gcRootSet(root: Root, object: u64) -> c_int {
    quickly!(set(root: Root, object: u64))
}

#[inline(always)]
unsafe fn copy<const QUICK: bool>(source: Root, destination: Root) -> Outcome {
    let (door, source) = Door::of::<QUICK>(source)?;
    door.admit::<QUICK>(destination)?.set(source.get());
    Ok(())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LMA_gcRootCopyInto(source: Root, destination: Root) -> c_int {
    quickly!(copy(source: Root, destination: Root))
}

#[inline(always)]
unsafe fn mark<const QUICK: bool>(thread: *const Thread) -> Outcome<u64> {
    // SAFETY: C's promise.
    Ok(unsafe { Thread::enter::<QUICK>(thread) }?.0.owner.nodes.mark())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LMA_gcRootMark(thread: *const Thread, out_mark: Out<u64>) -> c_int {
    quickly!(mark(thread: *const Thread) => out_mark: u64)
}

#[inline(always)]
unsafe fn unwind<const QUICK: bool>(thread: *const Thread, mark: u64) -> Outcome {
    // SAFETY: C's promise.
    let nodes = &unsafe { Thread::enter::<QUICK>(thread) }?.0.owner.nodes;
    require!(mark <= nodes.mark(), QUICK => LMA_EINVAL, "the mark is not one of this thread's");
    nodes.unwind(mark);
    Ok(())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LMA_gcRootUnwind(thread: *mut Thread, mark: u64) -> c_int {
    quickly!(unwind(thread: *mut Thread, mark: u64))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LMA_gcRangeRegister(
    thread: *mut Thread,
    range: *const Range,
    out_root: Out<Root>,
) -> c_int {
    out_root.answer(|| {
        given::<false, _>(ptr::NonNull::new(range.cast_mut()), "the range")?;
        // SAFETY: C's promise.
        unsafe { create::<false>(thread, range) }
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LMA_gcRangeUnregister(root: Root) -> c_int {
    // SAFETY: C's promise.
    status(|| unsafe { destroy::<false>(root) })
}
