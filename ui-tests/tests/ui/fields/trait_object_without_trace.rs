use lma_gc::{Managed, Trace};

trait Callable: Trace {}

#[derive(Managed)]
struct Function {
    body: Box<dyn Callable>,
}

fn main() {}
