//! The derive macro of `lma-gc`, which re-exports it.
//!
//! The stages are `parse`, `attr` and `ast` (read), `valid` (refuse), `bounds` (infer) and `expand`
//! (emit). None of them knows a size or an offset: the emitted code asks the compiler.

mod ast;
mod attr;
mod bounds;
mod errors;
mod expand;
mod parse;
#[cfg(test)]
mod snapshots;
mod tokens;
mod valid;

use proc_macro2::TokenStream;
use syn::DeriveInput;
use syn::parse::Parse;

#[doc = include_str!("managed.md")]
#[proc_macro_derive(Managed, attributes(managed))]
pub fn derive_managed(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let output = parse::and_expand(input.into(), DeriveInput::parse, derive);
    output.unwrap_or_else(syn::Error::into_compile_error).into()
}

fn derive(input: &DeriveInput) -> TokenStream {
    let mut errors = errors::Errors::default();
    let mut item = ast::Item::parse(input, &mut errors);
    // The impls come out even after an error, so that no use of the type sets off another.
    let impls = valid::check(&mut item, &mut errors).then(|| expand::item(&item));
    errors.into_tokens().into_iter().chain(impls.unwrap_or_default()).collect()
}
