//! Marking on several threads.
//!
//! Each page belongs to one marker, which alone touches its bitmaps and scans its objects, so the
//! inner loops are those of one thread, without an atomic operation. A handle into another marker's
//! page goes to that marker in a parcel. Passing parcels is slow when they are nearly empty, so a
//! team forms only while many pages are pending, and disbands when the graph turns narrow.

use core::cell::{Cell, RefCell};
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicBool, AtomicUsize};
use std::collections::BTreeMap;
use std::sync::OnceLock;
use std::sync::mpsc::{self, Receiver, SyncSender, TrySendError};
use std::thread;
use std::vec::Vec;

use lma_layout::Access;

use super::Worklist;
use super::batch::Batch;
use crate::directory::{Directory, Entry};
use crate::gc::RawHandle;
use crate::pages::PageRef;
use crate::trace::{EdgeBuffer, Plain};
use crate::{Config, Tracer};

/// A team forms when this many pages are pending, in a heap of at least this many.
const WIDE: usize = 32;
const MIN_PAGES: usize = 64;

/// After it disbands, one thread scans this many bytes, which dwarfs the cost of starting again.
const PAUSE_BETWEEN_TEAMS: usize = 2 << 20;

/// It disbands when a marker has scanned only a few objects this many times in a row.
const NARROW_ROUNDS: usize = 64;
const FEW_OBJECTS: usize = 8;

const PARCEL: usize = 511;
const PARCELS_PER_INBOX: usize = 32;

#[derive(Clone, Copy)]
struct Parcel {
    len: usize,
    edges: [RawHandle; PARCEL],
}

/// Decides when to call in other threads, during one marking.
pub(super) struct Team<'a> {
    directory: &'a Directory,
    markers: usize,
    /// The bytes to have scanned before the next time.
    not_before: usize,
}

impl<'a> Team<'a> {
    pub fn new(directory: &'a Directory, config: &Config, allowed: bool) -> Self {
        let wanted = config.markers > 1 && allowed && !config.stress;
        let possible = wanted && directory.len() >= MIN_PAGES && classify_pages(directory);
        Self {
            directory,
            markers: config.markers,
            not_before: if possible { 0 } else { usize::MAX },
        }
    }

    #[inline]
    pub fn is_worthwhile(&self, worklist: &Worklist, scanned_bytes: usize) -> bool {
        scanned_bytes >= self.not_before && worklist.len() >= WIDE
    }

    /// Works off as much of `worklist` as a team can, and gives the bytes that it scanned.
    ///
    /// # Safety
    ///
    /// As for [`Marker::mark`](super::Marker::mark).
    #[inline(never)]
    pub unsafe fn mark(
        &mut self,
        worklist: &Worklist,
        scanned_bytes: usize,
        tracer: &mut Tracer<'_>,
    ) -> usize {
        let (senders, inboxes): (Vec<_>, Vec<_>) =
            (0..self.markers).map(|_| mpsc::sync_channel(PARCELS_PER_INBOX)).unzip();
        let shared = Round {
            // SAFETY: nobody else can use the heap, and marking changes no entry.
            entries: unsafe { self.directory.entries() },
            directory: self.directory,
            senders,
            shares: OnceLock::new(),
            busy: AtomicUsize::new(0),
            narrow: AtomicBool::new(false),
        };
        let outcomes: Vec<_> = thread::scope(|scope| {
            let (round, mut inboxes) = (&shared, inboxes.into_iter().enumerate());
            let (_, own_inbox) = inboxes.next().expect("a team has a leader");
            let helpers: Vec<_> = inboxes
                .map_while(|(index, inbox)| {
                    let builder = thread::Builder::new().name("lma-marker".into());
                    // SAFETY: the caller's promise, and each marker has an index of its own.
                    builder.spawn_scoped(scope, move || unsafe { round.work(index, &inbox) }).ok()
                })
                .collect();
            round.share_out(worklist, 1 + helpers.len());
            // SAFETY: as above.
            let own = unsafe { round.work(0, &own_inbox) };
            helpers
                .into_iter()
                .map(|helper| helper.join().expect("markers run no foreign code"))
                .chain([own])
                .collect()
        });
        shared.shares.into_inner().into_iter().flatten().for_each(|share| worklist.absorb(share));
        let scanned = outcomes.iter().map(|outcome| outcome.scanned_bytes).sum::<usize>();
        outcomes.iter().for_each(|outcome| tracer.report_buffer(outcome.buffer_bytes));
        self.not_before = scanned_bytes + scanned + PAUSE_BETWEEN_TEAMS;
        scanned
    }
}

/// Notes which pages any thread may scan, and tells whether most with something to scan are such.
fn classify_pages(directory: &Directory) -> bool {
    let (mut verdicts, mut balance) = (BTreeMap::new(), 0);
    for page in PageRef::all(directory).filter(|page| page.format.kind.scan.is_some()) {
        let descriptor = page.format.kind.descriptor;
        let verdict =
            *verdicts.entry(descriptor.id).or_insert_with(|| descriptor.is_self_contained());
        page.scans_anywhere.set(verdict);
        balance += if verdict { 1isize } else { -1 };
    }
    balance > 0
}

/// What the markers of one team share.
struct Round<'a> {
    directory: &'a Directory,
    entries: &'a [Entry],
    senders: Vec<SyncSender<Parcel>>,
    /// Each marker's worklist, once it is known how many have started.
    shares: OnceLock<Vec<Worklist>>,
    /// The markers with work, plus the parcels on their way. The round ends when this is zero.
    busy: AtomicUsize,
    narrow: AtomicBool,
}

// SAFETY: entries are only read. A worklist, the pages that hash to it and their objects are used
// by one marker. Those objects are self-contained, so scanning them runs no foreign code and writes
// only to their own memory, while their owner waits.
unsafe impl Sync for Round<'_> {}

struct Outcome {
    scanned_bytes: usize,
    buffer_bytes: usize,
}

#[inline(always)]
fn owner(page: usize, markers: usize) -> usize {
    ((u64::from((page as u32).wrapping_mul(0x9e37_79b9)) * markers as u64) >> 32) as usize
}

impl Round<'_> {
    fn share_out(&self, worklist: &Worklist, markers: usize) {
        let shares: Vec<_> = (0..markers).map(|_| Worklist::default()).collect();
        while let Some((page, words)) = worklist.pop() {
            shares[owner(page.number.get() as usize, markers)].add(page, words);
        }
        self.busy.store(markers, SeqCst);
        self.shares.get_or_init(|| shares);
    }

    /// # Safety
    ///
    /// As for [`Marker::mark`](super::Marker::mark). No other marker may have this `index`.
    unsafe fn work(&self, index: usize, inbox: &Receiver<Parcel>) -> Outcome {
        let shares = self.shares.wait();
        // On its own stack, the list shares no cache line with another marker's.
        let (worklist, set_aside) = (Worklist::default(), Worklist::default());
        worklist.absorb(shares[index].take());
        let post = Post {
            round: self,
            index,
            inbox,
            worklist: &worklist,
            outboxes: RefCell::new(
                std::vec![Parcel { len: 0, edges: [RawHandle(0); _] }; shares.len()],
            ),
            is_busy: Cell::new(true),
        };
        let mut sink = Plain(|edges: &[RawHandle]| post.route(edges));
        let mut buffer = EdgeBuffer::new(&mut sink);
        let mut tracer = Tracer::collecting(&mut buffer);
        tracer.set_access(Access::Exclusive);
        let (mut batch, mut narrow_rounds) = (Batch::new(&worklist), 0);
        loop {
            let mut words_seen = 0;
            while !self.narrow.load(Relaxed)
                && let Some((page, words)) = worklist.pop()
            {
                words_seen += words.count_ones() as usize;
                if page.scans_anywhere.get() {
                    // SAFETY: the caller's promise, and the page is this marker's.
                    unsafe { batch.gather(page, words, &mut tracer) };
                } else {
                    set_aside.add(page, words);
                }
            }
            // SAFETY: as above.
            unsafe { batch.scan(&mut tracer) };
            tracer.flush();
            post.send_all();
            narrow_rounds = if words_seen < FEW_OBJECTS { narrow_rounds + 1 } else { 0 };
            if narrow_rounds == NARROW_ROUNDS {
                self.narrow.store(true, Relaxed);
            }
            if (worklist.len() == 0 || self.narrow.load(Relaxed)) && !post.wait_for_work() {
                break;
            }
        }
        tracer.completeness().expect("what is self-contained can always be read");
        shares[index].absorb(worklist.take());
        shares[index].absorb(set_aside);
        Outcome { scanned_bytes: batch.scanned_bytes, buffer_bytes: tracer.take_buffer_bytes() }
    }
}

/// One marker's end of the traffic in handles.
struct Post<'a> {
    round: &'a Round<'a>,
    index: usize,
    inbox: &'a Receiver<Parcel>,
    worklist: &'a Worklist,
    outboxes: RefCell<Vec<Parcel>>,
    /// Whether this marker counts in [`Round::busy`].
    is_busy: Cell<bool>,
}

impl Post<'_> {
    fn route(&self, edges: &[RawHandle]) {
        let outboxes = &mut self.outboxes.borrow_mut()[..];
        for &edge in edges {
            let to = owner(edge.page(), outboxes.len());
            let parcel = &mut outboxes[to];
            parcel.edges[parcel.len] = edge;
            parcel.len += 1;
            if parcel.len == PARCEL {
                self.send(to, parcel);
            }
        }
        self.receive();
    }

    fn send_all(&self) {
        let mut outboxes = self.outboxes.borrow_mut();
        let filled = outboxes.iter_mut().enumerate().filter(|(_, parcel)| parcel.len > 0);
        filled.for_each(|(to, parcel)| self.send(to, parcel));
    }

    fn send(&self, to: usize, parcel: &mut Parcel) {
        if to == self.index {
            self.shade(parcel);
        } else {
            self.round.busy.fetch_add(1, SeqCst);
            // The other may be waiting for room in our inbox.
            while let Err(TrySendError::Full(_)) = self.round.senders[to].try_send(*parcel) {
                if !self.receive() {
                    thread::yield_now();
                }
            }
        }
        parcel.len = 0;
    }

    fn shade(&self, parcel: &Parcel) {
        let Round { entries, directory, .. } = self.round;
        self.worklist.shade_all(&parcel.edges[..parcel.len], entries, directory);
    }

    /// Shades what has arrived, and tells whether anything had.
    fn receive(&self) -> bool {
        let parcels = self.inbox.try_iter().inspect(|parcel| self.shade(parcel)).count();
        // An idle marker takes over the count of one parcel.
        if parcels > 0 {
            self.round.busy.fetch_sub(parcels - usize::from(!self.is_busy.replace(true)), SeqCst);
        }
        parcels > 0
    }

    /// Idles until a parcel arrives, or the round ends.
    fn wait_for_work(&self) -> bool {
        self.is_busy.set(false);
        self.round.busy.fetch_sub(1, SeqCst);
        while !self.receive() {
            if self.round.busy.load(SeqCst) == 0 {
                return false;
            }
            thread::yield_now();
        }
        true
    }
}
