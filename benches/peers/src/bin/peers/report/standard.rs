//! The figures of every collector, on all but the wide workloads.

use std::iter;

use lma_peers::{Group, name};

use super::table::{cell, collectors, section};
use crate::contest::{Contest, Entry};

pub fn sections(contests: &[&Contest]) -> Vec<String> {
    let mut sections = Vec::new();
    for (group, place) in [(Group::Standard, "on one thread"), (Group::Threaded, "with threads")] {
        let mut contests = contests.to_vec();
        contests.retain(|contest| contest.workload.group() == group);
        if !contests.is_empty() {
            let (time, memory) = (format!("Time {place}"), format!("Memory {place}"));
            sections.push(matrix(&time, "Seconds.", &contests, Entry::seconds));
            let note = "Peak resident MiB, set-up included.";
            sections.push(matrix(&memory, note, &contests, Entry::peak_mib));
        }
    }
    sections
}

fn matrix(
    heading: &str,
    note: &str,
    contests: &[&Contest],
    figure: fn(&Entry) -> Option<f64>,
) -> String {
    let header = iter::once("Collector".into()).chain(contests.iter().map(|it| name(it.workload)));
    let rows = collectors(contests).into_iter().map(|collector| {
        let cells = contests.iter().map(|contest| cell(contest, collector, figure));
        iter::once(name(collector)).chain(cells).collect()
    });
    section(heading, note, header, 1, rows)
}

pub fn pauses(contest: &Contest) -> String {
    let rows = collectors(&[contest]).into_iter().map(|collector| {
        let mut row = vec![name(collector)];
        let batch = |share| cell(contest, collector, |entry| entry.batch_ms(share));
        row.extend([0.5, 0.99, 0.999, 1.0].map(batch));
        row.extend([Entry::seconds, Entry::peak_mib].map(|it| cell(contest, collector, it)));
        row
    });
    let note = "Processor time of a batch of 1,000 replacements in churn, with any pause that \
                falls in it.";
    let header =
        ["Collector", "Median ms", "99% ms", "99.9% ms", "Longest ms", "All, seconds", "Peak MiB"];
    section("Pauses", note, header, 1, rows)
}
