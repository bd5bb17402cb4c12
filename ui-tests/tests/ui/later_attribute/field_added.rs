use lma_fixture_rewrite::rewrite;
use lma_gc::{Gc, Managed};

#[derive(Managed)]
#[rewrite(struct Named { id: u64, name: Gc<str> })]
struct Named {
    id: u64,
}

#[derive(Managed)]
#[rewrite(struct Unit(Gc<str>);)]
struct Unit;

#[derive(Managed)]
#[rewrite(enum Value { Number(u64, Gc<str>) })]
enum Value {
    Number(u64),
}

fn main() {}
