//! The C interface, and Rust's side of a heap that both languages use.
//!
//! The C functions are declared in the crate's `include` directory. Rust lets C at a heap with
//! [`Heap::with_c`](crate::Heap::with_c), and at its types with
//! [`Heap::expose`](crate::Heap::expose). Rust code that C calls gets the heap back from
//! [`Thread::heap`].

// The contract of each exported function is that of its declaration in `lma_gc.h`. They share one
// invariant, which their `unsafe` blocks call "C's promise": each pointer is null, or else is valid
// for its declared use and comes from a heap that still exists.
//
// The hot calls are written once and compiled twice. With `QUICK`, anything rare is a failure that
// has changed nothing and says nothing, so that the code needs no frame; the other copy then starts
// afresh.

mod allocation;
mod borrows;
mod collection;
mod config;
mod coordinator;
mod copier;
mod embedding;
mod fault;
mod fields;
mod name_index;
mod object;
mod registry;
mod roots;
mod table;
mod thread;
mod views;
mod weak;

pub use thread::Thread;
