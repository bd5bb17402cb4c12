use lma_gc::Managed;

#[derive(Managed)]
struct Bytes {
    hash: u64,
    data: [u8],
}

#[derive(Managed)]
struct Text(str);

#[derive(Managed)]
struct Callback(#[managed(skip)] dyn Fn() + Send);

fn main() {}
