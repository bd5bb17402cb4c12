//! Times the pauses of churn on lma and on gc-arena, both incremental, and prints a Markdown table.

mod gc_arena;
mod lma;

use std::cell::{Cell, RefCell};
use std::process::{Command, Stdio};
use std::{env, io, iter};

use anyhow::{Context, Result, bail, ensure};
use clap::{Parser, ValueEnum};
use lma_peers::driver::{print_table, verdict};
use lma_peers::workloads::{Churn, Replacement, churn};
use lma_peers::{Workload, name};
use rustix::time::{ClockId, clock_gettime};
use wait4::Wait4;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A shorter safepoint has done no work, and must not water the percentiles down.
const SHORTEST_PAUSE_MS: f64 = 0.01;

/// Compares the pauses of lma's incremental mode with gc-arena's, and prints a Markdown table.
#[derive(Parser)]
struct Options {
    /// Runs only this case, and prints its raw figures
    #[arg(long)]
    case: Option<Case>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Case {
    GcArena,
    Lma,
    #[value(name = "lma-10x")]
    LmaTenfold,
}

/// The processor time of this thread in milliseconds, which leaves out what other programs take.
fn now() -> f64 {
    let time = clock_gettime(ClockId::ThreadCPUTime);
    time.tv_sec as f64 * 1e3 + time.tv_nsec as f64 / 1e6
}

thread_local! {
    /// For each batch, how long it took in all and after its last replacement.
    static BATCHES: RefCell<Vec<(f64, f64)>> = RefCell::default();
}

/// A table whose batches are timed.
struct Watched<C>(C);

impl<C: Churn> Churn for Watched<C> {
    fn new(slots: usize, old: usize) -> Self {
        Self(C::new(slots, old))
    }

    fn batch(&mut self, replacements: impl Iterator<Item = Replacement>) {
        let (start, exhausted) = (now(), Cell::new(0.0));
        self.0.batch(replacements.chain(iter::from_fn(|| {
            exhausted.set(now());
            None
        })));
        let end = now();
        BATCHES.with_borrow_mut(|batches| batches.push((end - start, end - exhausted.get())));
    }

    fn read(&self, slot: usize) -> [u64; 4] {
        self.0.read(slot)
    }
}

/// Runs one case in this process, and prints what [`Figures::measure`] reads.
fn serve<C: Churn>(scale: f64) {
    let [slots, old, steps] = Workload::Churn.sizes(scale)[..] else {
        unreachable!("churn has three sizes")
    };
    let checksum = churn::<Watched<C>>(slots, old, steps).checksum;
    let (batches, mut pauses): (Vec<_>, Vec<_>) = BATCHES.take().into_iter().unzip();
    pauses.retain(|&pause| pause >= SHORTEST_PAUSE_MS);
    pauses.sort_by(f64::total_cmp);
    let [median, tail, longest] =
        [0.5, 0.999, 1.0].map(|share| pauses[((pauses.len() - 1) as f64 * share) as usize]);
    let throughput = steps as f64 / batches.iter().sum::<f64>() / 1e3;
    println!("{checksum} {} {median} {tail} {longest} {throughput}", pauses.len());
}

struct Figures {
    checksum: u64,
    /// The number of pauses, and three of their percentiles in milliseconds.
    pauses: f64,
    median: f64,
    tail: f64,
    longest: f64,
    /// Millions of replacements a second.
    throughput: f64,
    peak_mib: f64,
}

impl Figures {
    /// Each case has a process of its own, because peak memory cannot be reset.
    fn measure(case: Case) -> Result<Self> {
        let mut command = Command::new(env::current_exe()?);
        let mut child = command.args(["--case", &name(case)]).stdout(Stdio::piped()).spawn()?;
        let output = io::read_to_string(child.stdout.take().expect("stdout is piped"))?;
        let exit = child.wait4()?;
        ensure!(exit.status.success(), "{} failed: {}", name(case), exit.status);
        let (checksum, rest) = output.split_once(' ').context("expected a checksum")?;
        let figures: Vec<f64> =
            rest.split_whitespace().map(str::parse).collect::<Result<_, _>>()?;
        let [pauses, median, tail, longest, throughput] = figures[..] else {
            bail!("expected five figures in {output:?}")
        };
        let peak_mib = exit.rusage.maxrss as f64 / f64::from(1 << 20);
        Ok(Self {
            checksum: checksum.parse()?,
            pauses,
            median,
            tail,
            longest,
            throughput,
            peak_mib,
        })
    }

    fn row(&self, case: Case) -> [String; 7] {
        [
            name(case),
            self.pauses.to_string(),
            format!("{:.2}", self.median),
            format!("{:.2}", self.tail),
            format!("{:.2}", self.longest),
            format!("{:.1}", self.throughput),
            format!("{:.0}", self.peak_mib),
        ]
    }
}

fn compare() -> Result<()> {
    let peer = Figures::measure(Case::GcArena)?;
    let ours = Figures::measure(Case::Lma)?;
    let tenfold = Figures::measure(Case::LmaTenfold)?;
    ensure!(ours.checksum == peer.checksum, "the checksums differ");
    print_table(
        ["Case", "Pauses", "Median ms", "99.9% ms", "Longest ms", "M steps a second", "Peak MiB"],
        1,
        [peer.row(Case::GcArena), ours.row(Case::Lma), tenfold.row(Case::LmaTenfold)],
    );
    let targets = [
        ("99.9% pause over gc-arena's longest", ours.tail / peer.longest, 0.1),
        ("Time over gc-arena's", peer.throughput / ours.throughput, 0.5),
        ("Peak memory over gc-arena's", ours.peak_mib / peer.peak_mib, 0.5),
        ("99.9% pause at 10x over that at 1x", tenfold.tail / ours.tail, 1.25),
    ];
    let rows = targets.map(|(what, ratio, most)| {
        [what.into(), format!("{ratio:.2}"), format!("≤ {most:.2}"), verdict(ratio <= most).into()]
    });
    print_table(["lma's", "Ratio", "Target", ""], 1, rows);
    println!("\nTimes are the thread's processor time. lma's budget is {:?}.", lma::BUDGET);
    Ok(())
}

fn main() -> Result<()> {
    match Options::parse().case {
        Some(Case::GcArena) => serve::<gc_arena::Table>(1.0),
        Some(Case::Lma) => serve::<lma::Table>(1.0),
        Some(Case::LmaTenfold) => serve::<lma::Table>(10.0),
        None => compare()?,
    }
    Ok(())
}
