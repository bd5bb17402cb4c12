//! The calls that collect, and the counters.

use core::ffi::c_int;
use core::time::Duration;

use super::fault::{Fault, Out, Outcome, fault, given, only_carefully, quickly, status};
use super::thread::Thread;
use crate::collector::{Collector, Request, Served};
use crate::error::CALL_FROM_C;
use crate::heap::ends_a_collection;
use crate::pages::Scope;

impl Thread {
    /// The thread must be running, outside a finalizer, and hold no vacancy or borrow.
    pub(super) fn request(&self, request: Request) -> Served {
        let (world, me) = (self.host().parts().0, self.participant());
        // A destructor may call C. A collection from there would free the page that it lies in.
        // SAFETY: the rule above, which all callers keep.
        self.finalizing(|| unsafe { Collector::serve(world, request, me, CALL_FROM_C) })
    }

    /// A safepoint of a running thread, unless that is in a finalizer.
    #[inline(always)]
    pub(super) fn poll<const QUICK: bool>(&self, collector: &Collector) -> Outcome {
        if collector.alert.any() {
            only_carefully::<QUICK>()?;
            if !self.is_finalizing() {
                self.request(Request::Safepoint)?;
            }
        }
        Ok(())
    }
}

fn serve(thread: *const Thread, request: Request) -> c_int {
    status(|| Thread::cooperating(thread)?.request(request).map(drop).map_err(Fault::from))
}

#[inline(always)]
unsafe fn safepoint<const QUICK: bool>(thread: *const Thread) -> Outcome {
    // SAFETY: C's promise.
    let (thread, door) = unsafe { Thread::enter::<QUICK>(thread) }?;
    thread.poll::<QUICK>(door.collector)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LMA_gcSafepoint(thread: *mut Thread) -> c_int {
    quickly!(safepoint(thread: *mut Thread))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LMA_gcCollect(thread: *mut Thread) -> c_int {
    serve(thread, Request::Collect(Scope::Full))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LMA_gcCollectYoung(thread: *mut Thread) -> c_int {
    serve(thread, Request::Collect(Scope::Young))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LMA_gcCollectFor(
    thread: *mut Thread,
    budget_ns: u64,
    out_ended: Out<bool>,
) -> c_int {
    let slice = Request::Slice(Duration::from_nanos(budget_ns));
    out_ended.answer(|| Ok(ends_a_collection(Ok(Thread::cooperating(thread)?.request(slice)?))))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LMA_gcCompact(thread: *mut Thread) -> c_int {
    serve(thread, Request::Compact)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LMA_gcReserve(thread: *mut Thread, bytes: usize) -> c_int {
    serve(thread, Request::Reserve(bytes))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LMA_gcCharge(thread: *mut Thread, bytes: usize) -> c_int {
    status(|| {
        Thread::running(thread)?.1.collector.update(|state| state.charge_unmeasured(bytes));
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LMA_gcVerify(thread: *mut Thread) -> c_int {
    status(|| {
        let thread = Thread::cooperating(thread)?;
        let (world, mut violation) = (thread.host().parts().0, None);
        world.insist(thread.participant(), &mut |mutators| {
            // SAFETY: the world is stopped.
            violation = unsafe { world.collector().verify(mutators) }.err();
        })?;
        violation.map_or(Ok(()), |violation| Err(fault!(LMA_ECORRUPT, "{violation}")))
    })
}

/// `lma_gc_stats_t`.
#[repr(C)]
pub struct Counters {
    live_objects: u64,
    freed_objects: u64,
    moved_objects: u64,
    object_bytes: u64,
    metadata_bytes: u64,
    reserve_bytes: u64,
    buffer_bytes: u64,
    roots: u64,
    loans: u64,
    watching_finalizers: u64,
    queued_finalizers: u64,
    collections: u64,
    young_collections: u64,
    abandoned_collections: u64,
    postponed_collections: u64,
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LMA_gcStats(
    thread: *mut Thread,
    size: usize,
    out_stats: *mut Counters,
) -> c_int {
    status(|| {
        let out = given::<false, _>(core::ptr::NonNull::new(out_stats), "an output")?.cast::<u8>();
        // SAFETY: C's promise.
        unsafe { out.write_bytes(0, size) };
        let stats = Thread::running(thread)?.0.host().stats();
        let counters = Counters {
            live_objects: stats.live_objects as u64,
            freed_objects: stats.freed_objects,
            moved_objects: stats.moved_objects,
            object_bytes: stats.object_bytes as u64,
            metadata_bytes: stats.metadata_bytes as u64,
            reserve_bytes: stats.reserve_bytes as u64,
            buffer_bytes: stats.buffer_bytes as u64,
            roots: stats.roots as u64,
            loans: stats.loans as u64,
            watching_finalizers: stats.watching_finalizers as u64,
            queued_finalizers: stats.queued_finalizers as u64,
            collections: stats.collections,
            young_collections: stats.young_collections,
            abandoned_collections: stats.abandoned_collections,
            postponed_collections: stats.postponed_collections,
        };
        let (first, len) = ((&raw const counters).cast(), size.min(size_of::<Counters>()));
        // SAFETY: C's promise, and the counters have that many bytes.
        unsafe { out.as_ptr().copy_from_nonoverlapping(first, len) };
        Ok(())
    })
}
