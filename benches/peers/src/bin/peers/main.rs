//! Runs the workloads on lma and its peers, and prints a Markdown table of the results.

mod report;
mod worker;

use std::num::NonZeroUsize;

use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum};
use lma_peers::Workload;

use report::Series;
use worker::{Collector, Worker};

/// Compares lma with other garbage collectors, and prints a Markdown table.
#[derive(Parser)]
struct Options {
    /// How often to run each workload on each collector
    #[arg(long, value_name = "N", default_value = "3")]
    runs: NonZeroUsize,

    /// Multiplies the sizes; trees grow by the nearest power of two
    #[arg(long, value_name = "F", default_value = "1", value_parser = parse_scale)]
    scale: f64,

    /// The collectors to run, separated by commas [default: all]
    #[arg(long, value_delimiter = ',')]
    collectors: Vec<Collector>,

    /// The workloads to run [default: all]
    workloads: Vec<Workload>,
}

fn parse_scale(text: &str) -> Result<f64> {
    let scale = text.parse()?;
    // Beyond this, tables outgrow the random numbers' 32 bits.
    ensure!(scale > 0.0 && scale <= 1000.0, "must be above 0 and at most 1000");
    Ok(scale)
}

/// The chosen values in their usual order, or all of them if none was chosen.
fn selection<T: ValueEnum + PartialEq>(chosen: &[T]) -> impl Iterator<Item = T> {
    T::value_variants().iter().filter(|value| chosen.is_empty() || chosen.contains(value)).cloned()
}

fn main() -> Result<()> {
    let options = Options::parse();

    let mut workers = Vec::new();
    let mut missing = Vec::new();
    for collector in selection(&options.collectors) {
        match Worker::build(collector)? {
            Some(worker) => workers.push(worker),
            None => {
                eprintln!("{collector} is missing");
                missing.push(collector);
            }
        }
    }

    let mut results = Vec::new();
    for workload in selection(&options.workloads) {
        results.push((workload, measure(workload, &workers, &options)?));
    }
    report::print(&results, &missing);
    Ok(())
}

/// The workers take turns, so that a change in the machine's load falls on all of them alike.
fn measure(workload: Workload, workers: &[Worker], options: &Options) -> Result<Vec<Series>> {
    let Options { runs, scale, .. } = *options;
    let mut all: Vec<_> = workers.iter().map(|worker| Series::new(worker.collector)).collect();
    let mut reference = None;
    for run in 1..=runs.get() {
        for (worker, series) in workers.iter().zip(&mut all) {
            let collector = worker.collector;
            let sample = worker
                .run(workload, scale)
                .with_context(|| format!("{workload} failed on {collector}"))?;
            eprintln!("{workload:<10} {run}/{runs} {collector:<17} {:7.3} s", sample.timed.seconds);

            let checksum = sample.timed.checksum;
            let (first, expected) = *reference.get_or_insert((collector, checksum));
            ensure!(
                checksum == expected,
                "{workload}: {collector} has checksum {checksum}, but {first} has {expected}"
            );
            series.push(sample);
        }
    }
    Ok(all)
}
