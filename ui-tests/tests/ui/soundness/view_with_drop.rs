//! Such a destructor would run within `into_fields`, while the fields are borrowed already.

use lma_gc::{Managed, ViewMut};

#[derive(Managed)]
struct Number(u64);

impl Drop for ViewMut<'_, Number> {
    fn drop(&mut self) {}
}

fn main() {}
