//! The roots of C code. They change without a barrier, so each marking ends by reading them all.

use core::cell::{Cell, UnsafeCell};
use core::ptr::{self, NonNull};
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicU64, AtomicUsize};

use crate::Error;
use crate::directory::Directory;
use crate::gc::RawHandle;
use crate::pages::Found;
use crate::regions::{Arena, Block, Memory};

/// A list that has no free node makes this many.
const NODES_AT_ONCE: usize = 8;

/// `lma_gc_range_t`.
#[repr(C)]
pub struct Range {
    references: *const RawHandle,
    count: usize,
}

/// One root or range. Its list never frees it alone, so a pointer to an ended one can be refused.
pub struct Node {
    handle: AtomicU64,
    /// Whatever has made it, or null while it is free.
    owner: Cell<*const ()>,
    range: Cell<*const Range>,
    /// Counts the nodes that its list had made before.
    serial: Cell<u64>,
    /// Its neighbours in the list. A free node links to the next free one by `older`.
    older: Cell<Link>,
    newer: Cell<Link>,
}

type Link = Option<&'static Node>;

impl Node {
    #[inline(always)]
    pub(crate) fn get(&self) -> RawHandle {
        RawHandle(self.handle.load(Acquire))
    }

    #[inline(always)]
    pub(crate) fn set(&self, handle: RawHandle) {
        self.handle.store(handle.0, Release);
    }

    #[inline(always)]
    pub(crate) fn owner(&self) -> *const () {
        self.owner.get()
    }
}

/// Nodes in the order of their making. One running thread at a time changes it, and its references
/// to nodes are good until it is [dissolved](Foreign::dissolve) or its heap has gone.
#[derive(Default)]
pub(crate) struct NodeList {
    newest: Cell<Link>,
    free: Cell<Link>,
    made: Cell<u64>,
    /// Any thread may read this.
    len: AtomicUsize,
    /// These two change only under the heap's lock.
    arena: UnsafeCell<Arena>,
    next: Cell<Option<NonNull<NodeList>>>,
}

impl NodeList {
    /// Makes a node that holds null, or stands for a `range`. `None` means that it takes `grow`.
    #[inline(always)]
    pub fn push(&self, owner: *const (), range: *const Range) -> Option<&'static Node> {
        let node = self.free.get()?;
        let older = self.newest.replace(Some(node));
        self.free.set(node.older.replace(older));
        older.inspect(|older| older.newer.set(Some(node)));
        node.newer.set(None);
        node.owner.set(owner);
        node.range.set(range);
        node.serial.set(self.made.replace(self.made.get() + 1));
        node.handle.store(0, Relaxed);
        self.len.store(self.len.load(Relaxed) + 1, Relaxed);
        Some(node)
    }

    /// Ends a node that is in this list.
    #[inline(always)]
    pub fn remove(&self, node: &'static Node) {
        let (older, newer) = (node.older.replace(self.free.replace(Some(node))), node.newer.get());
        older.inspect(|older| older.newer.set(newer));
        newer.map_or(&self.newest, |newer| &newer.older).set(older);
        node.owner.set(ptr::null());
        self.len.store(self.len.load(Relaxed) - 1, Relaxed);
    }

    /// How many nodes it has made so far.
    #[inline(always)]
    pub fn mark(&self) -> u64 {
        self.made.get()
    }

    /// Ends the nodes that it has made since `mark`.
    #[inline]
    pub fn unwind(&self, mark: u64) {
        while let Some(node) = self.newest.get().filter(|node| node.serial.get() >= mark) {
            self.remove(node);
        }
    }

    /// Makes more free nodes.
    ///
    /// # Safety
    ///
    /// `memory` must be that of the list's heap.
    pub unsafe fn grow(&self, memory: &mut Memory) -> Result<(), Error> {
        // SAFETY: `memory` proves that the heap's lock is held, and the room is for that many.
        unsafe {
            let nodes = (*self.arena.get()).reserve::<Node>(NODES_AT_ONCE, memory)?;
            for node in (0..NODES_AT_ONCE).rev().map(|index| nodes.add(index)) {
                node.write(Node {
                    handle: 0.into(),
                    owner: ptr::null::<()>().into(),
                    range: ptr::null::<Range>().into(),
                    serial: 0.into(),
                    older: self.free.get().into(),
                    newer: None.into(),
                });
                self.free.set(Some(node.as_ref()));
            }
        }
        Ok(())
    }
}

/// All that a collector has to know of C.
#[derive(Default)]
pub(crate) struct Foreign {
    lists: Cell<Option<NonNull<NodeList>>>,
    /// The records that last as long as the heap.
    pub arena: Arena,
    /// The first of those: what C knows the heap by.
    pub coordinator: Option<NonNull<()>>,
}

impl Foreign {
    /// Has the collector look after `list`, which takes over an `arena`.
    ///
    /// # Safety
    ///
    /// The list must be new, and stay in place until it is dissolved or the heap has gone. The
    /// range of each of its nodes must be valid whenever the world is stopped.
    pub unsafe fn enlist(&mut self, list: &NodeList, arena: Arena) {
        // SAFETY: `&mut self` proves that the heap's lock is held.
        unsafe { *list.arena.get() = arena };
        list.next.set(self.lists.replace(Some(list.into())));
    }

    /// Ends a list with its nodes, and gives its arena for the caller to free.
    pub fn dissolve(&mut self, list: &NodeList) -> Arena {
        let mut links = core::iter::once(&self.lists).chain(self.lists().map(|list| &list.next));
        let link = links.find(|link| link.get() == Some(list.into())).expect("it was enlisted");
        link.set(list.next.get());
        // SAFETY: `&mut self` proves that the heap's lock is held.
        unsafe { list.arena.get().replace(Arena::default()) }
    }

    fn lists(&self) -> impl Iterator<Item = &NodeList> {
        // SAFETY: the promise made to `enlist`.
        let follow = |list: Option<NonNull<NodeList>>| list.map(|list| unsafe { list.as_ref() });
        core::iter::successors(follow(self.lists.get()), move |list| follow(list.next.get()))
    }

    /// The number of roots and ranges.
    pub fn len(&self) -> usize {
        self.lists().map(|list| list.len.load(Relaxed)).sum()
    }

    pub fn blocks(&self) -> impl Iterator<Item = Block> {
        // SAFETY: `&self` proves that no other thread holds the heap's lock.
        let of_lists = self.lists().flat_map(|list| unsafe { (*list.arena.get()).blocks() });
        self.arena.blocks().chain(of_lists)
    }

    /// Visits the live objects that roots and ranges hold. The marker tolerates any bits, but would
    /// keep an object that has been finalized.
    ///
    /// # Safety
    ///
    /// The world must be stopped.
    pub unsafe fn each_live(&self, directory: &Directory, mut visit: impl FnMut(RawHandle)) {
        let nodes = |list: &NodeList| core::iter::successors(list.newest.get(), |n| n.older.get());
        let is_live = |&handle: &RawHandle| {
            // SAFETY: the entry is not used.
            unsafe { directory.resolve(handle, true) }.is_some()
                || Found::live(handle, directory).is_some()
        };
        for node in self.lists().flat_map(nodes) {
            // SAFETY: the promise made to `enlist`.
            let handles = match unsafe { node.range.get().as_ref() } {
                None => &[node.get()],
                Some(range) if range.references.is_null() => &[][..],
                // SAFETY: as above.
                Some(range) => unsafe {
                    core::slice::from_raw_parts(range.references, range.count)
                },
            };
            handles.iter().copied().filter(is_live).for_each(&mut visit);
        }
    }
}
