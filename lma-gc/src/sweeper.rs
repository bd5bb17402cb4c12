//! Frees the white objects, in two passes: first all of them die, and then their destructors run.

use crate::bits::{WORD, ones};
use crate::directory::{Directory, Stamp};
use crate::pages::{PageRef, Pool, Tally};
use crate::regions::poison;

/// Makes every white object's handle stale, and gives what is left. It runs no foreign code. Pages
/// with objects to drop go on the doomed list, and the rest back to the pool.
///
/// # Safety
///
/// `directory` must be the pool's own. White objects must be unused, no allocator may have a page,
/// and no page may be doomed.
pub(crate) unsafe fn condemn(pool: &mut Pool, directory: &Directory) -> Tally {
    let mut survivors = Tally::default();
    pool.forget_available();
    // Backwards, so that the lists come out with the oldest pages first.
    for page in PageRef::all(directory).rev() {
        let mut deaths = 0;
        for (occupied, white) in page.occupied().iter().zip(page.white()) {
            occupied.update(|occupied| occupied & !white.get());
            deaths |= white.get();
        }
        let live = page.count_occupied();
        survivors += Tally::of(live, &page.format);
        let doomed = deaths != 0 && (page.format.kind.destroy.is_some() || poison::ENABLED);
        // A page that goes at once takes its stamps with it.
        if deaths != 0 && (doomed || live != 0) {
            clear_stamps(page);
        }
        if doomed {
            pool.doomed.push(page);
        } else {
            // SAFETY: the lists are being rebuilt, and the page has nothing to drop.
            unsafe { pool.take_back(page, live, directory) };
        }
    }
    survivors
}

fn clear_stamps(page: PageRef) {
    for (stamps, white) in page.stamps().chunks(WORD).zip(page.white()) {
        match white.get() {
            u64::MAX => stamps.iter().for_each(|stamp| stamp.set(Stamp::FREE)),
            dead => ones(dead).for_each(|bit| stamps[bit].set(Stamp::FREE)),
        }
    }
}

/// Runs the destructors of the doomed pages. After a panic, the next call carries on from there.
///
/// # Safety
///
/// `directory` must be the pool's own.
pub(crate) unsafe fn bury(pool: &mut Pool, directory: &Directory) {
    while let Some(page) = pool.doomed.first() {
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
        pool.doomed.pop();
        // SAFETY: the page has left the only list that it was on, and has nothing left to drop.
        unsafe { pool.take_back(page, page.count_occupied(), directory) };
    }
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
#[cfg(feature = "alloc")]
pub(crate) fn white_handles(directory: &Directory, mut each: impl FnMut(crate::gc::RawHandle)) {
    for page in PageRef::all(directory) {
        for (word, white) in page.white().iter().enumerate() {
            ones(white.get()).filter_map(|bit| page.handle(word * WORD + bit)).for_each(&mut each);
        }
    }
}
