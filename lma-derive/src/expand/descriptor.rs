//! The descriptor.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;

use super::{Case, Context};
use crate::ast::{Body, Field, Variant};

/// An expression of type `Descriptor`.
pub(super) fn expression(cx: &Context<'_>) -> TokenStream {
    let shape = match &cx.item.body {
        Body::Struct(fields) => record(cx, fields),
        Body::Enum(variants) => choice(cx, variants),
        Body::Union => quote!(__lma::Shape::Opaque),
    };
    let stable = cx.item.options.stable.then(|| quote!(.stable(true)));
    quote!(__lma::Descriptor::of::<Self>(#shape) #stable)
}

fn record(cx: &Context<'_>, fields: &[Field<'_>]) -> TokenStream {
    let split = cx.item.options.split.is_some();
    let fields = fields.iter().map(|field| {
        let (name, member, managed) = (field.name(), &field.member, field.as_managed());
        quote!(__lma::Field { name: #name, offset: __lma::offset_of!(Self, #member), ..#managed::FIELD })
    });
    quote!(__lma::Shape::Struct(__lma::Struct { fields: &[#(#fields),*], split: #split }))
}

fn choice(cx: &Context<'_>, variants: &[Variant<'_>]) -> TokenStream {
    let described = variants.iter().zip(discriminants(cx, variants)).map(|(variant, discriminant)| {
        let name = variant.ident.unraw().to_string();
        let members = variant.fields.iter().map(|field| {
            let (name, managed) = (field.name(), field.as_managed());
            quote!(__lma::Member { name: #name, ty: #managed::FIELD.ty })
        });
        quote!(__lma::Variant { name: #name, discriminant: #discriminant, fields: &[#(#members),*] })
    });
    let cases = cx.cases().unwrap_or_default();
    let positions =
        cases.iter().enumerate().map(|(index, Case { path, .. })| quote!(#path { .. } => #index));
    let addresses = cases.iter().map(|case| {
        let (pattern, bindings) =
            (case.pattern(&quote!(ref)), case.bindings().map(|(binding, _)| binding));
        quote!(#pattern => __lma::nth(&[#(__lma::address(#bindings)),*], __index))
    });
    let tag = tag(cx);
    quote! {
        __lma::Shape::Enum(__lma::Enum {
            variants: &[#(#described),*],
            tag: #tag,
            variant_of: |__value| match *unsafe { &*__value.cast::<Self>() } { #(#positions),* },
            field_of: |__value, __index| match *unsafe { &*__value.cast::<Self>() } { #(#addresses),* },
        })
    }
}

/// Each is the last that was written, plus the number of variants since.
fn discriminants(cx: &Context<'_>, variants: &[Variant<'_>]) -> Vec<TokenStream> {
    let integer =
        cx.item.repr.integer.as_ref().map_or_else(|| quote!(isize), |integer| quote!(#integer));
    let (mut base, mut base_index) = (None, 0);
    let discriminant = |(index, variant): (usize, &Variant<'_>)| {
        if let Some(value) = variant.discriminant {
            // Only in a block of its own can a value with branches be part of a `'static` borrow.
            let value = quote!(const { __lma::identity::<__lma::#integer>(#value) });
            base = Some(quote!(#value as __lma::i128 +));
            base_index = index;
        }
        let distance = proc_macro2::Literal::usize_unsuffixed(index - base_index);
        quote!(#base #distance)
    };
    variants.iter().enumerate().map(discriminant).collect()
}

fn tag(cx: &Context<'_>) -> TokenStream {
    let before_union = cx.item.repr.c;
    let integer = match &cx.item.repr.integer {
        Some(integer) => quote!(#integer),
        None if before_union => quote!(c_int),
        None => return quote!(__lma::None),
    };
    quote! {
        __lma::Some(__lma::Tag {
            ty: <__lma::#integer as __lma::Managed>::FIELD.ty,
            before_union: #before_union,
        })
    }
}
