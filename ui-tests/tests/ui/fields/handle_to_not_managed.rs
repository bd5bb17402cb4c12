use lma_gc::{Gc, Managed};

struct Socket;

trait Callable {}

#[derive(Managed)]
struct Connection {
    socket: Option<Gc<Socket>>,
    spares: Gc<[Socket]>,
    on_close: Gc<dyn Callable>,
}

fn main() {}
