//! The types of a heap that C knows: those that it has registered, and those that Rust has exposed.

use core::cell::Cell;
use core::ffi::c_int;
use core::ptr::{self, NonNull};
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::collections::HashMap;
use std::sync::Mutex;
use std::vec::Vec;

use lma_layout::{Column, Descriptor, Shape};

use super::copier::{Copier, Maker};
use super::fault::{Out, Outcome, require};
use super::name_index::NameIndex;
use super::object::Type;
use super::table::{Checker, LMA_GC_SHAPE_OPAQUE, LMA_GC_SHAPE_SLICE, Table};
use super::thread::{Door, Thread};
use crate::Error;
use crate::collector::Collector;
use crate::directory::Token;
use crate::sync::locked;
use crate::types::{Identity, Kind, Schema};

pub const LMA_GC_TYPE_RELOCATABLE: u32 = 1;

/// The most types that C may register with one heap.
const MAX_TYPES: usize = 1 << 16;

/// A Rust type that a table may stand for.
struct Exposed {
    descriptor: &'static Descriptor,
    /// What it takes to make one, if Rust has exposed this type itself.
    maker: Cell<Option<Maker>>,
    older: Option<&'static Exposed>,
}

/// Two lists that only grow. Its lock is taken before the heap's, and never held at a safepoint.
#[derive(Default)]
pub(super) struct Registry {
    /// Readers need no lock.
    newest: AtomicPtr<Schema>,
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    newest_exposed: Option<&'static Exposed>,
    names: NameIndex,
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
        let Known { newest_exposed: newest, names } = &mut *locked(self.known.lock());
        let mut known: HashMap<_, _> =
            each_exposed(*newest).map(|ty| (ty.descriptor.id, ty)).collect();
        if known.get(&kind.descriptor.id).is_some_and(|ty| ty.maker.get().is_some()) {
            return Ok(());
        }
        let is_new = |ty: &&Descriptor| !known.contains_key(&ty.id);
        let new: Vec<_> = kind.descriptor.related().filter(is_new).collect();
        if new.iter().chain([&kind.descriptor]).any(|ty| names.get((ty.name)()).is_some()) {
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
        let Known { newest_exposed, names } = &mut *locked(self.known.lock());
        let mut copier = Copier::new(door, self.schemas().next());
        let new = unknown_tables(first, names, self.schemas().next().map_or(0, |ty| ty.number))?;
        let copied = new.iter().try_for_each(|&(table, digest)| {
            let rust = rust_type(table, &table.name().to_string_lossy(), *newest_exposed)?;
            copier.schema(table, digest, rust.map(|ty| (ty.descriptor, ty.maker.get())))
        });
        let Copier { arena, newest, targets, .. } = copier;
        door.collector.update(|state| match copied {
            Ok(()) => state.foreign.arena.absorb(arena),
            // SAFETY: the arena is from that memory, and nobody has seen its records.
            Err(_) => unsafe { arena.free(&mut state.pool.memory) },
        });
        copied?;
        let copies = core::iter::successors(newest, |schema| schema.older).take(new.len());
        copies.for_each(|schema| names.insert(schema));
        targets.iter().for_each(|(run, name)| run.target.set(names.get(name).map(NonNull::from)));
        self.newest.store(newest.map_or(ptr::null(), ptr::from_ref).cast_mut(), Release);
        Ok(names.get(&first.name().to_string_lossy()).expect("it has been registered"))
    }
}

/// Checks the tables that `first` leads to, and gives the new ones with their digests.
fn unknown_tables<'a>(
    first: &'a Table,
    names: &NameIndex,
    registered: u32,
) -> Outcome<Vec<(&'a Table, u64)>> {
    let (mut checker, mut pending) = (Checker::default(), std::vec![first]);
    let (mut new, mut digests) = (Vec::new(), HashMap::new());
    let is_registered = |table: &Table| {
        let schema = names.get(&table.name().to_string_lossy());
        schema.is_some_and(|schema| schema.table_address == ptr::from_ref(table).addr())
    };
    while let Some(table) = pending.pop() {
        let (name, digest) = (table.name().to_string_lossy(), checker.check(table)?);
        require!(!name.is_empty(), LMA_EINVAL, "the table of an object has no name");
        let known =
            names.get(&name).map(|schema| schema.digest).or_else(|| digests.get(&name).copied());
        require!(
            known.is_none_or(|known| known == digest),
            LMA_EINVAL,
            "`{name}` has been registered with another fingerprint or layout"
        );
        // Registering each of a web of types must not check all of it each time, so the search ends
        // at targets that are the very tables of before.
        let is_repeat = !ptr::eq(table, first) && is_registered(table);
        pending
            .extend(checker.targets.drain(..).filter(|&next| !(is_repeat && is_registered(next))));
        if known.is_none() {
            let has_room = registered as usize + new.len() < MAX_TYPES;
            require!(has_room, LMA_EOVERFLOW, "a heap has at most {MAX_TYPES} C types");
            digests.insert(name, digest);
            new.push((table, digest));
        }
    }
    Ok(new)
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
                || table.columns()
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
