//! Infers the where clause of the generated impls.
//!
//! Bounds on whole field types would overflow for recursive generics, so they go on the type
//! parameters, and the associated types of those, that the fields hold.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{GenericArgument, PathArguments, Type, TypeParam, TypePath};

use crate::ast::{Item, Role};
use crate::tokens::{mentions, replace_self};

/// The predicates, each with a comma after it. `private` is the path of the runtime's hidden module.
pub fn predicates(item: &Item<'_>, private: &TokenStream) -> TokenStream {
    let generics = &item.input.generics;
    let declared = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    let lifetimes = generics.lifetimes().map(|parameter| &parameter.lifetime);
    let parameters = generics.type_params().map(|parameter| &parameter.ident);
    let needed = match &item.options.bound {
        Some(bound) => quote!(#(#bound,)*),
        None => infer(item, private),
    };
    replace_self(
        quote!(#(#declared,)* #(#lifetimes: 'static,)* #(#parameters: 'static,)* #needed),
        &item.ty,
    )
}

fn infer(item: &Item<'_>, private: &TokenStream) -> TokenStream {
    let mut predicates = Vec::new();
    for field in item.fields() {
        let search = Search { item };
        match field.role {
            Role::Managed => search.visit(field.written, &mut |held, may_be_unsized| {
                // Something unsized can only be the target of a handle.
                let bound = if may_be_unsized { quote!(Object) } else { quote!(Managed) };
                predicates.push(quote!(#held: #private::#bound));
            }),
            Role::Traced => search.visit(field.written, &mut |held, _| {
                predicates.push(quote!(#held: #private::Trace));
            }),
            Role::Skipped(_) | Role::Faulty => {}
        }
    }
    let mut seen = std::collections::BTreeSet::new();
    predicates.retain(|predicate| seen.insert(predicate.to_string()));
    quote!(#(#predicates,)*)
}

/// Looks for the parameters that a field's type holds values of.
struct Search<'a> {
    item: &'a Item<'a>,
}

impl Search<'_> {
    fn parameters(&self) -> impl Iterator<Item = &TypeParam> {
        self.item.input.generics.type_params()
    }

    fn visit(&self, ty: &Type, found: &mut dyn FnMut(&dyn ToTokens, bool)) {
        match ty {
            Type::Array(array) => self.visit(&array.elem, found),
            Type::Slice(slice) => self.visit(&slice.elem, found),
            Type::Group(group) => self.visit(&group.elem, found),
            Type::Paren(paren) => self.visit(&paren.elem, found),
            Type::Reference(reference) => self.visit(&reference.elem, found),
            Type::Tuple(tuple) => tuple.elems.iter().for_each(|element| self.visit(element, found)),
            Type::Path(path) => self.visit_path(path, found),
            Type::Macro(call) => {
                for parameter in
                    self.parameters().filter(|parameter| mentions(call, &parameter.ident))
                {
                    found(&parameter.ident, self.may_be_unsized(parameter));
                }
            }
            // A function pointer, raw pointer or trait object asks nothing of its parameters.
            _ => {}
        }
    }

    fn visit_path(&self, ty: &TypePath, found: &mut dyn FnMut(&dyn ToTokens, bool)) {
        let segments = &ty.path.segments;
        let (Some(first), Some(last)) = (segments.first(), segments.last()) else { return };
        let starts_with = |parameter: &&TypeParam| {
            ty.path.leading_colon.is_none() && first.ident == parameter.ident
        };
        if ty.qself.is_some() {
            if self.parameters().any(|parameter| mentions(ty, &parameter.ident)) {
                found(ty, false);
            }
        } else if let Some(parameter) = self.parameters().find(starts_with) {
            found(ty, segments.len() == 1 && self.may_be_unsized(parameter));
        } else if let PathArguments::AngleBracketed(list) = &last.arguments
            && last.ident != "PhantomData"
            && !(segments.len() == 1 && last.ident == self.item.input.ident)
        {
            for argument in &list.args {
                if let GenericArgument::Type(argument) = argument {
                    self.visit(argument, found);
                }
            }
        }
    }

    fn may_be_unsized(&self, parameter: &TypeParam) -> bool {
        let clauses =
            self.item.input.generics.where_clause.iter().flat_map(|clause| &clause.predicates);
        let declared = clauses.filter_map(|predicate| match predicate {
            syn::WherePredicate::Type(predicate)
                if matches!(&predicate.bounded_ty, Type::Path(ty) if ty.path.is_ident(&parameter.ident)) =>
            {
                Some(&predicate.bounds)
            }
            _ => None,
        });
        let mut bounds = declared.flatten().chain(&parameter.bounds);
        bounds.any(
            |bound| matches!(bound, syn::TypeParamBound::Trait(bound) if bound.maybe.is_some()),
        )
    }
}
