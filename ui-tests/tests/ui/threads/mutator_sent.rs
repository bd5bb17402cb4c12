use lma_gc::Mutator;

fn send(_: impl Send) {}

fn moved(mutator: Mutator) {
    send(mutator);
}

fn main() {}
