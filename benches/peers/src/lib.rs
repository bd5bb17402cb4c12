//! The workloads, and the protocol between the driver and its workers.
//!
//! A worker is a program that runs one workload on one collector. Its arguments are a [`Workload`]
//! and that workload's [sizes](Workload::sizes), and it prints a [`Timed`] checksum. In Rust, its
//! `main` calls [`serve`] or [`serve_shared`]. The [`wide`] workloads have workers of their own.

pub mod driver;
mod random;
pub mod wide;
pub mod workloads;

use std::fmt;
use std::str::FromStr;
use std::time::Instant;

use anyhow::Context;
use clap::{Parser, ValueEnum};

use workloads::{Collector, SharedTrees};

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Workload {
    /// The Benchmarks Game's binary-trees
    Trees,
    /// Ellis, Kovac and Boehm's GCBench
    Gcbench,
    /// Two-object cycles that die at once
    Cycles,
    /// Random replacements in a large table of records
    Churn,
    /// Full collections of a random graph
    MarkGraph,
    /// Full collections of a random graph with 256-byte payloads
    MarkFat,
    /// Full collections of a shuffled list
    MarkList,
    /// Pre-order sums of a tree, without collection
    WalkTree,
    /// Laps of a shuffled list, without collection
    WalkList,
    /// Binary-trees on one thread of a shared heap
    #[value(name = "threads-1")]
    Threads1,
    /// The same work, divided between 2 threads
    #[value(name = "threads-2")]
    Threads2,
    /// The same work, divided among 64 threads
    #[value(name = "threads-64")]
    Threads64,
}

impl Workload {
    /// The workload's parameters, in the order that its function in [`workloads`] takes them.
    ///
    /// `scale` multiplies numbers of objects, to the nearest power of two where they follow from a
    /// depth. It leaves numbers of repetitions alone.
    pub fn sizes(self, scale: f64) -> Vec<usize> {
        let count = |base: usize| ((base as f64 * scale).round() as usize).max(1);
        let depth = |base: usize| (base as f64 + scale.log2()).round() as usize;
        match self {
            Self::Trees => vec![depth(18)],
            Self::Gcbench => vec![depth(16), count(500_000)],
            Self::Cycles => vec![count(5_000_000)],
            Self::Churn => vec![count(500_000), count(100_000), count(10_000_000)],
            Self::MarkGraph => vec![count(2_000_000), 5],
            Self::MarkFat | Self::MarkList => vec![count(1_000_000), 5],
            Self::WalkTree => vec![count(1_000_000), 50],
            Self::WalkList => vec![count(1_000_000), 10],
            Self::Threads1 => vec![depth(18), 1],
            Self::Threads2 => vec![depth(18), 2],
            Self::Threads64 => vec![depth(18), 64],
        }
    }

    /// Whether it needs a heap that threads can share.
    pub fn is_threaded(self) -> bool {
        matches!(self, Self::Threads1 | Self::Threads2 | Self::Threads64)
    }
}

/// A workload's or a collector's name, as on the command line.
pub fn name(value: impl ValueEnum) -> String {
    value.to_possible_value().expect("no variant is skipped").get_name().into()
}

/// A workload's answer, on which all collectors must agree, and how long its timed part took.
#[derive(Clone, Copy, Debug)]
pub struct Timed {
    pub seconds: f64,
    pub checksum: u64,
}

impl Timed {
    fn run(work: impl FnOnce() -> u64) -> Self {
        let start = Instant::now();
        let checksum = work();
        Self { seconds: start.elapsed().as_secs_f64(), checksum }
    }
}

impl fmt::Display for Timed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.seconds, self.checksum)
    }
}

impl FromStr for Timed {
    type Err = anyhow::Error;

    fn from_str(line: &str) -> anyhow::Result<Self> {
        let (seconds, checksum) =
            line.trim().split_once(' ').context("expected seconds and a checksum")?;
        Ok(Self { seconds: seconds.parse()?, checksum: checksum.parse()? })
    }
}

/// Runs one workload, then prints its seconds and its checksum.
#[derive(Parser)]
struct Job<W: ValueEnum + Send + Sync + 'static> {
    #[arg(value_enum)]
    workload: W,
    sizes: Vec<usize>,
}

/// Runs the job that the command line names. `run` gives `None` for one that it does not know.
fn serve_with<W>(run: impl FnOnce(W, &[usize]) -> Option<Timed>) -> anyhow::Result<()>
where
    W: ValueEnum + Copy + Send + Sync + 'static,
{
    let Job { workload, sizes } = Job::parse();
    let timed = run(workload, &sizes)
        .with_context(|| format!("cannot run {} with the sizes {sizes:?}", name(workload)))?;
    println!("{timed}");
    Ok(())
}

/// Runs the job that the command line names on `C`.
pub fn serve<C: Collector>() -> anyhow::Result<()> {
    use workloads::*;

    serve_with(|workload, sizes| {
        Some(match (workload, sizes) {
            (Workload::Trees, &[depth]) => trees::<C::Trees>(depth),
            (Workload::Gcbench, &[depth, array_len]) => gcbench::<C::GcBench>(depth, array_len),
            (Workload::Cycles, &[pairs]) => cycles::<C::Cycles>(pairs),
            (Workload::Churn, &[slots, old, steps]) => churn::<C::Churn>(slots, old, steps),
            (Workload::MarkGraph, &[nodes, rounds]) => mark::<C::Graph<4, 1>>(nodes, rounds),
            (Workload::MarkFat, &[nodes, rounds]) => mark::<C::Graph<2, 32>>(nodes, rounds),
            (Workload::MarkList, &[nodes, rounds]) => mark::<C::Graph<1, 1>>(nodes, rounds),
            (Workload::WalkTree, &[nodes, laps]) => walk_tree::<C::SumTree>(nodes, laps),
            (Workload::WalkList, &[nodes, laps]) => walk_list::<C::Graph<1, 1>>(nodes, laps),
            _ => return None,
        })
    })
}

/// Runs the job that the command line names on a shared heap, which knows only trees.
pub fn serve_shared<T: SharedTrees>() -> anyhow::Result<()> {
    serve_with(|workload, sizes| match (workload, sizes) {
        (Workload::Trees, &[depth]) => Some(workloads::trees::<T>(depth)),
        (_, &[depth, threads]) if workload.is_threaded() => {
            Some(workloads::threads::<T>(depth, threads))
        }
        _ => None,
    })
}
