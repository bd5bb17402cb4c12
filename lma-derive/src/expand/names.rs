//! The names of a struct's accessors.

use std::collections::BTreeSet;

use proc_macro2::Span;
use syn::spanned::Spanned;
use syn::{Ident, Member};

use crate::ast::Field;
use crate::tokens::generated_at;

pub(super) struct Names {
    pub accessors: Vec<Accessors>,
    pub into_fields: Ident,
}

pub(super) struct Accessors {
    pub get: Ident,
    pub get_mut: Ident,
    pub set: Ident,
}

impl Names {
    /// A getter always has its field's name. Any other name that is taken gains a `_` at its end.
    pub fn new(fields: &[Field<'_>]) -> Self {
        let getter = |field: &Field<'_>| match field.member {
            Member::Named(_) => field.name(),
            Member::Unnamed(_) => format!("_{}", field.name()),
        };
        let mut taken: BTreeSet<_> = fields.iter().map(getter).collect();
        let mut claim = |mut name: String, span| {
            while !taken.insert(name.clone()) {
                name.push('_');
            }
            Ident::new(&name, span)
        };
        let into_fields = claim("into_fields".into(), Span::call_site());
        let accessors = fields.iter().map(|field| {
            let span = generated_at(match &field.member {
                Member::Named(ident) => ident.span(),
                Member::Unnamed(_) => field.written.span(),
            });
            Accessors {
                // The name may be a keyword in some edition.
                get: Ident::new_raw(&getter(field), span),
                get_mut: claim(format!("{}_mut", getter(field)), span),
                set: claim(format!("set_{}", field.name()), span),
            }
        });
        Self { accessors: accessors.collect(), into_fields }
    }
}
