//! Looks for a trace that fails.

use std::path::Path;
use std::{fs, io};

use proptest::test_runner::{
    Config, RngSeed, TestCaseError, TestError, TestRunner, contextualize_config,
};

use crate::{Failure, Trace, shrink, traces};

/// A trace that fails, cut down as far as it goes.
#[derive(Clone, Debug)]
pub struct Counterexample {
    /// The shrunk trace.
    pub trace: Trace,
    /// How that fails.
    pub failure: Failure,
}

impl Counterexample {
    /// Shrinks `trace`, unless it passes `test`.
    pub fn of(trace: &Trace, test: impl Fn(&Trace) -> Result<(), Failure>) -> Option<Self> {
        let mut failure = test(trace).err()?;
        let trace = shrink(trace, |trace| test(trace).map_err(|latest| failure = latest).is_err());
        Some(Self { trace, failure })
    }

    /// The text of the trace, with the failure as a comment at its end.
    pub fn text(&self) -> String {
        format!("{}# {}\n", self.trace, self.failure.to_string().replace('\n', "\n# "))
    }

    /// Writes [`text`](Self::text) to a file.
    ///
    /// # Errors
    ///
    /// If the file cannot be written.
    pub fn save(&self, path: &Path) -> io::Result<()> {
        fs::write(path, self.text())
    }
}

/// Gives `test` that many random traces of up to `steps` steps, until one fails.
///
/// They are the same on each run. `PROPTEST_RNG_SEED` picks others, and `PROPTEST_CASES` more.
pub fn explore(
    cases: u32,
    steps: usize,
    test: impl Fn(&Trace) -> Result<(), Failure>,
) -> Option<Counterexample> {
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let result = TestRunner::new(contextualize_config(config)).run(&traces(steps), |trace| {
        test(&trace).map_err(|failure| TestCaseError::fail(failure.to_string()))
    });
    match result.err()? {
        // A failure that does not recur cannot be shrunk, but is one all the same.
        TestError::Fail(reason, trace) => Counterexample::of(&trace, test)
            .or_else(|| Some(Counterexample { trace, failure: format!("once: {reason}").into() })),
        TestError::Abort(reason) => unreachable!("no trace is ever rejected: {reason}"),
    }
}
