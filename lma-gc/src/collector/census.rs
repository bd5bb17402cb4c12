//! Adds up the buffers that the survivors of a collection own.
//!
//! A marking in one pause finds the sum as it goes. One in slices scans an object again after each
//! change and so counts its buffers many times, which takes a pass of its own to put right.

use crate::Tracer;
use crate::bits::{WORD, ones};
use crate::clock::Deadline;
use crate::directory::Directory;
use crate::pages::PageRef;

pub(super) struct Census {
    /// The page and the part of it to measure next. The numbers go down, and no page has number 0.
    number: usize,
    part: usize,
    bytes: usize,
}

impl Census {
    /// One whose marked topologies are known to own this many `bytes`.
    pub fn of(bytes: usize) -> Self {
        Self { number: 0, part: 0, bytes }
    }

    /// One that has yet to measure the pages up to this `number`.
    pub fn up_to(number: usize) -> Self {
        Self { number, part: 0, bytes: 0 }
    }

    pub fn add(&mut self, bytes: usize) {
        self.bytes = self.bytes.saturating_add(bytes);
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Measures until the deadline, and tells whether it is done.
    ///
    /// # Safety
    ///
    /// Nobody else may be using the heap. A scanner may panic, so no page may be left unswept.
    pub unsafe fn advance(&mut self, directory: &Directory, deadline: &Deadline) -> bool {
        let mut tracer = Tracer::measuring();
        while self.number > 0 {
            let page = PageRef::numbered(self.number, directory);
            // SAFETY: the caller's promise.
            let Some(work) = page.and_then(|page| unsafe { measure(page, self.part, &mut tracer) })
            else {
                (self.number, self.part) = (self.number - 1, 0);
                continue;
            };
            let bytes = tracer.take_buffer_bytes();
            self.add(bytes);
            self.part += 1;
            if deadline.spend(work.saturating_add(bytes)) {
                return false;
            }
        }
        true
    }
}

/// Scans the marked objects of one bitmap word, or the elements of one word of cards. Gives the
/// bytes that those take, or `None` if the page has no such part with buffers.
///
/// # Safety
///
/// Nobody else may be using the page's objects.
unsafe fn measure(page: PageRef, part: usize, tracer: &mut Tracer<'_>) -> Option<usize> {
    let (kind, ty) = (page.format.kind, page.format.slot_type());
    let scan = kind.scan.filter(|_| kind.owns_buffers)?;
    let marked = |word: usize| (word < page.words()).then(|| page.marked_in(word));
    if let Some(scan) = kind.scan_elements.filter(|_| part < page.cards().len()) {
        marked(0).filter(|&slice| slice != 0)?;
        let len = (usize::BITS as usize) << page.card_shift;
        // SAFETY: the page holds a marked slice, and the scanner keeps within its length.
        unsafe { scan(page.address(0).topology, part * len..(part + 1) * len, tracer, ty) };
        return Some(len * kind.element_size);
    }
    for bit in ones(marked(part)?) {
        // SAFETY: a marked slot holds an object of the page's kind.
        unsafe { scan(&[page.address(part * WORD + bit).topology], tracer, ty) };
    }
    Some(WORD * page.format.strides.topology)
}
