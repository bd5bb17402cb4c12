//! A precise garbage collector built round `#[derive(Managed)]`.
//!
//! Objects live in a [`Heap`] and point to each other with [`Gc`] handles, which are 8 bytes and
//! `Copy`. Your code needs no `unsafe`, lifetimes or cells.
//!
//! ```
//! use lma_gc::{Gc, Heap, Managed};
//!
//! #[derive(Managed)]
//! struct Frame { parent: Option<Gc<Frame>>, slots: Vec<Value> }
//!
//! #[derive(Managed)]
//! enum Value { Int(i64), Env(Gc<Frame>) }
//!
//! let mut heap = Heap::new();
//! let top = heap.alloc(Frame { parent: None, slots: vec![Value::Int(1)] });
//! heap[top].slots.push(Value::Env(top));
//!
//! heap.safepoint_with(&top); // Collects if it is time to, and keeps what `top` leads to.
//! assert_eq!(heap[top].slots.len(), 2);
//!
//! heap.collect(); // Nothing leads to the cycle now.
//! assert!(heap.get(top).is_err());
//! ```
//!
//! A handle is not a root: keep an object across a safepoint with a [`Root`], or pass it to the
//! safepoint. A mistake there ends in an [`Error`], never in undefined behaviour, and
//! [`Config::stress`] finds it.
//!
//! # Features
//!
//! | Feature | Adds |
//! |---|---|
//! | `std` (default) | `alloc`, `mmap`, `SharedHeap`, parallel marking, heap snapshots, and `Managed` for the types of `std` |
//! | `alloc` | `Managed` for the types of `alloc`, the verifier, `why_alive`, the census, Graphviz, the stress setting, listings and C headers |
//! | `mmap` | The region port that maps memory from the system, on Unix |
//! | `capi` | The C interface, and the `capi` module for a heap that Rust shares with C |
//! | `futex` | `SharedHeap` without `std`, on Linux |
//! | `tracing` | A `tracing` event for each collection |
//! | `smallvec`, `indexmap`, `hashbrown` | `Managed` for those crates' containers |
//!
//! With none of them, a heap runs in a [`BufferPort`].

#![no_std]

#[cfg(feature = "alloc")]
extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

// Layers, each of which uses only those before it.
mod bits;
mod clock;
mod error;
mod gc;
mod sync;

mod regions;

mod config;
mod report;
mod stats;

mod directory;

mod trace;
mod types;

mod pages;
mod roots;

mod marker;
mod sweeper;

mod evacuator;
#[cfg(feature = "alloc")]
mod inspect;
mod pacer;

mod collector;

mod heap;

#[cfg(feature = "threads")]
mod shared;

#[cfg(feature = "capi")]
pub mod capi;

#[cfg(feature = "alloc")]
pub use collector::{Verified, Violation};
pub use config::{Config, Evacuation, Mode, Pacing};
pub use error::{AllocError, Error, MAX_ALIGN, MAX_OBJECT_BYTES, ThreadName};
pub use gc::{AnyGc, Gc};
pub use heap::{Exclusive, Finalizing, FitsIn, Heap, Local, RootsIn, SendHeap, Sendable, Sharing};
#[cfg(feature = "alloc")]
pub use inspect::{Census, Hop, Origin, Retention, TypeCount};
pub use lma_derive::Managed;
pub use lma_layout as layout;
#[cfg(feature = "alloc")]
pub use regions::GlobalAllocPort;
#[cfg(all(feature = "mmap", unix))]
pub use regions::MmapPort;
pub use regions::{BufferPort, RegionPort};
pub use report::{Cause, Collection, CollectionKind, Compaction};
pub use roots::{Handle, Loan, LoanSet, Root};
#[cfg(feature = "threads")]
pub use shared::{Mutator, Shared, SharedHeap};
pub use stats::Stats;
pub use trace::{Trace, Tracer, for_each_handle};
#[cfg(target_has_atomic = "64")]
pub use types::AtomicGc;
#[cfg(feature = "std")]
pub use types::WeakMap;
pub use types::{
    Ephemeron, Fields, FieldsMut, Managed, Object, Record, Unsplit, View, ViewMut, Weak,
};

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;
