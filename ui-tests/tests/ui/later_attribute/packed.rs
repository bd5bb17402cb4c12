use lma_fixture_rewrite::rewrite;
use lma_gc::Managed;

#[derive(Managed)]
#[rewrite(#[repr(packed)] struct Header { tag: u8, length: u64 })]
struct Header {
    tag: u8,
    length: u64,
}

fn main() {}
