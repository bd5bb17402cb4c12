//! The struct of the study, in both layouts and with both scanners.

use std::array;

use lma_gc::{Gc, Heap, Managed, View, ViewMut};
use lma_twins::{Specimen, twins};

use crate::oracle::Interpreted;

/// A value that keeps its generated scanner.
#[derive(Managed)]
struct Generated<T>(T);

/// Declares the twins with their links in this wrapper, which decides the scanner.
macro_rules! nodes {
    ($(#[$option:meta])? $wrapper:ident) => {
        use super::*;

        twins! {
            /// Has `WORDS` words of payload, of which programs read the first `READ`. This order
            /// suits the normal layout best: the links lie together, next to what is read.
            #[derive(Managed)]
            #[repr(C)]
            struct Node<const LINKS: usize, const WORDS: usize, const READ: usize> {
                $(#[$option])?
                links: $wrapper<[Option<Gc<Self>>; LINKS]>,
                payload: [u64; WORDS],
            }

            impl<const LINKS: usize, const WORDS: usize, const READ: usize> Specimen
                for Node<LINKS, WORDS, READ>
            {
                #[inline(always)]
                fn new(_: &Heap, seed: u64) -> Self {
                    Self { links: $wrapper([None; LINKS]), payload: [seed; WORDS] }
                }

                #[inline(always)]
                fn link(mut this: ViewMut<'_, Self>, mut target: impl FnMut() -> Gc<Self>) {
                    this.links_mut().0 = array::from_fn(|_| Some(target()));
                }

                #[inline(always)]
                fn follow(this: View<'_, Self>, visit: impl FnMut(Gc<Self>)) {
                    this.links().0.iter().flatten().copied().for_each(visit);
                }

                #[inline(always)]
                fn read(this: View<'_, Self>) -> u64 {
                    this.payload()[..READ].iter().copied().fold(0, u64::wrapping_add)
                }
            }
        }

        pub use self::{normal::Node as Normal, split::Node as Split};
    };
}

pub mod generated {
    nodes!(Generated);
}

pub mod oracle {
    nodes!(
        #[managed(trace)]
        Interpreted
    );
}
