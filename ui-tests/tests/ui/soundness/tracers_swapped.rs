//! A tracer holds borrows of what it has put off, so a scanner must not trade it for another.

use std::cell::RefCell;

use lma_gc::{Trace, Tracer};

struct Thief<'t, 'a>(RefCell<&'t mut Tracer<'a>>);

impl Trace for Thief<'_, '_> {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        std::mem::swap(*self.0.borrow_mut(), tracer);
    }
}

fn main() {}
