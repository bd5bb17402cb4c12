use lma_gc::Managed;

struct Socket;

#[derive(Managed)]
#[managed(split, bound = "", crate = lma_gc)]
#[managed(split, bound = "", crate = lma_gc)]
struct Connection {
    #[managed(skip, skip)]
    first: Socket,
    #[managed(trace)]
    #[managed(trace)]
    second: Socket,
    #[managed(skip, trace)]
    third: Socket,
}

fn main() {}
