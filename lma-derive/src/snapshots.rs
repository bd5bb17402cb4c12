//! Holds the expansion of each `snapshots/NAME.rs` equal to `snapshots/NAME.expanded.rs`, so that a
//! change to the generated code shows in review.
//!
//! After a deliberate change, run `SNAPSHOTS=overwrite cargo test -p lma-derive --lib`.

use std::path::Path;
use std::{env, fs};

#[track_caller]
fn check(name: &str) {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("snapshots/{name}.rs"));
    let snapshot = source.with_extension("expanded.rs");
    let input = syn::parse_str(&fs::read_to_string(source).unwrap()).unwrap();
    let actual = prettyplease::unparse(&syn::parse2(crate::derive(&input)).unwrap());
    if env::var_os("SNAPSHOTS").is_some_and(|mode| mode == "overwrite") {
        fs::write(&snapshot, &actual).unwrap();
    }
    assert!(
        fs::read_to_string(&snapshot).unwrap().lines().eq(actual.lines()),
        "the expansion differs from {}: rerun with SNAPSHOTS=overwrite and read the difference",
        snapshot.display()
    );
}

#[test]
fn plain_struct() {
    check("plain_struct");
}

#[test]
fn split_generic_struct() {
    check("split_generic_struct");
}

#[test]
fn tagged_enum() {
    check("tagged_enum");
}
