use lma_fixture_rewrite::rewrite;
use lma_gc::{Gc, Managed};

#[derive(Managed)]
#[rewrite(enum Added { Nil, Text(Gc<str>) })]
enum Added {
    Nil,
}

#[derive(Managed)]
#[rewrite(enum Removed { Nil })]
enum Removed {
    Nil,
    Number(u64),
}

fn main() {}
