use lma_gc::{Loan, Managed, Root};

#[derive(Managed)]
struct Node {
    parent: Root<Node>,
    children: Vec<Root<Node>>,
    buffer: Option<Loan<[u8]>>,
    #[managed(trace)]
    name: Root<str>,
}

fn main() {}
