//! C headers from derived types, and C code that walks real objects by their tables.

#![cfg(unix)]

mod walker;

use std::fmt::Debug;

use lma_gc::layout::{HeaderError, c_header};
use lma_gc::{AnyGc, AtomicGc, Gc, Managed};
use lma_tests::{Sample, both_layouts, record, variants};

use crate::walker::check_walks;

#[derive(Managed, Debug)]
#[repr(C, u8)]
enum Value {
    Nil,
    Number(u64),
    Text(Gc<str>),
    Pair { tag: u8, left: AnyGc, right: Option<Gc<Value>> },
}

variants!([] Value { Nil {}, Number { 0 }, Text { 0 }, Pair { tag, left, right } });

#[derive(Managed, Debug)]
#[repr(i16)]
enum Instruction {
    Halt = -1,
    Load(u8, Value) = 300,
}

variants!([] Instruction { Halt {}, Load { 0, 1 } });

both_layouts! { chosen_types
    [
        struct Entry<K, const N: usize> { hash: u64, key: K, values: [Value; N] }
        struct Root {
            flag: bool,
            parent: Option<Gc<Root>>,
            atomics: [AtomicGc<Value>; 2],
            wide: i128,
            inline: Entry<Gc<str>, 2>,
            grid: [[(u8, Option<Gc<u8>>); 2]; 2],
            entry: Gc<Entry<f32, 1>>,
            table: Gc<[Entry<AnyGc, 1>]>,
            code: Gc<[Instruction]>
        }
        struct Named { id: u32, entry: Entry<String, 1> }
    ]
    record!([K: Sample + Managed + Debug, const N: usize] Entry<K, N> { hash, key, values });
    record!([] Root { flag, parent, atomics, wide, inline, grid, entry, table, code });

    #[test]
    fn c_finds_the_same_edges() {
        check_walks::<Root>(if Root::DESCRIPTOR.is_split() { "split" } else { "whole" });
    }

    #[test]
    fn a_field_that_c_cannot_represent_is_named() {
        let Err(HeaderError::Unrepresentable(refusal)) = c_header("demo", &[Named::DESCRIPTOR]) else {
            panic!("a `String` was accepted");
        };
        assert_eq!(refusal.field.as_deref(), Some("entry.key"));
    }

    pub fn fingerprints() -> [u64; 3] {
        [<Entry<u8, 1>>::DESCRIPTOR, <Entry<u8, 2>>::DESCRIPTOR, <Entry<AnyGc, 1>>::DESCRIPTOR]
            .map(|ty| ty.fingerprint())
    }
}

#[test]
fn arguments_and_layout_change_the_fingerprint() {
    let all = [chosen_types::whole::fingerprints(), chosen_types::split::fingerprints()];
    assert_eq!(std::collections::BTreeSet::from_iter(all.as_flattened()).len(), 6);
}

#[allow(clippy::type_complexity, clippy::large_enum_variant, reason = "the types are random")]
mod random_types {
    use super::*;

    macro_rules! each_type {
        ($($name:ident $check:ident $ty:ty,)*) => {
            #[derive(Managed)]
            #[repr(u8)]
            enum Root {
                $($name(Gc<$ty>)),*
            }

            variants!([] Root { $($name { 0 }),* });
        };
    }

    include!(concat!(env!("OUT_DIR"), "/c_types.rs"));

    #[test]
    fn c_finds_the_same_edges() {
        check_walks::<Root>("random");
    }
}
