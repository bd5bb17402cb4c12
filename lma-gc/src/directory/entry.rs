//! What the page table says of a page and of a slot.

use core::any::TypeId;
use core::cell::Cell;
use core::ptr::NonNull;

use crate::gc::RawHandle;
use crate::sync::Published;

/// The state of a slot. See the table in the parent module.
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

    /// Whether this is the stamp of `handle` while its object is being made.
    #[inline(always)]
    pub fn awaits(self, handle: RawHandle) -> bool {
        self != Self::FREE && Self(!self.0).matches(handle)
    }

    /// # Safety
    ///
    /// As for [`Published::load`].
    #[inline(always)]
    pub unsafe fn load(place: NonNull<Self>, shared: bool) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { i32::load(place.cast().as_ptr(), shared) })
    }

    /// # Safety
    ///
    /// As for [`Published::store`].
    #[inline(always)]
    pub unsafe fn store(self, place: NonNull<Self>, shared: bool) {
        // SAFETY: the caller's promise.
        unsafe { i32::store(place.cast().as_ptr(), self.0, shared) }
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
#[derive(Clone)]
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
    pub generation: Cell<u32>,
    /// The next number without a page, or zero.
    pub next_vacant: u32,
}

impl Entry {
    pub(super) const fn vacant(generation: u32, next_vacant: u32) -> Self {
        Self {
            token: Token::NONE,
            first: Address::DANGLING,
            stamps: NonNull::dangling(),
            white: NonNull::dangling(),
            unscanned: NonNull::dangling(),
            capacity: 0,
            stride: 0,
            generation: Cell::new(generation),
            next_vacant,
        }
    }

    #[inline(always)]
    pub fn has(&self, slot: usize) -> bool {
        slot < self.capacity as usize
    }
}
