//! The descriptor.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;

use super::{Case, Context};
use crate::ast::{Body, Field, Variant};

/// An expression of type `Descriptor`.
pub(super) fn expression(cx: &Context<'_>) -> TokenStream {
    let private = &cx.private;
    let shape = match &cx.item.body {
        Body::Struct(fields) => record(cx, fields),
        Body::Enum(variants) => choice(cx, variants),
        Body::Union => quote!(#private::Shape::Opaque),
    };
    quote!(#private::Descriptor::of::<Self>(#shape))
}

fn record(cx: &Context<'_>, fields: &[Field<'_>]) -> TokenStream {
    let (private, split) = (&cx.private, cx.item.options.split.is_some());
    let fields = fields.iter().map(|field| {
        let (name, member, managed) = (field.name(), &field.member, cx.as_managed(field));
        quote!(#private::Field { name: #name, offset: #private::offset_of!(Self, #member), ..#managed::FIELD })
    });
    quote!(#private::Shape::Struct(#private::Struct { fields: &[#(#fields),*], split: #split }))
}

fn choice(cx: &Context<'_>, variants: &[Variant<'_>]) -> TokenStream {
    let private = &cx.private;
    let described = variants.iter().zip(discriminants(cx, variants)).map(|(variant, discriminant)| {
        let name = variant.ident.unraw().to_string();
        let members = variant.fields.iter().map(|field| {
            let (name, managed) = (field.name(), cx.as_managed(field));
            quote!(#private::Member { name: #name, ty: #managed::FIELD.ty })
        });
        quote!(#private::Variant { name: #name, discriminant: #discriminant, fields: &[#(#members),*] })
    });
    let cases = cx.cases().unwrap_or_default();
    let positions =
        cases.iter().enumerate().map(|(index, Case { path, .. })| quote!(#path { .. } => #index));
    let addresses = cases.iter().map(|case| {
        let (pattern, bindings) =
            (case.pattern(&quote!(ref)), case.bindings().map(|(binding, _)| binding));
        quote!(#pattern => #private::nth(&[#(#private::address(#bindings)),*], __index))
    });
    let tag = tag(cx);
    quote! {
        #private::Shape::Enum(#private::Enum {
            variants: &[#(#described),*],
            tag: #tag,
            variant_of: |__value| match *unsafe { &*__value.cast::<Self>() } { #(#positions),* },
            field_of: |__value, __index| match *unsafe { &*__value.cast::<Self>() } { #(#addresses),* },
        })
    }
}

/// Each is the last that was written, plus the number of variants since.
fn discriminants(cx: &Context<'_>, variants: &[Variant<'_>]) -> Vec<TokenStream> {
    let private = &cx.private;
    let integer =
        cx.item.repr.integer.as_ref().map_or_else(|| quote!(isize), |integer| quote!(#integer));
    let (mut base, mut base_index) = (None, 0);
    let discriminant = |(index, variant): (usize, &Variant<'_>)| {
        if let Some(value) = variant.discriminant {
            base =
                Some(quote!(#private::identity::<#private::#integer>(#value) as #private::i128 +));
            base_index = index;
        }
        let distance = proc_macro2::Literal::usize_unsuffixed(index - base_index);
        quote!(#base #distance)
    };
    variants.iter().enumerate().map(discriminant).collect()
}

fn tag(cx: &Context<'_>) -> TokenStream {
    let (private, before_union) = (&cx.private, cx.item.repr.c);
    let integer = match &cx.item.repr.integer {
        Some(integer) => quote!(#integer),
        None if before_union => quote!(c_int),
        None => return quote!(#private::None),
    };
    quote! {
        #private::Some(#private::Tag {
            ty: <#private::#integer as #private::Managed>::FIELD.ty,
            before_union: #before_union,
        })
    }
}
