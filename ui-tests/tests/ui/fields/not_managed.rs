use lma_gc::{Gc, Heap, Managed};

struct Socket;

#[derive(Managed)]
#[managed(split)]
struct Connection {
    socket: Socket,
}

#[derive(Managed)]
enum Stream {
    Open(std::thread::Builder),
    Pooled(Gc<Connection>),
}

fn main() {
    let mut heap = Heap::new();
    let connection = heap.alloc(Connection { socket: Socket });
    heap.view_mut(connection).set_socket(Socket);
    heap.collect_with(&Stream::Pooled(connection));
}
