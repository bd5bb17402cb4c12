//! Code that does nothing but fail to compile.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};

use super::Context;
use crate::ast::Role;
use crate::tokens::{generated_at, mentions};

/// Fails unless the item has exactly the variants, fields and types that the derive saw, which a
/// later attribute macro could change, and unless a split struct is without `Drop`.
pub(super) fn shape(cx: &Context<'_>) -> Option<TokenStream> {
    let private = &cx.private;
    let arms = cx.cases()?.into_iter().map(|case| {
        let pattern = case.pattern(&quote!(ref mut));
        let checks = case.bindings().map(|(binding, field)| {
            let ty = &field.ty;
            quote_spanned!(field.span()=> let _: #private::Exactly<#ty> = #private::type_of(#binding);)
        });
        quote!(#pattern => { #(#checks)* })
    });
    let no_drop = cx.item.options.split.map(|split| {
        let span = generated_at(split);
        let private = super::respan(private.clone(), span);
        quote_spanned! {span=>
            use #private::ProbeDefaults as _;
            #private::refuse_drop(#private::Probe::<Self>::DROP);
        }
    });
    Some(quote! {
        fn check_shape(&mut self) {
            #no_drop
            match *self { #(#arms)* }
        }
    })
}

/// Fails if a skipped field is known to hold handles. Gives items for the fields of fixed types, and
/// statements for the rest, which can be judged only where the parameters are known.
pub(super) fn skipped_fields(cx: &Context<'_>) -> (TokenStream, TokenStream) {
    let generics = &cx.item.input.generics;
    let (mut items, mut statements) = (TokenStream::new(), TokenStream::new());
    for field in cx.item.fields() {
        let (Role::Skipped(skip), ty) = (field.role, &field.ty) else { continue };
        let span = generated_at(skip);
        let private = super::respan(cx.private.clone(), span);
        let message = format!(
            "the field `{}` holds `Gc` handles, and skipping it would let their objects be freed: \
             remove `#[managed(skip)]`",
            field.name()
        );
        let check = quote_spanned! {span=> {
            use #private::ProbeDefaults as _;
            if #private::Probe::<#ty>::HOLDS_HANDLES {
                #private::panic!(#message)
            }
        }};
        let types = generics.type_params().map(|parameter| &parameter.ident);
        let constants = generics.const_params().map(|parameter| &parameter.ident);
        if types.chain(constants).any(|parameter| mentions(ty, parameter)) {
            statements.extend(check);
        } else {
            items.extend(quote!(const _: () = #check;));
        }
    }
    (items, statements)
}
