//! The compiler refuses each of these by itself, and the derive adds no error to that.

use lma_gc::Managed;

#[derive(Managed)]
struct Misspelled {
    text: Strng,
}

#[derive(Managed)]
struct Elided {
    text: &str,
}

#[derive(Managed)]
struct Undeclared {
    texts: Vec<&'a str>,
}

#[derive(Managed)]
struct NoArgument {
    items: Vec,
}

fn main() {}
