//! The Rust types in the header that `peer.c` is compiled against.

use lma_gc::layout::Descriptor;
use lma_gc::{Gc, Managed};

pub const LISTED: &[&Descriptor] = &[
    Node::DESCRIPTOR,
    Body::DESCRIPTOR,
    Flag::DESCRIPTOR,
    Handle::DESCRIPTOR,
    Edge::DESCRIPTOR,
    Shape::DESCRIPTOR,
    Holder::DESCRIPTOR,
];

#[derive(Managed)]
pub struct Node {
    pub next: Option<Gc<Node>>,
    pub label: Option<Gc<str>>,
    pub value: u64,
}

#[derive(Managed)]
#[managed(split)]
pub struct Body {
    pub parent: Option<Gc<Body>>,
    pub mass: f64,
}

/// Not plain: most bytes are no `bool`.
#[derive(Managed)]
pub struct Flag(pub bool);

/// Not plain: it has a destructor.
#[derive(Managed)]
pub struct Handle {
    pub panics: u8,
}

impl Drop for Handle {
    fn drop(&mut self) {
        assert!(self.panics == 0, "the destructor panics");
    }
}

/// Not plain: its reference is never null.
#[derive(Managed)]
pub struct Edge(pub Gc<str>);

/// Not plain: most tags are no variant.
#[derive(Managed)]
#[repr(C, u8)]
pub enum Shape {
    Point,
    Named(Option<Gc<str>>),
}

/// Opaque to C.
#[derive(Managed)]
pub struct Document(pub String);

/// Brings its targets into the header.
#[derive(Managed)]
pub struct Holder(Option<Gc<Document>>, Option<Gc<[u32]>>);
