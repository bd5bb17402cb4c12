//! Parses `#[managed(..)]` and `#[repr(..)]`.

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::quote;
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Attribute, LitStr, Meta, Path, Token, WherePredicate};

use crate::errors::Errors;
use crate::parse;
use crate::tokens::is_punct;

/// Where an attribute stands.
#[derive(Clone, Copy, PartialEq)]
pub enum Position {
    Type,
    Field,
    /// A variant or a generic parameter.
    Other,
}

const OPTIONS: [(&str, Position); 6] = [
    ("split", Position::Type),
    ("stable", Position::Type),
    ("bound", Position::Type),
    ("crate", Position::Type),
    ("skip", Position::Field),
    ("trace", Position::Field),
];

/// The options at one position. Those of another position are errors, and stay `None`.
#[derive(Default)]
pub struct Options {
    pub split: Option<Span>,
    pub stable: bool,
    /// Predicates, each with a comma after it.
    pub bound: Option<TokenStream>,
    pub krate: Option<Path>,
    pub skip: Option<Span>,
    pub trace: Option<Span>,
    /// `skip` or `trace` stood here, and was probably meant for the fields within.
    pub has_stray_role: bool,
    /// `bound` stood here, but could not be read.
    pub has_bad_bound: bool,
}

impl Options {
    pub fn parse(attrs: &[Attribute], position: Position, errors: &mut Errors) -> Self {
        let mut options = Self::default();
        let mut seen = Vec::new();
        for attr in attrs.iter().filter(|attr| attr.path().is_ident("managed")) {
            let list = between_commas(&attr.meta);
            if list.is_empty() {
                errors.at(
                    &attr.meta,
                    format!("`managed` needs an option in parentheses: {}", advice(position)),
                );
            }
            // Each option is parsed by itself, so that a bad one does not hide the next.
            for option in list {
                let parser = |input: ParseStream| options.parse_one(input, position, &mut seen);
                if let Err(error) = parser.parse2(option) {
                    errors.push(error);
                }
            }
        }
        options
    }

    fn parse_one(
        &mut self,
        input: ParseStream,
        position: Position,
        seen: &mut Vec<Ident>,
    ) -> syn::Result<()> {
        let name = Ident::parse_any(input).map_err(|error| {
            syn::Error::new(error.span(), format!("expected an option: {}", advice(position)))
        })?;
        let refuse = |message: String| Err(syn::Error::new(name.span(), message));
        let Some(&(option, home)) = OPTIONS.iter().find(|(option, _)| name == option) else {
            if self.has_bad_bound && !input.is_empty() {
                // More of a list of bounds that lacks its quotes.
                return input.parse::<TokenStream>().map(drop);
            }
            return refuse(format!("unknown option `{name}`: {}", advice(position)));
        };
        if home != position {
            self.has_stray_role |= home == Position::Field;
            let home =
                if home == Position::Type { "above the struct or enum" } else { "on a field" };
            return refuse(format!("`{name}` does nothing here: it belongs {home}"));
        }
        if seen.contains(&name) {
            return refuse(format!("`{name}` is given twice: remove one"));
        }
        seen.push(name.clone());
        match option {
            "bound" => {
                self.bound = value(input, |input| {
                    let list = Punctuated::<WherePredicate, Token![,]>::parse_terminated;
                    parse::and_expand(input.parse::<LitStr>()?.parse()?, list, |predicates| {
                        predicates.iter().map(|predicate| quote!(#predicate,)).collect()
                    })
                });
                if self.bound.is_none() {
                    self.has_bad_bound = true;
                    return refuse(
                        r#"write the bounds as in a where clause, in a string: `bound = "T: Managed"`"#
                            .into(),
                    );
                }
            }
            "crate" => {
                let path = value(input, |input| match input.parse::<Option<LitStr>>()? {
                    Some(text) => text.parse_with(Path::parse_mod_style),
                    None => Path::parse_mod_style(input),
                });
                if path.is_none() {
                    return refuse(
                        "give the path by which `lma_gc` is reached: `crate = my::gc`".into(),
                    );
                }
                self.krate = path;
            }
            _ if !input.is_empty() => {
                return refuse(format!("`{name}` takes no value: write `#[managed({name})]`"));
            }
            "split" => self.split = Some(name.span()),
            "stable" => self.stable = true,
            "skip" => self.skip = Some(name.span()),
            _ => self.trace = Some(name.span()),
        }
        Ok(())
    }
}

/// The options in an attribute's parentheses, unparsed.
fn between_commas(meta: &Meta) -> Vec<TokenStream> {
    let Meta::List(list) = meta else { return Vec::new() };
    let tokens: Vec<_> = list.tokens.clone().into_iter().collect();
    let options = tokens.split(|token| is_punct(Some(token), ',')).filter(|part| !part.is_empty());
    options.map(|option| option.iter().cloned().collect()).collect()
}

/// The `= value` that ends an option, if it is well formed.
fn value<T>(input: ParseStream, parse: impl FnOnce(ParseStream) -> syn::Result<T>) -> Option<T> {
    input.parse::<Token![=]>().and_then(|_| parse(input)).ok().filter(|_| input.is_empty())
}

fn advice(position: Position) -> &'static str {
    match position {
        Position::Type => "a type takes `split`, `stable`, `bound` and `crate`",
        Position::Field => "a field takes `skip` or `trace`",
        Position::Other => "only types and fields take options",
    }
}

/// What `#[repr(..)]` says. The compiler reports a malformed one.
#[derive(Default)]
pub struct Repr {
    pub c: bool,
    pub integer: Option<Ident>,
    pub packed: Option<Ident>,
}

impl Repr {
    pub fn parse(attrs: &[Attribute]) -> Self {
        let lists = attrs.iter().filter(|attr| attr.path().is_ident("repr"));
        let tokens: TokenStream =
            lists.filter_map(|attr| Some(attr.meta.require_list().ok()?.tokens.clone())).collect();
        let mut repr = Self::default();
        repr.read(tokens);
        repr
    }

    fn read(&mut self, tokens: TokenStream) {
        for token in tokens {
            match token {
                TokenTree::Ident(hint) if hint == "C" => self.c = true,
                TokenTree::Ident(hint) if hint == "packed" => self.packed = Some(hint),
                TokenTree::Ident(hint) if hint.to_string().starts_with(['i', 'u']) => {
                    self.integer = Some(hint)
                }
                // A hint that came through `macro_rules` has an invisible group round it.
                TokenTree::Group(group) => self.read(group.stream()),
                _ => {}
            }
        }
    }
}
