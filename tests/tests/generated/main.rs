//! Scanner, oracle, offsets and accessors agree on the random types that the build script writes.

#![allow(clippy::type_complexity, clippy::large_enum_variant, reason = "the types are random")]
#![allow(
    clippy::vec_box,
    clippy::box_collection,
    clippy::redundant_allocation,
    reason = "likewise"
)]

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt::Debug;
use std::rc::Rc;
use std::sync::Mutex;

use lma_gc::{AnyGc, Gc, Managed};
use lma_tests::Sample;

macro_rules! each_type {
    ($($name:ident $check:ident $ty:ty,)*) => {
        #[test]
        fn every_random_type_passes_its_checks() {
            let checks: &[(&str, fn() -> usize)] = &[$((stringify!($ty), lma_tests::$check::<$ty>)),*];
            let holders = checks.iter().filter(|(name, check)| {
                println!("checking {name} in {}/any_types.rs", env!("OUT_DIR"));
                check() > 0
            });
            assert!(holders.count() > checks.len() / 2, "most types should hold handles");
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/any_types.rs"));
