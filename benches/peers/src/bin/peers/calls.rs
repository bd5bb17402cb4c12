//! Runs the program that times each function of lma's C interface.

use std::process::Stdio;

use anyhow::{Context, Result, ensure};

use crate::collector::on_lma;
use crate::worker::{Profile, Worker};

pub struct Call {
    pub function: String,
    /// What the function was given, where that matters.
    pub case: String,
    pub nanoseconds: f64,
}

/// Gives the slowest first.
pub fn time() -> Result<Vec<Call>> {
    let worker = Worker { profile: Profile::Release, program: on_lma("lma_c_calls.c") };
    Worker::build_all(&[worker].into())?;
    let output = worker.command()?.stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "the timing of the C functions failed: {}", output.status);

    let lines = str::from_utf8(&output.stdout)?.lines();
    let calls = lines.map(|line| parse(line).with_context(|| format!("cannot read {line:?}")));
    let mut calls: Vec<_> = calls.collect::<Result<_>>()?;
    calls.sort_by(|a, b| b.nanoseconds.total_cmp(&a.nanoseconds));
    Ok(calls)
}

fn parse(line: &str) -> Option<Call> {
    let (function, rest) = line.split_once(' ')?;
    let (nanoseconds, case) = rest.split_once(' ')?;
    let nanoseconds = nanoseconds.parse().ok()?;
    Some(Call { function: function.into(), case: case.into(), nanoseconds })
}
