//! A type as C has registered it, and the scanners of those that are C's own.

use core::alloc::Layout;
use core::cell::Cell;
use core::ops::Range;
use core::ptr::NonNull;
use core::sync::atomic::AtomicBool;
use std::boxed::Box;
use std::collections::BTreeSet;
use std::sync::Mutex;

use lma_layout::{Descriptor, Shape};

use super::slots::{Hold, Run, Slots};
use super::{Identity, Kind, SlotType};
use crate::Tracer;
use crate::bits::{WORD, ones};
use crate::directory::Token;
use crate::gc::RawHandle;
use crate::sync::locked;

const REFERENCE: usize = size_of::<RawHandle>();

/// What C may do with the objects of a type. Each includes those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Rights {
    Refer,
    Read,
    /// Make them, and write to all but the length, which Rust trusts.
    Write,
    /// Have a writable pointer to all of one.
    Borrow,
}

/// `lma_gc_type_t`. It lasts as long as its heap, and so does all that its references lead to.
pub struct Schema {
    pub(crate) shortcuts: Shortcuts,
    /// What C knows the heap by.
    pub(crate) heap: *const (),
    pub(crate) rights: Rights,
    /// The topology and the payload. For an array, the header takes the place of the topology.
    pub(crate) columns: [Layout; 2],
    pub(crate) is_array: bool,
    pub(crate) is_split: bool,
    /// Whether C may make it, and it is a record in one piece of up to `SMALL` bytes in whole
    /// words.
    pub(crate) is_small_record: bool,
    /// Those of the topology, or of one element.
    pub(crate) slots: Slots,
    pub(crate) identity: Identity,
    /// Counts the heap's schemas from one.
    pub(crate) number: u32,
    /// These two are the Rust type's, if C may make that.
    pub(crate) token: Token,
    pub(crate) rust_kind: Option<&'static Kind>,
    pub(crate) own_kind: Kind,
    pub(crate) relocatable: AtomicBool,
    pub(crate) name: &'static str,
    /// These two stand for the table that it was registered with, which may be gone.
    pub(crate) digest: u64,
    pub(crate) table_address: usize,
    /// Its links in the registry's index of names, which are behind the registry's lock.
    pub(crate) branches: [Cell<Option<&'static Schema>>; 2],
    pub(crate) older: Option<&'static Schema>,
}

/// The strong slots that depend on no tag or length, among the first 64 words of an object.
#[derive(Default)]
pub(crate) struct Shortcuts {
    /// One bit for each of those words.
    pub words: u64,
    /// The run of each, up to the last.
    pub runs: &'static [Option<&'static Run>],
    /// Whether the type has no other slots.
    pub is_complete: bool,
}

impl Shortcuts {
    /// What those slots of a record or element hold, except null.
    ///
    /// # Safety
    ///
    /// Such a value must lie at `value` while the result is in use.
    #[inline(always)]
    pub unsafe fn targets(&self, value: NonNull<u8>) -> impl Iterator<Item = RawHandle> {
        // SAFETY: a slot lies there.
        let read = move |word| unsafe { value.cast::<RawHandle>().add(word).read() };
        ones(self.words).map(read).filter(|handle| handle.0 != 0)
    }

    /// Fills in `runs` for a value `at` bytes into its object, and tells whether that has left
    /// nothing out.
    pub fn survey(slots: &Slots, at: usize, runs: &mut [Option<&'static Run>; WORD]) -> bool {
        let mut is_complete = slots.tag.is_none();
        for run in slots.runs {
            let near =
                run.offsets().map(|offset| at + offset).take_while(|&at| at < WORD * REFERENCE);
            let is_covered = |&at: &usize| match run.hold {
                Hold::Inline(inner) => Self::survey(inner, at, runs),
                Hold::Strong => runs[at / REFERENCE].replace(run).is_none(),
                Hold::Atomic | Hold::Weak => false,
            };
            is_complete &= near.filter(is_covered).count() == run.count;
        }
        is_complete
    }
}

impl Schema {
    /// Objects up to this size are filled without a call.
    pub(crate) const SMALL: usize = 64;

    /// The kind of the C type at `place`, which will have these `slots`.
    pub(crate) fn kind_for(place: NonNull<Self>, slots: &Slots, is_array: bool) -> Kind {
        let scanned = !slots.is_empty();
        Kind {
            descriptor: &const { Descriptor::of::<Self>(Shape::Opaque) },
            scan: scanned.then_some(if is_array { scan_arrays } else { scan_records }),
            measure_payloads: None,
            destroy: None,
            first_edge: slots.runs.first().filter(|_| !is_array).map_or(0, |run| run.offset),
            owns_buffers: false,
            records_reads: false,
            relocatable: false,
            scan_elements: (scanned && is_array).then_some(scan_elements),
            element_size: if is_array { slots.size } else { 0 },
            schema: Some(place),
        }
    }

    /// The kind of the objects that C makes of it.
    #[inline(always)]
    pub(crate) fn kind(&'static self) -> &'static Kind {
        self.rust_kind.unwrap_or(&self.own_kind)
    }

    /// Its name for Rust's errors and reports, which may outlive the heap. The process keeps one
    /// copy of each name that has been asked for.
    pub(crate) fn lasting_name(&self) -> &'static str {
        static NAMES: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
        let mut names = locked(NAMES.lock());
        names.get(self.name).copied().unwrap_or_else(|| {
            let name = Box::leak(self.name.into());
            names.insert(name);
            name
        })
    }

    /// The offset of an array's element.
    #[inline(always)]
    pub(crate) fn offset_of(&self, index: usize) -> usize {
        self.columns[0].size() + index * self.slots.size
    }

    /// The length of an array in a slot of `stride` bytes. C can overwrite it, so it counts only as
    /// far as the slot goes.
    ///
    /// # Safety
    ///
    /// Such an array must lie at `array`.
    #[inline(always)]
    pub(crate) unsafe fn length(&self, array: NonNull<u8>, stride: usize) -> usize {
        // SAFETY: an array starts with its length.
        let (length, room) = (unsafe { array.cast::<usize>().read() }, stride - self.offset_of(0));
        match length.checked_mul(self.slots.size) {
            Some(bytes) if bytes <= room => length,
            _ => room / self.slots.size.max(1),
        }
    }

    /// Visits each reference slot of an object, with its offset.
    ///
    /// # Safety
    ///
    /// An object of this type must lie at `object`, in a slot of `stride` bytes.
    pub(crate) unsafe fn each_slot(
        &self,
        object: NonNull<u8>,
        stride: usize,
        visit: &mut impl FnMut(&Run, usize),
    ) {
        // SAFETY: the caller's promise.
        unsafe {
            if !self.is_array {
                self.slots.each(object, 0, visit);
            } else if !self.slots.is_empty() {
                let elements = (0..self.length(object, stride)).map(|index| self.offset_of(index));
                elements.for_each(|at| self.slots.each(object, at, visit));
            }
        }
    }

    /// Visits each strong reference that is not null in a record or element.
    ///
    /// # Safety
    ///
    /// Such a value must lie at `value`.
    #[inline(always)]
    pub(crate) unsafe fn each_target(&self, value: NonNull<u8>, mut visit: impl FnMut(RawHandle)) {
        if self.shortcuts.is_complete {
            // SAFETY: the caller's promise.
            return unsafe { self.shortcuts.targets(value) }.for_each(visit);
        }
        let mut unless_weak = |run: &Run, offset| {
            // SAFETY: a slot lies there.
            let handle = unsafe { value.add(offset).cast::<RawHandle>().read() };
            if handle.0 != 0 && !run.is_weak() {
                visit(handle);
            }
        };
        // SAFETY: the caller's promise.
        unsafe { self.slots.each(value, 0, &mut unless_weak) };
    }
}

fn schema_of(ty: &SlotType) -> &Schema {
    ty.kind.schema().expect("only the kind of a schema has its scanners")
}

unsafe fn scan_records(records: &[NonNull<u8>], tracer: &mut Tracer<'_>, ty: SlotType) {
    let schema = schema_of(&ty);
    tracer.rule_out_checking();
    for &record in records {
        // SAFETY: the conditions are those that `Kind` states.
        unsafe { schema.each_target(record, |handle| tracer.edge(handle)) };
    }
}

unsafe fn scan_arrays(arrays: &[NonNull<u8>], tracer: &mut Tracer<'_>, ty: SlotType) {
    for &array in arrays {
        // SAFETY: the conditions are those that `Kind` states.
        unsafe { scan_elements(array, 0..usize::MAX, tracer, ty) };
    }
}

#[inline]
unsafe fn scan_elements(
    array: NonNull<u8>,
    range: Range<usize>,
    tracer: &mut Tracer<'_>,
    ty: SlotType,
) {
    let schema = schema_of(&ty);
    tracer.rule_out_checking();
    // SAFETY: the conditions are those that `Kind` states, and the length is within the slot.
    unsafe {
        let indices = range.start..range.end.min(schema.length(array, ty.stride));
        if schema.slots.size == REFERENCE && schema.shortcuts.words == 1 {
            let first = array.add(schema.offset_of(0)).cast::<RawHandle>();
            let handles = indices.map(|index| first.add(index).read());
            return handles.filter(|handle| handle.0 != 0).for_each(|handle| tracer.edge(handle));
        }
        for index in indices {
            schema.each_target(array.add(schema.offset_of(index)), |handle| tracer.edge(handle));
        }
    }
}
