//! Type descriptors for the lma garbage collector, and everything that can be worked out from them.
//!
//! `#[derive(Managed)]` emits a [`Descriptor`] for each type. Users reach this crate as
//! `lma_gc::layout`.
//!
//! Descriptors and the sums for columns need no allocator. The `alloc` feature adds all that walks
//! a graph: validation, fingerprints, listings, the oracle scanner and the C header writer.

#![no_std]

#[cfg(feature = "alloc")]
extern crate alloc;

// Few programs validate, list, fingerprint or write headers, so the functions for that are
// `#[inline]`: they become machine code only in a crate that calls them.
mod columns;
#[allow(clippy::type_complexity, reason = "a signature reads best where it is documented")]
mod descriptor;

#[cfg(feature = "alloc")]
mod c;
#[cfg(feature = "alloc")]
mod fingerprint;
#[cfg(feature = "alloc")]
mod graph;
#[cfg(feature = "alloc")]
mod listing;
#[cfg(feature = "alloc")]
pub mod oracle;
#[cfg(feature = "alloc")]
mod parts;
#[cfg(feature = "alloc")]
mod short_name;
#[cfg(feature = "alloc")]
mod tagged;
#[cfg(feature = "alloc")]
mod validate;

#[cfg(feature = "alloc")]
pub use c::{HeaderError, Obstacle, Unrepresentable, c_header};
pub use columns::{Column, Place};
pub use descriptor::*;
#[cfg(feature = "alloc")]
pub use validate::{Flaw, Invalid};
