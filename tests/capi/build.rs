//! Writes a Rust test for each `TEST(name)` in `tests/calls`, in a module named after its file.

use std::path::PathBuf;
use std::{env, fs};

const SOURCES: &str = "tests/calls";

fn main() {
    println!("cargo::rerun-if-changed={SOURCES}");
    // The C code that `tests/interop` loads calls the functions in the test's own executable.
    println!("cargo::rustc-link-arg-tests=-rdynamic");

    let mut modules = String::new();
    for path in fs::read_dir(SOURCES).unwrap().map(|entry| entry.unwrap().path()) {
        let source = fs::read_to_string(&path).unwrap();
        let tests: String = source
            .lines()
            .filter_map(|line| line.strip_prefix("TEST(")?.strip_suffix(')'))
            .map(|name| format!("    #[test] fn {name}() {{ super::run_in_c({name:?}) }}\n"))
            .collect();
        if !tests.is_empty() {
            modules += &format!("mod {} {{\n{tests}}}\n", path.file_stem().unwrap().display());
        }
    }
    fs::write(PathBuf::from(env::var_os("OUT_DIR").unwrap()).join("calls.rs"), modules).unwrap();
}
