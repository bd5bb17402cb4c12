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

/// A clean run under the sanitizers means something only if they can see into the heap.
#[test]
#[ignore = "it needs the sanitizers of `.ci/c`"]
fn the_sanitizers_report_planted_faults() {
    for (canary, fault) in
        [("read_a_freed_object", "use-after-poison"), ("overflow_an_int", "integer overflow")]
    {
        let output = SUITE.command().arg(canary).output().unwrap();
        let report = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success() && report.contains(fault), "{canary}: {report}");
    }
}

include!(concat!(env!("OUT_DIR"), "/calls.rs"));
