//! Runs the contests in rounds, so that a change in the machine's load falls on all alike.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use clap::Args;
use lma_peers::{Group, Run, Variant, name};

use crate::collector::Collector;
use crate::contest::{Contest, Entry};
use crate::worker::{self, Failure, Worker};

#[derive(Args)]
pub struct Schedule {
    /// Stops a run that takes longer, set-up included, and does not repeat it
    #[arg(long, value_name = "SECONDS", default_value = "30")]
    pub time_limit: u64,

    /// Reports processor time for work on one thread, which a busy machine disturbs less
    #[arg(long)]
    pub cpu_time: bool,
}

impl Schedule {
    /// # Errors
    ///
    /// If a worker does not build, or two runs in a contest have different checksums.
    pub fn run(&self, contests: &mut [Contest]) -> Result<()> {
        let entries = contests.iter().flat_map(|contest| &contest.entries);
        let missing = Worker::build_all(&entries.map(|entry| entry.worker).collect())?;
        let entries = contests.iter_mut().flat_map(|contest| &mut contest.entries);
        for entry in entries.filter(|entry| missing.contains(&entry.worker)) {
            entry.runs = Err(Failure::Missing);
        }

        let start = Instant::now();
        let rounds = contests.iter().map(|contest| contest.rounds).max().unwrap_or(0);
        for round in 0..rounds {
            let turns = turns(contests, round);
            for (turn, &(contest, entry)) in turns.iter().enumerate() {
                let (contest, elapsed) = (&mut contests[contest], start.elapsed().as_secs());
                eprint!("[{elapsed:3} s] round {}/{rounds}, ", round + 1);
                eprint!("run {:3}/{:<3} ", turn + 1, turns.len());
                let outcome = self.run_once(contest, &contest.entries[entry])?;
                contest.record(entry, outcome)?;
            }
        }
        Ok(())
    }

    fn run_once(&self, contest: &Contest, entry: &Entry) -> Result<Result<Run, Failure>> {
        let (workload, collector) = (name(contest.workload), name(entry.collector));
        let setting = format!("{}x {}", contest.scale, name(contest.profile));
        eprint!("{workload:<15} {setting:<12} {collector:<22} ");

        let mut command = entry.worker.command()?;
        command.arg(&workload).args(contest.sizes().iter().map(usize::to_string));
        command.envs(entry.collector.variant().map(|variant| (Variant::VARIABLE, name(variant))));
        let mut outcome = worker::run(&mut command, Duration::from_secs(self.time_limit))
            .with_context(|| format!("cannot run {workload} on {collector}"))?;
        match &mut outcome {
            Ok(run) => {
                let is_parallel = contest.workload.group() == Group::Threaded
                    || entry.collector == Collector::LmaTwoMarkers;
                if self.cpu_time && !is_parallel {
                    run.seconds = run.processor_seconds;
                }
                eprintln!("{:7.3} s {:5} MiB", run.seconds, run.peak_kib / 1024);
            }
            Err(failure) => eprintln!("{failure}"),
        }
        Ok(outcome)
    }
}

/// The indices of the contest and the entry for each run of a round.
fn turns(contests: &[Contest], round: usize) -> Vec<(usize, usize)> {
    let mut turns = Vec::new();
    for (index, contest) in contests.iter().enumerate() {
        let due = contest.entries.iter().enumerate().filter(|(_, it)| contest.is_due(it, round));
        let mut due: Vec<_> = due.map(|(entry, _)| (index, entry)).collect();
        // On a virtual machine, the first to use much memory waits for the host to provide it.
        let first = round % due.len().max(1);
        due.rotate_left(first);
        turns.extend(due);
    }
    turns
}
