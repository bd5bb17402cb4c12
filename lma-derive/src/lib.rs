//! The derive macro of `lma-gc`, which re-exports and documents it.
//!
//! The stages are `attr` and `ast` (parse), `valid` (refuse), `bounds` (infer) and `expand` (emit).
//! None of them knows a size or an offset: the emitted code asks the compiler.

mod ast;
mod attr;
mod bounds;
mod errors;
mod expand;
mod tokens;
mod valid;

use proc_macro::TokenStream;
use syn::{DeriveInput, parse_macro_input};

/// Implements `Managed` and `Trace`, and for a struct `Record`, which gives it accessors.
#[proc_macro_derive(Managed, attributes(managed))]
pub fn derive_managed(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    let mut errors = errors::Errors::default();
    let mut item = ast::Item::parse(&input, &mut errors);
    valid::check(&mut item, &mut errors);
    // The impls come out even after an error, so that no use of the type sets off another.
    errors
        .into_tokens()
        .into_iter()
        .chain(expand::item(&item))
        .collect::<proc_macro2::TokenStream>()
        .into()
}
