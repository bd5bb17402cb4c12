//! Safe code that does its worst: it must neither cause undefined behaviour nor lose an object.
//!
//! Some of these can go wrong without a failed assertion, so run them under a sanitizer too.

#![forbid(unsafe_code)]

mod barrier;
mod extremes;
mod identity;
mod reentry;
mod threads;

use lma_gc::{Managed, Trace, Tracer};

/// A scanner made from a closure.
struct Scanner<F: Fn(&mut Tracer<'_>)>(F);

impl<F: Fn(&mut Tracer<'_>)> Trace for Scanner<F> {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.0(tracer);
    }
}

/// An object with a hand-written scanner.
#[derive(Managed)]
struct Custom(#[managed(trace)] Box<dyn Trace>);

impl Custom {
    fn new(scan: impl Fn(&mut Tracer<'_>) + 'static) -> Self {
        Self(Box::new(Scanner(scan)))
    }
}

/// An object that runs a closure when it is dropped.
#[derive(Managed)]
struct OnDrop(#[managed(skip)] Box<dyn Fn() + Send + Sync>);

impl Drop for OnDrop {
    fn drop(&mut self) {
        self.0();
    }
}
