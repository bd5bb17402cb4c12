use lma_fixture_rewrite::rewrite;
use lma_gc::Managed;

#[derive(Managed)]
#[rewrite(struct Named { id: u64 })]
struct Named {
    id: u64,
    name: String,
}

fn main() {}
