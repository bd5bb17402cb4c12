use lma_gc::{Heap, Managed};

#[derive(Managed)]
#[managed(split)]
struct File {
    descriptor: i32,
}

impl Drop for File {
    fn drop(&mut self) {}
}

#[derive(Managed)]
#[managed(split)]
struct Guard<T: Clone>(T);

impl<T: Clone> Drop for Guard<T> {
    fn drop(&mut self) {}
}

fn main() {
    Heap::new().alloc(File { descriptor: 3 });
}
