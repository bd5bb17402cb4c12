//! Code that does nothing but fail to compile.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;

use super::Context;
use crate::ast::{Body, Role};
use crate::tokens::{generated_at, may_call_a_macro};

/// Fails unless the item has exactly the variants, fields and types that the derive saw, which a
/// later attribute macro could change, and unless a split struct is without `Drop`.
pub(super) fn shape(cx: &Context<'_>) -> Option<TokenStream> {
    let arms = cx.cases()?.into_iter().map(|case| {
        let pattern = case.pattern(&quote!(ref mut));
        let checks = case.bindings().map(|(binding, field)| {
            // With no type expected of the argument, it cannot be coerced.
            let ty = &field.ty;
            quote_spanned!(generated_at(field.written.span())=> __lma::type_of(#binding).must_be::<#ty>();)
        });
        quote!(#pattern => { #(#checks)* })
    });
    let no_drop = cx.item.options.split.map(|split| {
        quote_spanned! {generated_at(split)=>
            use __lma::ProbeDefaults as _;
            __lma::refuse_drop(__lma::Probe::<Self>::DROP);
        }
    });
    Some(quote! {
        fn check_shape(&mut self) {
            #no_drop
            match *self { #(#arms)* }
        }
    })
}

/// Fails if a macro in the type of a struct's field expands to `Self`. The accessors repeat that
/// type where `Self` is a view, so it is tried in a function, where `Self` means nothing.
pub(super) fn hidden_self(cx: &Context<'_>) -> Option<TokenStream> {
    let Body::Struct(fields) = &cx.item.body else { return None };
    let Context { parameters, predicates, .. } = cx;
    let types: Vec<_> =
        fields.iter().map(|field| &field.ty).filter(|ty| may_call_a_macro(ty)).collect();
    (!types.is_empty()).then(|| {
        quote! {
            fn __pass_self_to_the_macro_as_an_argument<#parameters>() where #predicates {
                #(let _: __lma::Exactly<#types>;)*
            }
        }
    })
}

/// Fails if a skipped field is known to hold handles. Gives items for the fields of fixed types,
/// and statements for the rest, which can be judged only where the parameters are known.
pub(super) fn skipped_fields(cx: &Context<'_>) -> (TokenStream, TokenStream) {
    let (mut items, mut statements) = (TokenStream::new(), TokenStream::new());
    for field in cx.item.fields() {
        let (Role::Skipped(skip), ty) = (field.role, &field.ty) else { continue };
        let message = format!(
            "the field `{}` holds `Gc` handles, and skipping it would let their objects be freed: \
             remove `#[managed(skip)]`",
            field.name()
        );
        let check = quote_spanned! {generated_at(skip)=> {
            use __lma::ProbeDefaults as _;
            if __lma::Probe::<#ty>::HOLDS_HANDLES {
                __lma::panic!(#message)
            }
        }};
        if field.is_generic(&cx.item.generics) {
            statements.extend(check);
        } else {
            items.extend(quote!(const _: () = #check;));
        }
    }
    (items, statements)
}
