use std::collections::HashMap;

use lma_gc::Managed;

struct Socket;

#[derive(Managed)]
struct Pool {
    idle: Vec<Socket>,
    busy: HashMap<u32, Option<Socket>>,
    pair: [Socket; 2],
}

fn main() {}
