//! The parts of a value or column that lie at known offsets, in one form for every shape.

use alloc::vec::Vec;

use crate::tagged::VariantStruct;
use crate::{Column, Descriptor, Shape, Struct, Variant};

/// Both columns, and what they are called.
pub(crate) const COLUMNS: [(Column, &str); 2] =
    [(Column::Topology, "topology"), (Column::Payload, "payload")];

/// A named value at a known offset.
#[derive(Clone, Copy)]
pub(crate) struct Part {
    pub(crate) name: &'static str,
    pub(crate) ty: &'static Descriptor,
    pub(crate) offset: usize,
}

impl Part {
    /// The only part of something that is just a `ty`.
    #[inline]
    pub(crate) fn whole(ty: &'static Descriptor) -> Self {
        Self { name: "value", ty, offset: 0 }
    }
}

/// The fields of an unsplit value, in declaration order.
#[inline]
pub(crate) fn of_struct(record: &Struct) -> Vec<Part> {
    let fields = record.fields.iter();
    fields.map(|field| Part { name: field.name, ty: (field.ty)(), offset: field.offset }).collect()
}

/// The fields that a heap object of `ty`, which is `record`, keeps in `column`.
#[inline]
pub(crate) fn of_column(ty: &Descriptor, record: &Struct, column: Column) -> Vec<Part> {
    let placed = of_struct(record).into_iter().enumerate().filter_map(|(index, part)| {
        let place = ty.place(index);
        (place.column == column).then_some(Part { offset: place.offset, ..part })
    });
    placed.collect()
}

/// The fields of a tagged enum's variant, if its struct lies at `base`.
#[inline]
pub(crate) fn of_variant(variant: &Variant, placed: &VariantStruct, base: usize) -> Vec<Part> {
    let fields = variant.fields.iter().zip(&placed.offsets);
    fields
        .map(|(member, offset)| Part {
            name: member.name,
            ty: (member.ty)(),
            offset: base + offset,
        })
        .collect()
}

/// The innermost element of any nest of arrays that `ty` is, and their lengths from the outside in.
#[inline]
pub(crate) fn without_arrays(mut ty: &'static Descriptor) -> (&'static Descriptor, Vec<usize>) {
    let mut lengths = Vec::new();
    while let Shape::Array { element, len } = ty.shape {
        lengths.push(len);
        ty = element();
    }
    (ty, lengths)
}
