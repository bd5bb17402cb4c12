//! Parsing these needs a feature of syn. In an ordinary test, another crate could be enabling it.

use lma_gc::Managed;
use lma_gc::layout::Descriptor;

#[derive(Managed)]
struct Buffer<const N: usize = { 2 * 2 }>([u8; N], [u8; if usize::BITS > 8 { 3 } else { 1 }]);

fn main() {
    let Descriptor { layout, .. } = <Buffer>::DESCRIPTOR;
    assert_eq!(layout.size(), 7);
}
