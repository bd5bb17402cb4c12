//! The tables of the wide workloads.

use lma_peers::name;

use super::table::{Row, cell, collectors, ratio, section, verdict};
use crate::collector::Collector;
use crate::contest::{Contest, Entry};

const SETTING: [&str; 3] = ["Workload", "Build", "Size"];

/// lma is to fall behind no peer.
const LEAST_SPEED: f64 = 1.0;

pub fn sections(contests: &[&Contest]) -> Vec<String> {
    let mut sections = vec![costs(contests), memory(contests)];
    sections.extend(losses(contests));
    sections
}

fn setting(contest: &Contest) -> Row {
    vec![name(contest.workload), name(contest.profile), format!("{}x", contest.scale)]
}

/// The cost of filling or replacing one entry.
fn nanoseconds(contest: &Contest, entry: &Entry) -> Option<f64> {
    Some(entry.seconds()? * 1e9 / contest.sizes().iter().sum::<usize>() as f64)
}

/// lma's cost over that at the next smaller size of the same build, if there is one.
fn growth(contests: &[&Contest], contest: &Contest) -> Option<f64> {
    let alike = |it: &&&Contest| (it.workload, it.profile) == (contest.workload, contest.profile);
    let smaller = contests.iter().filter(alike).rfind(|it| it.scale < contest.scale)?;
    let cost = |contest: &Contest| nanoseconds(contest, contest.entry(Collector::Lma)?);
    Some(cost(contest)? / cost(smaller)?)
}

fn header(collectors: &[Collector]) -> Row {
    SETTING.map(String::from).into_iter().chain(collectors.iter().copied().map(name)).collect()
}

fn costs(contests: &[&Contest]) -> String {
    let collectors = collectors(contests);
    let rows = contests.iter().map(|contest| {
        let mut row = setting(contest);
        let cost = |&collector| cell(contest, collector, |entry| nanoseconds(contest, entry));
        row.extend(collectors.iter().map(cost));
        let speed = contest.speed(Collector::Lma);
        row.extend([growth(contests, contest), speed].map(|it| it.map(ratio).unwrap_or_default()));
        row.push(speed.map(|speed| verdict(Some(speed >= LEAST_SPEED))).unwrap_or_default());
        row
    });
    let mut header = header(&collectors);
    header.extend(["lma's growth", "lma's speed", ""].map(String::from));
    let note = format!(
        "Nanoseconds a step, which makes one entry. Growth is the cost over that at the size \
         before, and should stay at 1\nbut for the caches. Speed is the fastest peer's cost over \
         lma's, and its target is at least {LEAST_SPEED}.\nIn a debug build, Boehm's library is \
         still the optimised one."
    );
    section("Time", &note, header, 2, rows)
}

fn memory(contests: &[&Contest]) -> String {
    let collectors = collectors(contests);
    // The build makes little difference.
    let rows = contests.iter().filter(|it| it.profile == contests[0].profile).map(|contest| {
        let peaks = collectors.iter().map(|&collector| cell(contest, collector, Entry::peak_mib));
        setting(contest).into_iter().chain(peaks).collect()
    });
    section("Memory", "Peak resident MiB.", header(&collectors), 2, rows)
}

/// For each workload and build on which a form of lma is behind a peer, the worst case.
fn losses(contests: &[&Contest]) -> Option<String> {
    let builds = contests.chunk_by(|a, b| (a.workload, a.profile) == (b.workload, b.profile));
    let mut losses = Vec::new();
    for sizes in builds {
        for lma in collectors(sizes).into_iter().filter(|it| !it.is_peer()) {
            let speeds =
                sizes.iter().filter_map(|contest| Some((contest.speed(lma)?, contest, lma)));
            let worst = speeds.min_by(|a, b| a.0.total_cmp(&b.0));
            losses.extend(worst.filter(|&(speed, ..)| speed < LEAST_SPEED));
        }
    }
    losses.sort_by(|a, b| a.1.profile.cmp(&b.1.profile).then(a.0.total_cmp(&b.0)));
    let rows = losses.iter().filter_map(|&(speed, contest, lma)| {
        let (peer, _) = contest.fastest(Collector::is_peer)?;
        Some([setting(contest), vec![name(lma), name(peer), ratio(speed)]].concat())
    });
    let header = SETTING.into_iter().chain(["Collector", "Fastest peer", "Speed"]);
    let note = "Each at its worst size. For each build, the worst comes first.";
    (!losses.is_empty()).then(|| section("Where lma is behind", note, header, 5, rows))
}
