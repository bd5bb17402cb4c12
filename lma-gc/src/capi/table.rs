//! The tables of `lma_gc_table.h`, and the checks that one must pass to be trusted.

use core::alloc::Layout;
use core::ffi::{CStr, c_char};
use core::hash::{Hash, Hasher};
use core::ops::Range;
use std::collections::HashMap;
use std::hash::DefaultHasher;
use std::vec::Vec;

use super::fault::{Lossy, Outcome, fault, require};
use crate::{MAX_ALIGN, MAX_OBJECT_BYTES};

pub const LMA_GC_TABLE_VERSION: u32 = 1;
pub const LMA_GC_SHAPE_RECORD: u32 = 1;
pub const LMA_GC_SHAPE_UNION: u32 = 2;
pub const LMA_GC_SHAPE_SLICE: u32 = 3;
pub const LMA_GC_SHAPE_OPAQUE: u32 = 4;
pub const LMA_GC_TABLE_SPLIT: u32 = 1;
pub const LMA_GC_SLOT_STRONG: u32 = 1;
pub const LMA_GC_SLOT_WEAK: u32 = 2;
pub const LMA_GC_SLOT_ATOMIC: u32 = 3;
pub const LMA_GC_SLOT_INLINE: u32 = 4;
pub const LMA_GC_SLOT_NULLABLE: u32 = 1;

/// How deeply inline values may nest.
const MAX_DEPTH: usize = 128;

/// The most runs or variants in one list, and the most separate pieces that a list may cover.
const MAX_ENTRIES: usize = 1 << 22;

const REFERENCE: usize = size_of::<u64>();

/// `lma_gc_slot_t`.
#[repr(C)]
pub struct TableSlot {
    name: *const c_char,
    pub(super) kind: u32,
    pub(super) flags: u32,
    pub(super) offset: usize,
    pub(super) count: usize,
    pub(super) stride: usize,
    table: Option<unsafe extern "C" fn() -> *const Table>,
}

/// `lma_gc_variant_t`.
#[repr(C)]
pub struct TableVariant {
    name: *const c_char,
    pub(super) tag: u64,
    slot_count: usize,
    slots: *const TableSlot,
}

/// `lma_gc_table_t`. Only C makes these, so its pointers are null or valid, by C's promise, for the
/// time of a registration.
#[repr(C)]
pub struct Table {
    version: u32,
    pub(super) shape: u32,
    flags: u32,
    reserved: u32,
    pub(super) fingerprint: u64,
    name: *const c_char,
    pub(super) size: usize,
    pub(super) alignment: usize,
    pub(super) payload_size: usize,
    pub(super) payload_alignment: usize,
    pub(super) element_size: usize,
    slot_count: usize,
    slots: *const TableSlot,
    pub(super) tag_offset: usize,
    pub(super) tag_size: usize,
    variant_count: usize,
    variants: *const TableVariant,
}

/// The text at a table's pointer, or none for null.
fn text<'a>(text: *const c_char) -> &'a CStr {
    // SAFETY: the invariant of a table.
    if text.is_null() { c"" } else { unsafe { CStr::from_ptr(text) } }
}

/// The list at a table's pointer, unless that is null or beyond the limit.
fn list<'a, T>(first: *const T, count: usize) -> Option<&'a [T]> {
    match count {
        0 => Some(&[]),
        _ if first.is_null() || count > MAX_ENTRIES => None,
        // SAFETY: the invariant of a table.
        _ => Some(unsafe { core::slice::from_raw_parts(first, count) }),
    }
}

impl TableSlot {
    pub(super) fn name(&self) -> &CStr {
        text(self.name)
    }

    /// The table of its inline value or of its target, if it names one.
    pub(super) fn table(&self) -> Outcome<Option<&Table>> {
        // SAFETY: the invariant of a table.
        self.table.map(|link| unsafe { Table::at(link()) }).transpose()
    }
}

impl TableVariant {
    pub(super) fn slots(&self) -> &[TableSlot] {
        list(self.slots, self.slot_count).unwrap_or_default()
    }
}

impl Table {
    /// # Safety
    ///
    /// C's promise. A table of another format need have no more than its version.
    pub(super) unsafe fn at<'a>(table: *const Self) -> Outcome<&'a Self> {
        require!(!table.is_null(), LMA_EINVAL, "a table is null");
        // SAFETY: the caller's promise.
        let version = unsafe { (*table).version };
        require!(
            version == LMA_GC_TABLE_VERSION,
            LMA_EINVAL,
            "a table has the unknown version {version}"
        );
        // SAFETY: the caller's promise.
        Ok(unsafe { &*table })
    }

    pub(super) fn name(&self) -> &CStr {
        text(self.name)
    }

    /// The topology and the payload, if it has been checked.
    pub(super) fn columns(&self) -> [Layout; 2] {
        [(self.size, self.alignment), (self.payload_size, self.payload_alignment)].map(
            |(size, align)| Layout::from_size_align(size, align).unwrap_or(Layout::new::<()>()),
        )
    }

    pub(super) fn is_split(&self) -> bool {
        self.flags & LMA_GC_TABLE_SPLIT != 0
    }

    pub(super) fn slots(&self) -> &[TableSlot] {
        list(self.slots, self.slot_count).unwrap_or_default()
    }

    pub(super) fn variants(&self) -> &[TableVariant] {
        list(self.variants, self.variant_count).unwrap_or_default()
    }

    /// The bytes that its slots lie in.
    pub(super) fn extent(&self) -> usize {
        if self.shape == LMA_GC_SHAPE_SLICE { self.element_size } else { self.size }
    }

    /// Checks all but the slots and variants themselves.
    fn check_frame(&self) -> Outcome {
        let name = Lossy(self.name());
        macro_rules! demand {
            ($condition:expr, $flaw:literal) => {
                require!($condition, LMA_EINVAL, "the table `{name}` {}", $flaw)
            };
        }
        let is_layout =
            |size: usize, align: usize| align.is_power_of_two() && size.is_multiple_of(align);
        let (is_union, is_array) =
            (self.shape == LMA_GC_SHAPE_UNION, self.shape == LMA_GC_SHAPE_SLICE);
        demand!(
            (LMA_GC_SHAPE_RECORD..=LMA_GC_SHAPE_OPAQUE).contains(&self.shape),
            "has an unknown shape"
        );
        demand!(self.flags & !LMA_GC_TABLE_SPLIT == 0 && self.reserved == 0, "has unknown flags");
        let lists = self.variants().iter().map(|variant| (variant.slots, variant.slot_count));
        let is_listed = |(first, count)| list::<TableSlot>(first, count).is_some();
        demand!(
            list(self.variants, self.variant_count).is_some()
                && lists.chain([(self.slots, self.slot_count)]).all(is_listed),
            "counts slots or variants that it does not have"
        );
        demand!(
            is_union || self.variant_count | self.tag_size == 0,
            "has a tag or variants, but is not a union"
        );
        demand!(is_array || self.element_size == 0, "has elements, but is not a slice");
        if self.is_split() {
            demand!(!is_array, "is a slice, and cannot be split");
            demand!(
                is_layout(self.payload_size, self.payload_alignment),
                "has a misaligned payload"
            );
        } else {
            demand!(self.payload_size == 0, "has a payload, but is not split");
        }
        if self.shape == LMA_GC_SHAPE_OPAQUE {
            demand!(self.slot_count == 0 && !self.is_split(), "is opaque, but has parts");
            return Ok(());
        }
        demand!(
            is_layout(self.size, self.alignment),
            "has a size that does not suit its alignment"
        );
        require!(
            self.size.saturating_add(self.payload_size).saturating_add(self.element_size)
                <= MAX_OBJECT_BYTES
                && self.alignment.max(self.payload_alignment) <= MAX_ALIGN,
            LMA_EOVERFLOW,
            "the table `{name}` is beyond {MAX_OBJECT_BYTES} bytes or an alignment of {MAX_ALIGN}"
        );
        demand!(
            !is_array || self.size >= size_of::<usize>() && self.alignment >= align_of::<usize>(),
            "has no aligned room for its length"
        );
        demand!(
            !is_union
                || matches!(self.tag_size, 1 | 2 | 4 | 8)
                    && self.is_aligned(self.tag_offset, self.tag_size)
                    && self
                        .tag_offset
                        .checked_add(self.tag_size)
                        .is_some_and(|end| end <= self.size),
            "has a tag that is misaligned or out of range"
        );
        Ok(())
    }

    /// Whether `offset` has this alignment in every record or element.
    fn is_aligned(&self, offset: usize, align: usize) -> bool {
        self.alignment >= align && (offset | self.element_size).is_multiple_of(align)
    }
}

/// Checks the tables of one registration, each once.
#[derive(Default)]
pub(super) struct Checker<'a> {
    /// The digest of each, and how deeply values nest in it.
    passed: HashMap<*const Table, (u64, usize)>,
    /// The tables that slots have named as their targets, which have yet to be checked.
    pub targets: Vec<&'a Table>,
}

impl<'a> Checker<'a> {
    /// Checks a table with its inline values, and gives a number that stands for all that it says.
    pub fn check(&mut self, table: &'a Table) -> Outcome<u64> {
        Ok(self.check_within(table, 0)?.0)
    }

    fn check_within(&mut self, table: &'a Table, depth: usize) -> Outcome<(u64, usize)> {
        let name = Lossy(table.name());
        let passed = self.passed.get(&core::ptr::from_ref(table)).copied();
        require!(
            depth + passed.map_or(0, |(_, height)| height) <= MAX_DEPTH,
            LMA_EINVAL,
            "the table `{name}` lies within itself, or values nest more than {MAX_DEPTH} deep"
        );
        if let Some(passed) = passed {
            return Ok(passed);
        }
        table.check_frame()?;
        let mut walk =
            Walk { checker: self, table, depth, digest: DefaultHasher::new(), height: 0 };
        let Table { shape, flags, fingerprint, size, alignment, element_size, .. } = *table;
        (shape, flags, fingerprint, size, alignment, element_size).hash(&mut walk.digest);
        (table.payload_size, table.payload_alignment, table.tag_offset, table.tag_size)
            .hash(&mut walk.digest);

        let tag =
            (table.tag_size != 0).then(|| table.tag_offset..table.tag_offset + table.tag_size);
        let fixed = walk.pieces(table.slots(), tag.into_iter().collect(), &[])?;
        let mut tags = Vec::new();
        for variant in table.variants() {
            let fits = variant.tag.checked_shr(8 * table.tag_size as u32).unwrap_or(0) == 0;
            require!(fits, LMA_EINVAL, "the tag of `{name}` cannot hold {}", variant.tag);
            variant.tag.hash(&mut walk.digest);
            walk.pieces(variant.slots(), Vec::new(), &fixed)?;
            tags.push(variant.tag);
        }
        tags.sort_unstable();
        require!(
            tags.is_sorted_by(|a, b| a < b),
            LMA_EINVAL,
            "two variants of `{name}` have one tag"
        );
        let passed = (walk.digest.finish(), walk.height);
        self.passed.insert(table, passed);
        Ok(passed)
    }
}

/// The check of one table's slots.
struct Walk<'c, 'a> {
    checker: &'c mut Checker<'a>,
    table: &'a Table,
    depth: usize,
    digest: DefaultHasher,
    height: usize,
}

impl<'a> Walk<'_, 'a> {
    /// Adds the bytes that `slots` cover to `pieces`, in order. No two may overlap, and none may
    /// overlap those that are `taken`, which are in order too.
    fn pieces(
        &mut self,
        slots: &'a [TableSlot],
        mut pieces: Vec<Range<usize>>,
        taken: &[Range<usize>],
    ) -> Outcome<Vec<Range<usize>>> {
        let name = Lossy(self.table.name());
        slots.len().hash(&mut self.digest);
        for slot @ &TableSlot { offset, count, stride, .. } in slots {
            let width = self.check_slot(slot)?;
            let (count, width) = if stride == width { (1, count * width) } else { (count, width) };
            require!(
                count <= MAX_ENTRIES - pieces.len().min(MAX_ENTRIES),
                LMA_EOVERFLOW,
                "the table `{name}` has more than {MAX_ENTRIES} slots that lie apart"
            );
            let starts = (0..count).map(|index| offset + index * stride);
            pieces
                .extend(starts.map(|start| start..start + width).filter(|piece| !piece.is_empty()));
        }
        pieces.sort_unstable_by_key(|piece| piece.start);
        let is_taken = |piece: &&Range<usize>| {
            let next = taken.get(taken.partition_point(|other| other.end <= piece.start));
            next.is_some_and(|next| next.start < piece.end)
        };
        let twice = pieces.array_windows().find_map(|[a, b]| (b.start < a.end).then_some(b));
        match twice.or(pieces.iter().find(is_taken)).map(|piece| piece.start) {
            Some(at) => {
                Err(fault!(LMA_EINVAL, "slots of `{name}` overlap or repeat at offset {at}"))
            }
            None => Ok(pieces),
        }
    }

    /// Gives the bytes of each slot in the run.
    fn check_slot(&mut self, slot: &'a TableSlot) -> Outcome<usize> {
        let (table, &TableSlot { kind, flags, offset, count, stride, .. }) = (self.table, slot);
        macro_rules! demand {
            ($condition:expr, $flaw:literal) => {
                require!(
                    $condition,
                    LMA_EINVAL,
                    "the slot `{}` of `{}` {}",
                    Lossy(slot.name()),
                    Lossy(table.name()),
                    $flaw
                )
            };
        }
        demand!((LMA_GC_SLOT_STRONG..=LMA_GC_SLOT_INLINE).contains(&kind), "is of an unknown kind");
        demand!(flags & !LMA_GC_SLOT_NULLABLE == 0, "has unknown flags");
        (kind, flags, offset, count, stride).hash(&mut self.digest);
        let linked = slot.table()?;
        let (width, align) = if kind == LMA_GC_SLOT_INLINE {
            let is_value = |inner: &&Table| {
                matches!(inner.shape, LMA_GC_SHAPE_RECORD | LMA_GC_SHAPE_UNION) && !inner.is_split()
            };
            demand!(
                linked.filter(is_value).is_some(),
                "needs the table of an unsplit record or union"
            );
            let inner = linked.expect("it has just been found");
            let (digest, height) = self.checker.check_within(inner, self.depth + 1)?;
            digest.hash(&mut self.digest);
            self.height = self.height.max(height + 1);
            (inner.size, inner.alignment)
        } else {
            linked.map(|target| (target.name(), target.fingerprint)).hash(&mut self.digest);
            self.checker.targets.extend(linked);
            (REFERENCE, align_of::<u64>())
        };
        let steps = count.saturating_sub(1);
        demand!(
            table.is_aligned(offset | if steps > 0 { stride } else { 0 }, align),
            "is misaligned"
        );
        // The stride of a single slot is the size of its member, if it is given at all.
        demand!(stride >= width || steps | stride == 0, "is wider than its member or stride");
        let end =
            steps.checked_mul(stride).and_then(|last| last.checked_add(offset)?.checked_add(width));
        demand!(count == 0 || end.is_some_and(|end| end <= table.extent()), "is out of range");
        Ok(width)
    }
}
