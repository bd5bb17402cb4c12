use lma_gc::{Gc, Managed};

#[derive(Managed)]
struct Cached<T> {
    value: T,
    #[managed(skip)]
    previous: Option<T>,
}

fn main() {
    // Allocating one needs the descriptor too, but its error would quote the heap's source.
    let _descriptors = [Cached::<u8>::DESCRIPTOR, Cached::<Gc<str>>::DESCRIPTOR];
}
