//! Frees the white objects, in two passes: first all of them die, and then their destructors run.

use crate::bits::{WORD, count, ones};
use crate::directory::{Directory, Stamp};
use crate::gc::RawHandle;
use crate::pages::{PageRef, Pool, Scope, Tally};
use crate::regions::poison;

/// Makes the handle of every white object in `scope` stale, and gives their tally. It runs no foreign
/// code. Pages with objects to drop go on the doomed list, and the rest back to the pool.
///
/// # Safety
///
/// `directory` must be the pool's own. White objects must be unused, no allocator may have a page,
/// no page may be doomed, and nobody else may be using the heap.
pub(crate) unsafe fn condemn(scope: Scope, pool: &mut Pool, directory: &Directory) -> Tally {
    let mut freed = Tally::default();
    pool.recall(scope, directory, |pool, page| {
        let (mut dead, mut live) = (0, 0);
        for (occupied, white) in page.occupied().iter().zip(page.white()) {
            occupied.update(|occupied| occupied & !white.get());
            dead += count(white.get());
            live += count(occupied.get());
        }
        freed += Tally::of(dead, &page.format);
        if dead != 0 && (page.format.kind.destroy.is_some() || poison::ENABLED) {
            clear_stamps(page);
            return pool.doomed.push(page);
        }
        // A page that goes at once takes its stamps and bitmaps with it.
        if dead != 0 && live != 0 {
            clear_stamps(page);
            page.white().iter().for_each(|white| white.set(0));
        }
        // SAFETY: the page has been recalled from its list, and has nothing to drop.
        unsafe { pool.take_back(page, live, directory) };
    });
    // SAFETY: the caller has the heap to itself.
    unsafe { pool.release_unused(directory) };
    freed
}

fn clear_stamps(page: PageRef) {
    for (stamps, white) in page.stamps().chunks(WORD).zip(page.white()) {
        match white.get() {
            u64::MAX => stamps.iter().for_each(|stamp| stamp.set(Stamp::FREE)),
            dead => ones(dead).for_each(|bit| stamps[bit].set(Stamp::FREE)),
        }
    }
}

/// Runs the destructors of a doomed page. After a panic, the next call carries on from there.
///
/// # Safety
///
/// The page must have been doomed, and nobody else may be burying it.
pub(crate) unsafe fn bury(page: PageRef) {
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
        }
    }
}

/// Decides for every object at once, in place of a marking.
pub(crate) fn judge_all(directory: &Directory, dead: bool) {
    for page in PageRef::all(directory) {
        // An abandoned marking has measured only what it reached.
        page.payload_buffers.set(None);
        for (occupied, white) in page.occupied().iter().zip(page.white()) {
            white.set(if dead { occupied.get() } else { 0 });
        }
    }
}

/// Calls `each` with the handle of each white object.
pub(crate) fn white_handles(directory: &Directory, mut each: impl FnMut(RawHandle)) {
    for page in PageRef::all(directory) {
        for (word, white) in page.white().iter().enumerate() {
            ones(white.get()).filter_map(|bit| page.handle(word * WORD + bit)).for_each(&mut each);
        }
    }
}
