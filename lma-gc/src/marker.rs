//! Finds the objects that roots lead to.
//!
//! The worklist is the pages' own bitmaps, so marking needs no memory and cannot overflow. *Shading*
//! an object clears its white bit and queues its page; it does not touch the object. When a page's
//! turn comes, all of its shaded objects are gathered in address order and prefetched, and a batch
//! of them goes to the generated scanner in one call. The handles that it finds are shaded together.
//! Each of the three loops is free of dependent cache misses, whatever the shape of the graph.

use core::cell::Cell;
use core::mem::MaybeUninit;
use core::ptr::{self, NonNull};

use lma_layout::Access;

use crate::bits::{WORD, ones};
use crate::directory::{Directory, Entry};
use crate::gc::RawHandle;
use crate::pages::PageRef;
use crate::trace::EdgeBuffer;
use crate::types::Kind;
use crate::{Error, Tracer};

/// A batch is scanned once it has this many objects: enough to hide the latency of memory.
const BATCH: usize = 64;

/// What a complete marking found.
pub(crate) struct Marked {
    /// The bytes of the buffers that the reached objects own.
    pub buffer_bytes: usize,
    /// Whether some handle was stale. Only a checked marking notices.
    pub saw_stale: bool,
}

/// Leaves exactly the objects that `roots` does not lead to white.
///
/// # Safety
///
/// Every occupied slot must hold an object, and nobody else may use the heap during the call. No page
/// may be doomed. After an error or a panic the white bits mean nothing.
pub(crate) unsafe fn mark(
    directory: &Directory,
    checked: bool,
    roots: impl FnOnce(&mut Tracer<'_>),
) -> Result<Marked, Error> {
    PageRef::all(directory).for_each(whiten);
    // SAFETY: nobody else can use the heap, and marking changes no entry.
    let entries = unsafe { directory.entries() };
    let (queue, saw_stale) = (Queue::default(), Cell::new(false));
    let mut sink = |edges: &[RawHandle]| {
        if checked && edges.iter().any(|&edge| directory.resolve(edge).is_none()) {
            saw_stale.set(true);
        }
        edges.iter().for_each(|&edge| shade(edge, entries, &queue));
    };
    let mut buffer = EdgeBuffer::new(&mut sink);
    let mut tracer = Tracer::collecting(&mut buffer);
    roots(&mut tracer);
    // The roots' own buffers are not the heap's.
    tracer.take_buffer_bytes();
    tracer.set_access(Access::Exclusive);
    // SAFETY: the caller's promise.
    unsafe {
        drain(&queue, &mut tracer);
        PageRef::all(directory).for_each(|page| report_payload_buffers(page, &mut tracer));
    }
    Ok(Marked { buffer_bytes: tracer.finish()?, saw_stale: saw_stale.get() })
}

fn whiten(page: PageRef) {
    for ((occupied, white), unscanned) in
        page.occupied().iter().zip(page.white()).zip(page.unscanned())
    {
        white.set(occupied.get());
        unscanned.set(occupied.get());
    }
    // A page with nothing to scan looks queued already, so it never is.
    page.pending.set(if page.format.kind.scan.is_some() { 0 } else { u64::MAX });
}

/// Pages with pending objects. First in, first out, which gives each page time to gather many.
#[derive(Default)]
struct Queue {
    first: Cell<Option<PageRef>>,
    last: Cell<Option<PageRef>>,
}

impl Queue {
    #[inline]
    fn push(&self, page: PageRef) {
        page.next_queued.set(None);
        match (self.first.get(), self.last.replace(Some(page))) {
            (Some(_), Some(last)) => last.next_queued.set(Some(page)),
            _ => self.first.set(Some(page)),
        }
    }

    #[inline]
    fn pop(&self) -> Option<PageRef> {
        self.first.get().inspect(|page| self.first.set(page.next_queued.get()))
    }
}

/// Any 64 bits are tolerated: at worst they keep a live object alive.
#[inline(always)]
fn shade(handle: RawHandle, entries: &[Entry], queue: &Queue) {
    let slot = handle.slot();
    let Some(entry) = entries.get(handle.page()).filter(|entry| slot < entry.capacity as usize)
    else {
        return;
    };
    // SAFETY: the page has that slot, and so a stamp and a white bit for it.
    let (stamp, white) = unsafe {
        (entry.stamps.add(slot), entry.marks.add(slot / WORD).cast::<Cell<u64>>().as_ref())
    };
    // If a handle from the latest opening is stale, its slot is still free and not white. So most
    // handles need no look at their stamp, which would be a cache miss.
    // SAFETY: as above.
    if handle.generation() != entry.generation && !unsafe { stamp.read() }.matches(handle) {
        return;
    }
    let Some(page) = PageRef::of(entry) else { return };
    // No branch on the bit itself: in a graph with sharing it cannot be predicted.
    let was_white = white.get() >> (slot % WORD) & 1;
    white.set(white.get() & !(1 << (slot % WORD)));
    let pending = page.pending.get();
    page.pending.set(pending | was_white << (slot / WORD));
    if pending < was_white {
        queue.push(page);
    }
}

/// Objects of one kind, on their way into the cache.
struct Batch {
    kind: Option<&'static Kind>,
    len: usize,
    parts: [MaybeUninit<NonNull<u8>>; BATCH + WORD],
}

impl Batch {
    /// # Safety
    ///
    /// The conditions of `Trace::scan` must hold for the objects in the batch.
    #[inline]
    unsafe fn scan(&mut self, tracer: &mut Tracer<'_>) {
        if let Some(scan) = self.kind.and_then(|kind| kind.scan) {
            // SAFETY: the first `len` parts have been written, and are objects of that kind.
            unsafe { scan(self.parts[..core::mem::take(&mut self.len)].assume_init_ref(), tracer) };
        }
    }
}

/// # Safety
///
/// As for [`mark`].
unsafe fn drain(queue: &Queue, tracer: &mut Tracer<'_>) {
    let mut batch = Batch { kind: None, len: 0, parts: [MaybeUninit::uninit(); _] };
    loop {
        // SAFETY: only occupied slots are ever unscanned, and the caller vouches for their objects.
        unsafe {
            while let Some(page) = queue.pop() {
                gather(page, &mut batch, tracer);
            }
            batch.scan(tracer);
        }
        tracer.flush();
        if queue.first.get().is_none() {
            return;
        }
    }
}

/// Adds the pending objects of a page that has left the queue to the batch.
///
/// # Safety
///
/// As for [`mark`].
#[inline(always)]
unsafe fn gather(page: PageRef, batch: &mut Batch, tracer: &mut Tracer<'_>) {
    let (kind, stride) = (page.format.kind, page.format.strides.topology);
    let (white, unscanned, first) = (page.white(), page.unscanned(), page.address(0).topology);
    for word in ones(page.pending.take()) {
        if batch.len >= BATCH || !batch.kind.is_some_and(|other| ptr::eq(kind, other)) {
            // SAFETY: the caller's promise.
            unsafe { batch.scan(tracer) };
            batch.kind = Some(kind);
        }
        let shaded = unscanned[word].get() & !white[word].get();
        unscanned[word].set(white[word].get());
        let mut len = batch.len;
        for bit in ones(shaded) {
            // SAFETY: the bit is a slot of this page. The batch had room for a word of them.
            unsafe {
                let part = first.add((word * WORD + bit) * stride);
                prefetch(part.as_ptr().wrapping_add(kind.first_edge));
                batch.parts.get_unchecked_mut(len).write(part);
            }
            len += 1;
        }
        batch.len = len;
    }
}

/// Counts the buffers in the payloads of a split page's survivors. This follows marking, and reads
/// payloads only if they own buffers and the page has changed.
///
/// # Safety
///
/// As for [`mark`].
unsafe fn report_payload_buffers(page: PageRef, tracer: &mut Tracer<'_>) {
    let Some(measure) = page.format.kind.measure_payloads else { return };
    let has_deaths = page.white().iter().any(|white| white.get() != 0);
    let bytes = page.payload_buffers.take().filter(|_| !has_deaths).unwrap_or_else(|| {
        let others = tracer.take_buffer_bytes();
        for (word, (occupied, white)) in page.occupied().iter().zip(page.white()).enumerate() {
            for bit in ones(occupied.get() & !white.get()) {
                // SAFETY: the slot is occupied, and the caller vouches for its object.
                unsafe { measure(&[page.address(word * WORD + bit).payload], tracer) };
            }
        }
        let bytes = tracer.take_buffer_bytes();
        tracer.report_buffer(others);
        bytes
    });
    page.payload_buffers.set(Some(bytes));
    tracer.report_buffer(bytes);
}

#[inline(always)]
fn prefetch(address: *const u8) {
    core::cfg_select! {
        all(target_arch = "x86_64", target_feature = "sse") => {
            use core::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            // SAFETY: the target has SSE, and a prefetch cannot fault.
            unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
        }
        all(target_arch = "aarch64", not(miri)) => {
            // SAFETY: a prefetch changes no state and cannot fault.
            unsafe {
                core::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
            }
        }
        _ => { let _ = address; }
    }
}
