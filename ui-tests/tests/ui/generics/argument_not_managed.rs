use lma_gc::Managed;

struct Socket;

#[derive(Managed)]
struct Stack<T>(Vec<T>);

#[derive(Managed)]
struct Pool {
    idle: Stack<Socket>,
}

fn main() {}
