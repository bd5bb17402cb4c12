//! What a listing shows.

#![cfg(feature = "alloc")]

mod common;

use common::zoo::*;
use common::*;

#[track_caller]
fn lists<T: Described>(expected: &str) {
    let listing = format!("\n{}", T::DESCRIPTOR.listing());
    assert!(listing == expected, "{listing}");
}

#[test]
fn a_struct_shows_padding_and_opens_what_holds_references() {
    record!(#[repr(C)] Link { weight: u16, to: Ref<Str, false> });
    record!(
        #[repr(C)]
        Frame { id: u8, links: [Link; 2], gaps: Gaps, last: u8 }
    );
    lists::<Frame>(
        "
offset   size  Frame: size 56, align 8
     0      1  id: u8
     1      7  (padding)
     8     32  links: [Link; 2]
     8     16    [0..2]: Link
     8      2      weight: u16
    10      6      (padding)
    16      8      to: Ref<Str, false> -> str (strong)
    40      8  gaps: Gaps
    48      1  last: u8
    49      7  (padding)
",
    );
}

#[test]
fn a_split_struct_shows_both_columns_in_memory_order() {
    record!(Star { lit: bool => Payload, next: Any => Topology, mass: f64 => Payload });
    lists::<Star>(
        "
Star: split
offset   size  topology: size 8, align 8
     0      8  next: Any -> any type (strong, nullable)
offset   size  payload: size 16, align 8
     0      8  mass: f64
     8      1  lit: bool
     9      7  (padding)
",
    );
}

#[test]
fn a_slice_of_tagged_enums_shows_each_variant() {
    choice!(#[repr(C, u8)] Value[u8, true] { Nil {} = 0, Edge { to: Any } = 1 });
    lists::<Slice<Value>>(
        "
offset   size  Slice<Value>: size 8, align 8
     0      8  length: usize
     8     16  [0..length]: Value
                 Nil = 0
     8      1      (tag): u8
     9     15      (padding)
                 Edge = 1
     8      1      (tag): u8
     9      7      (padding)
    16      8      to: Any -> any type (strong, nullable)
",
    );
}

#[test]
fn an_untagged_enum_shows_no_offsets() {
    choice!(Tree { Node { children: Vec<Tree>, hidden: Hidden } = 0 });
    lists::<Tree>(
        "
offset   size  Tree: size 48, align 8
               Node = 0
     ?     24    children: Vec<Tree> (holds references)
     ?     24    hidden: Hidden (hand-written scanner)
",
    );
}

#[test]
fn an_invalid_descriptor_lists_its_flaw() {
    let ty = forge::with_fields::<Aligned>(|fields| fields[0].offset = usize::MAX);
    assert_eq!(ty.listing().to_string(), format!("{}\n", ty.validate().unwrap_err()));
}
