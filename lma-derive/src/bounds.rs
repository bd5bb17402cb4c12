//! Infers the where clause of the generated impls.
//!
//! Bounds on whole field types would overflow for recursive generics, so they go on the type
//! parameters, and the associated types of those, that the fields hold. A `trace` field is the
//! exception: a hand-written impl can ask anything of its parameters, or nothing.

use std::collections::BTreeSet;

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::{
    GenericArgument, GenericParam, PathArguments, Type, TypeParamBound, TypePath, WherePredicate,
};

use crate::ast::{Item, Role};
use crate::tokens::{mentions, replace_self};

/// The predicates, each with a comma after it.
pub fn predicates(item: &Item<'_>) -> TokenStream {
    let generics = &item.generics;
    let declared = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    let lifetimes = generics.lifetimes().map(|parameter| &parameter.lifetime);
    let parameters = generics.type_params().map(|parameter| &parameter.ident);
    let needed = item.options.bound.clone().unwrap_or_else(|| infer(item));
    replace_self(
        quote!(#(#declared,)* #(#lifetimes: 'static,)* #(#parameters: 'static,)* #needed),
        &item.ty,
    )
}

fn infer(item: &Item<'_>) -> TokenStream {
    let mut predicates = Vec::new();
    for field in item.fields().into_iter().filter(|field| field.is_generic(&item.generics)) {
        let ty = &field.ty;
        let mut search = Search { item, found: Vec::new() };
        search.visit(field.written, false);
        let held = search.found.into_iter();
        match field.role {
            Role::Managed => predicates.extend(held.map(|Held { ty, may_be_unsized }| {
                // Something unsized can only be the target of a handle.
                let bound = if may_be_unsized { quote!(Object) } else { quote!(Managed) };
                quote!(#ty: __lma::#bound)
            })),
            Role::Traced if mentions(ty, &item.input.ident) => {
                predicates.extend(held.map(|Held { ty, .. }| quote!(#ty: __lma::Trace)));
            }
            Role::Traced => predicates.push(quote!(#ty: __lma::Trace)),
            Role::Skipped(_) | Role::Faulty => {}
        }
    }
    let mut seen = BTreeSet::new();
    predicates.retain(|predicate| seen.insert(predicate.to_string()));
    quote!(#(#predicates,)*)
}

/// A type parameter, or an associated type of one, that a field holds values of.
struct Held {
    ty: TokenStream,
    may_be_unsized: bool,
}

/// Looks through a field's type for what it holds.
struct Search<'a> {
    item: &'a Item<'a>,
    found: Vec<Held>,
}

impl<'a> Search<'a> {
    fn parameters(&self) -> impl Iterator<Item = &'a Ident> + use<'a> {
        self.item.generics.type_params().map(|parameter| &parameter.ident)
    }

    /// Only the argument of another type can be unsized, and `is_argument` says whether `ty` is
    /// one.
    fn visit(&mut self, ty: &Type, is_argument: bool) {
        match ty {
            Type::Array(array) => self.visit(&array.elem, false),
            Type::Slice(slice) => self.visit(&slice.elem, false),
            Type::Group(group) => self.visit(&group.elem, is_argument),
            Type::Paren(paren) => self.visit(&paren.elem, is_argument),
            Type::Reference(reference) => self.visit(&reference.elem, false),
            Type::Tuple(tuple) => tuple.elems.iter().for_each(|element| self.visit(element, false)),
            Type::Path(path) => self.visit_path(path, is_argument),
            Type::Macro(call) => {
                for parameter in self.parameters().filter(|parameter| mentions(call, parameter)) {
                    self.record(parameter, self.may_be_unsized(parameter));
                }
            }
            // A function pointer, raw pointer or trait object asks nothing of its parameters.
            _ => {}
        }
    }

    fn visit_path(&mut self, ty: &TypePath, is_argument: bool) {
        let segments = &ty.path.segments;
        let (Some(first), Some(last)) = (segments.first(), segments.last()) else { return };
        if ty.qself.is_some() {
            let spelled_out = replace_self(ty, &self.item.ty);
            if self.parameters().any(|parameter| mentions(&spelled_out, parameter)) {
                self.record(ty, false);
            }
        } else if ty.path.leading_colon.is_none()
            && self.parameters().any(|parameter| first.ident == *parameter)
        {
            let is_bare_argument = is_argument && segments.len() == 1;
            self.record(ty, is_bare_argument && self.may_be_unsized(&first.ident));
        } else if let PathArguments::AngleBracketed(list) = &last.arguments
            && last.ident != "PhantomData"
        {
            let is_recursion = segments.len() == 1 && last.ident == self.item.input.ident;
            for (position, argument) in list.args.iter().enumerate() {
                if let GenericArgument::Type(argument) = argument
                    && !(is_recursion && self.is_parameter_at(position, argument))
                {
                    self.visit(argument, true);
                }
            }
        }
    }

    fn record(&mut self, ty: impl ToTokens, may_be_unsized: bool) {
        self.found.push(Held { ty: ty.into_token_stream(), may_be_unsized });
    }

    /// A parameter that is passed on in its own place needs no more than it does already.
    fn is_parameter_at(&self, position: usize, argument: &Type) -> bool {
        let parameter = self.item.generics.params.iter().nth(position);
        matches!(parameter, Some(GenericParam::Type(parameter)) if is_named(argument, &parameter.ident))
    }

    fn may_be_unsized(&self, name: &Ident) -> bool {
        let generics = &self.item.generics;
        let inline = generics.type_params().filter(|parameter| parameter.ident == *name);
        let clauses = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
        let in_clauses = clauses.filter_map(|predicate| match predicate {
            WherePredicate::Type(predicate) if is_named(&predicate.bounded_ty, name) => {
                Some(&predicate.bounds)
            }
            _ => None,
        });
        let mut bounds = inline.map(|parameter| &parameter.bounds).chain(in_clauses).flatten();
        bounds.any(|bound| matches!(bound, TypeParamBound::Trait(bound) if bound.maybe.is_some()))
    }
}

fn is_named(ty: &Type, name: &Ident) -> bool {
    match ty {
        Type::Group(group) => is_named(&group.elem, name),
        Type::Path(ty) => ty.qself.is_none() && ty.path.is_ident(name),
        _ => false,
    }
}
