//! Walks over the types that a descriptor leads to.

use alloc::collections::BTreeSet;
use alloc::vec::Vec;

use crate::{Descriptor, Link, Shape};

/// The types whose bytes lie within a value of `ty`, in declaration order.
pub(crate) fn inline(ty: &Descriptor) -> Vec<Link> {
    match &ty.shape {
        Shape::Struct(record) => record.fields.iter().map(|field| field.ty).collect(),
        Shape::Array { element, .. } | Shape::Slice { element } => Vec::from([*element]),
        Shape::Enum(choice) => {
            let members = choice.variants.iter().flat_map(|variant| variant.fields);
            choice.tag.iter().map(|tag| tag.ty).chain(members.map(|member| member.ty)).collect()
        }
        Shape::Scalar(_)
        | Shape::Opaque
        | Shape::Reference(_)
        | Shape::Sequence(_)
        | Shape::Custom(_) => Vec::new(),
    }
}

/// The types that a value of `ty` holds, inline or in a container.
pub(crate) fn held(ty: &Descriptor) -> Vec<Link> {
    match &ty.shape {
        Shape::Sequence(sequence) => sequence.parts.iter().map(|part| part.ty).collect(),
        _ => inline(ty),
    }
}

/// `roots` and every type that `edges` leads to from them, once each, in depth-first preorder.
pub(crate) fn reach(
    roots: &[&'static Descriptor],
    edges: fn(&Descriptor) -> Vec<Link>,
) -> impl Iterator<Item = &'static Descriptor> + use<> {
    let mut pending: Vec<_> = roots.iter().rev().copied().collect();
    let mut seen = BTreeSet::new();
    core::iter::from_fn(move || {
        loop {
            let ty = pending.pop()?;
            if seen.insert(ty.id) {
                pending.extend(edges(ty).iter().rev().map(|link| link()));
                return Some(ty);
            }
        }
    })
}

/// Whether some value of `ty` may hold a reference.
pub(crate) fn holds_references(ty: &'static Descriptor) -> bool {
    reach(&[ty], held).any(|ty| matches!(ty.shape, Shape::Reference(_) | Shape::Custom(_)))
}
