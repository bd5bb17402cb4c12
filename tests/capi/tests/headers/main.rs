//! The headers compile in C and in C++, and agree with what the libraries export.

mod mirror;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use lma_capi_tests::{Program, cc, cxx, libraries, run, scratch, workspace};
use mirror::Mirror;

const STRICT: [&str; 2] = ["-Wconversion", "-Wsign-conversion"];

fn read(path: &str) -> String {
    fs::read_to_string(workspace().join(path)).unwrap()
}

fn source(name: &str) -> PathBuf {
    workspace().join("tests/capi/tests/headers").join(name)
}

fn write(name: &str, text: &str) -> PathBuf {
    let path = scratch("headers").join(name);
    fs::write(&path, text).unwrap();
    path
}

fn check_syntax(mut compiler: Command, source: &Path) {
    run(compiler.args(STRICT).arg("-fsyntax-only").arg(source));
}

#[test]
fn each_header_compiles_alone_and_twice() {
    let headers = Vec::from_iter(fs::read_dir(workspace().join("lma-gc/include")).unwrap());
    assert!(!headers.is_empty());
    for header in headers {
        let include = format!("#include {:?}\n", header.unwrap().file_name()).repeat(2);
        check_syntax(cc(), &write("alone.c", &include));
        check_syntax(cxx(), &write("alone.cpp", &format!("extern \"C\" {{\n{include}}}\n")));
    }
}

#[test]
fn the_table_format_is_that_of_the_header_writer() {
    assert!(read("lma-gc/include/lma_gc_table.h") == read("lma-layout/include/lma_gc_table.h"));
}

#[test]
fn the_specified_calls_have_their_signatures() {
    check_syntax(cc(), &source("specified.c"));
}

#[test]
fn the_describing_macros_work_in_c_and_in_cxx() {
    let as_cxx = write("described.cpp", &fs::read_to_string(source("described.c")).unwrap());
    for (mut compiler, source) in [(cc(), source("described.c")), (cxx(), as_cxx)] {
        compiler.args(STRICT);
        run(&mut Program::build_with(compiler, "described", [source]).command());
    }
}

fn declared_functions() -> BTreeSet<String> {
    let code = run(cc().arg("-E").arg(workspace().join("lma-gc/include/lma_gc.h")));
    let words = code.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    words.filter(|word| word.starts_with("LMA_")).map(String::from).collect()
}

#[test]
fn the_shared_library_exports_exactly_what_is_declared() {
    let symbols = run(Command::new("nm")
        .args(["--dynamic", "--defined-only", "--format=just-symbols"])
        .arg(libraries().join("liblma_gc.so")));
    assert_eq!(BTreeSet::from_iter(symbols.lines().map(String::from)), declared_functions());
}

#[test]
fn signatures_layouts_and_values_are_those_of_the_rust_side() {
    check_syntax(cc(), &write("mirror.c", &Mirror::of_library().code));
}

#[test]
fn both_sides_have_the_same_constants() {
    let only_in_c = ["LMA_NULL", "LMA_GC_NULL_REF", "LMA_GC_CONFIG_INIT"];
    let macros = run(cc().args(["-E", "-dM"]).arg(workspace().join("lma-gc/include/lma_gc.h")));
    let declared: BTreeSet<_> = macros
        .lines()
        .filter_map(|line| line.split(' ').nth(1))
        .filter(|name| name.starts_with("LMA_") && !name.ends_with("_H") && !name.contains('('))
        .filter(|name| !only_in_c.contains(name))
        .map(String::from)
        .collect();
    assert_eq!(declared, Mirror::of_library().constants);
}
