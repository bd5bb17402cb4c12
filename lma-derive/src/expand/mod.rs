//! Emits the impls.
//!
//! Every path goes through the runtime's hidden module and every local name starts with `__`, so
//! nothing in the user's scope can change the meaning. The `unsafe` code rests on one fact: the item
//! has exactly the fields and types that the derive saw, which `checks::shape` has the compiler prove.

mod checks;
mod descriptor;
mod names;
mod scanner;
mod views;

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{format_ident, quote, quote_spanned};
use syn::Ident;
use syn::spanned::Spanned;

use crate::ast::{Body, Field, Item, Role, Variant};
use crate::bounds;
use crate::tokens::{generated_at, replace_self};

/// What all parts of one expansion need.
struct Context<'a> {
    item: &'a Item<'a>,
    /// The path of the runtime's hidden module.
    private: TokenStream,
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
    let Context { private, parameters, predicates, .. } = &cx;
    let ty = &item.ty;
    let storage = if item.options.split.is_some() { quote!(Split) } else { quote!(Whole) };
    let field_types = item.fields().into_iter().map(|field| cx.as_managed(field));
    let (descriptor, shape_check) = (descriptor::expression(&cx), checks::shape(&cx));
    let (skip_checks, generic_skip_checks) = checks::skipped_fields(&cx);
    let (scanner, views) = (scanner::methods(&cx), views::items(&cx));
    quote! {
        #[allow(deprecated)]
        const _: () = {
            #[automatically_derived]
            unsafe impl<#parameters> #private::Managed for #ty where #predicates {
                const DESCRIPTOR: &'static #private::Descriptor = {
                    #generic_skip_checks
                    &#descriptor
                };
                type Storage = #private::#storage;
                const OUTLINE: #private::Contents = #private::Contents::UNKNOWN;
                const INLINE: #private::Contents = #private::Contents::all(&[#(#field_types::INLINE),*]);
                const CONTENTS: #private::Contents = <Self as #private::Managed>::INLINE;
                #shape_check
            }

            #[automatically_derived]
            impl<#parameters> #private::Trace for #ty where #predicates {
                #scanner
            }

            #views
            #skip_checks
        };
    }
}

impl<'a> Context<'a> {
    fn new(item: &'a Item<'a>) -> Self {
        let private = match &item.options.krate {
            Some(krate) => quote!(#krate::__private),
            None => quote!(::lma_gc::__private),
        };
        let (parameters, arguments, _) = item.input.generics.split_for_impl();
        let without_brackets = |list: TokenStream| -> TokenStream {
            let tokens: Vec<_> = list.into_iter().collect();
            tokens.iter().take(tokens.len().saturating_sub(1)).skip(1).cloned().collect()
        };
        Self {
            item,
            parameters: replace_self(without_brackets(quote!(#parameters)), &item.ty),
            arguments: without_brackets(quote!(#arguments)),
            predicates: bounds::predicates(item, &private),
            private,
        }
    }

    /// `<F as Managed>`, where `F` is the field's type or its adapter. Each use has the same span, so
    /// a type that is not `Managed` gets the same error each time, which the compiler prints once.
    fn as_managed(&self, field: &Field<'_>) -> TokenStream {
        let (private, ty) = (&self.private, &field.ty);
        match field.role {
            Role::Managed => quote!(<#ty as #private::Managed>),
            Role::Traced => {
                let adapter = respan(quote!(#private::Traced), field.span());
                let adapter = quote_spanned!(field.span()=> #adapter<#ty>);
                quote!(<#adapter as #private::Managed>)
            }
            Role::Skipped(_) | Role::Faulty => {
                quote!(<#private::Skipped<#ty> as #private::Managed>)
            }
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
    /// Points at the field's type.
    fn span(&self) -> Span {
        generated_at(self.written.span())
    }
}

/// Makes errors about `tokens` point at `span`.
fn respan(tokens: TokenStream, span: Span) -> TokenStream {
    let located = |mut token: TokenTree| {
        token.set_span(token.span().located_at(span));
        token
    };
    tokens.into_iter().map(located).collect()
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
