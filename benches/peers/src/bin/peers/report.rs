//! The results, and their table.

use lma_peers::driver::{Sample, print_table};
use lma_peers::{Workload, name};

use crate::collector::Collector;

pub enum Outcome {
    Measured(Sample),
    /// A run went over the time limit.
    Stopped,
    /// The collector's worker cannot run the workload.
    Unsupported,
    /// The collector is not installed.
    Missing,
}

pub struct Entry {
    pub workload: Workload,
    pub collector: Collector,
    pub outcome: Outcome,
}

pub struct Results(pub Vec<Entry>);

impl Results {
    /// The collectors that have finished the workload, and their medians.
    pub fn measured(&self, workload: Workload) -> impl Iterator<Item = (Collector, Sample)> {
        self.0.iter().filter_map(move |entry| match entry.outcome {
            Outcome::Measured(it) if entry.workload == workload => Some((entry.collector, it)),
            _ => None,
        })
    }

    pub fn get(&self, workload: Workload, collector: Collector) -> Option<Sample> {
        self.measured(workload).find_map(|(it, medians)| (it == collector).then_some(medians))
    }

    pub fn print(&self) {
        let header = ["Workload", "Collector", "Seconds", "Peak MiB", "lma's speed"];
        print_table(header, 2, self.0.iter().map(|entry| self.row(entry)));
        println!(
            "\nFigures are medians. lma's speed is the row's time over that of lma, or with threads \
             of lma-shared: above 1, lma wins."
        );
    }

    fn row(&self, &Entry { workload, collector, ref outcome }: &Entry) -> [String; 5] {
        let note = |text: &str| [text.into(), String::new(), String::new()];
        let [seconds, peak, speed] = match *outcome {
            Outcome::Measured(Sample { seconds, peak_mib }) => {
                let reference = Collector::reference(workload);
                let lma = self.get(workload, reference).filter(|_| collector != reference);
                let speed = lma.map(|lma| format!("{:.2}x", seconds / lma.seconds));
                [format!("{seconds:.3}"), format!("{peak_mib:.1}"), speed.unwrap_or_default()]
            }
            Outcome::Stopped => note("out of time"),
            Outcome::Unsupported => note("unsupported"),
            Outcome::Missing => note("missing"),
        };
        [name(workload), name(collector), seconds, peak, speed]
    }
}
