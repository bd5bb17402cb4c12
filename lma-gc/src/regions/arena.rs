//! Records of any size that are all freed together.

use core::ptr::NonNull;

use super::{ALIGN, Block, Memory};
use crate::Error;

/// Blocks double in size between these.
const SMALLEST_BLOCK: usize = 512;
const LARGEST_BLOCK: usize = 64 << 10;

/// Starts each block.
#[repr(align(64))]
struct Header {
    block: Block,
    older: Option<NonNull<Header>>,
}

/// A stack of blocks, the newest of which is filled from its start. It never drops a record, and
/// dropping it leaves its blocks to go with their regions.
#[derive(Default)]
pub(crate) struct Arena {
    newest: Option<NonNull<Header>>,
    used: usize,
}

impl Arena {
    /// Room for `len` records, which is good until the arena is freed or `memory` is dropped.
    ///
    /// # Safety
    ///
    /// `memory` must be the same on each call, and outlive every use of the arena.
    pub unsafe fn reserve<T>(
        &mut self,
        len: usize,
        memory: &mut Memory,
    ) -> Result<NonNull<T>, Error> {
        const { assert!(align_of::<T>() <= ALIGN && size_of::<Header>() == ALIGN) };
        let (bytes, start) = (len * size_of::<T>(), self.used.next_multiple_of(align_of::<T>()));
        let newest = self.blocks().next();
        // SAFETY: each offset has just been held against the length of its block.
        unsafe {
            if let Some(block) = newest.filter(|block| start + bytes <= block.len) {
                self.used = start + bytes;
                return Ok(block.start.add(start).cast());
            }
            let usual = newest.map_or(SMALLEST_BLOCK, |block| LARGEST_BLOCK.min(2 * block.len));
            let block =
                memory.take(usual.max(ALIGN + bytes)).or_else(|_| memory.take(ALIGN + bytes))?;
            let older = self.newest.replace(block.start.cast());
            block.start.cast().write(Header { block, older });
            self.used = ALIGN + bytes;
            Ok(block.start.add(ALIGN).cast())
        }
    }

    fn headers(&self) -> impl Iterator<Item = NonNull<Header>> + use<> {
        // SAFETY: `reserve` wrote each header, and `successors` reads a link before it yields.
        core::iter::successors(self.newest, |header| unsafe { header.as_ref().older })
    }

    pub fn blocks(&self) -> impl Iterator<Item = Block> + use<> {
        // SAFETY: `reserve` wrote each header.
        self.headers().map(|header| unsafe { header.as_ref().block })
    }

    /// Takes over the blocks of an arena with the same memory.
    pub fn absorb(&mut self, other: Self) {
        if let Some(mut oldest) = other.headers().last() {
            // SAFETY: only the arena uses its headers.
            unsafe { oldest.as_mut().older = self.newest };
            *self = other;
        }
    }

    /// # Safety
    ///
    /// `memory` must be that of the arena, and no record may be used again.
    pub unsafe fn free(self, memory: &mut Memory) {
        // SAFETY: the caller's promise.
        self.blocks().for_each(|block| unsafe { memory.give_back(block) });
    }
}
