//! What can be wrong with a descriptor.

use alloc::string::String;
use core::fmt::{self, Display};

/// A descriptor that cannot be true of any type.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Invalid {
    /// The full name of the type at fault, which may be one that the validated type leads to.
    pub ty: &'static str,
    /// The field at fault, if any. In an enum it reads `Variant` or `Variant.field`.
    pub field: Option<String>,
    /// What is wrong with it.
    pub flaw: Flaw,
}

/// The rule that an [`Invalid`] descriptor breaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Flaw {
    /// The size or alignment is not one that a type of this shape has.
    Layout,
    /// [`Field::layout`](crate::Field::layout) differs from the layout of the field's type.
    FieldLayout,
    /// A field ends beyond the type's size.
    OutOfBounds,
    /// A part's offset, or its holder's alignment, is not a multiple of the part's alignment.
    Misaligned,
    /// A field shares bytes with the one named here.
    Overlaps(&'static str),
    /// A type lies within itself.
    InlineCycle,
    /// A heap slice lies within another value.
    InlineSlice,
    /// A field that may hold references is in the column that the marker does not read.
    ReferenceInPayload,
    /// Two fields, variants or parts have the same name.
    DuplicateName,
    /// An enum's tag is not an integer.
    TagNotInteger,
    /// A discriminant is wider than the tag.
    DiscriminantOutOfRange,
    /// A variant has the same discriminant as the one named here.
    DuplicateDiscriminant(&'static str),
}

impl Display for Invalid {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "invalid descriptor for `{}`: ", self.ty)?;
        match &self.field {
            Some(field) => write!(f, "`{field}` ")?,
            None => f.write_str("it ")?,
        }
        match self.flaw {
            Flaw::Layout => f.write_str("has a size or alignment that does not suit its shape"),
            Flaw::FieldLayout => f.write_str("has a layout that differs from that of its type"),
            Flaw::OutOfBounds => f.write_str("ends beyond the size of the type"),
            Flaw::Misaligned => f.write_str("holds a misaligned value"),
            Flaw::Overlaps(other) => write!(f, "overlaps `{other}`"),
            Flaw::InlineCycle => f.write_str("contains the type itself, with no indirection"),
            Flaw::InlineSlice => f.write_str("holds a heap slice, which can only be referred to"),
            Flaw::ReferenceInPayload => {
                f.write_str("may hold references, but lies in the payload column")
            }
            Flaw::DuplicateName => f.write_str("is declared twice"),
            Flaw::TagNotInteger => f.write_str("has a tag that is not an integer"),
            Flaw::DiscriminantOutOfRange => f.write_str("has a discriminant too wide for the tag"),
            Flaw::DuplicateDiscriminant(other) => {
                write!(f, "has the same discriminant as `{other}`")
            }
        }
    }
}

impl core::error::Error for Invalid {}
