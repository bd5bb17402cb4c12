//! Frees the white objects, in two passes: first all of them die, and then their destructors run.

use crate::Tracer;
use crate::bits::{WORD, count, ones};
use crate::clock::Deadline;
use crate::directory::{Directory, Stamp};
use crate::gc::RawHandle;
use crate::pages::{PageRef, Pool, Tally};
use crate::regions::poison;

/// A destructor counts for a deadline as marking this many bytes does.
const COST_OF_A_DESTRUCTOR: usize = 256;

pub(crate) struct Swept {
    pub freed: Tally,
    /// The bytes of the buffers in the payloads of the survivors.
    pub payload_buffers: usize,
}

/// Makes the handle of every white object in a page stale. It runs no foreign code. A page with
/// objects to drop goes on the doomed list, and any other back to the pool.
///
/// # Safety
///
/// `directory` must be the pool's own, and nobody else may be using the heap. The white objects
/// must be unused, and the page must be on no list and with no allocator.
pub(crate) unsafe fn sweep(page: PageRef, pool: &mut Pool, directory: &Directory) -> Swept {
    let (mut dead, mut live) = (0, 0);
    for (occupied, white) in page.occupied().iter().zip(page.white()) {
        occupied.update(|occupied| occupied & !white.get());
        dead += count(white.get());
        live += count(occupied.get());
    }
    page.lent.set(false);
    if dead != 0 {
        directory.bereave(page.number.get());
    }
    let doomed = dead != 0 && (page.format.kind.destroy.is_some() || poison::ENABLED);
    // A page that goes in this pause takes its stamps and bitmaps with it.
    if dead != 0 && (doomed || live != 0) {
        clear_stamps(page);
        page.payload_buffers.set(None);
    }
    // SAFETY: the caller's promise, and a page that is not doomed has nothing to drop.
    unsafe {
        directory.replace(page.number.get(), page.entry());
        if doomed {
            pool.doomed.push(page);
        } else {
            page.white().iter().for_each(|white| white.set(0));
            pool.take_back(page, live, directory);
        }
        Swept { freed: Tally::of(dead, &page.format), payload_buffers: measure_payloads(page) }
    }
}

/// Reads the payloads of a split page only if they own buffers and may have changed.
///
/// # Safety
///
/// Every occupied slot must hold an object that nobody is using.
unsafe fn measure_payloads(page: PageRef) -> usize {
    let Some(measure) = page.format.kind.measure_payloads else { return 0 };
    page.payload_buffers.get().unwrap_or_else(|| {
        let (mut tracer, ty) = (Tracer::measuring(), page.format.slot_type());
        for (word, occupied) in page.occupied().iter().enumerate() {
            for bit in ones(occupied.get()) {
                // SAFETY: the caller's promise, and the tracer's access is shared.
                unsafe { measure(&[page.address(word * WORD + bit).payload], &mut tracer, ty) };
            }
        }
        let bytes = tracer.take_buffer_bytes();
        page.payload_buffers.set((!tracer.take_mutability().buffers).then_some(bytes));
        bytes
    })
}

fn clear_stamps(page: PageRef) {
    for (stamps, white) in page.stamps().chunks(WORD).zip(page.white()) {
        match white.get() {
            u64::MAX => stamps.iter().for_each(|stamp| stamp.set(Stamp::FREE)),
            dead => ones(dead).for_each(|bit| stamps[bit].set(Stamp::FREE)),
        }
    }
}

/// Runs the destructors of a doomed page, and tells whether none is left. After a panic or the
/// deadline, the next call carries on from there.
///
/// # Safety
///
/// The page must have been doomed, and nobody else may be burying it.
pub(crate) unsafe fn bury(page: PageRef, deadline: &Deadline) -> bool {
    for (word, undropped) in page.white().iter().enumerate() {
        for bit in ones(undropped.get()) {
            undropped.update(|undropped| undropped & !(1 << bit));
            let address = page.address(word * WORD + bit);
            if let Some(destroy) = page.format.kind.destroy {
                // SAFETY: the slot holds a dead object, and its bit has just been cleared.
                unsafe { destroy(address) };
            }
            poison::apply(address.topology, page.format.strides.topology);
            poison::apply(address.payload, page.format.strides.payload);
            if page.format.kind.destroy.is_some() && deadline.spend(COST_OF_A_DESTRUCTOR) {
                return false;
            }
        }
    }
    true
}

/// Decides for every object at once, in place of a marking.
pub(crate) fn judge_all(directory: &Directory, dead: bool) {
    for page in PageRef::all(directory) {
        for (occupied, white) in page.occupied().iter().zip(page.white()) {
            white.set(if dead { occupied.get() } else { 0 });
        }
    }
}

/// Calls `each` with the handle of each white object.
pub(crate) fn white_handles(directory: &Directory, mut each: impl FnMut(RawHandle)) {
    for page in PageRef::all(directory) {
        for (word, white) in page.white().iter().enumerate() {
            ones(white.get())
                .filter_map(|bit| page.occupant(word * WORD + bit))
                .for_each(|(handle, _)| each(handle));
        }
    }
}
