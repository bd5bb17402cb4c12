//! Runs the workloads on lma and its peers, and prints Markdown tables of results and targets.

mod collector;
mod report;
mod targets;

use anyhow::Result;
use clap::Parser;
use lma_peers::driver::{Schedule, Series, Worker, selection};
use lma_peers::{Workload, name};

use collector::Collector;
use report::{Entry, Outcome, Results};

/// Compares lma with other garbage collectors, and prints Markdown tables.
///
/// By default each workload runs on lma and on the peers that are known to be fastest at it.
#[derive(Parser)]
struct Options {
    #[command(flatten)]
    schedule: Schedule,

    /// Runs every collector, which takes many minutes
    #[arg(long, conflicts_with = "collectors")]
    all: bool,

    /// Runs these collectors, separated by commas
    #[arg(long, value_delimiter = ',')]
    collectors: Vec<Collector>,

    /// The workloads to run [default: all]
    workloads: Vec<Workload>,
}

impl Options {
    fn pairs(&self) -> Vec<(Workload, Collector)> {
        let by_default = !self.all && self.collectors.is_empty();
        selection(&self.workloads)
            .flat_map(|workload| selection(&self.collectors).map(move |it| (workload, it)))
            .filter(|&(workload, it)| !by_default || it.supports(workload) && it.contends(workload))
            .collect()
    }
}

/// Builds the workers that the pairs need, but for Boehm's if it is not installed.
fn build_workers(pairs: &[(Workload, Collector)]) -> Result<Vec<(Collector, Worker)>> {
    let is_needed = |&collector: &Collector| {
        pairs.iter().any(|&(workload, it)| it == collector && it.supports(workload))
    };
    let in_rust: Vec<_> =
        selection(&[]).filter(|it| is_needed(it) && *it != Collector::Boehm).collect();
    let names: Vec<_> = in_rust.iter().copied().map(name).collect();
    let mut workers: Vec<_> = in_rust.into_iter().zip(Worker::build_all(&names)?).collect();
    if is_needed(&Collector::Boehm) {
        workers.extend(Worker::build_boehm()?.map(|worker| (Collector::Boehm, worker)));
    }
    Ok(workers)
}

fn main() -> Result<()> {
    let options = Options::parse();
    let (schedule, pairs) = (&options.schedule, options.pairs());
    let workers = build_workers(&pairs)?;

    let plan = |&(workload, collector): &(Workload, Collector)| {
        if !collector.supports(workload) {
            return Err(Outcome::Unsupported);
        }
        let (_, worker) =
            workers.iter().find(|(it, _)| *it == collector).ok_or(Outcome::Missing)?;
        Ok(Series::new(worker, workload, workload.sizes(schedule.scale)))
    };
    let mut plans: Vec<_> = pairs.iter().map(plan).collect();
    schedule.run(plans.iter_mut().flatten().collect())?;

    let entries = pairs.into_iter().zip(plans).map(|((workload, collector), plan)| {
        let outcome = match plan {
            Ok(series) => series.medians().map_or(Outcome::Stopped, Outcome::Measured),
            Err(reason) => reason,
        };
        Entry { workload, collector, outcome }
    });
    let results = Results(entries.collect());
    results.print();
    targets::print(&results);
    Ok(())
}
