//! What C knows a heap by.

use core::ffi::c_int;
use core::mem::{self, ManuallyDrop};
use core::ptr::{self, NonNull};

use super::borrows::Borrows;
use super::config::{Device, Settings};
use super::fault::{Out, given, require, status};
use super::registry::Registry;
use super::thread::Owner;
use crate::collector::State;
use crate::regions::Arena;
use crate::{Error, SharedHeap};

/// `lma_gc_t`. It lies in its heap's own memory, and goes with that, without being dropped.
pub struct Coordinator {
    /// Has the shared roots. Its door is always closed, and its list is behind the heap's lock.
    pub(super) owner: Owner,
    /// `None` for a heap with one owner. It counts as an owner only if C has made the heap.
    pub(super) shared: Option<ManuallyDrop<SharedHeap>>,
    is_made_by_c: bool,
    pub(super) device: Option<&'static Device>,
    pub(super) registry: Registry,
    pub(super) borrows: Borrows,
}

impl Coordinator {
    /// That of the heap with this `state`, which is made on first use. It lasts as long as the
    /// heap.
    pub(super) fn of(
        state: &mut State,
        shared: Option<&SharedHeap>,
    ) -> Result<NonNull<Self>, Error> {
        if let Some(coordinator) = state.foreign.coordinator {
            return Ok(coordinator.cast());
        }
        // SAFETY: the arena and the memory live and die together, and the record stays in place.
        // The copy of the shared heap is dropped only by `LMA_gcDestroy`, in place of the original.
        unsafe {
            let place = state.foreign.arena.reserve::<Self>(1, &mut state.pool.memory)?;
            place.write(Self {
                owner: Owner::new(place, ptr::null()),
                shared: shared.map(|shared| ManuallyDrop::new(ptr::read(shared))),
                is_made_by_c: false,
                device: None,
                registry: Registry::default(),
                borrows: Borrows::default(),
            });
            state.foreign.enlist(&place.as_ref().owner.nodes, Arena::default());
            state.foreign.coordinator = Some(place.cast());
            Ok(place)
        }
    }

    #[inline(always)]
    pub(super) fn address(&self) -> *const () {
        ptr::from_ref(self).cast()
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LMA_gcCreate(
    config: *const Settings,
    out_gc: Out<*mut Coordinator>,
) -> c_int {
    out_gc.answer(|| {
        // SAFETY: C's promise.
        let (config, device) = unsafe { Settings::read(config) }?;
        let heap = SharedHeap::try_with_config(config)?;
        let collector = heap.unattended().expect("the heap is new");
        let gc = collector.update(|state| Coordinator::of(state, Some(&heap)))?.as_ptr();
        mem::forget(heap);
        // SAFETY: nobody else knows of it yet.
        unsafe { ((*gc).is_made_by_c, (*gc).device) = (true, device) };
        Ok(gc)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LMA_gcDestroy(gc: *mut Coordinator) -> c_int {
    status(|| {
        // SAFETY: C's promise.
        let gc = given::<false, _>(unsafe { gc.as_ref() }, "the heap")?;
        require!(gc.is_made_by_c, LMA_EPERM, "Rust has made this heap, and must drop it");
        let heap = gc.shared.as_deref().expect("C makes shared heaps");
        let counts = |state: &mut State| (state.loans.len(), state.roots.len());
        let counts = heap.unattended().map(|collector| collector.update(counts));
        require!(counts.is_some(), LMA_EBUSY, "a thread is attached, or Rust has the heap");
        let (loans, roots) = counts.unwrap_or_default();
        require!(loans == 0, LMA_EBUSY, "{loans} borrows or tickets have not ended");
        // They would come back to the port after C had been told that it is done with.
        require!(roots == 0, LMA_EBUSY, "{roots} of Rust's roots have not been dropped");
        // SAFETY: this is the owner that `LMA_gcCreate` forgot, and `gc` is not used again.
        drop(unsafe { ptr::read(heap) });
        Ok(())
    })
}
