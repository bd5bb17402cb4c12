//! The driver: runs the workloads on lma and its peers, and writes tables and plots.

mod calls;
mod collector;
mod contest;
mod report;
mod schedule;
mod worker;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::{Parser, ValueEnum};
use lma_peers::{Workload, name};

use collector::Collector;
use contest::Contest;
use schedule::Schedule;
use worker::{Failure, Profile};

/// The builds and sizes of a wide workload, unless the command line names one.
const WIDE_SETTINGS: [(Profile, f64); 5] = [
    (Profile::Release, 0.1),
    (Profile::Release, 1.0),
    (Profile::Release, 10.0),
    (Profile::NoLto, 1.0),
    (Profile::Dev, 0.1),
];

/// Compares lma with other garbage collectors, on Linux.
///
/// Prints Markdown tables, and writes them to results.md, beside time.svg, memory.svg and
/// pauses.svg. Those of the wide workloads go to wide.md. Boehm needs libgc-dev. The first two
/// examples below renew the figures in the docs.
///
/// A wide workload runs in a release build at a tenth of its size, at its size and at ten times
/// that, without LTO at its size, and in a debug build at a tenth. --scale or --profile picks one.
#[derive(Parser)]
#[command(after_help = "Examples:
  cargo run --release -- --out ../../docs/figures
  cargo run --release -- --out ../../docs/figures --wide
  cargo run --release -- --out ../../docs/figures --calls
  cargo run --release -- trees churn --collectors lma,boehm --runs 3
  cargo run --release -- splay --profile no-lto --scale 10")]
struct Options {
    /// The workloads to run [default: all but the wide ones]
    workloads: Vec<Workload>,

    /// Runs the wide workloads, which lma has not been tuned to
    #[arg(long, conflicts_with = "workloads")]
    wide: bool,

    /// Times each function of lma's C interface instead, and writes calls.md
    #[arg(long, conflicts_with_all = ["workloads", "wide", "collectors", "runs", "scale", "profile"])]
    calls: bool,

    /// Runs only these collectors, separated by commas
    #[arg(long, value_delimiter = ',')]
    collectors: Vec<Collector>,

    /// How often to run each collector [default: 5; for wide workloads 3]
    #[arg(long, value_name = "N")]
    runs: Option<NonZeroUsize>,

    /// Multiplies the sizes; trees grow by the nearest power of two [default: 1]
    #[arg(long, value_name = "F", value_parser = parse_scale)]
    scale: Option<f64>,

    /// How to build the workers [default: release]
    #[arg(long)]
    profile: Option<Profile>,

    #[command(flatten)]
    schedule: Schedule,

    /// Where to write the tables and plots [default: target/figures]
    #[arg(long, value_name = "DIRECTORY")]
    out: Option<PathBuf>,
}

fn parse_scale(text: &str) -> Result<f64> {
    let scale = text.parse()?;
    // Below this, trees have no depth. Above it, tables outgrow the random numbers' 32 bits.
    ensure!((0.001..=100.0).contains(&scale), "must be from 0.001 to 100");
    Ok(scale)
}

/// The chosen values in their usual order, or those that `by_default` accepts if none was chosen.
fn selection<T: ValueEnum + Copy + PartialEq>(
    chosen: &[T],
    by_default: impl Fn(T) -> bool,
) -> impl Iterator<Item = T> {
    let all = T::value_variants().iter().copied();
    all.filter(
        move |value| if chosen.is_empty() { by_default(*value) } else { chosen.contains(value) },
    )
}

impl Options {
    fn contests(&self) -> Result<Vec<Contest>> {
        let mut contests = Vec::new();
        for workload in selection(&self.workloads, |workload| workload.is_wide() == self.wide) {
            for (profile, scale) in self.settings(workload) {
                let collectors = selection(&self.collectors, |it| it.runs_by_default(workload));
                let rounds = self.rounds(workload);
                contests.push(Contest::new(workload, (profile, scale), rounds, collectors));
            }
        }
        contests.retain(|contest| !contest.entries.is_empty());
        ensure!(!contests.is_empty(), "none of these collectors can run these workloads");
        Ok(contests)
    }

    fn settings(&self, workload: Workload) -> Vec<(Profile, f64)> {
        match (self.profile, self.scale) {
            (None, None) if workload.is_wide() => WIDE_SETTINGS.into(),
            (profile, scale) => vec![(profile.unwrap_or(Profile::Release), scale.unwrap_or(1.0))],
        }
    }

    fn rounds(&self, workload: Workload) -> usize {
        self.runs.map_or(if workload.is_wide() { 3 } else { 5 }, NonZeroUsize::get)
    }
}

fn main() -> Result<()> {
    let options = Options::parse();
    let mut contests = options.contests()?;
    let directory = options.out.unwrap_or(worker::target_directory()?.join("figures"));
    // Before the runs, so that a bad path does not waste them.
    let report = report::Report::create(directory)?;
    if options.calls {
        return report.calls(&calls::time()?);
    }
    options.schedule.run(&mut contests)?;
    report.write(&contests, &options.schedule)?;

    for contest in &contests {
        for entry in contest.entries.iter().filter(|entry| !entry.collector.is_peer()) {
            if let Err(failure @ Failure::Crashed(_)) = entry.runs {
                bail!("{} on {}: {failure}", name(entry.collector), name(contest.workload));
            }
        }
    }
    Ok(())
}
