//! Public derived types under every strict lint, which need a library to apply in full.
//!
//! `cargo clippy` is the test: the generated code must add no warning to those of the item itself.

#![forbid(unsafe_code, deprecated, dead_code, missing_docs, non_local_definitions)]
#![deny(warnings, future_incompatible, let_underscore, nonstandard_style, rust_2018_idioms)]
#![deny(missing_copy_implementations, missing_debug_implementations, redundant_lifetimes)]
#![deny(single_use_lifetimes, trivial_casts, trivial_numeric_casts, unnameable_types)]
#![deny(unreachable_pub, unused_lifetimes, unused_qualifications, unused_results)]
#![deny(clippy::all, clippy::pedantic, clippy::nursery)]

use std::collections::LinkedList;
use std::marker::PhantomData;

use lma_gc::{Gc, Managed, Trace, Tracer};

/// Has every kind of field.
#[derive(Managed, Debug)]
#[managed(split)]
pub struct Node<T, const N: usize = 2> {
    /// A handle.
    pub next: Option<Gc<Self>>,
    /// Inline values.
    pub values: [T; N],
    /// Accessors that take and give references to these would be poor style by hand.
    pub by_reference: (String, Vec<u8>, Box<u8>, Option<u8>),
    /// A name with a convention of its own.
    pub into_iter: Box<u8>,
    /// Another.
    pub len: usize,
    /// A third.
    pub new: Vec<u8>,
    /// Nothing at all.
    pub unit: (),
    #[managed(trace)]
    scanned: Scanned<T>,
    #[managed(skip)]
    _skipped: Scanned<u8>,
}

/// A private type in a public one, and so in its bounds.
#[derive(Debug)]
struct Scanned<T>(PhantomData<T>);

impl<T> Trace for Scanned<T> {
    fn trace(&self, _: &mut Tracer<'_>) {}
}

/// Has positions for names.
#[derive(Managed, Debug, Clone, Copy)]
pub struct Tuple(pub Gc<str>, Private, u8);

/// Nothing calls its accessors.
#[derive(Managed, Debug, Clone, Copy)]
struct Private {
    unread: u8,
}

/// Has no fields.
#[derive(Managed, Debug, Clone, Copy)]
#[managed(split)]
pub struct Unit;

/// Has no values.
#[derive(Managed, Debug, Clone, Copy)]
pub enum Never {}

/// Has a fixed layout.
#[derive(Managed, Debug, Clone, Copy)]
#[repr(i8)]
pub enum Tagged {
    /// With no fields.
    Unit = -1,
    /// With positions.
    Tuple(Gc<str>, u8),
    /// With names.
    Named {
        /// Cannot exist.
        never: Never,
    } = 1 << 2,
}

/// May gain fields.
#[derive(Managed, Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Extensible {
    /// The only one so far.
    pub version: u32,
}

/// Declares a struct whose tokens are partly its own and partly its caller's.
macro_rules! declare {
    ($vis:vis $name:ident, $field:ident: $ty:ty) => {
        /// Comes from a macro.
        #[derive(Managed, Debug, Clone, Copy)]
        #[managed(split)]
        $vis struct $name {
            /// The caller's.
            $vis $field: $ty,
            /// The macro's.
            pub own: Option<Gc<str>>,
            private: $ty,
        }
    };
}

declare!(pub Declared, given: Option<u8>);

/// What an item or a field is excused, the generated code is excused too.
#[derive(Managed, Debug)]
#[allow(non_camel_case_types, non_snake_case, non_upper_case_globals)]
pub struct excused<item, const count: usize> {
    /// Is named against the custom.
    pub Items: [item; count],
    /// Has a type that clippy dislikes.
    #[allow(clippy::linkedlist, clippy::option_option)]
    pub list: Option<Option<LinkedList<u8>>>,
    /// Has a longer path than it needs.
    #[expect(unused_qualifications, reason = "to show that it is not reported again")]
    pub text: std::string::String,
}
