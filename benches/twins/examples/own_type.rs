//! Compares the layouts of one struct. Put your own in its place.

use lma_gc::{Gc, Heap, Managed, View, ViewMut};
use lma_twins::{Specimen, compare, twins};

twins! {
    #[derive(Managed)]
    struct Body { near: [Option<Gc<Body>>; 2], mass: u64, samples: [f32; 64] }

    impl Specimen for Body {
        fn new(_: &Heap, seed: u64) -> Self {
            Self { near: [None; 2], mass: seed, samples: [0.5; 64] }
        }
        fn link(mut body: ViewMut<'_, Self>, mut target: impl FnMut() -> Gc<Self>) {
            body.set_near([Some(target()), Some(target())]);
        }
        fn follow(body: View<'_, Self>, visit: impl FnMut(Gc<Self>)) {
            body.near().iter().flatten().copied().for_each(visit);
        }
        fn read(body: View<'_, Self>) -> u64 {
            *body.mass()
        }
    }
}

fn main() {
    print!("{}", compare::<normal::Body, split::Body>(500_000));
}
