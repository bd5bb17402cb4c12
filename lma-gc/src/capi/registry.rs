//! The types of a heap that C knows: those that it has registered, and those that Rust has exposed.

use core::alloc::Layout;
use core::any::TypeId;
use core::cell::Cell;
use core::ffi::{CStr, c_int};
use core::ptr::{self, NonNull};
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::sync::Mutex;
use std::vec::Vec;

use lma_layout::{Column, Descriptor, Shape};

use super::fault::{Out, Outcome, require};
use super::object::Type;
use super::table::{
    Checker, LMA_GC_SHAPE_OPAQUE, LMA_GC_SHAPE_SLICE, LMA_GC_SLOT_ATOMIC, LMA_GC_SLOT_INLINE,
    LMA_GC_SLOT_NULLABLE, LMA_GC_SLOT_WEAK, Table, TableSlot,
};
use super::thread::{Door, Thread};
use crate::Error;
use crate::bits::WORD;
use crate::collector::Collector;
use crate::directory::Token;
use crate::regions::Arena;
use crate::sync::locked;
use crate::types::{Identity, Kind, Rights, Run, Schema, Shortcuts, SlotHold, Slots, Tag, Variant};

pub const LMA_GC_TYPE_RELOCATABLE: u32 = 1;

/// The most types that C may register with one heap.
const MAX_TYPES: usize = 1 << 16;

/// A Rust type that a table may stand for.
struct Exposed {
    descriptor: &'static Descriptor,
    /// What it takes to make one, if Rust has exposed this type itself.
    maker: Cell<Option<(&'static Kind, Token)>>,
    older: Option<&'static Exposed>,
}

/// Two lists that only grow. Its lock is taken before the heap's, and never held at a safepoint.
#[derive(Default)]
pub(super) struct Registry {
    /// Readers need no lock.
    newest: AtomicPtr<Schema>,
    exposed: Mutex<Option<&'static Exposed>>,
}

fn each_exposed(newest: Option<&'static Exposed>) -> impl Iterator<Item = &'static Exposed> {
    core::iter::successors(newest, |exposed| exposed.older)
}

impl Registry {
    fn schemas(&self) -> impl Iterator<Item = &'static Schema> + use<> {
        // SAFETY: a schema is complete before it is stored there, and lasts as long as the heap.
        core::iter::successors(unsafe { self.newest.load(Acquire).as_ref() }, |schema| schema.older)
    }

    pub fn find(&self, identity: Identity) -> Type {
        self.schemas().find(|schema| schema.identity == identity)
    }

    pub fn expose(
        &self,
        collector: &Collector,
        kind: &'static Kind,
        token: Token,
    ) -> Result<(), Error> {
        let mut newest = locked(self.exposed.lock());
        let mut known: HashMap<_, _> =
            each_exposed(*newest).map(|ty| (ty.descriptor.id, ty)).collect();
        if known.get(&kind.descriptor.id).is_some_and(|ty| ty.maker.get().is_some()) {
            return Ok(());
        }
        let is_new = |ty: &&Descriptor| !known.contains_key(&ty.id);
        let new: Vec<_> = kind.descriptor.related().filter(is_new).collect();
        let names: HashSet<_> =
            new.iter().chain([&kind.descriptor]).map(|ty| (ty.name)()).collect();
        if self.schemas().any(|schema| names.contains(schema.name)) {
            return Err(Error::NotSupported(
                "exposing a type whose table C has registered already",
            ));
        }
        // SAFETY: the arena and the memory live and die together, and the room is for that many.
        unsafe {
            let records = collector.acquire(|state| {
                state.foreign.arena.reserve::<Exposed>(new.len(), &mut state.pool.memory)
            })?;
            for (index, descriptor) in new.into_iter().enumerate() {
                records.add(index).write(Exposed {
                    descriptor,
                    maker: None.into(),
                    older: *newest,
                });
                known.insert(descriptor.id, *newest.insert(records.add(index).as_ref()));
            }
        }
        known[&kind.descriptor.id].maker.set(Some((kind, token)));
        Ok(())
    }

    /// Registers all of the tables that `first` leads to, or none.
    fn register(&self, door: Door<'_>, first: &Table) -> Outcome<&'static Schema> {
        let exposed = locked(self.exposed.lock());
        let new = self.unknown_tables(first)?;
        let mut copier = Copier::new(door, self.schemas().next());
        let copied = new.iter().try_for_each(|&(table, digest)| {
            let name = table.name().to_string_lossy();
            copier.schema(table, digest, rust_type(table, &name, *exposed)?)
        });
        let Copier { arena, newest, targets, .. } = copier;
        door.collector.update(|state| match copied {
            Ok(()) => state.foreign.arena.absorb(arena),
            // SAFETY: the arena is from that memory, and nobody has seen its records.
            Err(_) => unsafe { arena.free(&mut state.pool.memory) },
        });
        copied?;
        let all = || core::iter::successors(newest, |schema| schema.older);
        if !targets.is_empty() {
            let by_name: HashMap<_, _> = all().map(|schema| (schema.name, schema)).collect();
            targets.iter().for_each(|(run, name)| run.target.set(Some(by_name[&**name].into())));
        }
        self.newest.store(newest.map_or(ptr::null(), ptr::from_ref).cast_mut(), Release);
        let name = first.name().to_string_lossy();
        Ok(all().find(|schema| schema.name == name).expect("it has been registered"))
    }

    /// Checks the tables that `first` leads to, and gives the new ones with their digests.
    fn unknown_tables<'a>(&self, first: &'a Table) -> Outcome<Vec<(&'a Table, u64)>> {
        let (mut checker, mut new) = (Checker::default(), Vec::new());
        let mut digests: HashMap<Cow<'_, str>, u64> =
            self.schemas().map(|schema| (schema.name.into(), schema.digest)).collect();
        let mut pending = std::vec![first];
        while let Some(table) = pending.pop() {
            let (name, digest) = (table.name().to_string_lossy(), checker.check(table)?);
            require!(!name.is_empty(), LMA_EINVAL, "the table of an object has no name");
            pending.append(&mut checker.targets);
            if let Some(&known) = digests.get(&name) {
                require!(
                    known == digest,
                    LMA_EINVAL,
                    "`{name}` has been registered with another fingerprint or layout"
                );
                continue;
            }
            require!(
                digests.len() < MAX_TYPES,
                LMA_EOVERFLOW,
                "a heap has at most {MAX_TYPES} C types"
            );
            digests.insert(name, digest);
            new.push((table, digest));
        }
        Ok(new)
    }
}

/// The exposed type that `table` stands for, if there is one of its name.
fn rust_type(
    table: &Table,
    name: &str,
    newest: Option<&'static Exposed>,
) -> Outcome<Option<&'static Exposed>> {
    let mut namesakes = each_exposed(newest).filter(|ty| (ty.descriptor.name)() == name).peekable();
    if namesakes.peek().is_none() {
        return Ok(None);
    }
    let agrees = |ty: &&Exposed| {
        let ty = ty.descriptor;
        let element = if let Shape::Slice { element } = ty.shape {
            Some(element().layout.size())
        } else {
            None
        };
        ty.fingerprint() == table.fingerprint
            && (table.shape == LMA_GC_SHAPE_OPAQUE
                || columns(table)
                    == [Column::Topology, Column::Payload].map(|column| ty.column(column))
                    && element == (table.shape == LMA_GC_SHAPE_SLICE).then_some(table.element_size))
    };
    let found = namesakes.find(agrees);
    require!(
        found.is_some(),
        LMA_EINVAL,
        "the table `{name}` has another fingerprint or layout than the Rust type: generate the header again"
    );
    Ok(found)
}

/// Those of a checked table.
fn columns(table: &Table) -> [Layout; 2] {
    let layout = |size, align| Layout::from_size_align(size, align).unwrap_or(Layout::new::<()>());
    [layout(table.size, table.alignment), layout(table.payload_size, table.payload_alignment)]
}

/// Copies checked tables into the heap's memory. What it makes is good until its arena is freed.
struct Copier<'a> {
    door: Door<'a>,
    arena: Arena,
    newest: Type,
    inline: HashMap<*const Table, &'static Slots>,
    /// Each run whose target is yet to be set, with the name of that.
    targets: Vec<(&'static Run, Cow<'a, str>)>,
}

impl<'a> Copier<'a> {
    fn new(door: Door<'a>, newest: Type) -> Self {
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
        let variant = |variant: &'a super::table::TableVariant| {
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

    fn schema(&mut self, table: &'a Table, digest: u64, rust: Option<&Exposed>) -> Outcome {
        let (place, slots) = (self.reserve::<Schema>(1)?, self.slots(table)?);
        let is_array = table.shape == LMA_GC_SHAPE_SLICE;
        let is_plain =
            |(kind, _): &(&Kind, _)| kind.destroy.is_none() && kind.descriptor.takes_any_bits();
        let maker = rust.and_then(|ty| ty.maker.get()).filter(is_plain);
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
            columns: columns(table),
            is_array,
            is_split: table.is_split(),
            identity: rust.map_or((TypeId::of::<Schema>(), number), |ty| (ty.descriptor.id, 0)),
            number,
            token: maker.map_or(Token::of_record(place), |(_, token)| token),
            rust_kind: maker.map(|(kind, _)| kind),
            own_kind: Schema::kind_for(place, &slots, is_array),
            relocatable: false.into(),
            name: self.text(table.name())?,
            slots,
            digest,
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

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LMA_gcTypeRegister(
    thread: *mut Thread,
    table: *const Table,
    flags: u32,
    out_type: Out<Type>,
) -> c_int {
    out_type.answer(|| {
        let (_, door) = Thread::running(thread)?;
        require!(
            flags & !LMA_GC_TYPE_RELOCATABLE == 0,
            LMA_EINVAL,
            "the flags {flags:#x} are unknown"
        );
        // SAFETY: C's promise.
        let ty = door.coordinator().registry.register(door, unsafe { Table::at(table) }?)?;
        ty.relocatable.fetch_or(flags & LMA_GC_TYPE_RELOCATABLE != 0, Relaxed);
        Ok(Some(ty))
    })
}
