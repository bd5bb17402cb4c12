//! Type names without their module paths.

use alloc::string::String;
use alloc::vec::Vec;

/// Turns `core::option::Option<app::Node>` into `Option<Node>`.
pub fn short_name(full: &str) -> String {
    let mut short = String::new();
    // Where the current path starts in `short`, and the same for each bracket around it. A path can
    // go on after brackets, as that of a type declared in a method does.
    let (mut start, mut outer) = (0, Vec::new());
    let mut rest = full;
    while let Some(token) = first_token(rest) {
        rest = &rest[token.len()..];
        short.push_str(token);
        match token {
            "::" => short.truncate(start),
            "<" | "(" | "[" => outer.push(core::mem::replace(&mut start, short.len())),
            ">" | ")" | "]" => start = outer.pop().unwrap_or(start),
            " " | "," | "&" => start = short.len(),
            _ => {}
        }
    }
    short
}

/// One character, or a few that only look like brackets or separators.
fn first_token(text: &str) -> Option<&str> {
    let len = match text.as_bytes() {
        [b':', b':', ..] | [b'-', b'>', ..] => 2,
        [b'\'', _, b'\'', ..] => 3,
        _ => text.chars().next()?.len_utf8(),
    };
    Some(&text[..len])
}

#[cfg(test)]
mod tests {
    use super::short_name;

    #[test]
    fn only_paths_are_stripped() {
        for (full, short) in [
            ("a::Map<b::c::Ké, (u8, [d::V; 4])>", "Map<Ké, (u8, [V; 4])>"),
            ("a::f::{{closure}}::Local", "Local"),
            ("a::Box<<b::T as c::Trait>::method::Local>", "Box<Local>"),
            ("a::Outer<fn(&b::A) -> c::B>::method::Local", "Local"),
            ("fn(&b::A) -> *const dyn c::B", "fn(&A) -> *const dyn B"),
            ("a::Char<'<'>::method::Local<'_, '<'>", "Local<'_, '<'>"),
        ] {
            assert_eq!(short_name(full), short);
        }
    }
}
