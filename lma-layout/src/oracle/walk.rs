//! The oracle's interpreter: a stack of values that are yet to be opened.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::string::{String, ToString};
use alloc::vec;
use alloc::vec::{IntoIter, Vec};
use core::any::TypeId;
use core::ops::Range;

use super::{MAX_GUARD_DEPTH, Path, ScanError, Slot, Step};
use crate::{Access, Column, Descriptor, Holding, Locked, Reference, Sequence, Shape, graph};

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

/// The parts of an open value that are yet to be scanned.
enum Parts {
    Listed(IntoIter<Part>),
    Adjacent { first: Value, indices: Range<usize> },
}

impl Iterator for Parts {
    type Item = Part;

    fn next(&mut self) -> Option<Part> {
        match self {
            Self::Listed(parts) => parts.next(),
            Self::Adjacent { first, indices } => indices.next().map(|index| {
                (
                    Some(Step::Element(index)),
                    first.part_at(first.ty, index * first.ty.layout.size()),
                )
            }),
        }
    }
}

impl FromIterator<Part> for Parts {
    fn from_iter<I: IntoIterator<Item = Part>>(parts: I) -> Self {
        Self::Listed(Vec::from_iter(parts).into_iter())
    }
}

/// The state of one scan.
pub(super) struct Walk<'v> {
    visit: &'v mut dyn FnMut(Slot<'_>),
    /// The way to the value in hand.
    path: Vec<Step>,
    /// The shared allocations that have been opened.
    shared: BTreeSet<(usize, TypeId)>,
    holds_references: BTreeMap<TypeId, bool>,
    guard_depth: usize,
    /// The key of the ephemeron whose value is in hand.
    key: Option<u64>,
}

impl<'v> Walk<'v> {
    pub(super) fn new(visit: &'v mut dyn FnMut(Slot<'_>)) -> Self {
        Self {
            visit,
            path: Vec::new(),
            shared: BTreeSet::new(),
            holds_references: BTreeMap::new(),
            guard_depth: 0,
            key: None,
        }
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
        self.scan(Parts::from_iter([(None, Value { ty, address, access })]))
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
        let fields = match &ty.shape {
            Shape::Struct(record) if record.split => record.fields,
            // SAFETY: An object that is not split is an ordinary value in the topology column.
            _ => return unsafe { self.value(ty, topology, access) },
        };
        let parts = fields.iter().enumerate().filter_map(|(index, field)| {
            let place = ty.place(index);
            let value =
                Value { ty: (field.ty)(), address: topology.wrapping_add(place.offset), access };
            (place.column == Column::Topology).then_some((Some(Step::Field(field.name)), value))
        });
        self.scan(parts.collect())
    }

    /// Scans `parts` and all that they hold, leaving the path as it was.
    fn scan(&mut self, parts: Parts) -> Result<(), ScanError> {
        let mut stack = vec![(self.path.len(), parts)];
        while let Some((depth, parts)) = stack.last_mut() {
            self.path.truncate(*depth);
            let Some((step, value)) = parts.next() else {
                stack.pop();
                continue;
            };
            self.path.extend(step);
            if let Some(parts) = self.open(value)? {
                stack.push((self.path.len(), parts));
            }
        }
        Ok(())
    }

    /// Reports the slots of a leaf, or gives the parts of anything else.
    fn open(&mut self, value: Value) -> Result<Option<Parts>, ScanError> {
        let Value { ty, address, access } = value;
        Ok(match ty.shape {
            Shape::Scalar(_) | Shape::Opaque => None,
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
                None
            }
            Shape::Custom(scan) => {
                let mut report = |bits| self.report(bits, None, None);
                // SAFETY: By `Value`'s invariant this is the type and access that `scan` expects.
                unsafe { scan(address, access, &mut report) }.map_err(|Locked| self.locked(ty))?;
                None
            }
            Shape::Struct(record) => {
                let parts = record.fields.iter().map(|field| {
                    (Some(Step::Field(field.name)), value.part_at((field.ty)(), field.offset))
                });
                Some(parts.collect())
            }
            Shape::Enum(choice) => {
                // SAFETY: By `Value`'s invariant this is the enum that the projection is for.
                let variant = &choice.variants[unsafe { (choice.variant_of)(address) }];
                let parts = variant.fields.iter().enumerate().map(|(index, member)| {
                    // SAFETY: As above, and the value's own variant has a field at `index`.
                    let address = unsafe { (choice.field_of)(address, index) };
                    let step = Step::Variant { variant: variant.name, field: member.name };
                    (Some(step), value.part((member.ty)(), address))
                });
                Some(parts.collect())
            }
            Shape::Array { element, len } => self.elements(value.part_at(element(), 0), len),
            Shape::Slice { element } => {
                // SAFETY: By `Value`'s invariant there is a slice here, which starts with its length.
                let len = unsafe { address.cast::<usize>().read() };
                self.elements(value.part_at(element(), ty.layout.size()), len)
            }
        })
    }

    fn elements(&mut self, first: Value, len: usize) -> Option<Parts> {
        self.holds_references(first.ty).then_some(Parts::Adjacent { first, indices: 0..len })
    }

    /// Gives the parts of a sequence, or scans them at once if they are behind a guard.
    fn open_sequence(
        &mut self,
        mut value: Value,
        sequence: &Sequence,
    ) -> Result<Option<Parts>, ScanError> {
        if !self.holds_references(value.ty) {
            return Ok(None);
        }
        match sequence.holding {
            Holding::Owned => {}
            Holding::Shared(identity) => {
                // SAFETY: By `Value`'s invariant this is the type and access that `identity` expects.
                if let Some(allocation) = unsafe { identity(value.address, value.access) } {
                    if !self.shared.insert((allocation, value.ty.id)) {
                        return Ok(None);
                    }
                    value.access = Access::Shared;
                }
            }
            Holding::Guarded | Holding::Ephemeral => {
                return self.scan_guarded(value, sequence).map(|()| None);
            }
        }
        let mut parts = Vec::new();
        project(value, sequence, &mut |part| parts.push(part))
            .map_err(|Locked| self.locked(value.ty))?;
        Ok(Some(Parts::Listed(parts.into_iter())))
    }

    fn scan_guarded(&mut self, value: Value, sequence: &Sequence) -> Result<(), ScanError> {
        if self.guard_depth == MAX_GUARD_DEPTH {
            return Err(ScanError::TooDeep { ty: (value.ty.name)(), path: self.path_text() });
        }
        self.guard_depth += 1;
        let mut outcome = Ok(());
        let (outer_key, mut last_key) = (self.key, None);
        let projected = project(value, sequence, &mut |part @ (_, Value { address, .. })| {
            if matches!(sequence.holding, Holding::Ephemeral) {
                self.key = last_key.or(outer_key);
                // SAFETY: Every other part of such a sequence is a key, which is an 8-byte handle.
                last_key =
                    last_key.is_none().then(|| unsafe { address.cast::<u64>().read_unaligned() });
            }
            if outcome.is_ok() {
                outcome = self.scan(Parts::from_iter([part]));
            }
        });
        self.key = outer_key;
        self.guard_depth -= 1;
        outcome?;
        projected.map_err(|Locked| self.locked(value.ty))
    }

    fn report(&mut self, bits: u64, address: Option<*const u8>, reference: Option<Reference>) {
        if bits != 0 {
            (self.visit)(Slot { bits, address, reference, key: self.key, steps: &self.path });
        }
    }

    fn holds_references(&mut self, ty: &'static Descriptor) -> bool {
        *self.holds_references.entry(ty.id).or_insert_with(|| graph::holds_references(ty))
    }

    fn locked(&self, ty: &Descriptor) -> ScanError {
        ScanError::Locked { ty: (ty.name)(), path: self.path_text() }
    }

    fn path_text(&self) -> String {
        Path(&self.path).to_string()
    }
}

/// Calls back with each part of `value`, whose shape is `sequence`.
fn project(value: Value, sequence: &Sequence, found: &mut dyn FnMut(Part)) -> Result<(), Locked> {
    let mut counts = vec![0; sequence.parts.len()];
    let mut each = |kind: usize, address| {
        let (member, index) = (&sequence.parts[kind], counts[kind]);
        counts[kind] += 1;
        let step = match (member.name, sequence.parts.len()) {
            ("", _) => None,
            (_, 1) => Some(Step::Element(index)),
            (part, _) => Some(Step::Entry { index, part }),
        };
        found((step, value.part((member.ty)(), address)));
    };
    // SAFETY: By `Value`'s invariant this is the type and access that the projection expects.
    unsafe { (sequence.project)(value.address, value.access, &mut each) }
}
