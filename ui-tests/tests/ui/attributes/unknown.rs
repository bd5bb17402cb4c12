use lma_gc::{Heap, Managed};

struct Socket;

#[derive(Managed)]
#[managed(spilt)]
struct Connection {
    #[managed(ignore)]
    socket: Socket,
}

fn main() {
    let heap = Heap::new();
    let connection = heap.alloc(Connection { socket: Socket });
    heap.view(connection).socket();
}
