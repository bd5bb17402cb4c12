//! An array in a block: what the collector has in place of a `Vec`.

use core::ops::{Deref, DerefMut};
use core::ptr::NonNull;

use super::{ALIGN, Block, Memory};
use crate::Error;

/// A boxed slice whose box is a [`Block`]. Dropping it leaves the block to go with its region.
pub(crate) struct Table<T> {
    items: NonNull<[T]>,
    block: Option<Block>,
}

impl<T: Copy> Table<T> {
    pub const EMPTY: Self =
        Self { items: NonNull::slice_from_raw_parts(NonNull::dangling(), 0), block: None };

    /// Makes a table of `len` items, at least one.
    ///
    /// # Safety
    ///
    /// The table must not be used once `memory` has been dropped.
    pub unsafe fn from_fn(
        memory: &mut Memory,
        len: usize,
        mut item: impl FnMut(usize) -> T,
    ) -> Result<Self, Error> {
        const { assert!(align_of::<T>() <= ALIGN) };
        let block = memory.take(len * size_of::<T>())?;
        let first = block.start.cast::<T>();
        for index in 0..len {
            // SAFETY: the block is aligned for `T` and has room for `len` of them.
            unsafe { first.add(index).write(item(index)) };
        }
        Ok(Self { items: NonNull::slice_from_raw_parts(first, len), block: Some(block) })
    }

    /// A pointer to the first item that is good for all of them.
    pub fn first_item(&self) -> NonNull<T> {
        self.items.cast()
    }

    /// # Safety
    ///
    /// The table must have been made from `memory`.
    pub unsafe fn free(self, memory: &mut Memory) {
        if let Some(block) = self.block {
            // SAFETY: the block is from `memory`, and its only user ends here.
            unsafe { memory.give_back(block) };
        }
    }

    /// The bytes that it takes, for the verifier.
    #[cfg(feature = "alloc")]
    pub fn block(&self) -> Option<Block> {
        self.block
    }
}

impl<T> Deref for Table<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: `from_fn` initialised the items, and its caller keeps their memory alive.
        unsafe { self.items.as_ref() }
    }
}

impl<T> DerefMut for Table<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as for `deref`, and the table is their only owner.
        unsafe { self.items.as_mut() }
    }
}
