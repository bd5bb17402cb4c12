//! Parses without syn's `full` feature, which would lengthen every user's first build.
//!
//! Without it syn refuses an expression such as `if`, which can be an array's length or a constant
//! argument. The derive only repeats those. So it can wrap each in a macro call, which syn does not
//! look into, and unwrap it again in the output.

use std::iter;

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::{format_ident, quote};
use syn::parse::{ParseStream, Parser};

use crate::tokens::{is_punct, with_contents};

const WRAPPER: &str = "__lma_unparsed";

/// Parses `tokens`, and gives what `expand` makes of the result.
pub fn and_expand<T>(
    tokens: TokenStream,
    parser: fn(ParseStream) -> syn::Result<T>,
    expand: impl Fn(&T) -> TokenStream,
) -> syn::Result<TokenStream> {
    // Few items need wrapping, and unwrapping has to read the whole output.
    if let Ok(parsed) = parser.parse2(tokens.clone()) {
        return Ok(expand(&parsed));
    }
    // Braces at the end of an item hold its fields, even after a comma.
    let mut head: Vec<_> = tokens.into_iter().collect();
    let body = head.pop();
    let mut wrapped = wrap(&head, None);
    wrapped.extend(body.map(|body| wrap_token(&body, None)));
    Ok(unwrap(expand(&parser.parse2(wrapped)?)))
}

fn wrap(tokens: &[TokenTree], before: Option<&TokenTree>) -> TokenStream {
    let previous = iter::once(before).chain(tokens.iter().map(Some));
    tokens.iter().zip(previous).map(|(token, previous)| wrap_token(token, previous)).collect()
}

fn wrap_token(token: &TokenTree, previous: Option<&TokenTree>) -> TokenTree {
    let TokenTree::Group(group) = token else { return token.clone() };
    let tokens: Vec<_> = group.stream().into_iter().collect();
    let is_argument = ['<', ',', '='].into_iter().any(|symbol| is_punct(previous, symbol));
    let expression_start = match group.delimiter() {
        Delimiter::Bracket => {
            tokens.iter().position(|token| is_punct(Some(token), ';')).map(|index| index + 1)
        }
        Delimiter::Brace if is_argument => Some(0),
        // A block that came through `macro_rules` has an invisible group round it.
        Delimiter::None => return with_contents(group, wrap(&tokens, previous)),
        _ => None,
    };
    let (rest, expression) = tokens.split_at(expression_start.unwrap_or(tokens.len()));
    let (rest, wrapper) = (wrap(rest, None), format_ident!("{WRAPPER}"));
    let call = expression_start.map(|_| quote!(#wrapper!(#(#expression)*)));
    with_contents(group, quote!(#rest #call))
}

fn unwrap(tokens: TokenStream) -> TokenStream {
    let (mut tokens, mut output) = (tokens.into_iter(), TokenStream::new());
    while let Some(token) = tokens.next() {
        match token {
            TokenTree::Ident(name) if name == WRAPPER => {
                if let Some(TokenTree::Group(expression)) = tokens.nth(1) {
                    output.extend(expression.stream());
                }
            }
            TokenTree::Group(group) => {
                output.extend([with_contents(&group, unwrap(group.stream()))]);
            }
            other => output.extend([other]),
        }
    }
    output
}
