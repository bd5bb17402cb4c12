use lma_gc::{Gc, Heap, Managed, Root};

struct Socket;

#[derive(Managed)]
#[managed(split, fast)]
enum Value<'a> {
    Text(&'a str),
    Socket(Socket),
    Hidden(#[managed(skip)] Gc<str>),
    Rooted(Root<str>),
    Traced(#[managed(trace)] Socket),
}

#[derive(Managed)]
struct Frame(Vec<Value<'static>>);

fn main() {
    let mut heap = Heap::new();
    let value = heap.alloc(Value::Socket(Socket));
    heap[value] = Value::Text("");
    heap.collect_with(&Frame(vec![]));
}
