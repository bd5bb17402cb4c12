//! Times one struct in the normal and in the split layout.
//!
//! Declare it with [`twins!`], make it a [`Specimen`], and print what [`compare`] gives.
//! `examples/own_type.rs` does so, and `docs/split.md` says what is measured. The `split` benchmark
//! runs the same code over a grid of types.

mod cost;
mod graph;
mod report;
mod stopwatch;

use lma_gc::{Gc, Heap, Record, View, ViewMut};

pub use cost::Cost;
pub use graph::{Graph, Order, Task};
pub use report::compare;
pub use stopwatch::Stopwatch;

/// Declares a struct, and the items after it, twice: in a module `normal` as it stands, and in a
/// module `split` with `#[managed(split)]`. Both modules see all that the caller's does.
#[macro_export]
macro_rules! twins {
    ($(#[$attribute:meta])* $_visibility:vis struct $($rest:tt)*) => {
        pub(crate) mod normal {
            use super::*;
            $(#[$attribute])*
            pub struct $($rest)*
        }
        pub(crate) mod split {
            use super::*;
            $(#[$attribute])*
            #[managed(split)]
            pub struct $($rest)*
        }
    };
}

/// How a program makes and uses the objects of a struct that links to others of its type.
pub trait Specimen: Record {
    /// A value without links. It may depend on `seed`, and on nothing else that varies.
    fn new(heap: &Heap, seed: u64) -> Self;

    /// Gives an object its links, of which it needs at least one. Each comes from `target`.
    fn link(this: ViewMut<'_, Self>, target: impl FnMut() -> Gc<Self>);

    /// Shows `visit` the links, in the order in which they were made.
    fn follow(this: View<'_, Self>, visit: impl FnMut(Gc<Self>));

    /// Reads as much of the other fields as the program would, and gives a checksum of them.
    fn read(this: View<'_, Self>) -> u64;
}
