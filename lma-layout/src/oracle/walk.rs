//! The oracle's interpreter: a stack of values that are yet to be opened.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::string::{String, ToString};
use alloc::vec;
use alloc::vec::Vec;
use core::any::TypeId;
use core::ops::Range;

use super::{MAX_GUARD_DEPTH, Path, ScanError, Slot, Step};
use crate::{
    Access, Column, Descriptor, Enum, Field, Holding, Locked, Member, Reference, Sequence, Shape,
    Variant, graph,
};

/// A value to scan.
///
/// Invariant: `address` points to an initialised `ty` that can be read with `access`. The caller of
/// the scan vouches for the first value, and each descriptor for the parts of its own.
#[derive(Clone, Copy)]
struct Value {
    ty: &'static Descriptor,
    address: *const u8,
    access: Access,
}

impl Value {
    fn part(self, ty: &'static Descriptor, address: *const u8) -> Self {
        Self { ty, address, ..self }
    }

    fn part_at(self, ty: &'static Descriptor, offset: usize) -> Self {
        self.part(ty, self.address.wrapping_add(offset))
    }
}

/// A value, and the step that leads to it if that shows in a path.
type Part = (Option<Step>, Value);

/// How the parts of one kind show in a path.
#[derive(Clone, Copy)]
enum Label {
    Hidden,
    Element,
    Entry(&'static str),
}

impl Label {
    fn of(member: &Member, sequence: &Sequence) -> Self {
        match (member.name, sequence.parts.len()) {
            ("", _) => Self::Hidden,
            (_, 1) => Self::Element,
            (part, _) => Self::Entry(part),
        }
    }

    fn at(self, index: usize) -> Option<Step> {
        match self {
            Self::Hidden => None,
            Self::Element => Some(Step::Element(index)),
            Self::Entry(part) => Some(Step::Entry { index, part }),
        }
    }
}

/// Where the parts of an open value lie.
enum Parts {
    /// Side by side from the value on, which has the index `first`.
    Adjacent {
        label: Label,
        first: usize,
    },
    /// At these addresses. The value gives only their type and access.
    Listed {
        label: Label,
        addresses: Vec<*const u8>,
    },
    Fields(&'static [Field]),
    /// Those fields of a split object that are in the topology column.
    Topology(&'static [Field]),
    Variant(&'static Enum, &'static Variant),
}

/// A value, and those of its parts that are yet to be scanned.
struct Open {
    value: Value,
    parts: Parts,
    indices: Range<usize>,
    /// The length of the way to the value.
    depth: usize,
}

impl Iterator for Open {
    type Item = Part;

    fn next(&mut self) -> Option<Part> {
        let (value, parts) = (self.value, &self.parts);
        self.indices.find_map(|index| {
            let field_at = |field: &Field, offset| {
                (Some(Step::Field(field.name)), value.part_at((field.ty)(), offset))
            };
            match *parts {
                Parts::Listed { label, ref addresses } => {
                    Some((label.at(index), value.part(value.ty, addresses[index])))
                }
                Parts::Adjacent { label, first } => Some((
                    label.at(first + index),
                    value.part_at(value.ty, index * value.ty.layout.size()),
                )),
                Parts::Fields(fields) => Some(field_at(&fields[index], fields[index].offset)),
                Parts::Topology(fields) => {
                    let place = value.ty.place(index);
                    (place.column == Column::Topology)
                        .then(|| field_at(&fields[index], place.offset))
                }
                Parts::Variant(choice, variant) => {
                    let member = &variant.fields[index];
                    // SAFETY: By `Value`'s invariant this is the enum that the projection is for,
                    // and the value's own variant has a field at `index`.
                    let address = unsafe { (choice.field_of)(value.address, index) };
                    let step = Step::Variant { variant: variant.name, field: member.name };
                    Some((Some(step), value.part((member.ty)(), address)))
                }
            }
        })
    }
}

/// What one scan can leave to the next: its buffers, and what it has learnt of types.
#[derive(Default)]
pub(super) struct Scratch {
    stack: Vec<Open>,
    /// The way to the value in hand.
    path: Vec<Step>,
    holds_references: BTreeMap<TypeId, bool>,
}

/// The state of one scan.
pub(super) struct Walk<'v> {
    visit: &'v mut dyn FnMut(Slot<'_>),
    scratch: &'v mut Scratch,
    /// The shared allocations that have been opened.
    shared: BTreeSet<(usize, TypeId)>,
    guard_depth: usize,
    /// The key of the ephemeron whose value is in hand.
    key: Option<u64>,
}

impl<'v> Walk<'v> {
    pub(super) fn new(scratch: &'v mut Scratch, visit: &'v mut dyn FnMut(Slot<'_>)) -> Self {
        // An error or a panic may have cut the last scan short.
        scratch.stack.clear();
        scratch.path.clear();
        Self { visit, scratch, shared: BTreeSet::new(), guard_depth: 0, key: None }
    }

    /// # Safety
    ///
    /// That of [`scan_value`](super::scan_value).
    pub(super) unsafe fn value(
        mut self,
        ty: &'static Descriptor,
        address: *const u8,
        access: Access,
    ) -> Result<(), ScanError> {
        self.scan(
            Value { ty, address, access },
            Parts::Adjacent { label: Label::Hidden, first: 0 },
            1,
        )
    }

    /// # Safety
    ///
    /// That of [`scan_object`](super::scan_object).
    pub(super) unsafe fn object(
        mut self,
        ty: &'static Descriptor,
        topology: *const u8,
        access: Access,
    ) -> Result<(), ScanError> {
        match &ty.shape {
            Shape::Struct(record) if record.split => {
                let object = Value { ty, address: topology, access };
                self.scan(object, Parts::Topology(record.fields), record.fields.len())
            }
            // SAFETY: An object that is not split is an ordinary value in the topology column.
            _ => unsafe { self.value(ty, topology, access) },
        }
    }

    /// Scans `len` parts and all that they hold, leaving the stack and the path as they were.
    fn scan(&mut self, value: Value, parts: Parts, len: usize) -> Result<(), ScanError> {
        let height = self.scratch.stack.len();
        self.push(value, parts, len);
        while let Some(open) = self.scratch.stack[height..].last_mut() {
            self.scratch.path.truncate(open.depth);
            match open.next() {
                Some((step, value)) => {
                    self.scratch.path.extend(step);
                    self.open(value)?;
                }
                None => drop(self.scratch.stack.pop()),
            }
        }
        Ok(())
    }

    fn push(&mut self, value: Value, parts: Parts, len: usize) {
        let depth = self.scratch.path.len();
        self.scratch.stack.push(Open { value, parts, indices: 0..len, depth });
    }

    /// Reports the slots of a leaf, or puts anything else on the stack.
    fn open(&mut self, value: Value) -> Result<(), ScanError> {
        let Value { ty, address, access } = value;
        match ty.shape {
            Shape::Scalar(_) | Shape::Opaque => {}
            Shape::Sequence(sequence) => self.open_sequence(value, &sequence)?,
            Shape::Reference(reference) => {
                // SAFETY: By `Value`'s invariant there is a readable 8-byte handle at `address`.
                let bits = unsafe {
                    match reference.kind {
                        #[cfg(target_has_atomic = "64")]
                        crate::SlotKind::Atomic => {
                            core::sync::atomic::AtomicU64::from_ptr(address.cast_mut().cast())
                                .load(core::sync::atomic::Ordering::Acquire)
                        }
                        _ => address.cast::<u64>().read_unaligned(),
                    }
                };
                self.report(bits, Some(address), Some(reference));
            }
            Shape::Custom(scan) => {
                let mut report = |bits| self.report(bits, None, None);
                // SAFETY: By `Value`'s invariant this is the type and access that `scan` expects.
                unsafe { scan(address, access, &mut report) }.map_err(|Locked| self.locked(ty))?;
            }
            Shape::Struct(record) => {
                self.push(value, Parts::Fields(record.fields), record.fields.len())
            }
            Shape::Enum(ref choice) => {
                // SAFETY: By `Value`'s invariant this is the enum that the projection is for.
                let variant = &choice.variants[unsafe { (choice.variant_of)(address) }];
                self.push(value, Parts::Variant(choice, variant), variant.fields.len());
            }
            Shape::Array { element, len } => self.elements(value.part_at(element(), 0), len),
            Shape::Slice { element } => {
                // SAFETY: By `Value`'s invariant there is a slice here, which starts with its
                // length.
                let len = unsafe { address.cast::<usize>().read() };
                self.elements(value.part_at(element(), ty.layout.size()), len);
            }
        }
        Ok(())
    }

    fn elements(&mut self, first: Value, len: usize) {
        if self.holds_references(first.ty) {
            self.push(first, Parts::Adjacent { label: Label::Element, first: 0 }, len);
        }
    }

    /// Puts the parts of a sequence on the stack, or scans them at once if they are behind a guard.
    fn open_sequence(&mut self, mut value: Value, sequence: &Sequence) -> Result<(), ScanError> {
        if !self.holds_references(value.ty) {
            return Ok(());
        }
        match sequence.holding {
            Holding::Owned => {}
            Holding::Shared(identity) => {
                // SAFETY: By `Value`'s invariant this is the type and access that `identity`
                // expects.
                if let Some(allocation) = unsafe { identity(value.address, value.access) } {
                    if !self.shared.insert((allocation, value.ty.id)) {
                        return Ok(());
                    }
                    value.access = Access::Shared;
                }
            }
            Holding::Guarded | Holding::Ephemeral => {
                return self.scan_guarded(value, sequence);
            }
        }
        let height = self.scratch.stack.len();
        let projected = if let [member] = sequence.parts {
            // A long `Vec` takes a word for each element, and one place on the stack.
            let mut addresses = Vec::new();
            let projected =
                project(value, sequence, &mut |part, _, _| addresses.push(part.address));
            let (element, len) = (value.part((member.ty)(), value.address), addresses.len());
            self.push(
                element,
                Parts::Listed { label: Label::of(member, sequence), addresses },
                len,
            );
            projected
        } else {
            project(value, sequence, &mut |part, label, first| {
                self.push(part, Parts::Adjacent { label, first }, 1);
            })
        };
        self.scratch.stack[height..].reverse();
        projected.map_err(|Locked| self.locked(value.ty))
    }

    fn scan_guarded(&mut self, value: Value, sequence: &Sequence) -> Result<(), ScanError> {
        if self.guard_depth == MAX_GUARD_DEPTH {
            return Err(ScanError::TooDeep { ty: (value.ty.name)(), path: self.path_text() });
        }
        self.guard_depth += 1;
        let mut outcome = Ok(());
        let (outer_key, mut last_key) = (self.key, None);
        let projected =
            project(value, sequence, &mut |part @ Value { address, .. }, label, first| {
                if matches!(sequence.holding, Holding::Ephemeral) {
                    self.key = last_key.or(outer_key);
                    // SAFETY: Every other part of such a sequence is a key, which is an 8-byte
                    // handle.
                    last_key = last_key
                        .is_none()
                        .then(|| unsafe { address.cast::<u64>().read_unaligned() });
                }
                if outcome.is_ok() {
                    outcome = self.scan(part, Parts::Adjacent { label, first }, 1);
                }
            });
        self.key = outer_key;
        self.guard_depth -= 1;
        outcome?;
        projected.map_err(|Locked| self.locked(value.ty))
    }

    fn report(&mut self, bits: u64, address: Option<*const u8>, reference: Option<Reference>) {
        if bits != 0 {
            (self.visit)(Slot {
                bits,
                address,
                reference,
                key: self.key,
                steps: &self.scratch.path,
            });
        }
    }

    fn holds_references(&mut self, ty: &'static Descriptor) -> bool {
        *self.scratch.holds_references.entry(ty.id).or_insert_with(|| graph::holds_references(ty))
    }

    fn locked(&self, ty: &Descriptor) -> ScanError {
        ScanError::Locked { ty: (ty.name)(), path: self.path_text() }
    }

    fn path_text(&self) -> String {
        Path(&self.scratch.path).to_string()
    }
}

/// Calls back with each part of `value`, whose shape is `sequence`, and its index among its kind.
fn project(
    value: Value,
    sequence: &Sequence,
    found: &mut dyn FnMut(Value, Label, usize),
) -> Result<(), Locked> {
    let mut counts = vec![0; sequence.parts.len()];
    let mut each = |kind: usize, address| {
        let (member, index) = (&sequence.parts[kind], counts[kind]);
        counts[kind] += 1;
        found(value.part((member.ty)(), address), Label::of(member, sequence), index);
    };
    // SAFETY: By `Value`'s invariant this is the type and access that the projection expects.
    unsafe { (sequence.project)(value.address, value.access, &mut each) }
}
