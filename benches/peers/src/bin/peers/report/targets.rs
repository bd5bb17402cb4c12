//! What lma is to achieve, beside what was measured.

use lma_peers::Workload::{self, *};
use lma_peers::{Group, name};

use super::table::{Row, cell, number, ratio, section, verdict};
use crate::collector::Collector::{self, *};
use crate::contest::{Contest, Entry};

/// The least speed of lma against the fastest peer.
fn least_speed(workload: Workload) -> Option<f64> {
    match workload {
        Trees | Cycles => Some(2.5),
        Gcbench | Churn | Threads2 => Some(2.0),
        MarkGraph | MarkFat => Some(4.0),
        WalkList => Some(0.9),
        WalkTree => Some(0.8),
        _ => None,
    }
}

/// How far lma's peak memory may be above Boehm's, on one thread.
const EXTRA_MIB: f64 = 8.0;

type Figure = (Workload, Collector, fn(&Entry) -> Option<f64>);

/// The least ratio of one figure to another.
const RATIOS: [(&str, Figure, Figure, f64); 7] = [
    (
        "Speed of one `Mutator` on trees, against a `Heap`",
        (Trees, Lma, Entry::seconds),
        (Trees, LmaShared, Entry::seconds),
        1.0 / 1.15,
    ),
    (
        "Speed of 2 threads, against 1",
        (Threads1, LmaShared, Entry::seconds),
        (Threads2, LmaShared, Entry::seconds),
        1.6,
    ),
    (
        "Speed of 2 markers on mark-graph, against 1",
        (MarkGraph, Lma, Entry::seconds),
        (MarkGraph, LmaTwoMarkers, Entry::seconds),
        1.5,
    ),
    (
        "Speed of 2 markers on mark-list, against 1",
        (MarkList, Lma, Entry::seconds),
        (MarkList, LmaTwoMarkers, Entry::seconds),
        1.0,
    ),
    (
        "Incremental: gc-arena's longest batch, over lma's at 99.9%",
        (Pauses, GcArenaIncremental, |entry| entry.batch_ms(1.0)),
        (Pauses, LmaIncremental, |entry| entry.batch_ms(0.999)),
        10.0,
    ),
    (
        "Incremental: gc-arena's time, over lma's",
        (Pauses, GcArenaIncremental, Entry::seconds),
        (Pauses, LmaIncremental, Entry::seconds),
        2.0,
    ),
    (
        "Incremental: gc-arena's peak memory, over lma's",
        (Pauses, GcArenaIncremental, Entry::peak_mib),
        (Pauses, LmaIncremental, Entry::peak_mib),
        2.0,
    ),
];

/// Leaves out a table that would have no rows.
pub fn sections(contests: &[&Contest]) -> Vec<String> {
    let table = |heading, note: &str, header: &[&str], labels, rows: Vec<Row>| {
        (!rows.is_empty()).then(|| section(heading, note, header.iter().copied(), labels, rows))
    };
    let tables = [
        table(
            "Speed against the fastest peer",
            "lma's speed is the peer's time over its own: above 1, lma wins.",
            &["Workload", "Fastest peer", "Its seconds", "lma's", "lma's speed", "Target", ""],
            2,
            contests.iter().filter_map(|contest| speed(contest)).collect(),
        ),
        table(
            "Memory against Boehm",
            &format!("Peak resident MiB. The target is Boehm's, plus {EXTRA_MIB}."),
            &["Workload", "Boehm", "lma", "Target", ""],
            1,
            contests.iter().filter_map(|contest| memory(contest)).collect(),
        ),
        table(
            "C against Boehm",
            "The same programs in C. Speed is Boehm's time over lma's. On trees, lma-c is to be at \
             least as fast, in no more memory.",
            &["Workload", "Collector", "Speed", "Peak MiB", "Boehm's", ""],
            2,
            contests
                .iter()
                .flat_map(|it| [in_c(it, LmaC), in_c(it, LmaCRoots)])
                .flatten()
                .collect(),
        ),
        table(
            "Threads and modes",
            "Higher is better for lma.",
            &["Ratio", "Measured", "Target", ""],
            1,
            RATIOS.into_iter().filter_map(|target| other(contests, target)).collect(),
        ),
    ];
    tables.into_iter().flatten().collect()
}

fn speed(contest: &Contest) -> Option<Row> {
    let lma = Collector::reference(contest.workload);
    contest.entry(lma).filter(|_| contest.workload != Pauses)?;
    let (peer, seconds) = contest.fastest(Collector::is_peer)?;
    let (speed, least) = (contest.speed(lma), least_speed(contest.workload));
    Some(vec![
        name(contest.workload),
        name(peer),
        number(seconds),
        cell(contest, lma, Entry::seconds),
        speed.map(ratio).unwrap_or_default(),
        least.map(at_least).unwrap_or_default(),
        least.map(|least| verdict(speed.map(|speed| speed >= least))).unwrap_or_default(),
    ])
}

fn memory(contest: &Contest) -> Option<Row> {
    contest.entry(Boehm).filter(|_| contest.workload.group() == Group::Standard)?;
    let ours = contest.peak_mib(Lma)?;
    let most = contest.peak_mib(Boehm).map(|mib| mib + EXTRA_MIB);
    Some(vec![
        name(contest.workload),
        cell(contest, Boehm, Entry::peak_mib),
        number(ours),
        most.map(|most| format!("≤ {}", number(most))).unwrap_or_default(),
        verdict(most.map(|most| ours <= most)),
    ])
}

fn in_c(contest: &Contest, lma: Collector) -> Option<Row> {
    contest.entry(lma).and(contest.entry(Boehm))?;
    let against_boehm = |figure: fn(&Contest, Collector) -> Option<f64>| {
        Some(figure(contest, Boehm)? / figure(contest, lma)?)
    };
    let (speed, thrift) = (against_boehm(Contest::seconds), against_boehm(Contest::peak_mib));
    let met = speed.zip(thrift).map(|(speed, thrift)| speed >= 1.0 && thrift >= 1.0);
    Some(vec![
        name(contest.workload),
        name(lma),
        speed.map(ratio).unwrap_or_default(),
        cell(contest, lma, Entry::peak_mib),
        cell(contest, Boehm, Entry::peak_mib),
        if (contest.workload, lma) == (Trees, LmaC) { verdict(met) } else { String::new() },
    ])
}

fn other(contests: &[&Contest], target: (&str, Figure, Figure, f64)) -> Option<Row> {
    let (what, above, below, least) = target;
    let measure = |(workload, collector, figure): Figure| {
        figure(contests.iter().find(|contest| contest.workload == workload)?.entry(collector)?)
    };
    let measured = measure(above)? / measure(below)?;
    Some(vec![what.into(), ratio(measured), at_least(least), verdict(Some(measured >= least))])
}

fn at_least(least: f64) -> String {
    format!("≥ {}", ratio(least))
}
