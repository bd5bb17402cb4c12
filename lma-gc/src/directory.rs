//! The page table, and the one check that carries memory safety.
//!
//! Each slot has a *stamp*:
//!
//! | Stamp | The slot |
//! |---|---|
//! | `g`, above 0 | holds an initialised object of the page's type and generation `g` |
//! | `!g` | is being initialised, and its handle is already known |
//! | -1 | is free, handed to an allocator, or dead and perhaps not yet dropped |
//!
//! A handle resolves only if its generation, which is unsigned, equals the stamp. A page number takes
//! a new generation each time it is opened for allocation, and hands out each slot at most once per
//! opening, so no handle is ever issued twice.

use core::any::TypeId;
use core::cell::{Cell, UnsafeCell};
use core::ptr::NonNull;
use core::sync::atomic::{AtomicU32, Ordering};

use crate::Error;
use crate::gc::{MAX_PAGES, RawHandle};
use crate::obituaries::Obituaries;
use crate::regions::{Memory, Table};

/// The state of a slot. See the module's table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub(crate) struct Stamp(i32);

impl Stamp {
    /// Every byte of it is `0xff`.
    pub const FREE: Self = Self(-1);

    #[inline(always)]
    pub fn live(handle: RawHandle) -> Self {
        Self(handle.generation().cast_signed())
    }

    #[inline(always)]
    pub fn unborn(handle: RawHandle) -> Self {
        Self(!Self::live(handle).0)
    }

    /// The generation of the slot's object, if it holds one.
    #[inline(always)]
    pub fn generation(self) -> Option<u32> {
        self.0.try_into().ok()
    }

    #[inline(always)]
    pub fn matches(self, handle: RawHandle) -> bool {
        i64::from(self.0) == i64::from(handle.generation())
    }
}

/// Where an object lies.
#[derive(Clone, Copy, Debug)]
pub struct Address {
    pub(crate) topology: NonNull<u8>,
    /// Of no use unless the object is split.
    pub(crate) payload: NonNull<u8>,
}

impl Address {
    pub(crate) const DANGLING: Self =
        Self { topology: NonNull::dangling(), payload: NonNull::dangling() };

    /// The address `slots` further on, in columns with these strides.
    ///
    /// # Safety
    ///
    /// That slot must be in the same page.
    #[inline(always)]
    pub(crate) unsafe fn step(self, slots: usize, strides: Strides) -> Self {
        // SAFETY: both columns of a page have room for all of its slots.
        unsafe {
            Self {
                topology: self.topology.add(slots * strides.topology),
                payload: self.payload.add(slots * strides.payload),
            }
        }
    }
}

/// The bytes that one slot takes in each column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Strides {
    pub(crate) topology: usize,
    pub(crate) payload: usize,
}

/// A quick witness of a type. Equal tokens prove that two types are one; unequal ones prove nothing.
#[derive(Clone, Copy)]
pub(crate) struct Token(fn() -> TypeId);

impl Token {
    /// That of no object.
    pub const NONE: Self = Self::of::<Self>();

    pub const fn of<T: ?Sized + 'static>() -> Self {
        // Never inlined, so that a program has one copy for each type, as a rule. Two functions at
        // one address give the same result, so that address is as good as the 16 bytes of the id.
        #[inline(never)]
        fn identify<T: ?Sized + 'static>() -> TypeId {
            TypeId::of::<T>()
        }
        Self(identify::<T>)
    }

    #[inline(always)]
    pub fn proves(self, other: Self) -> bool {
        core::ptr::fn_addr_eq(self.0, other.0)
    }
}

/// What resolving, recording and marking need to know of a page, in one cache line.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(crate) struct Entry {
    pub token: Token,
    /// The address of slot 0.
    pub first: Address,
    /// `capacity` stamps.
    pub stamps: NonNull<Stamp>,
    /// Two of the page's bitmaps. The first follows its header.
    pub white: NonNull<Cell<u64>>,
    pub unscanned: NonNull<Cell<u64>>,
    /// Zero if the number has no page, and then the pointers dangle.
    pub capacity: u32,
    /// The topology stride. A page whose stride would not fit has one slot, so it is not needed.
    pub stride: u32,
    /// The generation of the number's latest opening. It outlives the page.
    pub generation: u32,
    /// The next number without a page, or zero.
    pub next_vacant: u32,
}

impl Entry {
    const VACANT: Self = Self {
        token: Token::NONE,
        first: Address::DANGLING,
        stamps: NonNull::dangling(),
        white: NonNull::dangling(),
        unscanned: NonNull::dangling(),
        capacity: 0,
        stride: 0,
        generation: 0,
        next_vacant: 0,
    };

    #[inline(always)]
    pub fn has(&self, slot: usize) -> bool {
        slot < self.capacity as usize
    }
}

/// Maps page numbers to pages. Number zero never has one.
///
/// Entries leave its safe methods by value and no method runs foreign code, so no borrow of the state outlives a
/// call. That is what lets an allocation grow the table through `&self`.
pub(crate) struct Directory {
    state: UnsafeCell<State>,
    first_generation: u32,
    last_generation: u32,
    pub obituaries: Obituaries,
}

struct State {
    entries: Table<Entry>,
    first_vacant: u32,
}

impl Directory {
    pub fn new(generation_bits: u32) -> Self {
        // Steps of the golden ratio keep the starts of a process's heaps as far apart as can be, so
        // that a handle from one almost surely fails in another.
        static START: AtomicU32 = AtomicU32::new(0);
        let start = START.fetch_add(0x9e37_79b9, Ordering::Relaxed);
        Self {
            state: UnsafeCell::new(State { entries: Table::EMPTY, first_vacant: 0 }),
            first_generation: (u64::from(start) >> (33 - generation_bits)) as u32,
            last_generation: (1 << generation_bits) - 1,
            obituaries: Obituaries::default(),
        }
    }

    #[inline(always)]
    fn state(&self) -> &State {
        // SAFETY: the type's invariant: no mutable borrow is live between or across calls.
        unsafe { &*self.state.get() }
    }

    fn update<R>(&self, change: impl FnOnce(&mut State) -> R) -> R {
        // SAFETY: the type's invariant: no other borrow is live, and `change` makes none.
        change(unsafe { &mut *self.state.get() })
    }

    /// One more than the highest page number.
    pub fn len(&self) -> usize {
        self.state().entries.len()
    }

    #[inline(always)]
    pub fn entry(&self, number: usize) -> Option<Entry> {
        self.state().entries.get(number).copied()
    }

    /// All the entries at once.
    ///
    /// # Safety
    ///
    /// No entry may change while the result is in use.
    pub unsafe fn entries(&self) -> &[Entry] {
        &self.state().entries
    }

    /// The page and the stamp of the slot that `handle` names, if there is such a slot.
    #[inline(always)]
    fn slot(&self, handle: RawHandle) -> Option<(&Entry, Stamp)> {
        let entry =
            self.state().entries.get(handle.page()).filter(|entry| entry.has(handle.slot()))?;
        // SAFETY: an installed page has `capacity` initialised stamps.
        Some((entry, unsafe { entry.stamps.add(handle.slot()).read() }))
    }

    /// The page of the handle's object, if that is initialised and alive.
    ///
    /// # Safety
    ///
    /// No entry may change while the result is in use.
    #[inline(always)]
    pub unsafe fn resolve(&self, handle: RawHandle) -> Option<&Entry> {
        let (entry, stamp) = self.slot(handle)?;
        stamp.matches(handle).then_some(entry)
    }

    /// Whether an object may hold `handle`: its target is alive, or about to be.
    #[inline(always)]
    pub fn admits(&self, handle: RawHandle) -> bool {
        self.slot(handle).is_some_and(|(_, stamp)| {
            stamp.matches(handle) || {
                core::hint::cold_path();
                stamp != Stamp::FREE && Stamp(!stamp.0).matches(handle)
            }
        })
    }

    /// Makes sure that [`install`](Self::install) has a number to give.
    ///
    /// # Safety
    ///
    /// `memory` must be the same on each call, and outlive every use of the directory.
    pub unsafe fn provide_number(&self, memory: &mut Memory) -> Result<(), Error> {
        let old_len = self.len();
        if self.state().first_vacant != 0 {
            return Ok(());
        }
        if old_len == MAX_PAGES {
            return Err(Error::OutOfHandles);
        }
        // Growing by half leaves more of a tight quota than doubling would.
        let len = (old_len + old_len / 2).clamp(8, MAX_PAGES);
        let entry = |number| {
            let next_vacant = ((number + 1) % len) as u32;
            let fresh = Entry { generation: self.first_generation, next_vacant, ..Entry::VACANT };
            self.entry(number).unwrap_or(fresh)
        };
        // SAFETY: the caller vouches for `memory`, from which the old table came too.
        unsafe {
            let entries = Table::from_fn(memory, len, entry)?;
            let grown = State { entries, first_vacant: old_len.max(1) as u32 };
            self.update(|state| core::mem::replace(state, grown)).entries.free(memory);
        }
        Ok(())
    }

    /// Gives a page a number. The entry's `generation` and `next_vacant` are ignored.
    ///
    /// # Safety
    ///
    /// `provide_number` must have succeeded since the last call. Until the number is vacated, the
    /// entry must describe a page whose stamps are as the module says.
    pub unsafe fn install(&self, page: Entry) -> u32 {
        self.update(|state| {
            let number = state.first_vacant;
            let entry = &mut state.entries[number as usize];
            state.first_vacant = entry.next_vacant;
            *entry = Entry { generation: entry.generation, next_vacant: 0, ..page };
            number
        })
    }

    /// Whether the number has a generation left. If not, it retires when its page goes.
    pub fn can_open(&self, number: u32) -> bool {
        self.state().entries[number as usize].generation < self.last_generation
    }

    /// Starts the number's next generation.
    pub fn open(&self, number: u32) -> u32 {
        assert!(self.can_open(number), "generations never wrap");
        self.update(|state| {
            let entry = &mut state.entries[number as usize];
            entry.generation += 1;
            entry.generation
        })
    }

    /// Makes every handle into the page stale, and lets another page have its number.
    pub fn vacate(&self, number: u32) {
        let reusable = self.can_open(number);
        self.update(|state| {
            let entry = &mut state.entries[number as usize];
            *entry = Entry { generation: entry.generation, ..Entry::VACANT };
            if reusable {
                entry.next_vacant = core::mem::replace(&mut state.first_vacant, number);
            }
        });
    }

    /// The block of the table and the head of the list of vacant numbers, for the verifier.
    #[cfg(feature = "alloc")]
    pub fn internals(&self) -> (Option<crate::regions::Block>, u32) {
        (self.state().entries.block(), self.state().first_vacant)
    }
}
