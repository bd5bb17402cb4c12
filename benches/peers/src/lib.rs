//! The workloads, and the protocol between the driver in `bin/peers` and its workers.
//!
//! A worker is a program that runs one workload on one collector. Its arguments are a [`Workload`]
//! and that workload's [sizes](Workload::sizes), its environment may name a [`Variant`], and it
//! prints a [`Run`]. In Rust, its `main` calls one of the `serve` functions. In C, it includes
//! `collectors/worker.h`.

mod catalog;
mod random;
mod run;
pub mod wide;
pub mod workloads;

use std::env;

use anyhow::Context;
use clap::ValueEnum;

pub use catalog::{Group, Workload};
pub use run::Run;
use workloads::{Collector, SharedTrees};

/// A value's name, as on the command line.
pub fn name(value: impl ValueEnum) -> String {
    value.to_possible_value().expect("no variant is skipped").get_name().into()
}

/// A way to use a collector other than its usual one. It is the same for every workload.
#[derive(Clone, Copy, ValueEnum)]
pub enum Variant {
    StopTheWorld,
    Incremental,
    TwoMarkers,
    Views,
}

impl Variant {
    pub const VARIABLE: &str = "VARIANT";

    /// The one that this worker has been asked for.
    pub fn chosen() -> Option<Self> {
        let name = env::var(Self::VARIABLE).ok()?;
        Some(Self::from_str(&name, false).expect("the driver names a variant"))
    }
}

/// Runs the job that the command line names. `run` gives `None` for one that it does not know.
pub fn serve_with(run: impl FnOnce(Workload, &[usize]) -> Option<Run>) -> anyhow::Result<()> {
    // Not clap's parser, which each worker would have to optimise again when it links.
    let mut arguments = env::args().skip(1);
    let workload = arguments.next().context("expected a workload and its sizes")?;
    let workload = Workload::from_str(&workload, false).map_err(anyhow::Error::msg)?;
    let sizes: Vec<_> = arguments.map(|size| size.parse()).collect::<Result<_, _>>()?;
    let run = run(workload, &sizes)
        .with_context(|| format!("cannot run {} with the sizes {sizes:?}", name(workload)))?;
    println!("{run}");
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
            (Workload::Pauses, &[slots, old, steps]) => pauses::<C::Churn>(slots, old, steps),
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
        (_, &[depth, threads]) if workload.group() == Group::Threaded => {
            Some(workloads::threads::<T>(depth, threads))
        }
        _ => None,
    })
}
