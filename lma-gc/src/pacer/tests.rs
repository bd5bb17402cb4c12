//! The pacer against a program and a collector that are nothing but numbers.

use core::ops::Range;
use core::time::Duration;
use std::vec::Vec;

use super::{MIN_GROWTH, Outcome, Pacer, Step};
use crate::pages::Scope;
use crate::{Config, Mode, Pacing};

const MIB: usize = 1 << 20;
const SAFEPOINTS: usize = 80_000;

/// What is allocated between two safepoints, outside a burst, and what one slice marks.
const STRIDE: usize = 16 << 10;
const SLICE: usize = MIB;

const INCREMENTAL: Mode = Mode::Incremental { pause: Duration::from_millis(1) };
const MODES: [Mode; 3] = [Mode::Generational, Mode::StopTheWorld, INCREMENTAL];

/// The bytes that a program allocates before a safepoint, and those that it wants to keep there.
type Load = fn(usize) -> (usize, usize);

const STEADY: Load = |_| (STRIDE, 16 * MIB);
const STEPPED: Load = |time| (STRIDE, [2, 32, 8, 8][time * 4 / SAFEPOINTS] * MIB);
const OSCILLATING: Load = |time| (STRIDE, 4 * MIB + (time % 8000).abs_diff(4000) * STRIDE / 4);
const BURSTY: Load = |time| (if time % 500 == 499 { 8 * MIB } else { STRIDE }, 16 * MIB);
const GROWING: Load = |_| (STRIDE, usize::MAX);
const LOADS: [(&str, Load); 4] =
    [("steady", STEADY), ("stepped", STEPPED), ("oscillating", OSCILLATING), ("bursty", BURSTY)];

/// A collection that has ended.
struct Cycle {
    time: usize,
    /// What its last pause did.
    step: Step,
    work: usize,
    /// The size of the heap just before it ended, and after.
    peak: usize,
    live: usize,
}

#[derive(Default)]
struct Simulation {
    /// What is reachable, and what it was at the end of the last collection.
    live: usize,
    old_live: usize,
    /// What is old or young, whether it is reachable or not.
    old: usize,
    young: usize,
    /// What the collection in slices has marked, if there is one.
    marked: Option<usize>,
    cycles: Vec<Cycle>,
    /// All that has been allocated.
    strides: usize,
}

impl Simulation {
    /// Panics if the heap passes the quota.
    fn run(config: Config, load: Load) -> Self {
        let (mut this, mut pacer) = (Self::default(), Pacer::new(&config, config.quota));
        for time in 0..SAFEPOINTS {
            let (allocated, wanted) = load(time);
            this.live = wanted.min(this.live + allocated);
            this.young += allocated;
            this.strides += allocated / STRIDE;
            assert!(this.old + this.young <= config.quota, "{config:?} overflows at {time}");
            pacer.charge(allocated);
            let in_progress = this.marked.is_some();
            if let Some((step, _)) = pacer.wants_polls().then(|| pacer.poll(in_progress)).flatten()
            {
                this.pause(&mut pacer, step, time, config.quota);
            }
        }
        this
    }

    fn pause(&mut self, pacer: &mut Pacer, step: Step, time: usize, quota: usize) {
        let marked = self.marked.take().unwrap_or(0) + SLICE;
        if step == Step::Slice && marked < self.live {
            self.marked = Some(marked);
            return pacer.sliced(Some((SLICE, marked)));
        }
        let (peak, survivors) = (self.old + self.young, self.live.saturating_sub(self.old_live));
        let (scope, work, left) = match step {
            Step::Collect(Scope::Young) => (Scope::Young, survivors, self.old + survivors),
            _ => (Scope::Full, self.live, self.live),
        };
        (self.old, self.young, self.old_live) = (left, 0, self.live);
        pacer.collected(Outcome { scope, live: left, work, overhead: 0, room: quota - left });
        self.cycles.push(Cycle { time, step, work, peak, live: self.live });
    }

    fn during(&self, times: Range<usize>) -> impl Iterator<Item = &Cycle> {
        self.cycles.iter().filter(move |cycle| times.contains(&cycle.time))
    }

    /// The cycles of the last eighth of the run.
    fn late(&self) -> impl Iterator<Item = &Cycle> {
        self.during(SAFEPOINTS / 8 * 7..SAFEPOINTS)
    }

    fn count(&self, step: Step) -> usize {
        self.cycles.iter().filter(|cycle| cycle.step == step).count()
    }

    /// The bytes marked for each byte allocated.
    fn cost(&self) -> f64 {
        let work: usize = self.cycles.iter().map(|cycle| cycle.work / STRIDE).sum();
        work as f64 / self.strides as f64
    }
}

fn each_case(config: Config, check: impl Fn(&str, Simulation)) {
    for mode in MODES {
        for (name, load) in LOADS {
            check(&std::format!("{name}, {mode:?}"), Simulation::run(config.mode(mode), load));
        }
    }
}

#[test]
fn memory_and_work_stay_in_proportion_to_what_lives() {
    each_case(Config::new(), |case, run| {
        let mut last_found_live = 0;
        for &Cycle { time, step, peak, live, .. } in &run.cycles {
            assert!(peak <= 2 * last_found_live + MIN_GROWTH + 8 * MIB, "{case} at {time}");
            if step != Step::Collect(Scope::Young) {
                last_found_live = live;
            }
        }
        assert!(run.cost() < 2.0, "{case}: {}", run.cost());
    });
}

#[test]
fn the_period_settles_once_the_load_does() {
    for mode in MODES {
        for load in [STEADY, STEPPED] {
            let run = Simulation::run(Config::new().mode(mode), load);
            let times = Vec::from_iter(run.late().map(|cycle| cycle.time));
            let periods = || times.windows(2).map(|pair| pair[1] - pair[0]);
            assert!(periods().max().unwrap() <= periods().min().unwrap() + 1, "{mode:?}");
        }
    }
}

#[test]
fn no_load_passes_a_quota_or_thrashes_under_it() {
    for quota in [36, 48, 64] {
        each_case(Config::new().quota(quota * MIB), |case, run| {
            assert!(run.cost() < 8.0, "{case}, {quota} MiB: {}", run.cost());
        });
    }
}

#[test]
fn a_soft_limit_is_kept_while_what_lives_fits() {
    for mode in MODES {
        let run = Simulation::run(Config::new().mode(mode).soft_limit(20 * MIB), STEADY);
        assert!(run.cycles.iter().all(|cycle| cycle.peak <= 20 * MIB), "{mode:?}");
    }
}

#[test]
fn work_stays_linear_past_a_soft_limit() {
    for mode in MODES {
        let run = Simulation::run(Config::new().mode(mode).soft_limit(MIB), GROWING);
        assert!(run.cost() < 40.0, "{mode:?}: {}", run.cost());
    }
}

#[test]
fn slices_end_each_collection_in_time() {
    for (name, load) in LOADS {
        let run = Simulation::run(Config::new().mode(INCREMENTAL), load);
        assert_eq!(run.count(Step::Slice), run.cycles.len(), "{name}");
    }
}

#[test]
fn one_pause_ends_a_collection_that_is_outrun() {
    let run = Simulation::run(Config::new().mode(INCREMENTAL), |time| {
        (if time < 500 { 8 * MIB } else { 0 }, 64 * MIB)
    });
    assert!(run.count(Step::Finish) > 10);
    assert!(run.cycles.iter().all(|cycle| cycle.peak <= 3 * 64 * MIB + 8 * MIB));
}

#[test]
fn young_collections_back_off_while_most_survives_and_then_return() {
    let young = Step::Collect(Scope::Young);
    let growing = Simulation::run(Config::new(), GROWING);
    assert!(growing.count(young) < growing.count(Step::Collect(Scope::Full)));

    let steady = Simulation::run(Config::new(), STEADY);
    assert!(steady.late().filter(|cycle| cycle.step != young).count() <= 1);
    assert!(steady.cost() < 0.2, "{}", steady.cost());
}

#[test]
fn old_garbage_is_found_though_nothing_is_promoted() {
    let run =
        Simulation::run(Config::new(), |time| (STRIDE, if time < 10_000 { 8 * MIB } else { 0 }));
    assert!(run.late().all(|cycle| cycle.peak <= MIN_GROWTH));
}

#[test]
fn a_fixed_threshold_ignores_what_lives() {
    let run = Simulation::run(Config::new().pacing(Pacing::Fixed(100 * STRIDE)), STEPPED);
    assert_eq!(run.count(Step::Collect(Scope::Full)), SAFEPOINTS / 100);
    assert!(run.cycles.iter().all(|cycle| cycle.time % 100 == 99));
}
