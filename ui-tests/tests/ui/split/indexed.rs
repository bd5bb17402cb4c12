use lma_gc::{Gc, Heap, Managed};

#[derive(Managed)]
#[managed(split)]
struct Body {
    mass: f64,
}

fn read(heap: &Heap, body: Gc<Body>) -> f64 {
    heap[body].mass
}

fn write(heap: &mut Heap, body: Gc<Body>) {
    heap[body].mass = 1.0;
}

fn main() {}
