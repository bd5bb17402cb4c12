//! The derive's own model of an item.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::ext::IdentExt;
use syn::{Data, DeriveInput, Expr, GenericParam, Ident, Member, Type, Visibility};

use crate::attr::{Options, Position, Repr};
use crate::errors::Errors;
use crate::tokens::replace_self;

pub struct Item<'a> {
    pub input: &'a DeriveInput,
    /// The item's type, with its parameters as arguments.
    pub ty: TokenStream,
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
    pub ident: &'a Ident,
    pub discriminant: Option<&'a Expr>,
    pub fields: Vec<Field<'a>>,
}

pub struct Field<'a> {
    pub member: Member,
    pub vis: &'a Visibility,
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
        for parameter in &input.generics.params {
            let attrs = match parameter {
                GenericParam::Lifetime(parameter) => &parameter.attrs,
                GenericParam::Type(parameter) => &parameter.attrs,
                GenericParam::Const(parameter) => &parameter.attrs,
            };
            Options::parse(attrs, Position::Other, errors);
        }
        let body = match &input.data {
            Data::Struct(data) => Body::Struct(Field::parse_all(&data.fields, &ty, errors)),
            Data::Enum(data) => Body::Enum(
                data.variants.iter().map(|variant| Variant::parse(variant, &ty, errors)).collect(),
            ),
            Data::Union(_) => Body::Union,
        };
        Self { input, ty, options, repr: Repr::parse(&input.attrs), body }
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
        let before = errors.count();
        Options::parse(&variant.attrs, Position::Other, errors);
        let has_stray_option = errors.count() > before;
        let mut fields = Field::parse_all(&variant.fields, owner, errors);
        if has_stray_option {
            fields.iter_mut().for_each(|field| field.role = Role::Faulty);
        }
        let discriminant = variant.discriminant.as_ref().map(|(_, value)| value);
        Self { ident: &variant.ident, discriminant, fields }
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
                member,
                vis: &field.vis,
                written: &field.ty,
                ty: replace_self(&field.ty, owner),
                role,
            }
        };
        fields.iter().zip(fields.members()).map(parse).collect()
    }

    /// Its name without any `r#`, or its position.
    pub fn name(&self) -> String {
        match &self.member {
            Member::Named(ident) => ident.unraw().to_string(),
            Member::Unnamed(index) => index.index.to_string(),
        }
    }
}
