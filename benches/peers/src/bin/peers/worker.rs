//! Builds and runs the workers.
//!
//! Each collector is a program of its own, because a program has only one global allocator, and
//! each run is a process of its own, because peak memory cannot be reset.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fmt, io};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use lma_peers::{Timed, Workload};
use wait4::Wait4;

const PACKAGE: &str = env!("CARGO_MANIFEST_DIR");

/// Each collector but Boehm has a worker of the same name in `src/bin`.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Collector {
    Lma,
    GcArena,
    GcArenaMimalloc,
    Boehm,
}

impl fmt::Display for Collector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.to_possible_value().expect("no variant is skipped").get_name())
    }
}

pub struct Sample {
    pub timed: Timed,
    /// Peak resident memory of the whole process, set-up included.
    pub peak_bytes: u64,
}

pub struct Worker {
    pub collector: Collector,
    program: PathBuf,
}

impl Worker {
    /// Builds the collector's worker, or returns `None` if the collector is not installed.
    pub fn build(collector: Collector) -> Result<Option<Self>> {
        let driver = env::current_exe()?;
        let target_dir = driver.ancestors().nth(2).context("not in a target directory")?;
        let program = target_dir.join("release").join(collector.to_string());
        let mut command = match collector {
            Collector::Boehm if !boehm_is_installed() => return Ok(None),
            Collector::Boehm => cc(&program)?,
            _ => cargo(collector, target_dir),
        };
        eprintln!("building {collector}");
        let status = command.status().with_context(|| format!("cannot run {command:?}"))?;
        ensure!(status.success(), "cannot build {collector}: {status}");
        Ok(Some(Self { collector, program }))
    }

    pub fn run(&self, workload: Workload, scale: f64) -> Result<Sample> {
        let mut child = Command::new(&self.program)
            .arg(workload.to_string())
            .args(workload.sizes(scale).iter().map(usize::to_string))
            // Boehm, mimalloc and glibc all take tuning from the environment.
            .env_clear()
            .stdout(Stdio::piped())
            .spawn()?;
        let output = io::read_to_string(child.stdout.take().expect("stdout is piped"))?;
        let exit = child.wait4()?;
        ensure!(exit.status.success(), "{}", exit.status);
        Ok(Sample { timed: output.parse()?, peak_bytes: exit.rusage.maxrss })
    }
}

/// `cargo run` builds only the driver, so the workers are left to us.
fn cargo(collector: Collector, target_dir: &Path) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.args(["build", "--quiet", "--release", "--bin", &collector.to_string()]);
    command.arg("--manifest-path").arg(Path::new(PACKAGE).join("Cargo.toml"));
    command.arg("--target-dir").arg(target_dir);
    command
}

fn cc(program: &Path) -> Result<Command> {
    std::fs::create_dir_all(program.parent().expect("the program is in a directory"))?;
    let mut command = Command::new("cc");
    command.args(["-O2", "-Wall", "-Wextra", "-o"]).arg(program);
    command.arg(Path::new(PACKAGE).join("src/collectors/boehm.c")).arg("-lgc");
    Ok(command)
}

/// Probes for the header alone, so that a mistake in `boehm.c` is an error and not an absence.
fn boehm_is_installed() -> bool {
    Command::new("cc")
        .args(["-E", "-include", "gc.h", "-x", "c", "-"])
        .output()
        .is_ok_and(|output| output.status.success())
}
