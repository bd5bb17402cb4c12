//! Searching and rewriting at the level of tokens, which reaches into macro calls too.

use proc_macro2::{Delimiter, Group, Ident, Spacing, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Generics, Visibility};

/// A span that points at the user's code but belongs to the macro, so lints leave it alone.
pub fn generated_at(span: Span) -> Span {
    Span::call_site().located_at(span)
}

/// The same visibility as the macro's own. Lints take an item that starts with the user's `pub` for
/// the user's.
pub fn generated_visibility(vis: &Visibility) -> Visibility {
    let mut vis = vis.clone();
    match &mut vis {
        Visibility::Public(keyword) => keyword.span = Span::call_site(),
        Visibility::Restricted(restricted) => restricted.pub_token.span = Span::call_site(),
        Visibility::Inherited => {}
    }
    vis
}

/// Whether `found` holds for some token of `tokens`, given the token before it.
fn any(tokens: TokenStream, found: &impl Fn(Option<&TokenTree>, &Ident) -> bool) -> bool {
    let mut previous = None;
    tokens.into_iter().any(|token| {
        let is_found = match &token {
            TokenTree::Group(group) => any(group.stream(), found),
            TokenTree::Ident(ident) => found(previous.as_ref(), ident),
            _ => false,
        };
        previous = Some(token);
        is_found
    })
}

pub fn is_punct(token: Option<&TokenTree>, symbol: char) -> bool {
    matches!(token, Some(TokenTree::Punct(punct)) if punct.as_char() == symbol)
}

pub fn mentions(tokens: impl ToTokens, name: &Ident) -> bool {
    any(tokens.into_token_stream(), &|previous, ident| ident == name && !is_punct(previous, '\''))
}

pub fn mentions_lifetime(tokens: impl ToTokens, name: &Ident) -> bool {
    any(tokens.into_token_stream(), &|previous, ident| ident == name && is_punct(previous, '\''))
}

/// Whether there is a `!` anywhere in `tokens`.
pub fn may_call_a_macro(tokens: &TokenStream) -> bool {
    tokens.clone().into_iter().any(|token| match &token {
        TokenTree::Group(group) => may_call_a_macro(&group.stream()),
        _ => is_punct(Some(&token), '!'),
    })
}

/// Makes `'static` each plain reference whose lifetime is missing or is not among `generics`.
pub fn mend_references(ty: &TokenStream, generics: &Generics) -> TokenStream {
    let tokens: Vec<_> = ty.clone().into_iter().collect();
    // A function's result may borrow from its arguments, and `for` declares lifetimes of its own.
    let binds_lifetimes = |token: &TokenTree| {
        is_punct(Some(token), '-') || matches!(token, TokenTree::Ident(ident) if ident == "for")
    };
    if tokens.iter().any(binds_lifetimes) {
        return ty.clone();
    }
    let is_known = |name: &Ident| {
        name == "static" || generics.lifetimes().any(|known| known.lifetime.ident == *name)
    };
    let (mut output, mut rest) = (TokenStream::new(), &tokens[..]);
    while let [token, tail @ ..] = rest {
        token.to_tokens(&mut output);
        rest = tail;
        if is_punct(Some(token), '&') {
            match tail {
                [tick, TokenTree::Ident(name), after @ ..] if is_punct(Some(tick), '\'') => {
                    if !is_known(name) {
                        output.extend(quote!('static));
                        rest = after;
                    }
                }
                // It may be a lifetime that came through `macro_rules`.
                [TokenTree::Group(group), ..] if group.delimiter() == Delimiter::None => {}
                _ => output.extend(quote!('static)),
            }
        }
    }
    output
}

/// A group with the delimiters and span of `group`.
pub fn with_contents(group: &Group, contents: TokenStream) -> TokenTree {
    let mut copy = Group::new(group.delimiter(), contents);
    copy.set_span(group.span());
    copy.into()
}

/// Spells out `Self`, which would mean another type in the impl of a view.
pub fn replace_self(tokens: impl ToTokens, with: &TokenStream) -> TokenStream {
    let mut tokens = tokens.into_token_stream().into_iter().peekable();
    let mut output = TokenStream::new();
    while let Some(token) = tokens.next() {
        match token {
            TokenTree::Ident(ident) if ident == "Self" => match tokens.peek() {
                Some(TokenTree::Punct(next))
                    if next.as_char() == ':' && next.spacing() == Spacing::Joint =>
                {
                    output.extend(quote_spanned!(ident.span()=> <#with>));
                }
                _ => output.extend(with.clone()),
            },
            TokenTree::Group(group) => {
                with_contents(&group, replace_self(group.stream(), with)).to_tokens(&mut output);
            }
            other => other.to_tokens(&mut output),
        }
    }
    output
}
