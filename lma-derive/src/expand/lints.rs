//! The lints that the generated code is excused.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Attribute, Meta};

use crate::ast::Item;

/// The generated code repeats the item's names and types, so it allows whatever any part of the
/// item does. It allows nothing unasked, because that is an error under `forbid`.
pub(super) fn allowances(item: &Item<'_>) -> TokenStream {
    let allowance = |attr: &Attribute| match &attr.meta {
        Meta::List(list) if list.path.is_ident("allow") || list.path.is_ident("expect") => {
            let lints = &list.tokens;
            Some(quote!(#[allow(#lints)]))
        }
        meta if meta.path().is_ident("deprecated") => Some(quote!(#[allow(deprecated)])),
        _ => None,
    };
    item.attributes().filter_map(allowance).collect()
}
