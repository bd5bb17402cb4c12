//! Where the reference slots of a C type lie: the collector's own copy of a checked table.
//!
//! Every run lies within its value, and values nest to a bounded depth, so no walk can leave an
//! object or overflow the stack, whatever the object's bytes are. The references here are good for
//! as long as the heap that the type is registered with.

use core::cell::Cell;
use core::ptr::NonNull;

use super::Schema;

/// What a slot does.
#[derive(Clone, Copy)]
pub(crate) enum Hold {
    Strong,
    Atomic,
    Weak,
    /// It is a value with slots of its own.
    Inline(&'static Slots),
}

/// `count` like slots, `stride` bytes apart.
pub(crate) struct Run {
    pub name: &'static str,
    pub hold: Hold,
    pub nullable: bool,
    pub offset: usize,
    pub count: usize,
    pub stride: usize,
    /// The type that its targets must have. Only its registration sets it.
    pub target: Cell<Option<NonNull<Schema>>>,
}

impl Run {
    #[inline(always)]
    pub fn target(&self) -> Option<&Schema> {
        // SAFETY: both belong to one heap, and last as long as that.
        self.target.get().map(|target| unsafe { target.as_ref() })
    }

    #[inline(always)]
    pub fn is_weak(&self) -> bool {
        matches!(self.hold, Hold::Weak)
    }

    /// The offset of each of its slots.
    #[inline(always)]
    pub fn offsets(&self) -> impl Iterator<Item = usize> {
        (0..self.count).map(|index| self.offset + index * self.stride)
    }

    /// The bytes of one of its slots.
    #[inline(always)]
    pub fn width(&self) -> usize {
        if let Hold::Inline(inner) = self.hold { inner.size } else { size_of::<u64>() }
    }

    /// That of `runs`, or of the records within them, which has a reference slot at `offset`.
    pub fn fixed_at(runs: &'static [Self], offset: usize) -> Option<&'static Self> {
        let (run, start) = runs.iter().find_map(|run| Some((run, run.start_of(offset)?)))?;
        match run.hold {
            Hold::Inline(inner) => Self::fixed_at(inner.runs, offset - start),
            _ => (start == offset).then_some(run),
        }
    }

    /// The offset of its slot that has the byte at `offset`.
    #[inline]
    fn start_of(&self, offset: usize) -> Option<usize> {
        let past = offset.checked_sub(self.offset)?;
        let index = if self.count == 1 { 0 } else { past / self.stride };
        (index < self.count && past - index * self.stride < self.width())
            .then_some(self.offset + index * self.stride)
    }
}

pub(crate) struct Variant {
    pub tag: u64,
    pub runs: &'static [Run],
}

/// An aligned integer of 1, 2, 4 or 8 bytes.
#[derive(Clone, Copy)]
pub(crate) struct Tag {
    pub offset: usize,
    pub size: usize,
}

impl Tag {
    /// # Safety
    ///
    /// A value with this tag must lie at `value`.
    #[inline(always)]
    pub unsafe fn read(self, value: NonNull<u8>) -> u64 {
        // SAFETY: the caller's promise.
        unsafe {
            let tag = value.add(self.offset);
            match self.size {
                1 => tag.read().into(),
                2 => tag.cast::<u16>().read().into(),
                4 => tag.cast::<u32>().read().into(),
                _ => tag.cast::<u64>().read(),
            }
        }
    }

    /// # Safety
    ///
    /// As for [`read`](Self::read), and the value must be writable.
    pub unsafe fn write(self, value: NonNull<u8>, bits: u64) {
        // SAFETY: the caller's promise.
        unsafe {
            let tag = value.add(self.offset);
            match self.size {
                1 => tag.write(bits as u8),
                2 => tag.cast().write(bits as u16),
                4 => tag.cast().write(bits as u32),
                _ => tag.cast().write(bits),
            }
        }
    }
}

/// The slots of a record, a union or an element.
pub(crate) struct Slots {
    pub size: usize,
    pub runs: &'static [Run],
    pub tag: Option<Tag>,
    /// In the order of their tags. A tag that none has selects no slots.
    pub variants: &'static [Variant],
}

impl Slots {
    pub fn is_empty(&self) -> bool {
        self.runs.is_empty() && self.variants.iter().all(|variant| variant.runs.is_empty())
    }

    #[inline]
    pub fn variant(&self, tag: u64) -> Option<&'static Variant> {
        // Most tags count from zero.
        self.variants.get(tag as usize).filter(|variant| variant.tag == tag).or_else(|| {
            let index = self.variants.binary_search_by_key(&tag, |variant| variant.tag).ok()?;
            Some(&self.variants[index])
        })
    }

    /// The runs of the value at `value`, given its tag.
    ///
    /// # Safety
    ///
    /// Such a value must lie there.
    #[inline(always)]
    unsafe fn present(&self, value: NonNull<u8>) -> [&'static [Run]; 2] {
        // SAFETY: the caller's promise.
        let variant = self.tag.and_then(|tag| self.variant(unsafe { tag.read(value) }));
        [self.runs, variant.map_or(&[], |variant| variant.runs)]
    }

    /// Visits each reference slot of the value `at` bytes into `object`, with its offset in that.
    ///
    /// # Safety
    ///
    /// Such a value must lie there.
    #[inline(always)]
    pub unsafe fn each(&self, object: NonNull<u8>, at: usize, visit: &mut impl FnMut(&Run, usize)) {
        // SAFETY: the caller's promise, which covers the values within that one.
        unsafe {
            for runs in self.present(object.add(at)) {
                for run in runs {
                    match run.hold {
                        Hold::Inline(inner) => inner.each_within(run, object, at, visit),
                        _ => run.offsets().for_each(|offset| visit(run, at + offset)),
                    }
                }
            }
        }
    }

    /// # Safety
    ///
    /// `run` must be one of such values, within a value `at` bytes into `object`.
    unsafe fn each_within(
        &self,
        run: &Run,
        object: NonNull<u8>,
        at: usize,
        visit: &mut impl FnMut(&Run, usize),
    ) {
        // SAFETY: the caller's promise.
        run.offsets().for_each(|offset| unsafe { self.each(object, at + offset, visit) });
    }

    /// Follows the inline values that have the byte at `offset`. Gives the innermost with the
    /// offset of its start, and its run of references that has a slot exactly there.
    ///
    /// # Safety
    ///
    /// Such a value must lie `at` bytes into `object`, and `offset` must not be below `at`.
    #[inline]
    pub unsafe fn descend(
        &self,
        object: NonNull<u8>,
        mut at: usize,
        offset: usize,
    ) -> (&Self, usize, Option<&'static Run>) {
        let mut slots = self;
        loop {
            // SAFETY: the caller's promise, which covers the values within that one.
            let [fixed, varying] = unsafe { slots.present(object.add(at)) };
            let around = |run: &'static Run| Some((run, at + run.start_of(offset - at)?));
            match fixed.iter().find_map(around).or_else(|| varying.iter().find_map(around)) {
                Some((&Run { hold: Hold::Inline(inner), .. }, start)) => {
                    (slots, at) = (inner, start)
                }
                found => {
                    return (slots, at, found.filter(|&(_, at)| at == offset).map(|(run, _)| run));
                }
            }
        }
    }
}
