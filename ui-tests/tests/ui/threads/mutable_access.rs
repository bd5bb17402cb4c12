use lma_gc::{Gc, Managed, Mutator};

#[derive(Managed)]
struct Counter {
    count: u32,
}

fn indexed(mutator: &mut Mutator, counter: Gc<Counter>) {
    mutator[counter].count += 1;
}

fn borrowed(mutator: &mut Mutator, counter: Gc<Counter>, bytes: Gc<[u8]>) {
    mutator.get_mut(counter);
    mutator.get_pair_mut(counter, bytes);
    mutator.slice_mut(bytes, ..);
    mutator.view_mut(counter);
}

fn main() {}
