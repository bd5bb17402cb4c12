//! Refuses what cannot be managed, and mends the model enough for expansion to go on.

use syn::{Data, Type};

use crate::ast::{Body, Item, Role};
use crate::errors::Errors;
use crate::tokens::{mend_references, mentions_lifetime};

/// Whether the item can be given impls, true ones or stand-ins.
pub fn check(item: &mut Item<'_>, errors: &mut Errors) -> bool {
    no_union(item, errors);
    no_packing(item, errors);
    no_borrows(item, errors);
    split_only_on_structs(item, errors);
    has_a_size(item, errors)
}

fn no_union(item: &Item<'_>, errors: &mut Errors) {
    if let Data::Union(data) = &item.input.data {
        errors.at(
            data.union_token,
            "a union cannot derive `Managed`, because the collector cannot tell which field is in \
             use: write an enum, or implement `Trace` by hand and mark the field that holds the \
             union `#[managed(trace)]`",
        );
    }
}

fn no_packing(item: &Item<'_>, errors: &mut Errors) {
    if let Some(packed) = &item.repr.packed {
        errors.at(
            packed,
            "a packed type cannot derive `Managed`, because its fields cannot be borrowed: remove \
             `packed`, or keep the type in a `#[managed(skip)]` field if it holds no handles",
        );
    }
}

fn no_borrows(item: &mut Item<'_>, errors: &mut Errors) {
    let input = item.input;
    // The compiler reports `&str` in the item, and would again wherever the impls repeated it.
    for field in item.fields_mut() {
        field.ty = mend_references(&field.ty, &input.generics);
    }
    for parameter in input.generics.lifetimes() {
        let lifetime = &parameter.lifetime;
        for field in item.fields_mut() {
            if mentions_lifetime(field.written, &lifetime.ident)
                && !matches!(field.role, Role::Faulty)
            {
                field.role = Role::Faulty;
                errors.at(
                    field.written,
                    format!(
                        "a managed type cannot borrow for `{lifetime}`, because its objects live \
                         until they are collected: own the data (`String`, `Vec<T>`), or put it in \
                         the heap and hold a `Gc`"
                    ),
                );
            }
        }
    }
}

/// The compiler refuses any unsized type, but with an error for each use that the impls make of it.
fn has_a_size(item: &Item<'_>, errors: &mut Errors) -> bool {
    fn is_plainly_unsized(ty: &Type) -> bool {
        match ty {
            Type::Slice(_) | Type::TraitObject(_) => true,
            Type::Path(ty) => ty.path.is_ident("str"),
            Type::Group(group) => is_plainly_unsized(&group.elem),
            _ => false,
        }
    }
    let before = errors.count();
    for field in item.fields().into_iter().filter(|field| is_plainly_unsized(field.written)) {
        errors.at(
            field.written,
            "a managed type needs a fixed size: put this in a `Box`, or, if it is a slice or \
             `str`, in the heap behind a `Gc`",
        );
    }
    errors.count() == before
}

fn split_only_on_structs(item: &mut Item<'_>, errors: &mut Errors) {
    if let Some(split) = item.options.split.take_if(|_| !matches!(item.body, Body::Struct(_))) {
        errors.push(syn::Error::new(
            split,
            "only a struct can be split, because each of its fields has a fixed place: remove \
             `split`, or put this type in a field of a split struct",
        ));
    }
}
