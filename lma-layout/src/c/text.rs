//! C source text, and the quoting that keeps a user's names from becoming code.

use alloc::string::String;
use core::fmt::{self, Display, Write};

/// The longest string literal that every C11 compiler must accept.
const MAX_LITERAL: usize = 4095;

/// A header being written. `write!` works on it, and cannot fail.
#[derive(Default)]
pub(super) struct Source(pub(super) String);

impl Source {
    #[inline]
    pub(super) fn write_fmt(&mut self, text: fmt::Arguments<'_>) {
        self.0.write_fmt(text).expect("a string accepts any text");
    }
}

/// `text` as a string literal, cut to the length that C allows.
#[inline]
pub(super) fn literal(text: &str) -> impl Display {
    fmt::from_fn(move |f| {
        f.write_char('"')?;
        for byte in text[..text.floor_char_boundary(MAX_LITERAL)].bytes() {
            match byte {
                // A question mark could start a trigraph.
                b'"' | b'\\' | b'?' => write!(f, "\\{}", char::from(byte))?,
                b' '..=b'~' => f.write_char(byte.into())?,
                // Unlike a hexadecimal escape, an octal one cannot swallow the next character.
                _ => write!(f, "\\{byte:03o}")?,
            }
        }
        f.write_char('"')
    })
}

/// `text` as a comment of one line, in ASCII.
#[inline]
pub(super) fn comment(text: &str) -> impl Display {
    fmt::from_fn(move |f| {
        f.write_str("/* ")?;
        for c in text.chars() {
            // Without a slash, nothing closes a comment, opens one, or is a trigraph that matters.
            if matches!(c, ' '..='~') && c != '/' {
                f.write_char(c)?;
            } else {
                write!(f, "<U+{:04X}>", u32::from(c))?;
            }
        }
        f.write_str(" */")
    })
}

/// A constant expression for any `int64_t` or `uint64_t`.
#[inline]
pub(super) fn integer(value: i128) -> impl Display {
    fmt::from_fn(move |f| match i64::try_from(value) {
        // C has no negative literals, and this one's magnitude fits no signed type.
        Ok(i64::MIN) => f.write_str("INT64_MIN"),
        Ok(..0) => write!(f, "({value})"),
        Ok(_) => write!(f, "{value}"),
        Err(_) => write!(f, "UINT64_C({value})"),
    })
}
