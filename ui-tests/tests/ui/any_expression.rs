//! Syn parses these only with a feature that the derive does without. In an ordinary test, another
//! crate could be enabling it.

use lma_gc::layout::Shape;
use lma_gc::{Gc, Heap, Managed};

#[derive(Managed)]
struct Buffer<const N: usize = { 2 * 2 }>([u8; N], [u8; if usize::BITS > 8 { 3 } else { 1 }]);

#[derive(Managed)]
#[managed(split, bound = "T: Managed, [T; if true { 1 } else { 2 }]: Sized")]
struct Arguments<T, const N: usize = { if true { 5 } else { 0 } }>
where
    Buffer<{ let n = 1; n }>: Sized,
{
    next: Option<Gc<Self>>,
    nested: [[T; N]; match 1 { 1 => 2, _ => 0 }],
    buffer: Buffer<{ [1, 9][0] }>,
}

macro_rules! through_a_macro {
    ($block:block, $value:expr, $ty:ty) => {
        #[derive(Managed)]
        #[repr(u8)]
        #[expect(dead_code)]
        enum Choice {
            First(Buffer<$block>, [u8; $value], $ty) = $value,
            Second { bytes: [u8; $block] } = if true { 7 } else { 8 },
            Third = { let n = 9; n },
        }
    };
}

through_a_macro!({ let n = 2; n }, if true { 3 } else { 4 }, [u8; if true { 1 } else { 2 }]);

fn main() {
    assert_eq!(<Buffer>::DESCRIPTOR.layout.size(), 7);

    let heap = Heap::new();
    let (nested, buffer) = ([[1u8; 5]; 2], Buffer([2], [3; 3]));
    let object: Gc<Arguments<u8>> = heap.alloc(Arguments { next: None, nested, buffer });
    assert_eq!(heap.view(object).nested(), &nested);

    let Shape::Enum(choice) = &Choice::DESCRIPTOR.shape else { panic!("`Choice` is an enum") };
    assert!(choice.variants.iter().map(|variant| variant.discriminant).eq([3, 7, 9]));
}
