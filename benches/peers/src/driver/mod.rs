//! What the drivers share: running workers in turns, checking their checksums, and printing tables.

mod table;
mod worker;

use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};

pub use table::{print_table, verdict};
pub use worker::Worker;

/// The options that every driver has.
#[derive(Args)]
pub struct Schedule {
    /// How often to run each workload on each collector
    #[arg(long, value_name = "N", default_value = "3")]
    runs: NonZeroUsize,

    /// Multiplies the sizes; trees grow by the nearest power of two
    #[arg(long, value_name = "F", default_value = "1", value_parser = parse_scale)]
    pub scale: f64,

    /// Stops a run that takes longer, set-up included, and does not repeat it
    #[arg(long, value_name = "SECONDS", default_value = "60")]
    pub time_limit: u64,
}

fn parse_scale(text: &str) -> Result<f64> {
    let scale = text.parse()?;
    // Beyond this, tables outgrow the random numbers' 32 bits.
    ensure!(scale > 0.0 && scale <= 100.0, "must be above 0 and at most 100");
    Ok(scale)
}

/// The chosen values in their usual order, or all of them if none was chosen.
pub fn selection<T: ValueEnum + PartialEq>(chosen: &[T]) -> impl Iterator<Item = T> {
    T::value_variants().iter().filter(|value| chosen.is_empty() || chosen.contains(value)).cloned()
}

/// The figures of one run, or the medians of several.
#[derive(Clone, Copy)]
pub struct Sample {
    pub seconds: f64,
    /// Peak resident memory of the whole process, set-up included.
    pub peak_mib: f64,
}

/// The runs of one workload, at one size, on one collector.
pub struct Series<'w> {
    worker: &'w Worker,
    workload: String,
    sizes: Vec<usize>,
    /// `None` once a run has been stopped.
    samples: Option<Vec<Sample>>,
}

impl<'w> Series<'w> {
    pub fn new(worker: &'w Worker, workload: impl ValueEnum, sizes: Vec<usize>) -> Self {
        Self { worker, workload: crate::name(workload), sizes, samples: Some(Vec::new()) }
    }

    /// The medians of a series that has been run, or `None` if it ran out of time.
    pub fn medians(&self) -> Option<Sample> {
        let samples = self.samples.as_ref()?;
        let median = |figure: fn(&Sample) -> f64| {
            let mut values: Vec<_> = samples.iter().map(figure).collect();
            values.sort_by(f64::total_cmp);
            values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
        };
        Some(Sample { seconds: median(|run| run.seconds), peak_mib: median(|run| run.peak_mib) })
    }
}

impl Schedule {
    /// The series take turns, so that a change in the machine's load falls on all of them alike.
    ///
    /// # Errors
    ///
    /// If a worker fails, or two runs of a workload at one size have different checksums.
    pub fn run(&self, mut all: Vec<&mut Series<'_>>) -> Result<()> {
        let Self { runs, time_limit, .. } = *self;
        let mut references = HashMap::new();
        for run in 1..=runs.get() {
            for Series { worker, workload, sizes, samples } in all.iter_mut().map(|it| &mut **it) {
                let Some(so_far) = samples else { continue };
                let collector = &worker.name;
                let outcome = worker
                    .run(workload, sizes, Duration::from_secs(time_limit))
                    .with_context(|| format!("{workload} failed on {collector}"))?;
                eprint!("{run}/{runs} {workload:<10} {collector:<22} ");
                let Some((sample, checksum)) = outcome else {
                    eprintln!("stopped");
                    *samples = None;
                    continue;
                };
                eprintln!("{:7.3} s", sample.seconds);

                let job = (workload.clone(), sizes.clone());
                let (first, expected) = *references.entry(job).or_insert((collector, checksum));
                ensure!(
                    checksum == expected,
                    "{workload}: {collector} has checksum {checksum}, but {first} has {expected}"
                );
                so_far.push(sample);
            }
        }
        Ok(())
    }
}
