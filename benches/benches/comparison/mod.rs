//! Holds pieces of code against each other, and prints each ratio beside its target.
//!
//! Criterion gives each case's time, but it runs one case after another, so a drift in the
//! machine's speed would show in their ratio. The ratios therefore come from runs that take turns,
//! and from counts of instructions if Valgrind is installed.

mod callgrind;

use std::env;
use std::hint::black_box;
use std::time::{Duration, Instant};

use criterion::{Criterion, Throughput};

/// How often each side of a comparison runs, and for about how long each time.
const TURNS: usize = 201;
const TURN: Duration = Duration::from_millis(1);

/// The cases of one benchmark, and the comparisons between them.
#[derive(Default)]
pub struct Suite {
    cases: Vec<Case>,
    comparisons: Vec<Comparison>,
}

/// Names a case of a [`Suite`].
#[derive(Clone, Copy)]
pub struct CaseId(usize);

struct Case {
    group: String,
    name: &'static str,
    objects: usize,
    routine: Box<dyn FnMut() -> u64>,
}

struct Comparison {
    subject: CaseId,
    baseline: CaseId,
    limit: Option<f64>,
}

impl Suite {
    /// Adds a routine that handles `objects` objects, and returns a checksum of what it found.
    pub fn case(
        &mut self,
        group: &str,
        name: &'static str,
        objects: usize,
        routine: impl FnMut() -> u64 + 'static,
    ) -> CaseId {
        self.cases.push(Case { group: group.into(), name, objects, routine: Box::new(routine) });
        CaseId(self.cases.len() - 1)
    }

    /// Asks for the cost of `subject` over that of `baseline`. The target is at most `limit`.
    ///
    /// # Panics
    ///
    /// If their checksums differ.
    pub fn compare(&mut self, subject: CaseId, baseline: CaseId, limit: Option<f64>) {
        let [ours, theirs] = self.pair(subject, baseline);
        let checksums = ((ours.routine)(), (theirs.routine)());
        assert_eq!(checksums.0, checksums.1, "{}: {} and {}", ours.group, ours.name, theirs.name);
        self.comparisons.push(Comparison { subject, baseline, limit });
    }

    /// Takes criterion's arguments, which choose what it measures. The ratios cover every case.
    pub fn run(mut self) {
        if callgrind::is_counting() {
            self.cases.iter_mut().for_each(|case| callgrind::count(&mut case.routine));
        } else if env::args().any(|argument| argument == "--bench") {
            // `cargo test --all-targets` starts benchmarks too, without that flag.
            self.run_criterion();
            self.print_ratios();
        }
    }

    fn run_criterion(&mut self) {
        let mut criterion = Criterion::default()
            .warm_up_time(Duration::from_millis(100))
            .measurement_time(Duration::from_millis(500))
            .sample_size(20)
            .nresamples(10_000)
            .configure_from_args();
        for Case { group, name, objects, routine } in &mut self.cases {
            criterion
                .benchmark_group(&*group)
                .throughput(Throughput::Elements(*objects as u64))
                .bench_function(*name, |bencher| bencher.iter(&mut *routine));
        }
        criterion.final_summary();
    }

    fn print_ratios(mut self) {
        let counts = callgrind::counts(self.cases.len());
        println!("| Case | Over | Target | Time | Instructions | ns each | Instructions each |");
        println!("|---|---|--:|--:|--:|--:|--:|");
        for Comparison { subject, baseline, limit } in std::mem::take(&mut self.comparisons) {
            let [ours, theirs] = self.pair(subject, baseline);
            let (our_ns, their_ns, ratio) = take_turns(ours, theirs);
            let (count_ratio, each) = counts.as_ref().map_or_else(Default::default, |counts| {
                let our_count = counts[subject.0] / ours.objects as f64;
                let their_count = counts[baseline.0] / theirs.objects as f64;
                (
                    judge(our_count / their_count, limit),
                    format!("{our_count:.1} / {their_count:.1}"),
                )
            });
            println!(
                "| {:<40} | {:<18} | {:>6} | {:<11} | {count_ratio:<11} | {:>15} | {each:>15} |",
                format!("{}: {}", ours.group, ours.name),
                theirs.name,
                limit.map(|limit| format!("≤ {limit:.2}")).unwrap_or_default(),
                judge(ratio, limit),
                format!("{our_ns:.2} / {their_ns:.2}"),
            );
        }
        println!("\nRatios are of cost, so lower is better. Times are medians of {TURNS} turns.");
        if counts.is_none() {
            println!("Install Valgrind to count instructions.");
        }
    }

    fn pair(&mut self, a: CaseId, b: CaseId) -> [&mut Case; 2] {
        self.cases.get_disjoint_mut([a.0, b.0]).expect("the cases differ")
    }
}

impl Case {
    /// Nanoseconds per object, over one turn.
    fn turn(&mut self) -> f64 {
        // The other case has had the caches.
        black_box((self.routine)());
        let (start, mut objects) = (Instant::now(), 0);
        while objects == 0 || start.elapsed() < TURN {
            black_box((self.routine)());
            objects += self.objects;
        }
        start.elapsed().as_secs_f64() * 1e9 / objects as f64
    }
}

/// The median times of both cases, and the median ratio of neighbouring turns.
fn take_turns(ours: &mut Case, theirs: &mut Case) -> (f64, f64, f64) {
    let turns = [(); TURNS].map(|()| (ours.turn(), theirs.turn()));
    let median = |figure: fn((f64, f64)) -> f64| {
        *turns.map(figure).select_nth_unstable_by(TURNS / 2, f64::total_cmp).1
    };
    (median(|turn| turn.0), median(|turn| turn.1), median(|turn| turn.0 / turn.1))
}

/// The ratio, and whether it is within its limit to the two decimals that are shown.
fn judge(ratio: f64, limit: Option<f64>) -> String {
    let met = |limit: f64| (ratio * 100.0).round() <= (limit * 100.0).round();
    let verdict = limit.map_or("", |limit| if met(limit) { "met" } else { "MISSED" });
    format!("{ratio:.2} {verdict}")
}
