//! The derive's own model of an item.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::ext::IdentExt;
use syn::{
    Attribute, Data, DeriveInput, Expr, GenericParam, Generics, Ident, Member, Type, Visibility,
};

use crate::attr::{Options, Position, Repr};
use crate::errors::Errors;
use crate::tokens::{generated_visibility, mentions, replace_self};

pub struct Item<'a> {
    pub input: &'a DeriveInput,
    /// The item's type, with its parameters as arguments.
    pub ty: TokenStream,
    pub vis: Visibility,
    /// Its parameters, without the attributes that only the item may have.
    pub generics: Generics,
    pub options: Options,
    pub repr: Repr,
    pub body: Body<'a>,
}

pub enum Body<'a> {
    Struct(Vec<Field<'a>>),
    Enum(Vec<Variant<'a>>),
    Union,
}

pub struct Variant<'a> {
    pub attrs: &'a [Attribute],
    pub ident: &'a Ident,
    pub discriminant: Option<&'a Expr>,
    pub fields: Vec<Field<'a>>,
}

pub struct Field<'a> {
    pub attrs: &'a [Attribute],
    pub member: Member,
    pub vis: Visibility,
    /// The type as it was written.
    pub written: &'a Type,
    /// The type, in a form that means the same in any impl.
    pub ty: TokenStream,
    pub role: Role,
}

/// How the collector treats a field.
#[derive(Clone, Copy)]
pub enum Role {
    Managed,
    Traced,
    Skipped(Span),
    /// It has an error already, so nothing more is asked of its type.
    Faulty,
}

impl<'a> Item<'a> {
    pub fn parse(input: &'a DeriveInput, errors: &mut Errors) -> Self {
        let (ident, (_, arguments, _)) = (&input.ident, input.generics.split_for_impl());
        let ty = quote!(#ident #arguments);
        let options = Options::parse(&input.attrs, Position::Type, errors);
        let mut generics = input.generics.clone();
        for parameter in &mut generics.params {
            let attrs = match parameter {
                GenericParam::Lifetime(parameter) => &mut parameter.attrs,
                GenericParam::Type(parameter) => &mut parameter.attrs,
                GenericParam::Const(parameter) => &mut parameter.attrs,
            };
            Options::parse(attrs, Position::Other, errors);
            attrs.retain(|attr| !attr.path().is_ident("managed"));
        }
        let body = match &input.data {
            Data::Struct(data) => Body::Struct(Field::parse_all(&data.fields, &ty, errors)),
            Data::Enum(data) => Body::Enum(
                data.variants.iter().map(|variant| Variant::parse(variant, &ty, errors)).collect(),
            ),
            Data::Union(_) => Body::Union,
        };
        let Options { has_stray_role, has_bad_bound, .. } = options;
        let (vis, repr) = (generated_visibility(&input.vis), Repr::parse(&input.attrs));
        let mut item = Self { input, ty, vis, generics, options, repr, body };
        for field in item.fields_mut() {
            if has_stray_role || (has_bad_bound && field.is_generic(&input.generics)) {
                field.role = Role::Faulty;
            }
        }
        item
    }

    /// The attributes of the item, its variants and its fields.
    pub fn attributes(&self) -> impl Iterator<Item = &'a Attribute> {
        let variants = if let Body::Enum(variants) = &self.body { &variants[..] } else { &[] };
        let on_variants = variants.iter().flat_map(|variant| variant.attrs);
        let on_fields = self.fields().into_iter().flat_map(|field| field.attrs);
        self.input.attrs.iter().chain(on_variants).chain(on_fields)
    }

    /// The fields of the struct, or of all the variants.
    pub fn fields(&self) -> Vec<&Field<'a>> {
        match &self.body {
            Body::Struct(fields) => fields.iter().collect(),
            Body::Enum(variants) => variants.iter().flat_map(|variant| &variant.fields).collect(),
            Body::Union => Vec::new(),
        }
    }

    pub fn fields_mut(&mut self) -> Vec<&mut Field<'a>> {
        match &mut self.body {
            Body::Struct(fields) => fields.iter_mut().collect(),
            Body::Enum(variants) => {
                variants.iter_mut().flat_map(|variant| &mut variant.fields).collect()
            }
            Body::Union => Vec::new(),
        }
    }
}

impl<'a> Variant<'a> {
    fn parse(variant: &'a syn::Variant, owner: &TokenStream, errors: &mut Errors) -> Self {
        let options = Options::parse(&variant.attrs, Position::Other, errors);
        let mut fields = Field::parse_all(&variant.fields, owner, errors);
        if options.has_stray_role {
            fields.iter_mut().for_each(|field| field.role = Role::Faulty);
        }
        let discriminant = variant.discriminant.as_ref().map(|(_, value)| value);
        Self { attrs: &variant.attrs, ident: &variant.ident, discriminant, fields }
    }
}

impl<'a> Field<'a> {
    fn parse_all(fields: &'a syn::Fields, owner: &TokenStream, errors: &mut Errors) -> Vec<Self> {
        let parse = |(field, member): (&'a syn::Field, _)| {
            let before = errors.count();
            let role = match Options::parse(&field.attrs, Position::Field, errors) {
                Options { skip: Some(_), trace: Some(trace), .. } => {
                    errors.push(syn::Error::new(
                        trace,
                        "a field cannot have both `skip` and `trace`: keep `trace` if it can hold \
                         handles, and `skip` if it cannot",
                    ));
                    Role::Faulty
                }
                _ if errors.count() > before => Role::Faulty,
                Options { skip: Some(skip), .. } => Role::Skipped(skip),
                Options { trace: Some(_), .. } => Role::Traced,
                _ => Role::Managed,
            };
            Self {
                attrs: &field.attrs,
                member,
                vis: generated_visibility(&field.vis),
                written: &field.ty,
                ty: replace_self(&field.ty, owner),
                role,
            }
        };
        fields.iter().zip(fields.members()).map(parse).collect()
    }

    /// Whether its type depends on a type or constant parameter.
    pub fn is_generic(&self, generics: &Generics) -> bool {
        let types = generics.type_params().map(|parameter| &parameter.ident);
        let constants = generics.const_params().map(|parameter| &parameter.ident);
        types.chain(constants).any(|parameter| mentions(&self.ty, parameter))
    }

    /// Its name without any `r#`, or its position.
    pub fn name(&self) -> String {
        match &self.member {
            Member::Named(ident) => ident.unraw().to_string(),
            Member::Unnamed(index) => index.index.to_string(),
        }
    }
}
