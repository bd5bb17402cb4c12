//! A struct's views and their accessors. They are the same for both layouts: the runtime finds each
//! field's place in the descriptor, at compile time.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::{Ident, Member};

use super::Context;
use super::names::{Accessors, Names};
use crate::ast::{Body, Field};

/// The types that stand for one kind of access, shared or exclusive.
struct Access {
    view: Ident,
    fields: Ident,
    raw: TokenStream,
    mutability: TokenStream,
    /// The function that borrows a field, and its argument.
    get: TokenStream,
    receiver: TokenStream,
}

pub(super) fn items(cx: &Context<'_>) -> Option<TokenStream> {
    let Body::Struct(fields) = &cx.item.body else { return None };
    let Context { parameters, arguments, predicates, item } = cx;
    let (ty, names) = (&item.ty, Names::new(fields));
    let name = |suffix| format_ident!("__{}{}", item.input.ident, suffix, span = Span::call_site());
    let shared = Access {
        view: name("View"),
        fields: name("Fields"),
        raw: quote!(__lma::RawView),
        mutability: quote!(),
        get: quote!(__lma::RawView::get),
        receiver: quote!(self.__raw),
    };
    let exclusive = Access {
        view: name("ViewMut"),
        fields: name("FieldsMut"),
        raw: quote!(__lma::RawViewMut),
        mutability: quote!(mut),
        get: quote!(__lma::RawViewMut::get_mut),
        receiver: quote!(&self.__raw),
    };
    let each = || fields.iter().zip(&names.accessors).enumerate();
    let getters = each().map(|(index, (Field { vis, ty, .. }, Accessors { get, .. }))| {
        quote! {
            #[inline(always)]
            #vis fn #get(self) -> &'__h #ty {
                unsafe { __lma::RawView::get::<_, #index>(self.__raw) }
            }
        }
    });
    let mutators = each().map(|(index, (field, names))| mutators(index, field, names));
    let shared_types = view(cx, &shared, fields, &names, quote!(#(#getters)*));
    let exclusive_types = view(cx, &exclusive, fields, &names, quote!(#(#mutators)*));
    let (shared_fields, exclusive_fields) =
        (fields_type(cx, &shared, fields), fields_type(cx, &exclusive, fields));
    let (view, view_mut) = (&shared.view, &exclusive.view);
    let visit_fields = item.options.split.map(|_| visit_fields(fields));
    Some(quote! {
        #shared_types
        #exclusive_types

        #[automatically_derived]
        impl<'__h, #parameters> __lma::Clone for #view<'__h, #arguments> where #predicates {
            #[inline(always)]
            fn clone(&self) -> Self {
                *self
            }
        }

        #[automatically_derived]
        impl<'__h, #parameters> __lma::Copy for #view<'__h, #arguments> where #predicates {}

        #[automatically_derived]
        unsafe impl<#parameters> __lma::Record for #ty where #predicates {
            type View<'__h> = #view<'__h, #arguments>;
            type ViewMut<'__h> = #view_mut<'__h, #arguments>;
            type Fields<'__h> = #shared_fields;
            type FieldsMut<'__h> = #exclusive_fields;

            #[inline(always)]
            fn view<'__h>(__raw: __lma::RawView<'__h, Self>) -> #view<'__h, #arguments> {
                #view { __raw }
            }

            #[inline(always)]
            fn view_mut<'__h>(__raw: __lma::RawViewMut<'__h, Self>) -> #view_mut<'__h, #arguments> {
                #view_mut { __raw }
            }

            #visit_fields
        }
    })
}

/// A view with these `methods`, and the struct that its `into_fields` gives.
fn view(
    cx: &Context<'_>,
    access: &Access,
    fields: &[Field<'_>],
    names: &Names,
    methods: TokenStream,
) -> TokenStream {
    let Context { parameters, arguments, predicates, item, .. } = cx;
    let Access { view, fields: name, raw, mutability, get, receiver } = access;
    let (ty, vis, into_fields) = (&item.ty, &item.vis, &names.into_fields);
    let declarations = fields.iter().zip(&names.accessors).map(|(field, names)| {
        let Field { vis, member, ty, .. } = field;
        let name = matches!(member, Member::Named(_)).then_some(&names.get).into_iter();
        quote!(#vis #(#name:)* &'__h #mutability #ty)
    });
    let openness = item.input.attrs.iter().filter(|attr| attr.path().is_ident("non_exhaustive"));
    let head = quote!(#(#openness)* #vis struct #name<'__h, #parameters>);
    let definition = fields.first().map(|field| match field.member {
        Member::Named(_) => quote!(#head where #predicates { #(#declarations),* }),
        Member::Unnamed(_) => quote!(#head (#(#declarations),*) where #predicates;),
    });
    let values = fields
        .iter()
        .enumerate()
        .map(|(index, Field { member, .. })| quote!(#member: #get::<_, #index>(#receiver)));
    let value = definition.as_ref().map(|_| quote!(unsafe { #name { #(#values),* } }));
    let fields_type = fields_type(cx, access, fields);
    quote! {
        #definition

        #vis struct #view<'__h, #parameters> where #predicates {
            __raw: #raw<'__h, #ty>,
        }

        impl<'__h, #parameters> #view<'__h, #arguments> where #predicates {
            #methods

            #[inline(always)]
            #vis fn #into_fields(self) -> #fields_type {
                #value
            }
        }
    }
}

fn fields_type(cx: &Context<'_>, access: &Access, fields: &[Field<'_>]) -> TokenStream {
    let (name, arguments) = (&access.fields, &cx.arguments);
    if fields.is_empty() { quote!(()) } else { quote!(#name<'__h, #arguments>) }
}

fn mutators(index: usize, field: &Field<'_>, names: &Accessors) -> TokenStream {
    let (Field { vis, ty, .. }, Accessors { get, get_mut, set }) = (field, names);
    let managed = field.as_managed();
    quote! {
        #[inline(always)]
        #vis fn #get(&self) -> &#ty {
            unsafe { __lma::RawViewMut::get::<_, #index>(&self.__raw) }
        }

        #[inline(always)]
        #vis fn #get_mut(&mut self) -> &mut #ty {
            unsafe { __lma::RawViewMut::get_mut::<_, #index>(&self.__raw) }
        }

        #[inline(always)]
        #[track_caller]
        #vis fn #set(&mut self, __value: #ty) {
            unsafe {
                #managed::check_field(__lma::address(&__value), __lma::RawViewMut::targets(&self.__raw));
                *__lma::RawViewMut::get_mut::<#ty, #index>(&self.__raw) = __value;
            }
        }
    }
}

fn visit_fields(fields: &[Field<'_>]) -> TokenStream {
    let visits = fields.iter().enumerate().map(|(index, field)| {
        let managed = field.as_managed();
        quote!(#managed::visit_field::<#index>(__visitor);)
    });
    quote! {
        #[inline(always)]
        unsafe fn visit_fields(__visitor: &mut impl __lma::FieldVisitor) {
            unsafe { #(#visits)* }
        }
    }
}
