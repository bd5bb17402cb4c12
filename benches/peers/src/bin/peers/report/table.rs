//! Markdown tables, and what goes in their cells.

use clap::ValueEnum;

use crate::collector::Collector;
use crate::contest::{Contest, Entry};

/// Marks a figure from a peer that was too far behind to be run again.
pub const ONE_RUN: &str = "†";

pub type Row = Vec<String>;

/// A heading, a note and a table, whose first `labels` columns hold text and the rest figures.
pub fn section(
    heading: &str,
    note: &str,
    header: impl IntoIterator<Item: Into<String>>,
    labels: usize,
    rows: impl IntoIterator<Item = Row>,
) -> String {
    let header: Row = header.into_iter().map(Into::into).collect();
    let rule = (0..header.len()).map(|column| if column < labels { "---" } else { "--:" }.into());
    let rows: Vec<Row> = [header.clone(), rule.collect()].into_iter().chain(rows).collect();
    let mut text = format!("## {heading}\n\n{note}\n\n");
    for row in &rows {
        for (column, cell) in row.iter().enumerate() {
            let width = rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
            text += &if column < labels {
                format!("| {cell:<width$} ")
            } else {
                format!("| {cell:>width$} ")
            };
        }
        text += "|\n";
    }
    text
}

/// The collectors that are in any of the contests, in their usual order.
pub fn collectors(contests: &[&Contest]) -> Vec<Collector> {
    let all = Collector::value_variants().iter().copied();
    all.filter(|&it| contests.iter().any(|contest| contest.entry(it).is_some())).collect()
}

/// A collector's figure, or the reason why there is none.
pub fn cell(
    contest: &Contest,
    collector: Collector,
    figure: impl Fn(&Entry) -> Option<f64>,
) -> String {
    let Some(entry) = contest.entry(collector) else { return String::new() };
    match &entry.runs {
        Ok(runs) => {
            let mark = if runs.len() < contest.rounds { ONE_RUN } else { "" };
            figure(entry).map(|figure| format!("{mark}{}", number(figure))).unwrap_or_default()
        }
        Err(failure) => failure.to_string(),
    }
}

/// Three significant digits, or the whole part if that has more.
pub fn number(value: f64) -> String {
    let decimals = (2.0 - value.log10().floor()).clamp(0.0, 6.0) as usize;
    format!("{value:.decimals$}")
}

pub fn ratio(value: f64) -> String {
    format!("{value:.2}x")
}

/// A measured figure's standing against its target.
pub fn verdict(met: Option<bool>) -> String {
    match met {
        Some(true) => "met",
        Some(false) => "**missed**",
        None => "not measured",
    }
    .into()
}
