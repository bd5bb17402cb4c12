//! Turns samples into a Markdown table.

use lma_peers::Workload;

use crate::worker::{Collector, Sample};

const MIB: f64 = (1 << 20) as f64;

/// The runs of one workload on one collector.
pub struct Series {
    collector: Collector,
    samples: Vec<Sample>,
}

impl Series {
    pub fn new(collector: Collector) -> Self {
        Self { collector, samples: Vec::new() }
    }

    pub fn push(&mut self, sample: Sample) {
        self.samples.push(sample);
    }

    fn seconds(&self) -> f64 {
        self.median(|sample| sample.timed.seconds)
    }

    fn peak_mib(&self) -> f64 {
        self.median(|sample| sample.peak_bytes as f64 / MIB)
    }

    fn median(&self, figure: impl Fn(&Sample) -> f64) -> f64 {
        let mut values: Vec<_> = self.samples.iter().map(figure).collect();
        values.sort_by(f64::total_cmp);
        values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
    }
}

pub fn print(results: &[(Workload, Vec<Series>)], missing: &[Collector]) {
    let row = |workload: &str, collector: &str, seconds: &str, peak: &str, ratio: &str| {
        println!("| {workload:<10} | {collector:<17} | {seconds:>7} | {peak:>8} | {ratio:>11} |");
    };
    row("Workload", "Collector", "Seconds", "Peak MiB", "lma's speed");
    row("---", "---", "--:", "--:", "--:");
    for (workload, all) in results {
        let workload = workload.to_string();
        let lma = all.iter().find(|series| series.collector == Collector::Lma);
        for series in all {
            let ratio = lma
                .filter(|lma| lma.collector != series.collector)
                .map(|lma| format!("{:.2}x", series.seconds() / lma.seconds()));
            row(
                &workload,
                &series.collector.to_string(),
                &format!("{:.3}", series.seconds()),
                &format!("{:.1}", series.peak_mib()),
                &ratio.unwrap_or_default(),
            );
        }
        for collector in missing {
            row(&workload, &collector.to_string(), "missing", "", "");
        }
    }
    println!(
        "\nFigures are medians. lma's speed is the peer's time over lma's: above 1, lma wins."
    );
}
