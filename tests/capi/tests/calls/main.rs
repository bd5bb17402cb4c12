//! The calls of the C interface, tested from C. `harness.h` says how to write a test.

use std::fs;
use std::sync::LazyLock;

use lma_capi_tests::{Program, run, workspace};

static SUITE: LazyLock<Program> = LazyLock::new(|| {
    let mut arguments: Vec<_> = fs::read_dir(workspace().join("tests/capi/tests/calls"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|extension| extension == "c"))
        .collect();
    arguments.extend(["-I".into(), workspace().join("lma-layout/tests/stored")]);
    Program::build("calls", arguments)
});

fn run_in_c(test: &str) {
    run(SUITE.command().arg(test));
}

include!(concat!(env!("OUT_DIR"), "/calls.rs"));
