//! One thread's way into a heap, and the check that admits each call.

use core::any::Any;
use core::cell::Cell;
use core::ffi::c_int;
use core::ptr::{self, NonNull};
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::Relaxed;

use super::coordinator::Coordinator;
use super::embedding::Host;
use super::fault::{Fault, Out, Outcome, fault, given, only_carefully, require, status};
use crate::collector::{Collector, Participant, State};
use crate::pages::Allocator;
use crate::regions::Arena;
use crate::roots::{Node, NodeList};
use crate::{Error, Mutator, SharedHeap};

std::thread_local! {
    /// The newest of this thread's ways into heaps.
    static INNERMOST: Cell<Option<NonNull<Thread>>> = const { Cell::new(None) };
}

/// What roots belong to: a thread, or the heap itself.
pub(super) struct Owner {
    /// Null unless this is a thread that is running.
    door: AtomicPtr<Collector>,
    coordinator: NonNull<Coordinator>,
    pub nodes: NodeList,
}

impl Owner {
    pub fn new(coordinator: NonNull<Coordinator>, collector: *const Collector) -> Self {
        Self { door: collector.cast_mut().into(), coordinator, nodes: NodeList::default() }
    }

    /// That of a root or range which has not ended.
    #[inline(always)]
    pub fn of<const QUICK: bool>(node: &Node) -> Outcome<&Self> {
        // SAFETY: only owners make nodes, and they outlive them.
        let owner = unsafe { node.owner().cast::<Self>().as_ref() };
        owner.ok_or_else(|| fault!(QUICK => LMA_EINVAL, "the root has been destroyed or unwound"))
    }

    #[inline(always)]
    pub fn coordinator(&self) -> &Coordinator {
        // SAFETY: an owner does not outlive its heap.
        unsafe { self.coordinator.as_ref() }
    }

    #[inline(always)]
    pub fn door(&self) -> Option<Door<'_>> {
        // SAFETY: it is not null only while its thread has the heap.
        let collector = unsafe { self.door.load(Relaxed).as_ref() }?;
        Some(Door { collector, owner: self })
    }
}

/// Shows that the calling thread is running on a heap, so that nothing there is freed or moved
/// before its next safepoint.
#[derive(Clone, Copy)]
pub(super) struct Door<'a> {
    pub collector: &'a Collector,
    owner: &'a Owner,
}

impl<'a> Door<'a> {
    /// Admits a call that takes a root and no thread.
    #[inline(always)]
    pub fn of<const QUICK: bool>(root: Option<&'a Node>) -> Outcome<(Self, &'a Node)> {
        let root = given::<QUICK, _>(root, "a root")?;
        let owner = Owner::of::<QUICK>(root)?;
        if let Some(door) = owner.door() {
            return Ok((door, root));
        }
        only_carefully::<QUICK>()?;
        Ok((Thread::running_on(owner.coordinator())?.1, root))
    }

    /// Admits a further root of the call.
    #[inline(always)]
    pub fn admit<const QUICK: bool>(self, root: Option<&Node>) -> Outcome<&Node> {
        let root = given::<QUICK, _>(root, "a root")?;
        if root.owner() != ptr::from_ref(self.owner).cast() {
            let is_ours = !QUICK && Owner::of::<QUICK>(root)?.coordinator == self.owner.coordinator;
            require!(is_ours, QUICK => LMA_EINVAL, "a root belongs to another heap");
        }
        Ok(root)
    }

    #[inline(always)]
    pub fn coordinator(self) -> &'a Coordinator {
        self.owner.coordinator()
    }
}

/// C's `lma_gc_thread_t`: one thread's way into a heap.
pub struct Thread {
    pub(super) owner: Owner,
    /// The heap or mutator that it works through, and the allocator of that.
    host: Cell<NonNull<dyn Host>>,
    allocator: Cell<NonNull<Allocator>>,
    /// Whether a finalizer, destructor or hook may be the caller, so that nothing may be collected.
    is_finalizing: Cell<bool>,
    /// Whether C has attached it, and no Rust frame has since lent it again.
    may_detach: Cell<bool>,
    outer: Cell<Option<NonNull<Thread>>>,
}

/// The record of a thread that C has attached.
#[repr(C)]
struct Attached {
    thread: Thread,
    mutator: Mutator,
}

impl Thread {
    /// # Safety
    ///
    /// The host must be running on this thread, and outlive every use of the result.
    unsafe fn new(host: NonNull<dyn Host>, coordinator: NonNull<Coordinator>) -> Self {
        // SAFETY: the caller's promise.
        let (world, allocator) = unsafe { host.as_ref() }.parts();
        Self {
            owner: Owner::new(coordinator, world.collector()),
            host: host.into(),
            allocator: NonNull::from(allocator).into(),
            is_finalizing: false.into(),
            may_detach: false.into(),
            outer: None.into(),
        }
    }

    /// This thread's ways into heaps, innermost first.
    fn current<'a>() -> impl Iterator<Item = &'a Self> {
        // SAFETY: a record leaves the chain before it goes, and callers drop the references first.
        let follow = |link: Option<NonNull<Self>>| link.map(|thread| unsafe { thread.as_ref() });
        core::iter::successors(follow(INNERMOST.get()), move |thread| follow(thread.outer.get()))
    }

    /// The caller's own record at that address.
    fn own<'a>(thread: *const Self) -> Outcome<&'a Self> {
        require!(!thread.is_null(), LMA_EINVAL, "the thread is null");
        let own = Self::current().find(|&own| ptr::eq(own, thread));
        own.ok_or_else(|| fault!(LMA_EPERM, "the thread has detached, or is not the caller's"))
    }

    pub(super) fn running_on(heap: &Coordinator) -> Outcome<(&Self, Door<'_>)> {
        let mut own = Self::current().filter(|own| ptr::eq(own.owner.coordinator(), heap));
        let running = own.find_map(|own| Some((own, own.owner.door()?)));
        running
            .ok_or_else(|| fault!(LMA_EPERM, "the caller is not attached, or is in foreign code"))
    }

    /// Admits a call that takes a thread.
    ///
    /// # Safety
    ///
    /// C's promise, if `QUICK`.
    #[inline(always)]
    pub(super) unsafe fn enter<'a, const QUICK: bool>(
        thread: *const Self,
    ) -> Outcome<(&'a Self, Door<'a>)> {
        let thread = match QUICK {
            // SAFETY: the caller's promise.
            true => unsafe { thread.as_ref() }.ok_or(Fault::RETRY)?,
            false => Self::own(thread)?,
        };
        let foreign = || fault!(QUICK => LMA_EPERM, "the thread is in foreign code");
        Ok((thread, thread.owner.door().ok_or_else(foreign)?))
    }

    /// Like `enter`, for a call without a quick attempt.
    pub(super) fn running<'a>(thread: *const Self) -> Outcome<(&'a Self, Door<'a>)> {
        // SAFETY: it follows no pointer that is not in this thread's chain.
        unsafe { Self::enter::<false>(thread) }
    }

    /// Like `running`, for a call that lets a collection happen.
    pub(super) fn cooperating<'a>(thread: *const Self) -> Outcome<&'a Self> {
        let (thread, _) = Self::running(thread)?;
        require!(!thread.is_finalizing(), LMA_EBUSY, "the caller is a finalizer or destructor");
        Ok(thread)
    }

    pub(super) fn host(&self) -> &dyn Host {
        // SAFETY: the promise made to `new`.
        unsafe { self.host.get().as_ref() }
    }

    pub(super) fn host_pointer(&self) -> NonNull<dyn Host> {
        self.host.get()
    }

    #[inline(always)]
    pub(super) fn allocator(&self) -> &Allocator {
        // SAFETY: the promise made to `new`.
        unsafe { self.allocator.get().as_ref() }
    }

    pub(super) fn participant(&self) -> Participant<'_> {
        Participant::new(self.allocator(), &())
    }

    pub(super) fn is_finalizing(&self) -> bool {
        self.is_finalizing.get()
    }

    fn mutator(&self) -> Option<&Mutator> {
        (self.host() as &dyn Any).downcast_ref()
    }

    fn link(&self) {
        self.outer.set(INNERMOST.replace(Some(self.into())));
    }

    fn unlink(&self) {
        match Self::current().find(|inner| inner.outer.get() == Some(self.into())) {
            Some(inner) => inner.outer.set(self.outer.get()),
            None => INNERMOST.set(self.outer.get()),
        }
    }

    /// Runs `call` with a record for `host`, and then ends the roots that it has made.
    ///
    /// # Safety
    ///
    /// The host must be running on this thread, with no vacancy or borrow of an object that the
    /// call could disturb. Unless it is for `finalizing`, the pointer must be good for writing.
    pub(super) unsafe fn lend<R>(
        host: NonNull<dyn Host>,
        finalizing: bool,
        call: impl FnOnce(*mut Self) -> R,
    ) -> Result<R, Error> {
        struct Dissolve<'a>(&'a Thread);

        impl Drop for Dissolve<'_> {
            fn drop(&mut self) {
                self.0.unlink();
                self.0.host().parts().0.collector().update(|state| {
                    // SAFETY: the arena is from that memory, and holds only the ended nodes.
                    unsafe {
                        state.foreign.dissolve(&self.0.owner.nodes).free(&mut state.pool.memory)
                    }
                });
            }
        }

        // A call from C has come back to C, whose roots are those of the outer record.
        // Rust may have any of these hosts borrowed mutably, so only their addresses are read.
        let is_ours = |own: &&Self| ptr::addr_eq(own.host_pointer().as_ptr(), host.as_ptr());
        if let Some(outer) = Self::current().find(is_ours) {
            // SAFETY: the caller's promise.
            return Ok(unsafe { outer.relend(host, finalizing, call) });
        }
        // SAFETY: the caller's promise. The record stays in this frame until it is dissolved.
        unsafe {
            let collector = host.as_ref().parts().0.collector();
            let shared = shared_heap(host.as_ref());
            let thread =
                Self::new(host, collector.acquire(|state| Coordinator::of(state, shared))?);
            collector.update(|state| state.foreign.enlist(&thread.owner.nodes, Arena::default()));
            thread.link();
            let _dissolve = Dissolve(&thread);
            Ok(thread.relend(host, finalizing, call))
        }
    }

    /// Runs what may come back to C's calls, which then collect nothing. The thread must be
    /// running.
    pub(super) fn finalizing<R>(&self, run: impl FnOnce() -> R) -> R {
        // SAFETY: the rule above, which all callers keep, and the host is the record's own.
        unsafe { self.relend(self.host_pointer(), true, |_| run()) }
    }

    /// Runs `call` with this record, by way of a newer borrow of its host.
    ///
    /// # Safety
    ///
    /// As for [`lend`](Self::lend).
    unsafe fn relend<R>(
        &self,
        host: NonNull<dyn Host>,
        finalizing: bool,
        call: impl FnOnce(*mut Self) -> R,
    ) -> R {
        struct Restore<'a>(&'a Thread, Thread, u64);

        impl Drop for Restore<'_> {
            fn drop(&mut self) {
                // Rust is about to use the heap, whatever state C has left it in.
                self.0.step_in();
                self.0.owner.nodes.unwind(self.2);
                self.0.trade(&self.1);
            }
        }

        // SAFETY: the caller's promise, and the trade is undone on return.
        let inner = unsafe { Self::new(host, self.owner.coordinator) };
        inner.is_finalizing.set(finalizing || self.is_finalizing());
        self.trade(&inner);
        let _restore = Restore(self, inner, self.owner.nodes.mark());
        call(ptr::from_ref(self).cast_mut())
    }

    /// Swaps all that one loan of a record sets.
    fn trade(&self, other: &Self) {
        let (ours, theirs) = (self.owner.door.load(Relaxed), other.owner.door.load(Relaxed));
        self.owner.door.store(theirs, Relaxed);
        other.owner.door.store(ours, Relaxed);
        self.host.swap(&other.host);
        self.allocator.swap(&other.allocator);
        self.is_finalizing.swap(&other.is_finalizing);
        self.may_detach.swap(&other.may_detach);
    }

    /// Leaves foreign code, and tells whether it was there.
    fn step_in(&self) -> bool {
        let was_foreign = self.owner.door().is_none();
        if was_foreign {
            self.mutator().inspect(|mutator| mutator.home.step_in());
            let collector = ptr::from_ref(self.host().parts().0.collector());
            self.owner.door.store(collector.cast_mut(), Relaxed);
        }
        was_foreign
    }
}

pub(super) fn shared_heap(host: &dyn Host) -> Option<&SharedHeap> {
    (host as &dyn Any).downcast_ref().map(Mutator::shared)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LMA_gcThreadAttach(
    gc: *mut Coordinator,
    out_thread: Out<*mut Thread>,
) -> c_int {
    out_thread.answer(|| {
        let coordinator = given::<false, _>(NonNull::new(gc), "the heap")?;
        // SAFETY: C's promise.
        let heap = unsafe { coordinator.as_ref() }.shared.as_ref();
        let heap = heap.ok_or_else(|| fault!(LMA_ENOTSUP, "this is not Rust's `SharedHeap`"))?;
        let (mutator, mut arena) = (heap.try_attach()?, Arena::default());
        // SAFETY: the arena goes back to that memory when the thread detaches. The record stays in
        // it until then, and the mutator runs on this thread.
        unsafe {
            let reserve = |state: &mut State| arena.reserve(1, &mut state.pool.memory);
            let record: *mut Attached = mutator.collector().acquire(reserve)?.as_ptr();
            let host = NonNull::new_unchecked(&raw mut (*record).mutator);
            host.write(mutator);
            (&raw mut (*record).thread).write(Thread::new(host, coordinator));
            let thread = &(*record).thread;
            host.as_ref()
                .collector()
                .update(|state| state.foreign.enlist(&thread.owner.nodes, arena));
            thread.may_detach.set(true);
            thread.link();
            Ok(record.cast())
        }
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LMA_gcThreadDetach(thread: *mut Thread) -> c_int {
    status(|| {
        let own = Thread::cooperating(thread)?;
        require!(own.may_detach.get(), LMA_EPERM, "Rust has lent this thread, and takes it back");
        own.unlink();
        // SAFETY: only an attached record may detach. The mutator is moved out before the arena
        // that holds the record is freed, and nothing uses either again.
        unsafe {
            let mutator = (&raw const (*thread.cast::<Attached>()).mutator).read();
            mutator.collector().update(|state| {
                state.foreign.dissolve(&(*thread).owner.nodes).free(&mut state.pool.memory);
            });
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LMA_gcThreadHeap(
    thread: *const Thread,
    out_gc: Out<*mut Coordinator>,
) -> c_int {
    out_gc.answer(|| Ok(Thread::running(thread)?.0.owner.coordinator.as_ptr()))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LMA_gcForeignBegin(thread: *mut Thread) -> c_int {
    status(|| {
        let thread = Thread::cooperating(thread)?;
        thread.owner.door.store(ptr::null_mut(), Relaxed);
        // SAFETY: C holds no vacancy, and the closed door keeps it out until `step_in`. The record
        // cannot go before that.
        thread.mutator().inspect(|mutator| unsafe { mutator.home.step_out(thread.participant()) });
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LMA_gcForeignEnd(thread: *mut Thread) -> c_int {
    status(|| {
        require!(Thread::own(thread)?.step_in(), LMA_EPERM, "the thread is not in foreign code");
        Ok(())
    })
}
