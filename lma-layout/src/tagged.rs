//! Where the language puts the fields of an enum that has a `repr`.
//!
//! `offset_of!` cannot name a variant's fields, so these offsets are the only ones that we work out
//! ourselves. Validation holds the resulting size against the compiler's.

use alloc::vec::Vec;
use core::alloc::{Layout, LayoutError};

use crate::{Descriptor, Enum, Scalar, Shape, Variant};

/// An enum as a tag and a union of one C struct for each variant.
pub(crate) struct Tagged {
    /// The integer at offset 0.
    pub(crate) tag: &'static Descriptor,
    /// Where the union lies. If that is 0, each of its structs starts with the tag.
    pub(crate) union_offset: usize,
    pub(crate) union: Layout,
    pub(crate) variants: Vec<VariantStruct>,
    /// That of the whole, before any `repr(align)`.
    pub(crate) layout: Layout,
}

/// One member of the union.
pub(crate) struct VariantStruct {
    pub(crate) layout: Layout,
    /// Of each field, from the start of the union.
    pub(crate) offsets: Vec<usize>,
}

impl Tagged {
    /// `None` if the enum has no tag, or would be too large to exist.
    pub(crate) fn of(choice: &Enum) -> Option<Self> {
        const EMPTY: Layout = Layout::new::<()>();
        let (tag, before_union) = choice.tag.map(|tag| ((tag.ty)(), tag.before_union))?;
        let (outside, inside) =
            if before_union { (tag.layout, EMPTY) } else { (EMPTY, tag.layout) };
        let mut union = inside;
        let mut variants = Vec::new();
        for variant in choice.variants {
            let variant = VariantStruct::new(inside, variant).ok()?;
            let size = union.size().max(variant.layout.size());
            let align = union.align().max(variant.layout.align());
            union = Layout::from_size_align(size, align).ok()?.pad_to_align();
            variants.push(variant);
        }
        let (layout, union_offset) = outside.extend(union).ok()?;
        Some(Self { tag, union_offset, union, variants, layout: layout.pad_to_align() })
    }

    /// Whether the tag is wide enough for `discriminant`, with a sign or without. A `repr(C)` enum
    /// has an `int` for a tag, and may still use its top bit as C would.
    pub(crate) fn fits(&self, discriminant: i128) -> bool {
        discriminant == self.signed(discriminant)
            || discriminant == self.bits(discriminant).cast_signed()
    }

    /// What the tag stores for `discriminant`, zero-extended.
    pub(crate) fn bits(&self, discriminant: i128) -> u128 {
        discriminant.cast_unsigned() << self.spare_bits() >> self.spare_bits()
    }

    /// What the tag stores for `discriminant`, read as the tag's own type.
    pub(crate) fn value(&self, discriminant: i128) -> i128 {
        match self.tag.shape {
            Shape::Scalar(Scalar::Signed) => self.signed(discriminant),
            _ => self.bits(discriminant).cast_signed(),
        }
    }

    fn signed(&self, discriminant: i128) -> i128 {
        discriminant << self.spare_bits() >> self.spare_bits()
    }

    fn spare_bits(&self) -> usize {
        8 * (size_of::<i128>() - self.tag.layout.size())
    }
}

impl VariantStruct {
    fn new(mut layout: Layout, variant: &Variant) -> Result<Self, LayoutError> {
        let mut offsets = Vec::new();
        for member in variant.fields {
            let (extended, offset) = layout.extend((member.ty)().layout)?;
            layout = extended;
            offsets.push(offset);
        }
        Ok(Self { layout: layout.pad_to_align(), offsets })
    }
}
