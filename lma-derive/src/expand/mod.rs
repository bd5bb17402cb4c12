//! Emits the impls.
//!
//! Every path goes through `__lma`, the runtime's hidden module, every local name starts with `__`,
//! and no method call needs an implicit borrow, which a user's trait could forestall. So nothing in
//! the user's scope can change the meaning. The `unsafe` code rests on two facts, which `checks`
//! has the compiler prove: the item has exactly the fields and types that the derive saw, and those
//! types mean the same wherever they are repeated.

mod checks;
mod descriptor;
mod lints;
mod names;
mod scanner;
mod views;

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::Ident;

use crate::ast::{Body, Field, Item, Role, Variant};
use crate::bounds;
use crate::tokens::replace_self;

/// What all parts of one expansion need.
struct Context<'a> {
    item: &'a Item<'a>,
    /// The generic parameters as an impl declares them, without the angle brackets.
    parameters: TokenStream,
    /// The same as arguments.
    arguments: TokenStream,
    predicates: TokenStream,
}

/// One way in which a value can be: a struct, or a variant of an enum.
struct Case<'a> {
    path: TokenStream,
    fields: &'a [Field<'a>],
}

pub fn item(item: &Item<'_>) -> TokenStream {
    let cx = Context::new(item);
    let Context { parameters, predicates, .. } = &cx;
    let ty = &item.ty;
    let storage = if item.options.split.is_some() { quote!(Split) } else { quote!(Whole) };
    let field_types = item.fields().into_iter().map(Field::as_managed);
    let (descriptor, shape_check) = (descriptor::expression(&cx), checks::shape(&cx));
    let (skip_checks, generic_skip_checks) = checks::skipped_fields(&cx);
    let self_check = checks::hidden_self(&cx);
    let (scanner, views) = (scanner::methods(&cx), views::items(&cx));
    let krate = item.options.krate.as_ref().map_or_else(|| quote!(::lma_gc), |path| quote!(#path));
    let stable = item.options.stable.then(|| quote!(__lma::Contents::STABLE,));
    let allowances = lints::allowances(item);
    quote! {
        #allowances
        const _: () = {
            use #krate::__private as __lma;

            #[automatically_derived]
            unsafe impl<#parameters> __lma::Managed for #ty where #predicates {
                const DESCRIPTOR: &'static __lma::Descriptor = {
                    #generic_skip_checks
                    &#descriptor
                };
                type Storage = __lma::#storage;
                const OUTLINE: __lma::Contents = __lma::Contents::UNKNOWN;
                const INLINE: __lma::Contents = __lma::Contents::all(&[#stable #(#field_types::INLINE),*]);
                const CONTENTS: __lma::Contents = <Self as __lma::Managed>::INLINE;
                #shape_check
            }

            #[automatically_derived]
            impl<#parameters> __lma::Trace for #ty where #predicates {
                #scanner
            }

            #views
            #self_check
            #skip_checks
        };
    }
}

impl<'a> Context<'a> {
    fn new(item: &'a Item<'a>) -> Self {
        let (parameters, arguments, _) = item.generics.split_for_impl();
        let without_brackets = |list: TokenStream| -> TokenStream {
            let tokens: Vec<_> = list.into_iter().collect();
            tokens.iter().take(tokens.len().saturating_sub(1)).skip(1).cloned().collect()
        };
        Self {
            item,
            parameters: replace_self(without_brackets(quote!(#parameters)), &item.ty),
            arguments: without_brackets(quote!(#arguments)),
            predicates: bounds::predicates(item),
        }
    }

    /// The cases that can be matched. Those of a union or a packed type, which are errors, cannot.
    fn cases(&self) -> Option<Vec<Case<'a>>> {
        match &self.item.body {
            Body::Union => None,
            Body::Struct(_) if self.item.repr.packed.is_some() => None,
            Body::Struct(fields) => Some(vec![Case { path: quote!(Self), fields }]),
            Body::Enum(variants) => {
                let case = |variant: &'a Variant<'a>| {
                    let ident = variant.ident;
                    Case { path: quote!(Self::#ident), fields: &variant.fields }
                };
                Some(variants.iter().map(case).collect())
            }
        }
    }
}

impl Field<'_> {
    /// `<F as ManagedField>`, or the trait for another role. Each use has the same span, so a type
    /// that lacks the trait gets the same error each time, which the compiler prints once.
    fn as_managed(&self) -> TokenStream {
        let ty = &self.ty;
        match self.role {
            Role::Managed => quote!(<#ty as __lma::ManagedField>),
            Role::Traced => quote!(<#ty as __lma::TracedField>),
            Role::Skipped(_) | Role::Faulty => quote!(<#ty as __lma::SkippedField>),
        }
    }
}

impl Case<'_> {
    /// Each field, with the name that [`pattern`](Self::pattern) binds it to.
    fn bindings(&self) -> impl Iterator<Item = (Ident, &Field<'_>)> {
        self.fields
            .iter()
            .enumerate()
            .map(|(index, field)| (format_ident!("__field{index}"), field))
    }

    /// Names every field, with no `..`, and binds it in this `mode`.
    fn pattern(&self, mode: &TokenStream) -> TokenStream {
        let path = &self.path;
        let fields =
            self.bindings().map(|(binding, Field { member, .. })| quote!(#member: #mode #binding));
        quote!(#path { #(#fields),* })
    }
}
