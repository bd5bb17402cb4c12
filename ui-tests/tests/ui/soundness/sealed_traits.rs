//! Each of these traits is safe to implement, and unsafe code relies on it.

use std::rc::Rc;

use lma_gc::{Exclusive, FitsIn, RootsIn, Sendable, Shared};

struct Unsendable(Rc<u8>);

impl Exclusive for Shared {}
impl FitsIn<Sendable> for Unsendable {}
impl RootsIn<Shared> for Unsendable {}

fn main() {}
