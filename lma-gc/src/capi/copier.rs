//! Turns checked tables into schemas.

use core::any::TypeId;
use core::ffi::CStr;
use core::ptr::{self, NonNull};
use std::borrow::Cow;
use std::collections::HashMap;
use std::vec::Vec;

use lma_layout::Descriptor;

use super::fault::Outcome;
use super::object::Type;
use super::table::{
    LMA_GC_SHAPE_OPAQUE, LMA_GC_SHAPE_SLICE, LMA_GC_SLOT_ATOMIC, LMA_GC_SLOT_INLINE,
    LMA_GC_SLOT_NULLABLE, LMA_GC_SLOT_WEAK, Table, TableSlot, TableVariant,
};
use super::thread::Door;
use crate::bits::WORD;
use crate::directory::Token;
use crate::regions::Arena;
use crate::types::{Kind, Rights, Run, Schema, Shortcuts, SlotHold, Slots, Tag, Variant};

/// What it takes to make an object of a Rust type.
pub(super) type Maker = (&'static Kind, Token);

/// Copies checked tables into the heap's memory. What it makes is good until its arena is freed.
pub(super) struct Copier<'a> {
    door: Door<'a>,
    pub arena: Arena,
    pub newest: Type,
    inline: HashMap<*const Table, &'static Slots>,
    /// Each run whose target is yet to be set, with the name of that.
    pub targets: Vec<(&'static Run, Cow<'a, str>)>,
}

impl<'a> Copier<'a> {
    pub fn new(door: Door<'a>, newest: Type) -> Self {
        Self { door, arena: Arena::default(), newest, inline: HashMap::new(), targets: Vec::new() }
    }

    fn reserve<T>(&mut self, len: usize) -> Outcome<NonNull<T>> {
        // SAFETY: the arena ends up with that memory, or is freed to it.
        Ok(self
            .door
            .collector
            .acquire(|state| unsafe { self.arena.reserve(len, &mut state.pool.memory) })?)
    }

    fn place<T>(&mut self, items: impl ExactSizeIterator<Item = T>) -> Outcome<&'static [T]> {
        let (first, len) = (self.reserve::<T>(items.len())?, items.len());
        // SAFETY: the room is for that many, and the standard iterators give as many as they say.
        unsafe {
            items.enumerate().for_each(|(index, item)| first.add(index).write(item));
            Ok(NonNull::slice_from_raw_parts(first, len).as_ref())
        }
    }

    fn text(&mut self, text: &CStr) -> Outcome<&'static str> {
        Ok(str::from_utf8(self.place(text.to_string_lossy().bytes())?).expect("it was a `str`"))
    }

    fn slots(&mut self, table: &'a Table) -> Outcome<Slots> {
        let variant = |variant: &'a TableVariant| {
            Ok(Variant { tag: variant.tag, runs: self.runs(variant.slots())? })
        };
        let mut variants = table.variants().iter().map(variant).collect::<Outcome<Vec<_>>>()?;
        variants.sort_unstable_by_key(|variant| variant.tag);
        Ok(Slots {
            size: table.extent(),
            runs: self.runs(table.slots())?,
            tag: (table.tag_size != 0)
                .then_some(Tag { offset: table.tag_offset, size: table.tag_size }),
            variants: self.place(variants.into_iter())?,
        })
    }

    fn inline(&mut self, table: &'a Table) -> Outcome<&'static Slots> {
        if let Some(slots) = self.inline.get(&ptr::from_ref(table)) {
            return Ok(slots);
        }
        let slots = self.slots(table)?;
        let slots = &self.place([slots].into_iter())?[0];
        self.inline.insert(table, slots);
        Ok(slots)
    }

    fn runs(&mut self, slots: &'a [TableSlot]) -> Outcome<&'static [Run]> {
        let (mut runs, mut targets) = (Vec::new(), Vec::new());
        for slot @ &TableSlot { offset, count, stride, .. } in
            slots.iter().filter(|slot| slot.count > 0)
        {
            let (hold, target) = match (slot.kind, slot.table()?) {
                (LMA_GC_SLOT_INLINE, Some(inner)) => (SlotHold::Inline(self.inline(inner)?), None),
                (LMA_GC_SLOT_WEAK, target) => (SlotHold::Weak, target),
                (LMA_GC_SLOT_ATOMIC, target) => (SlotHold::Atomic, target),
                (_, target) => (SlotHold::Strong, target),
            };
            if !matches!(hold, SlotHold::Inline(inner) if inner.is_empty() && inner.tag.is_none()) {
                let (name, nullable) =
                    (self.text(slot.name())?, slot.flags & LMA_GC_SLOT_NULLABLE != 0);
                runs.push(Run { name, hold, nullable, offset, count, stride, target: None.into() });
                targets.push(target);
            }
        }
        let runs = self.place(runs.into_iter())?;
        let named =
            |(run, target): (_, Option<&'a Table>)| Some((run, target?.name().to_string_lossy()));
        self.targets.extend(runs.iter().zip(targets).filter_map(named));
        Ok(runs)
    }

    fn shortcuts(&mut self, slots: &Slots) -> Outcome<Shortcuts> {
        let mut runs = [None; WORD];
        let is_complete = Shortcuts::survey(slots, 0, &mut runs);
        let words =
            runs.iter().rev().fold(0u64, |words, run| words << 1 | u64::from(run.is_some()));
        let runs = self.place(runs.into_iter().take(WORD - words.leading_zeros() as usize))?;
        Ok(Shortcuts { words, runs, is_complete })
    }

    /// Adds the schema of `table`, which may stand for a `rust` type.
    pub fn schema(
        &mut self,
        table: &'a Table,
        digest: u64,
        rust: Option<(&Descriptor, Option<Maker>)>,
    ) -> Outcome {
        let (place, slots) = (self.reserve::<Schema>(1)?, self.slots(table)?);
        let is_array = table.shape == LMA_GC_SHAPE_SLICE;
        let is_plain =
            |(kind, _): &(&Kind, _)| kind.destroy.is_none() && kind.descriptor.takes_any_bits();
        let maker = rust.and_then(|(_, maker)| maker).filter(is_plain);
        let rights = match (rust, maker) {
            _ if table.shape == LMA_GC_SHAPE_OPAQUE => Rights::Refer,
            (Some(_), None) => Rights::Read,
            (Some(_), Some(_)) if is_array => Rights::Write,
            _ => Rights::Borrow,
        };
        let number = self.newest.map_or(1, |older| older.number + 1);
        let schema = Schema {
            shortcuts: self.shortcuts(&slots)?,
            heap: self.door.coordinator().address(),
            rights,
            columns: table.columns(),
            is_array,
            is_split: table.is_split(),
            is_small_record: rights >= Rights::Write
                && !is_array
                && !table.is_split()
                && table.size <= Schema::SMALL
                && table.size.is_multiple_of(size_of::<u64>()),
            identity: rust.map_or((TypeId::of::<Schema>(), number), |(ty, _)| (ty.id, 0)),
            number,
            token: maker.map_or(Token::of_record(place), |(_, token)| token),
            rust_kind: maker.map(|(kind, _)| kind),
            own_kind: Schema::kind_for(place, &slots, is_array),
            relocatable: false.into(),
            name: self.text(table.name())?,
            slots,
            digest,
            table_address: ptr::from_ref(table).addr(),
            branches: Default::default(),
            older: self.newest,
        };
        // SAFETY: the room is for a schema.
        self.newest = Some(unsafe {
            place.write(schema);
            place.as_ref()
        });
        Ok(())
    }
}
