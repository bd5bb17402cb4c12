//! Checks that descriptors agree with themselves and with each other.

mod error;

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::string::String;
use alloc::vec::Vec;

pub use self::error::{Flaw, Invalid};
use crate::graph::{self, Role};
use crate::tagged::Tagged;
use crate::{Column, Descriptor, Enum, Scalar, Shape, Struct};

impl Descriptor {
    /// Checks this descriptor and every one that it holds or refers to, by the rules in [`Flaw`].
    ///
    /// No value is read, so this cannot tell whether a projection or a scanner tells the truth.
    ///
    /// # Errors
    ///
    /// The first flaw found, with its type and field.
    #[inline]
    pub fn validate(&'static self) -> Result<(), Invalid> {
        valid_types(&[self]).map(drop)
    }
}

/// Checks `roots` and all that they lead to, and gives those types with each after its own parts.
/// The order does not depend on that of `roots`.
#[inline]
pub(crate) fn valid_types(
    roots: &[&'static Descriptor],
) -> Result<Vec<&'static Descriptor>, Invalid> {
    let mut types: Vec<_> = graph::reach(roots, graph::linked).collect();
    types.sort_by_key(|ty| (ty.name)());
    let types = graph::parts_first(&types)
        .map_err(|(ty, role)| Check(ty).invalid(role.field(), Flaw::InlineCycle))?;
    // Parts come first, so that each check can rely on them.
    types.iter().try_for_each(|ty| Check(ty).all())?;
    Ok(types)
}

/// The rules for one type, whose inline parts are valid.
struct Check(&'static Descriptor);

impl Check {
    #[inline]
    fn all(&self) -> Result<(), Invalid> {
        let (size, align) = (self.0.layout.size(), self.0.layout.align());
        self.require_layout(size.is_multiple_of(align))?;
        self.parts()?;
        match &self.0.shape {
            Shape::Opaque | Shape::Sequence(_) | Shape::Custom(_) => Ok(()),
            Shape::Scalar(scalar) => self.require_layout(match scalar {
                Scalar::Bool => size == size_of::<bool>(),
                Scalar::Char => size == size_of::<char>(),
                Scalar::Signed | Scalar::Unsigned => matches!(size, 1 | 2 | 4 | 8 | 16),
                Scalar::Float => matches!(size, 4 | 8),
                Scalar::Pointer => size == size_of::<*const ()>(),
            }),
            Shape::Reference(_) => {
                self.require_layout(size == size_of::<u64>() && align >= align_of::<u64>())
            }
            Shape::Array { element, len } => {
                self.require_layout(element().layout.size().checked_mul(*len) == Some(size))
            }
            Shape::Slice { .. } => {
                self.require_layout(size >= size_of::<usize>() && align >= align_of::<usize>())
            }
            Shape::Struct(record) => self.fields(record),
            Shape::Enum(choice) => self.variants(choice),
        }
    }

    /// What holds for the parts of any shape.
    #[inline]
    fn parts(&self) -> Result<(), Invalid> {
        let mut names = BTreeSet::new();
        for part in graph::held(self.0) {
            let require = |holds, flaw| self.require(holds, part.role, flaw);
            require(!matches!(part.ty.shape, Shape::Slice { .. }), Flaw::InlineSlice)?;
            require(part.role.field().is_none_or(|name| names.insert(name)), Flaw::DuplicateName)?;
        }
        graph::inline(self.0).iter().try_for_each(|part| {
            let aligned = part.ty.layout.align() <= self.0.layout.align();
            self.require(aligned, part.role, Flaw::Misaligned)
        })
    }

    #[inline]
    fn fields(&self, record: &Struct) -> Result<(), Invalid> {
        for field in record.fields {
            let require = |holds, flaw| self.require(holds, Role::Field(field.name), flaw);
            let ty = (field.ty)();
            let end = field.offset.checked_add(field.layout.size());
            require(field.layout == ty.layout, Flaw::FieldLayout)?;
            require(end.is_some_and(|end| end <= self.0.layout.size()), Flaw::OutOfBounds)?;
            require(field.offset.is_multiple_of(field.layout.align()), Flaw::Misaligned)?;
            if record.split && field.column == Column::Payload {
                require(!graph::holds_references(ty), Flaw::ReferenceInPayload)?;
            }
        }
        let mut sized: Vec<_> = record.fields.iter().filter(|f| f.layout.size() > 0).collect();
        sized.sort_by_key(|field| field.offset);
        sized.array_windows().try_for_each(|[first, second]| {
            let apart = first.offset + first.layout.size() <= second.offset;
            self.require(apart, Role::Field(second.name), Flaw::Overlaps(first.name))
        })
    }

    #[inline]
    fn variants(&self, choice: &Enum) -> Result<(), Invalid> {
        let tagged = self.tagged(choice)?;
        let (mut names, mut discriminants) = (BTreeSet::new(), BTreeMap::new());
        for variant in choice.variants {
            let require = |holds, flaw| self.require(holds, Role::Field(variant.name), flaw);
            require(names.insert(variant.name), Flaw::DuplicateName)?;
            let mut sizes = variant.fields.iter().map(|member| (member.ty)().layout.size());
            let room = sizes.try_fold(self.0.layout.size(), usize::checked_sub);
            require(room.is_some(), Flaw::OutOfBounds)?;
            let mut stored = variant.discriminant;
            if let Some(tagged) = &tagged {
                require(tagged.fits(stored), Flaw::DiscriminantOutOfRange)?;
                stored = tagged.value(stored);
            }
            if let Some(other) = discriminants.insert(stored, variant.name) {
                let flaw = Flaw::DuplicateDiscriminant(other);
                return Err(self.invalid(Some(variant.name.into()), flaw));
            }
        }
        Ok(())
    }

    /// The layout that the enum's tag implies, which must be the one that the compiler gave it.
    #[inline]
    fn tagged(&self, choice: &Enum) -> Result<Option<Tagged>, Invalid> {
        let Some(tag) = choice.tag else { return Ok(None) };
        let integer = matches!((tag.ty)().shape, Shape::Scalar(Scalar::Signed | Scalar::Unsigned));
        self.require(integer, Role::Tag, Flaw::TagNotInteger)?;
        let tagged = Tagged::of(choice);
        let implied = tagged.as_ref().and_then(|it| it.layout.align_to(self.0.layout.align()).ok());
        self.require_layout(implied.map(|layout| layout.pad_to_align()) == Some(self.0.layout))?;
        Ok(tagged)
    }

    #[inline]
    fn require_layout(&self, holds: bool) -> Result<(), Invalid> {
        if holds { Ok(()) } else { Err(self.invalid(None, Flaw::Layout)) }
    }

    #[inline]
    fn require(&self, holds: bool, part: Role, flaw: Flaw) -> Result<(), Invalid> {
        if holds { Ok(()) } else { Err(self.invalid(part.field(), flaw)) }
    }

    #[inline]
    fn invalid(&self, field: Option<String>, flaw: Flaw) -> Invalid {
        Invalid { ty: (self.0.name)(), field, flaw }
    }
}
