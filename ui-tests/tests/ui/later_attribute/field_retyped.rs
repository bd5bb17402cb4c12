use lma_fixture_rewrite::rewrite;
use lma_gc::Managed;

#[derive(Managed)]
#[rewrite(struct Named { id: String })]
struct Named {
    id: u64,
}

// A reference to the new type coerces to one to the old.
#[derive(Managed)]
#[rewrite(enum Boxed { Number(Box<u64>) })]
enum Boxed {
    Number(u64),
}

// The new type is a subtype of the old.
#[derive(Managed)]
#[rewrite(struct Subtyped(fn(&str));)]
struct Subtyped(fn(&'static str));

fn main() {}
