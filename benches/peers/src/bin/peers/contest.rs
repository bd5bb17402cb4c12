//! One workload at one size on several collectors, and the medians of their runs.

use anyhow::{Result, ensure};
use lma_peers::{Run, Workload, name};

use crate::collector::Collector;
use crate::worker::{Failure, Profile, Worker};

/// A peer that takes this many times as long as the fastest one is not run again.
pub const FAR_BEHIND: f64 = 2.0;

pub struct Contest {
    pub workload: Workload,
    pub scale: f64,
    pub profile: Profile,
    /// How often a collector runs, unless it fails or is far behind.
    pub rounds: usize,
    pub entries: Vec<Entry>,
}

pub struct Entry {
    pub collector: Collector,
    pub worker: Worker,
    /// One failure spoils the runs before it.
    pub runs: Result<Vec<Run>, Failure>,
}

impl Contest {
    /// Leaves out the collectors that cannot run the workload.
    pub fn new(
        workload: Workload,
        (profile, scale): (Profile, f64),
        rounds: usize,
        collectors: impl IntoIterator<Item = Collector>,
    ) -> Self {
        let entry = |collector: Collector| {
            let worker = Worker { profile, program: collector.program(workload)? };
            Some(Entry { collector, worker, runs: Ok(Vec::new()) })
        };
        let entries = collectors.into_iter().filter_map(entry).collect();
        Self { workload, scale, profile, rounds, entries }
    }

    pub fn sizes(&self) -> Vec<usize> {
        self.workload.sizes(self.scale)
    }

    pub fn entry(&self, collector: Collector) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.collector == collector)
    }

    pub fn seconds(&self, collector: Collector) -> Option<f64> {
        self.entry(collector)?.seconds()
    }

    pub fn peak_mib(&self, collector: Collector) -> Option<f64> {
        self.entry(collector)?.peak_mib()
    }

    /// The fastest of the chosen collectors, and its time.
    pub fn fastest(&self, chosen: impl Fn(Collector) -> bool) -> Option<(Collector, f64)> {
        let chosen = self.entries.iter().filter(|entry| chosen(entry.collector));
        let times = chosen.filter_map(|entry| Some((entry.collector, entry.seconds()?)));
        times.min_by(|(_, a), (_, b)| a.total_cmp(b))
    }

    /// The fastest peer's time over the collector's.
    pub fn speed(&self, collector: Collector) -> Option<f64> {
        Some(self.fastest(Collector::is_peer)?.1 / self.seconds(collector)?)
    }

    /// Whether the entry is to run in this round, counted from 0.
    pub fn is_due(&self, entry: &Entry, round: usize) -> bool {
        let is_far_behind = || {
            // The targets for pauses rest on this peer's figures, however slow it is.
            entry.collector != Collector::GcArenaIncremental
                && entry.collector.is_peer()
                && self.speed(entry.collector).is_some_and(|speed| speed < 1.0 / FAR_BEHIND)
        };
        round < self.rounds && entry.run_count() == Some(round) && !(round == 1 && is_far_behind())
    }

    /// # Errors
    ///
    /// If the run's checksum is not that of the runs before it.
    pub fn record(&mut self, index: usize, outcome: Result<Run, Failure>) -> Result<()> {
        let first =
            |entry: &Entry| Some((entry.collector, entry.runs.as_ref().ok()?.first()?.checksum));
        if let (Ok(run), Some((other, expected))) = (&outcome, self.entries.iter().find_map(first))
        {
            ensure!(
                run.checksum == expected,
                "{}: {} has checksum {}, but {} has {expected}",
                name(self.workload),
                name(self.entries[index].collector),
                run.checksum,
                name(other),
            );
        }
        match (&mut self.entries[index].runs, outcome) {
            (Ok(runs), Ok(run)) => runs.push(run),
            (runs, outcome) => *runs = outcome.map(|run| vec![run]),
        }
        Ok(())
    }
}

impl Entry {
    pub fn run_count(&self) -> Option<usize> {
        self.runs.as_ref().ok().map(Vec::len)
    }

    pub fn seconds(&self) -> Option<f64> {
        self.median(|run| run.seconds)
    }

    pub fn peak_mib(&self) -> Option<f64> {
        self.median(|run| run.peak_kib as f64 / 1024.0)
    }

    /// The time within which this share of the batches of the pauses workload ends.
    pub fn batch_ms(&self, share: f64) -> Option<f64> {
        self.median(|run| {
            let mut batches = run.batches.clone();
            let rank = ((batches.len() as f64 * share).ceil() as usize).saturating_sub(1);
            *batches.select_nth_unstable_by(rank, f64::total_cmp).1 * 1e3
        })
    }

    fn median(&self, figure: impl Fn(&Run) -> f64) -> Option<f64> {
        let mut values: Vec<_> = self.runs.as_ref().ok()?.iter().map(figure).collect();
        values.sort_by(f64::total_cmp);
        let last = values.len().checked_sub(1)?;
        Some(values[last / 2].midpoint(values[last.div_ceil(2)]))
    }
}
