//! Where the parts of a page lie in its block: header, bitmaps, stamps, an annex, and two columns.

use lma_layout::Column;

use super::Format;
use super::format::Key;
use super::page::Page;
use crate::bits::WORD;
use crate::directory::Stamp;
use crate::regions::ALIGN;

pub(super) const BITMAPS: usize = 3;

/// A card covers about this many bytes of a large slice: two cache lines.
const CARD_BYTES: usize = 128;

/// The size of a page, and what its annex is for.
#[derive(Clone, Copy)]
pub(crate) struct Geometry {
    pub format: Format,
    pub capacity: usize,
    /// Whether its objects lie side by side, whatever their slot numbers. The annex lists those.
    pub packed: bool,
}

impl Geometry {
    #[inline(always)]
    pub fn words(&self) -> usize {
        self.capacity.div_ceil(WORD)
    }

    /// A card covers 2 to the power of this many elements.
    pub(super) fn card_shift(&self) -> u32 {
        (CARD_BYTES / self.format.kind.element_size.max(1)).max(1).ilog2()
    }

    /// A large slice that may hold handles has a bitmap of cards in its annex, of this many words.
    pub(super) fn card_words(&self) -> usize {
        let Format { kind, key, strides, .. } = self.format;
        if key.class != Key::LARGE || kind.scan_elements.is_none() {
            return 0;
        }
        ((strides.topology / kind.element_size.max(1)) >> self.card_shift()) / usize::BITS as usize
            + 1
    }

    pub(super) fn stamps_offset(&self) -> usize {
        size_of::<Page>() + BITMAPS * self.words() * size_of::<u64>()
    }

    pub(super) fn annex_offset(&self) -> usize {
        (self.stamps_offset() + self.capacity * size_of::<Stamp>())
            .next_multiple_of(size_of::<usize>())
    }

    /// The bytes before the first column.
    pub(super) fn side_bytes(&self) -> usize {
        let slot_numbers = if self.packed { self.capacity * size_of::<u16>() } else { 0 };
        self.annex_offset() + slot_numbers + self.card_words() * size_of::<usize>()
    }

    pub(super) fn column_align(&self, column: Column) -> usize {
        self.format.kind.align(column).max(ALIGN)
    }

    /// The size of a block with room for the page, wherever it starts.
    pub fn block_bytes(&self) -> usize {
        let column = |column, stride: usize| {
            (self.capacity * stride).next_multiple_of(ALIGN) + self.column_align(column) - ALIGN
        };
        self.side_bytes().next_multiple_of(ALIGN)
            + column(Column::Topology, self.format.strides.topology)
            + column(Column::Payload, self.format.strides.payload)
    }
}
