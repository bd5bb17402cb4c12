//! What the page table says of a page and of a slot.

use core::any::TypeId;
use core::cell::Cell;
use core::ptr::NonNull;

use crate::gc::RawHandle;
use crate::sync::Published;

/// The highest generation. One more would make a finalizing stamp look free.
pub(super) const MAX_GENERATION: u32 = (1 << 30) - 2;
const GENERATION_MASK: u32 = (1 << 30) - 1;

/// How alive the object of a slot is. The values are the top bits of its stamp.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Life {
    Live = 0,
    /// It is being initialised, and its handle is already known.
    Unborn = 2,
    /// It is unreachable, and kept only for a finalizer to read.
    Finalizing = 3,
}

/// The state of a slot. See the table in the parent module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub(crate) struct Stamp(i32);

impl Stamp {
    /// Every byte of it is `0xff`.
    pub const FREE: Self = Self(-1);

    #[inline(always)]
    pub fn new(handle: RawHandle, life: Life) -> Self {
        Self((handle.generation() | (life as u32) << 30).cast_signed())
    }

    /// The generation and life of the slot's object, if it has one.
    #[inline]
    pub fn occupant(self) -> Option<(u32, Life)> {
        let life = match self.0.cast_unsigned() >> 30 {
            0 => Life::Live,
            2 => Life::Unborn,
            _ => Life::Finalizing,
        };
        (self != Self::FREE).then_some((self.0.cast_unsigned() & GENERATION_MASK, life))
    }

    /// The life of the slot's object, if that has the generation of `handle`.
    #[inline]
    pub fn life_of(self, handle: RawHandle) -> Option<Life> {
        self.occupant()
            .filter(|&(generation, _)| generation == handle.generation())
            .map(|(_, life)| life)
    }

    /// Whether an occupied slot's object has the generation of `handle`.
    #[inline(always)]
    pub fn names(self, handle: RawHandle) -> bool {
        self.0.cast_unsigned() & GENERATION_MASK == handle.generation()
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

    /// Whether it shows a live object of the generation of `handle`.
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

/// A quick witness of a type. Equal tokens prove that two types are one; unequal ones prove
/// nothing.
#[derive(Clone, Copy)]
pub(crate) struct Token(*const ());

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
        Self(identify::<T> as *const ())
    }

    /// That of a type which C has described, given the record that lasts as long as its objects.
    #[cfg(feature = "capi")]
    pub fn of_record<T>(record: NonNull<T>) -> Self {
        Self(record.as_ptr().cast_const().cast())
    }

    #[inline(always)]
    pub fn proves(self, other: Self) -> bool {
        self.0 == other.0
    }
}

/// The latest opening of a page number: its generation, and above that two reasons to doubt that
/// all of its objects are still alive.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Opening(pub(super) u32);

impl Opening {
    /// For an entry that is yet to be installed.
    pub const NONE: Self = Self(Self::BEREFT);
    /// Some object in the page has died since, or there is no page.
    pub(super) const BEREFT: u32 = 1 << 31;
    pub(super) const UNSWEPT: u32 = 1 << 30;

    #[inline(always)]
    pub fn generation(self) -> u32 {
        self.0 & GENERATION_MASK
    }
}

/// The links of an entry with a page.
pub(crate) const IN_USE: u32 = u32::MAX;
pub(super) const UNSWEPT: u32 = u32::MAX - 1;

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
    /// The slots that the quick check may accept: zero if there is no page, or if it is packed or
    /// unswept.
    pub capacity: u32,
    /// The topology stride. A page whose stride would not fit has one slot, so it is not needed.
    pub stride: u32,
    /// It outlives the page.
    pub opening: Cell<Opening>,
    /// [`IN_USE`], [`UNSWEPT`], or else the next number without a page, or zero.
    pub link: u32,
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
            opening: Cell::new(Opening(generation | Opening::BEREFT)),
            link: next_vacant,
        }
    }

    #[inline(always)]
    pub fn has(&self, slot: usize) -> bool {
        slot < self.capacity as usize
    }
}
