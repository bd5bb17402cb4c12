//! Builds a minimal program from nothing, dependencies included, with lma and with gc-arena in
//! turn. Fails if ours takes more than 1.5 times as long.
//!
//! Run it with `cargo bench -p lma-benches --bench cold_build`.

mod scratch;

use std::process::ExitCode;
use std::time::Instant;
use std::{io, thread};

use scratch::Package;

const ROUNDS: usize = 5;
const TARGET: f64 = 1.5;

/// One derived type, one allocation and one collection.
struct Program {
    name: &'static str,
    dependency: &'static str,
    source: &'static str,
}

const LMA: Program = Program {
    name: "minimal-lma",
    dependency: concat!("lma-gc.path = '", env!("CARGO_MANIFEST_DIR"), "/../lma-gc'"),
    source: "
        use lma_gc::{Gc, Heap, Managed};

        #[derive(Managed)]
        struct Node { next: Option<Gc<Node>>, value: u64 }

        fn main() {
            let mut heap = Heap::new();
            let node = heap.alloc(Node { next: None, value: 7 });
            heap.collect_with(&node);
            assert_eq!(heap[node].value, 7);
        }",
};

const GC_ARENA: Program = Program {
    name: "minimal-gc-arena",
    dependency: "gc-arena = '0.7'",
    source: "
        use gc_arena::{Arena, Collect, Gc, Rootable};

        #[derive(Collect)]
        #[collect(no_drop)]
        struct Node<'gc> { next: Option<Gc<'gc, Node<'gc>>>, value: u64 }

        fn main() {
            let mut arena = Arena::<Rootable![Gc<'_, Node<'_>>]>::new(|mc| {
                Gc::new(mc, Node { next: None, value: 7 })
            });
            arena.finish_cycle();
            arena.mutate(|_, node| assert_eq!(node.value, 7));
        }",
};

impl Program {
    /// Writes the package and downloads its dependencies, at the versions that the peers run with.
    fn prepare(&self) -> io::Result<Package> {
        let package = Package::new(self.name, self.dependency, "peers/Cargo.lock")?;
        package.write("src/main.rs", self.source)?;
        package.cargo(&["fetch"])?;
        Ok(package)
    }
}

/// The seconds of one cold build, by the wall clock and of processor time.
fn build(package: &Package, profile: &str) -> io::Result<[f64; 2]> {
    // Cargo skips the lints of a crate from a registry or git, but not of one from a path.
    let no_lints = "--config=build.rustflags=['--cap-lints=allow']";
    let cargo = |command| package.cargo(&[command, "--offline", "--profile", profile, no_lints]);
    package.cargo(&["clean"])?;
    let start = Instant::now();
    let processor = cargo("build")?;
    let wall = start.elapsed().as_secs_f64();
    cargo("run")?;
    Ok([wall, processor])
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn main() -> io::Result<ExitCode> {
    let (lma, gc_arena) = (LMA.prepare()?, GC_ARENA.prepare()?);
    let cores = thread::available_parallelism()?;
    println!("Seconds of a cold build on {cores} cores: medians of {ROUNDS}");
    println!("{:<20}{:>10}{:>10}{:>10}", "", "lma", "gc-arena", "ratio");
    let mut all_met = true;
    for (label, profile) in [("debug", "dev"), ("release", "release")] {
        let round = |_| Ok([build(&lma, profile)?, build(&gc_arena, profile)?]);
        let rounds = (0..ROUNDS).map(round).collect::<io::Result<Vec<_>>>()?;
        for (index, clock) in ["wall", "processor"].into_iter().enumerate() {
            let [ours, theirs] =
                [0, 1].map(|side| median(rounds.iter().map(|round| round[side][index]).collect()));
            let (what, ratio) = (format!("{label}, {clock}"), ours / theirs);
            let outcome = if ratio <= TARGET { "met" } else { "MISSED" };
            println!("{what:<20}{ours:>10.2}{theirs:>10.2}{ratio:>10.2}  <= {TARGET}  {outcome}");
            all_met &= ratio <= TARGET;
        }
    }
    Ok(if all_met { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
