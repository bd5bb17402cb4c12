//! Walks over the types that a descriptor leads to. None of them recurses.

use alloc::collections::BTreeSet;
use alloc::string::String;
use alloc::vec::Vec;
use alloc::{format, vec};
use core::any::TypeId;
use core::num::{Saturating, Wrapping};

use crate::{Descriptor, Holding, Link, Reference, Scalar, Sequence, Shape};

/// What one type is to another that mentions it.
#[derive(Clone, Copy)]
pub(crate) enum Role {
    Field(&'static str),
    Member { variant: &'static str, field: &'static str },
    Element,
    Tag,
    Target,
}

impl Role {
    /// How a message names the field, if this is one.
    pub(crate) fn field(self) -> Option<String> {
        match self {
            Self::Field(name) => Some(name.into()),
            Self::Member { variant, field } => Some(format!("{variant}.{field}")),
            Self::Element | Self::Tag | Self::Target => None,
        }
    }
}

/// One type's mention of another.
#[derive(Clone, Copy)]
pub(crate) struct Edge {
    pub(crate) role: Role,
    pub(crate) ty: &'static Descriptor,
}

fn edge(role: Role, link: Link) -> Edge {
    Edge { role, ty: link() }
}

/// The types whose bytes lie within a value of `ty`, in declaration order.
pub(crate) fn inline(ty: &Descriptor) -> Vec<Edge> {
    match &ty.shape {
        Shape::Struct(record) => {
            record.fields.iter().map(|field| edge(Role::Field(field.name), field.ty)).collect()
        }
        Shape::Array { element, .. } | Shape::Slice { element } => {
            vec![edge(Role::Element, *element)]
        }
        Shape::Enum(choice) => {
            let members = choice.variants.iter().flat_map(|variant| {
                variant.fields.iter().map(|member| {
                    edge(Role::Member { variant: variant.name, field: member.name }, member.ty)
                })
            });
            choice.tag.iter().map(|tag| edge(Role::Tag, tag.ty)).chain(members).collect()
        }
        Shape::Scalar(_)
        | Shape::Opaque
        | Shape::Reference(_)
        | Shape::Sequence(_)
        | Shape::Custom(_) => Vec::new(),
    }
}

/// The types that a value of `ty` holds, inline or in a container.
pub(crate) fn held(ty: &Descriptor) -> Vec<Edge> {
    match &ty.shape {
        Shape::Sequence(sequence) => {
            sequence.parts.iter().map(|part| edge(Role::Field(part.name), part.ty)).collect()
        }
        _ => inline(ty),
    }
}

/// The types that a value of `ty` holds or refers to.
pub(crate) fn linked(ty: &Descriptor) -> Vec<Edge> {
    match ty.shape {
        Shape::Reference(Reference { target: Some(target), .. }) => {
            vec![edge(Role::Target, target)]
        }
        _ => held(ty),
    }
}

/// `roots` and every type that `edges` leads to from them, once each, in depth-first preorder.
pub(crate) fn reach<F: Fn(&Descriptor) -> Vec<Edge>>(
    roots: &[&'static Descriptor],
    edges: F,
) -> impl Iterator<Item = &'static Descriptor> + use<F> {
    let mut pending: Vec<_> = roots.iter().rev().copied().collect();
    let mut seen = BTreeSet::new();
    core::iter::from_fn(move || {
        loop {
            let ty = pending.pop()?;
            if seen.insert(ty.id) {
                pending.extend(edges(ty).iter().rev().map(|edge| edge.ty));
                return Some(ty);
            }
        }
    })
}

/// `types` and all that lies within them, each after its own parts.
///
/// # Errors
///
/// If a type lies within itself: a type on the cycle, and the part of it that is on the cycle too.
pub(crate) fn parts_first(
    types: &[&'static Descriptor],
) -> Result<Vec<&'static Descriptor>, (&'static Descriptor, Role)> {
    let (mut entered, mut finished) = (BTreeSet::new(), BTreeSet::new());
    let (mut order, mut stack) = (Vec::new(), Vec::new());
    for &root in types {
        if entered.insert(root.id) {
            stack.push((root, inline(root).into_iter()));
        }
        while let Some((ty, parts)) = stack.last_mut() {
            match parts.next() {
                Some(part) if entered.insert(part.ty.id) => {
                    stack.push((part.ty, inline(part.ty).into_iter()));
                }
                Some(part) if finished.contains(&part.ty.id) => {}
                Some(part) => return Err((ty, part.role)),
                None => {
                    finished.insert(ty.id);
                    order.push(*ty);
                    stack.pop();
                }
            }
        }
    }
    Ok(order)
}

/// Whether some value of `ty` may hold a reference.
pub(crate) fn holds_references(ty: &'static Descriptor) -> bool {
    reach(&[ty], held).any(|ty| matches!(ty.shape, Shape::Reference(_) | Shape::Custom(_)))
}

/// Whether any bits are a valid `ty`, a scalar. Its shape does not tell `NonZero` or `NonNull` from
/// what they wrap.
fn takes_any_bits(ty: &Descriptor, scalar: Scalar) -> bool {
    macro_rules! ids {
        ($($ty:ty),*) => {
            [$(TypeId::of::<$ty>(), TypeId::of::<Wrapping<$ty>>(), TypeId::of::<Saturating<$ty>>()),*]
        };
    }
    match scalar {
        Scalar::Bool | Scalar::Char => false,
        Scalar::Float => true,
        Scalar::Pointer => (ty.name)().starts_with('*'),
        Scalar::Signed => ids!(i8, i16, i32, i64, i128, isize).contains(&ty.id),
        Scalar::Unsigned => ids!(u8, u16, u32, u64, u128, usize).contains(&ty.id),
    }
}

impl Descriptor {
    /// This type and every type that it holds or refers to, once each.
    #[doc(hidden)]
    pub fn related(&'static self) -> impl Iterator<Item = &'static Self> {
        reach(&[self], linked)
    }

    /// Whether every bit pattern is a valid value, or for a slice a valid element.
    #[doc(hidden)]
    pub fn takes_any_bits(&'static self) -> bool {
        // The bytes of a `str` must be UTF-8.
        self.id != TypeId::of::<str>()
            && reach(&[self], inline).all(|ty| match ty.shape {
                Shape::Scalar(scalar) => takes_any_bits(ty, scalar),
                Shape::Reference(reference) => reference.nullable,
                Shape::Struct(_) | Shape::Array { .. } | Shape::Slice { .. } => true,
                Shape::Opaque | Shape::Enum(_) | Shape::Sequence(_) | Shape::Custom(_) => false,
            })
    }

    /// Whether a heap may move objects of this type: nothing in its own bytes is `stable`. A
    /// container that keeps stable parts in its own bytes is stable itself.
    pub fn is_relocatable(&'static self) -> bool {
        !reach(&[self], inline).any(|ty| ty.stable)
    }

    /// Whether a value is the only way to its parts, and descriptors tell all about them: there is
    /// no shared pointer, ephemeron or hand-written scanner in it.
    #[doc(hidden)]
    pub fn is_self_contained(&'static self) -> bool {
        !reach(&[self], held).any(|ty| {
            matches!(
                ty.shape,
                Shape::Custom(_)
                    | Shape::Sequence(Sequence {
                        holding: Holding::Shared(_) | Holding::Ephemeral,
                        ..
                    })
            )
        })
    }
}
