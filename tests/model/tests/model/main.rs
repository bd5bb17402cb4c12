//! The heap against the model, and the harness against itself.

mod command;
mod faults;
mod format;
mod random;
mod saved;
mod shrinking;

use std::path::{Path, PathBuf};

use lma_model::{Failure, Trace, explore};

/// Where a test may leave a file.
fn scratch(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(name)
}

/// Fails with a shrunk trace, and saves it, if a random trace fails `test`.
#[track_caller]
fn holds(name: &str, cases: u32, steps: usize, test: impl Fn(&Trace) -> Result<(), Failure>) {
    if let Some(counterexample) = explore(cases, steps, test) {
        let path = scratch(&format!("{name}.trace"));
        let saved = counterexample.save(&path);
        panic!("{}\nSaving it as {}: {saved:?}", counterexample.text(), path.display());
    }
}

/// Parses operations that lack only their version line.
fn trace(ops: &str) -> Trace {
    format!("lma-trace 1\n{ops}").parse().unwrap()
}
