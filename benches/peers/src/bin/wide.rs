//! Runs the wide workloads on lma and on gc-arena at three sizes, and prints a Markdown table.

use anyhow::Result;
use clap::Parser;
use lma_peers::driver::{Sample, Schedule, Series, Worker, print_table, selection, verdict};
use lma_peers::name;
use lma_peers::wide::Workload;

const SIZES: [f64; 3] = [0.1, 1.0, 10.0];

/// Compares lma with gc-arena on inputs that it has not been tuned to, and prints a Markdown table.
#[derive(Parser)]
struct Options {
    #[command(flatten)]
    schedule: Schedule,

    /// The workloads to run [default: all]
    workloads: Vec<Workload>,
}

/// One workload at one size.
struct Contest<'w> {
    size: f64,
    steps: usize,
    /// On lma, then on gc-arena.
    series: [Series<'w>; 2],
}

impl Contest<'_> {
    fn figures(&self, figure: impl Fn(Sample) -> f64) -> [Option<f64>; 2] {
        self.series.each_ref().map(|series| series.medians().map(&figure))
    }

    fn nanoseconds(&self) -> [Option<f64>; 2] {
        self.figures(|medians| medians.seconds * 1e9 / self.steps as f64)
    }

    fn row(&self, workload: Workload, smallest: &Self) -> [String; 6] {
        let both = |figures: [Option<f64>; 2]| {
            figures.map(|it| it.map_or("stopped".into(), |it| format!("{it:.1}"))).join(" / ")
        };
        let (costs, least) = (self.nanoseconds(), smallest.nanoseconds());
        let speed = costs[0].zip(costs[1]).map(|(ours, theirs)| theirs / ours);
        [
            name(workload),
            format!("{}x", self.size),
            both(costs),
            both([0, 1].map(|side| Some(costs[side]? / least[side]?))),
            both(self.figures(|medians| medians.peak_mib)),
            speed.map(|it| format!("{it:.2}x {:<6}", verdict(it >= 1.0))).unwrap_or_default(),
        ]
    }
}

fn main() -> Result<()> {
    let Options { schedule, workloads } = Options::parse();
    let workers = Worker::build_all(&["wide-lma", "wide-gc-arena"])?;

    let contest = |workload: Workload, size: f64| {
        let sizes = workload.sizes(size * schedule.scale);
        let series = [0, 1].map(|side| Series::new(&workers[side], workload, sizes.clone()));
        Contest { size, steps: sizes.iter().sum(), series }
    };
    let mut all: Vec<_> = selection(&workloads)
        .map(|workload| (workload, SIZES.map(|size| contest(workload, size))))
        .collect();
    let contests = all.iter_mut().flat_map(|(_, contests)| contests);
    schedule.run(contests.flat_map(|contest| &mut contest.series).collect())?;

    let rows = all.iter().flat_map(|(workload, contests)| {
        contests.iter().map(|contest| contest.row(*workload, &contests[0]))
    });
    let header = ["Workload", "Size", "ns a step", "Growth", "Peak MiB", "lma's speed, target 1x"];
    print_table(header, 1, rows);
    println!(
        "\nFigures are medians, for lma / gc-arena. Growth is the cost of a step over that at the \
         smallest size: it should stay at 1, but for the caches."
    );
    Ok(())
}
