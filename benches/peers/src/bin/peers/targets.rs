//! What lma is to achieve, beside what was measured.

use lma_peers::Workload::{self, *};
use lma_peers::driver::{print_table, verdict};
use lma_peers::name;

use crate::collector::Collector::{self, Boehm, Lma, LmaShared, LmaTwoMarkers};
use crate::report::Results;

/// The least speed of lma against the fastest peer.
const AGAINST_PEERS: [(Workload, f64); 9] = [
    (Trees, 2.5),
    (Gcbench, 2.0),
    (Cycles, 2.5),
    (Churn, 2.0),
    (MarkGraph, 4.0),
    (MarkFat, 4.0),
    (WalkTree, 0.8),
    (WalkList, 0.9),
    (Threads2, 2.0),
];

type Pair = (Workload, Collector);

/// The least speed of one form of lma against another.
const AGAINST_ITSELF: [(Pair, Pair, f64); 4] = [
    ((Trees, LmaShared), (Trees, Lma), 1.0 / 1.15),
    ((MarkGraph, LmaTwoMarkers), (MarkGraph, Lma), 1.5),
    ((MarkList, LmaTwoMarkers), (MarkList, Lma), 1.0),
    ((Threads2, LmaShared), (Threads1, LmaShared), 1.6),
];

/// How far lma's peak memory may be above Boehm's, on one thread.
const EXTRA_MIB: f64 = 8.0;

type Row = [String; 6];

/// Leaves out each target for which a figure is lacking.
pub fn print(results: &Results) {
    let against_peers = AGAINST_PEERS.into_iter().filter_map(|(workload, least)| {
        let peers = results.measured(workload).filter(|(collector, _)| collector.is_peer());
        let (fastest, _) = peers.min_by(|(_, a), (_, b)| a.seconds.total_cmp(&b.seconds))?;
        Some(((workload, Collector::reference(workload)), (workload, fastest), least))
    });
    let speeds = against_peers.chain(AGAINST_ITSELF).filter_map(|target| speed(results, target));
    let workloads = AGAINST_PEERS.into_iter().map(|(workload, _)| workload);
    let rows: Vec<_> = speeds.chain(workloads.filter_map(|it| memory(results, it))).collect();
    if !rows.is_empty() {
        print_table(["Workload", "Collector", "Against", "Measured", "Target", ""], 3, rows);
    }
}

fn speed(results: &Results, (ours, theirs, least): (Pair, Pair, f64)) -> Option<Row> {
    let seconds = |(workload, collector)| Some(results.get(workload, collector)?.seconds);
    let speed = seconds(theirs)? / seconds(ours)?;
    let against = if ours.0 == theirs.0 { name(theirs.1) } else { name(theirs.0) };
    let (measured, target) = (format!("{speed:.2}x"), format!("≥ {least:.2}x"));
    Some([name(ours.0), name(ours.1), against, measured, target, verdict(speed >= least).into()])
}

fn memory(results: &Results, workload: Workload) -> Option<Row> {
    let extra = results.get(workload, Lma)?.peak_mib - results.get(workload, Boehm)?.peak_mib;
    let (measured, target) = (format!("{extra:+.1} MiB"), format!("≤ {EXTRA_MIB:+} MiB"));
    let verdict = verdict(extra <= EXTRA_MIB).into();
    Some([name(workload), name(Lma), name(Boehm), measured, target, verdict])
}
