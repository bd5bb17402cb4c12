//! Runs the Rust examples of the manual as doctests. `tests/contract.rs` fails if a page is left
//! out.
//!
//! A build script could find the pages, but then each edit of one would rebuild every test.

macro_rules! pages {
    ($($name:ident: $path:literal,)*) => {$(
        #[doc = include_str!(concat!("../../", $path))]
        mod $name {}
    )*};
}

pages! {
    readme: "README.md",
    architecture: "docs/architecture.md",
    c: "docs/c.md",
    c_tables: "docs/c-tables.md",
    comparison: "docs/comparison.md",
    contract: "docs/contract.md",
    derive: "docs/derive.md",
    guide: "docs/guide.md",
    leaks: "docs/leaks.md",
    memory: "docs/memory.md",
    modes: "docs/modes.md",
    performance: "docs/performance.md",
    split: "docs/split.md",
    threads: "docs/threads.md",
    traces: "docs/traces.md",
    weak: "docs/weak.md",
    derive_macro: "lma-derive/src/managed.md",
}
