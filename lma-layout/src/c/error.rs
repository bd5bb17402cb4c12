//! Why a header cannot be written.

use alloc::string::String;
use core::fmt::{self, Display};

use crate::Invalid;
use crate::short_name::short_name;

/// Why [`c_header`](crate::c_header) wrote nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum HeaderError {
    /// The header's name cannot be the prefix of C identifiers.
    Name(String),
    /// A descriptor is not valid.
    Invalid(Invalid),
    /// C cannot represent one of the types that were asked for.
    Unrepresentable(Unrepresentable),
}

/// A type that C cannot represent, and the part of it that is to blame.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unrepresentable {
    /// The type's full name.
    pub ty: &'static str,
    /// The way to the part, such as `state.Named.0`, unless that is the type itself or its element.
    pub field: Option<String>,
    /// The full name of the part's type.
    pub culprit: &'static str,
    /// What C lacks for it.
    pub obstacle: Obstacle,
}

/// What keeps C from representing a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Obstacle {
    /// Its representation is private, as that of a `String` is.
    Opaque,
    /// It is a container, pointer or cell, such as a `Vec`.
    Sequence,
    /// Only a hand-written scanner finds its references.
    Custom,
    /// It is an enum without a `repr`.
    Untagged,
    /// It is an enum whose tag is wider than 64 bits.
    WideTag,
}

impl Obstacle {
    /// What is wrong, and what to do about it.
    #[inline]
    fn explain(self) -> (&'static str, &'static str) {
        match self {
            Self::Opaque => {
                ("has a private representation", "use numbers and arrays, or `Gc<str>` for text")
            }
            Self::Sequence => (
                "is a container that only Rust can look into",
                "store its contents directly, or in an array or a `Gc<[T]>`",
            ),
            Self::Custom => ("has only a hand-written scanner", "derive `Managed` for it"),
            Self::Untagged => (
                "is an enum whose layout the compiler chooses",
                "use an enum with `#[repr(C, u8)]`, or `#[repr(u8)]` if it has no fields",
            ),
            Self::WideTag => ("has a tag wider than 64 bits", "give it a narrower `repr`"),
        }
    }
}

impl Unrepresentable {
    /// The facts without the advice.
    #[inline]
    pub(super) fn reason(&self) -> impl Display {
        fmt::from_fn(move |f| {
            write!(f, "C cannot represent `{}`: ", short_name(self.ty))?;
            if let Some(field) = &self.field {
                write!(f, "in field `{field}`, ")?;
            }
            write!(f, "`{}` {}", short_name(self.culprit), self.obstacle.explain().0)
        })
    }
}

impl Display for Unrepresentable {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (reason, (_, advice)) = (self.reason(), self.obstacle.explain());
        write!(f, "{reason}; {advice}, or put it behind a `Gc`, which C can hold but not open")
    }
}

impl Display for HeaderError {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => write!(
                f,
                "{name:?} cannot name a C header: use lower-case ASCII words joined by `_`, such \
                 as \"my_vm\", that start with a letter and are not `lma` or `lma_gc`"
            ),
            Self::Invalid(invalid) => invalid.fmt(f),
            Self::Unrepresentable(unrepresentable) => unrepresentable.fmt(f),
        }
    }
}

impl core::error::Error for HeaderError {}

impl From<Invalid> for HeaderError {
    #[inline]
    fn from(invalid: Invalid) -> Self {
        Self::Invalid(invalid)
    }
}
