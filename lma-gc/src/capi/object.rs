//! From a reference to its object, its type and its slots.

use core::ptr::{self, NonNull};
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::{Acquire, Release};

use super::fault::{Outcome, fault, given, only_carefully, require};
use super::thread::{Door, Thread};
use crate::AnyGc;
use crate::directory::{Address, Entry, Life};
use crate::gc::RawHandle;
use crate::marker::Worklist;
use crate::pages::{Found, PageRef};
use crate::types::{Rights, Run, Schema, Slots};

/// `const lma_gc_type_t *`.
pub(super) type Type = Option<&'static Schema>;

/// An object that the door's thread may use until its next safepoint.
#[derive(Clone, Copy)]
pub(super) struct Object<'a> {
    door: Door<'a>,
    handle: RawHandle,
    /// What the directory says of its page, if the quick check has found it there.
    entry: Option<&'a Entry>,
    page: PageRef,
    position: usize,
    pub topology: NonNull<u8>,
}

impl<'a> Object<'a> {
    #[inline(always)]
    pub fn live<const QUICK: bool>(door: Door<'a>, handle: RawHandle) -> Outcome<Self> {
        Self::find::<QUICK>(door, handle, || false)
    }

    /// Like `live`, but a finalizer may read the dead too.
    #[inline(always)]
    pub fn readable<const QUICK: bool>(
        (thread, door): (&Thread, Door<'a>),
        handle: RawHandle,
    ) -> Outcome<Self> {
        Self::find::<QUICK>(door, handle, || thread.is_finalizing())
    }

    #[inline(always)]
    fn find<const QUICK: bool>(
        door: Door<'a>,
        handle: RawHandle,
        reads_the_dead: impl FnOnce() -> bool,
    ) -> Outcome<Self> {
        let directory = &door.collector.directory;
        // SAFETY: no caller allocates or collects while it has the object. The handle has resolved
        // to a slot of the entry's page.
        unsafe {
            if let Some(entry) = directory.resolve(handle, true) {
                let (page, position) = (PageRef::of_unchecked(entry), handle.slot());
                let topology = entry.address::<dyn core::any::Any>(position).topology;
                return Ok(Self { door, handle, entry: Some(entry), page, position, topology });
            }
        }
        require!(!QUICK && handle.0 != 0, QUICK => LMA_EINVAL, "the reference is null");
        let found = Found::of(handle, directory).ok_or_else(|| {
            fault!(LMA_EINVAL, "the reference {handle} is stale, or belongs to another heap")
        })?;
        require!(
            found.life == Life::Live || found.life == Life::Finalizing && reads_the_dead(),
            LMA_EINVAL,
            "the object {handle} is not alive: only a finalizer may view one that awaits it"
        );
        found.page.count_lookup();
        let Found { page, position, .. } = found;
        Ok(Self { door, handle, entry: None, page, position, topology: found.address().topology })
    }

    #[inline(always)]
    fn known_type<const QUICK: bool>(self) -> Type {
        // SAFETY: only schemas of the page's heap are stored there.
        let known = unsafe { self.page.schema.load(Acquire).as_ref() };
        if QUICK || known.is_some() {
            return known;
        }
        let schema = self.door.coordinator().registry.find(self.page.format.kind.identity())?;
        self.page.schema.store(ptr::from_ref(schema).cast_mut(), Release);
        Some(schema)
    }

    /// Its type, if C has these rights to that.
    #[inline(always)]
    pub fn ty<const QUICK: bool>(self, rights: Rights) -> Outcome<&'static Schema> {
        let ty = self.known_type::<QUICK>().ok_or_else(|| {
            let name = || self.page.format.kind.name();
            fault!(QUICK => LMA_ENOTSUP, "`{}` has not been both exposed and registered", name())
        })?;
        ty.allow::<QUICK>(rights).map(|()| ty)
    }

    /// Checks that it has this type.
    #[inline(always)]
    pub fn expect<const QUICK: bool>(self, ty: &Schema) -> Outcome {
        let actual = self.known_type::<QUICK>();
        if !actual.is_some_and(|actual| ptr::eq(actual, ty)) {
            only_carefully::<QUICK>()?;
            self.door.admit_type::<QUICK>(Some(ty))?;
            let name = actual.map_or_else(|| self.page.format.kind.name(), |actual| actual.name);
            return Err(fault!(LMA_EINVAL, "expected a `{}`, but it is a `{name}`", ty.name));
        }
        Ok(())
    }

    /// Whether it has this Rust type.
    pub fn is<T: crate::Object>(self) -> bool {
        self.page.holds::<T>()
    }

    #[inline(always)]
    pub fn gc(self) -> AnyGc {
        // SAFETY: a handle that names an object is not null.
        unsafe { AnyGc::from_bits(self.handle.0).unwrap_unchecked() }
    }

    #[inline(always)]
    pub fn address(self) -> Address {
        self.page.address(self.position)
    }

    #[inline(always)]
    pub fn payload(self) -> NonNull<u8> {
        self.address().payload
    }

    /// Its length, given its type, which is an array's.
    #[inline(always)]
    pub fn length(self, ty: &Schema) -> usize {
        // SAFETY: an array lies there, in a slot of the page's.
        unsafe { ty.length(self.topology, self.page.format.strides.topology) }
    }

    /// The record or element that has the byte at `offset`, given the object's type: its index, and
    /// the offset of its start.
    #[inline(always)]
    pub fn value_around(self, ty: &Schema, offset: usize) -> Option<(usize, usize)> {
        if !ty.is_array {
            return Some((0, 0));
        }
        let index = offset.checked_sub(ty.offset_of(0))?.checked_div(ty.slots.size)?;
        (index < self.length(ty)).then(|| (index, ty.offset_of(index)))
    }

    /// The reference slot at `offset`, given the object's type.
    #[inline(always)]
    pub fn slot<const QUICK: bool>(self, ty: &'static Schema, offset: usize) -> Outcome<Slot<'a>> {
        let run = self.value_around(ty, offset).and_then(|(element, start)| {
            // A remainder moves to the top bits, so that one comparison checks alignment too.
            let word = (offset - start).rotate_right(size_of::<RawHandle>().ilog2());
            let shortcut = ty.shortcuts.runs.get(word).copied().flatten();
            let run = if QUICK {
                shortcut
            } else {
                shortcut.or_else(|| self.descend(ty, start, offset).2)
            };
            Some((element, run?))
        });
        let (element, run) = run.ok_or_else(|| {
            fault!(QUICK => LMA_EINVAL, "this `{}` has no reference at offset {offset}", ty.name)
        })?;
        // SAFETY: an aligned reference lies there, which C's calls only ever use atomically.
        let cell = unsafe { AtomicU64::from_ptr(self.topology.add(offset).cast().as_ptr()) };
        Ok(Slot { cell, run, element })
    }

    /// See [`Slots::descend`]. `start` must be from `value_around`.
    pub fn descend(
        self,
        ty: &'static Schema,
        start: usize,
        offset: usize,
    ) -> (&'static Slots, usize, Option<&'static Run>) {
        // SAFETY: a record or element of the type starts there.
        unsafe { ty.slots.descend(self.topology, start, offset) }
    }

    /// The write barrier, for all of the object or for one `element`. A quick attempt only finds
    /// that there is nothing to do.
    #[inline(always)]
    pub fn record<const QUICK: bool>(self, element: Option<usize>) -> Outcome {
        let collector = self.door.collector;
        // SAFETY: the entry is that of the object's page. Atomics suit a heap with one owner too.
        unsafe {
            if self.entry.is_some_and(|entry| Worklist::is_recorded(entry, self.position)) {
                return Ok(());
            }
            only_carefully::<QUICK>()?;
            match element.filter(|_| !self.page.cards().is_empty()) {
                Some(index) => collector.record_elements(self.page, index..index + 1),
                None => collector.record(&self.page.entry(), self.position, true),
            }
        }
        Ok(())
    }
}

/// A reference slot of an [`Object`].
pub(super) struct Slot<'a> {
    pub cell: &'a AtomicU64,
    pub run: &'static Run,
    /// The element that it lies in, or zero in a record.
    pub element: usize,
}

impl Schema {
    #[inline(always)]
    pub(super) fn allow<const QUICK: bool>(&self, rights: Rights) -> Outcome {
        let why = || match self.rights {
            Rights::Refer => "is opaque to C",
            Rights::Read => {
                "is not a plain type that Rust has exposed itself, so C may only read it"
            }
            Rights::Write | Rights::Borrow => "is a Rust slice, so C may write only its elements",
        };
        require!(self.rights >= rights, QUICK => LMA_ENOTSUP, "`{}` {}", self.name, why());
        Ok(())
    }

    #[inline(always)]
    pub(super) fn expect_array<const QUICK: bool>(&self, is_array: bool) -> Outcome {
        let is = if self.is_array { "is" } else { "is not" };
        require!(self.is_array == is_array, QUICK => LMA_EINVAL, "`{}` {is} an array", self.name);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn expect_split<const QUICK: bool>(&self) -> Outcome {
        require!(self.is_split, QUICK => LMA_EINVAL, "`{}` is not split", self.name);
        Ok(())
    }
}

impl Door<'_> {
    #[inline(always)]
    pub(super) fn admit_type<const QUICK: bool>(self, ty: Option<&Schema>) -> Outcome<&Schema> {
        let ty = given::<QUICK, _>(ty, "the type")?;
        let is_ours = ty.heap == self.coordinator().address();
        require!(is_ours, QUICK => LMA_EINVAL, "the type `{}` belongs to another heap", ty.name);
        Ok(ty)
    }
}
