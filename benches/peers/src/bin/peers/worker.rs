//! Builds and runs the workers.
//!
//! Each collector is a program of its own, because a program has only one global allocator, and
//! each run is a process of its own, because peak memory cannot be reset.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, fmt, fs, io, thread};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use lma_peers::{Run, name};

const PACKAGE: &str = env!("CARGO_MANIFEST_DIR");

/// A profile of `Cargo.toml`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub enum Profile {
    /// Fat link-time optimisation and one codegen unit
    Release,
    /// Cargo's own settings for a release build
    NoLto,
    /// A debug build; a worker in C gets -O0, and links the same optimised library
    Dev,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Program {
    /// The name of a file in `src/bin`.
    Rust(&'static str),
    C(CProgram),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct CProgram {
    /// The name of a file in `src/collectors`.
    pub source: &'static str,
    /// If the system lacks this header, the collector is reported as missing.
    pub optional_header: Option<&'static str>,
    /// Whether it needs lma's static library.
    pub links_lma: bool,
    /// Further arguments for `cc`, which runs in this package's directory.
    pub flags: &'static [&'static str],
}

/// Why a worker has given no result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Failure {
    /// The collector is not installed.
    Missing,
    OutOfTime,
    Crashed(ExitStatus),
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing => f.write_str("missing"),
            Self::OutOfTime => f.write_str("out of time"),
            Self::Crashed(status) => write!(f, "crashed, {status}"),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Worker {
    pub profile: Profile,
    pub program: Program,
}

impl Worker {
    /// Builds the workers, since `cargo run` builds only the driver. Gives those that are missing.
    pub fn build_all(workers: &BTreeSet<Self>) -> Result<BTreeSet<Self>> {
        let mut missing = BTreeSet::new();
        for &profile in Profile::value_variants() {
            let mut binaries = Vec::new();
            for worker in workers.iter().filter(|worker| worker.profile == profile) {
                match worker.program {
                    Program::Rust(binary) => binaries.extend(["--bin", binary]),
                    Program::C(program) if program.is_installed() => {
                        program.build(profile, &worker.path()?)?;
                    }
                    Program::C(_) => _ = missing.insert(*worker),
                }
            }
            if !binaries.is_empty() {
                succeed(profile.cargo("build")?.args(binaries))?;
            }
        }
        Ok(missing)
    }

    /// Boehm, mimalloc and glibc all take tuning from the environment, so it starts empty.
    pub fn command(self) -> Result<Command> {
        let mut command = Command::new(self.path()?);
        command.env_clear();
        Ok(command)
    }

    fn path(self) -> Result<PathBuf> {
        Ok(self.profile.directory()?.join(match self.program {
            Program::Rust(binary) => binary,
            Program::C(program) => program.source.trim_end_matches(".c"),
        }))
    }
}

/// Runs a worker's command. The outer error is the driver's, and the inner one the collector's.
pub fn run(command: &mut Command, time_limit: Duration) -> Result<Result<Run, Failure>> {
    let mut child = command.stdout(Stdio::piped()).spawn()?;
    // The output ends when the worker does, so this waits without polling.
    let stdout = child.stdout.take().expect("stdout is piped");
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || sender.send(io::read_to_string(stdout)));
    let Ok(output) = receiver.recv_timeout(time_limit) else {
        child.kill()?;
        child.wait()?;
        return Ok(Err(Failure::OutOfTime));
    };
    let status = child.wait()?;
    Ok(if status.success() { Ok(output?.parse()?) } else { Err(Failure::Crashed(status)) })
}

impl CProgram {
    /// Probing for the header alone makes a mistake in the source an error and not an absence.
    fn is_installed(self) -> bool {
        self.optional_header.is_none_or(|header| {
            let probe = Command::new("cc").args(["-E", "-include", header, "-xc", "-"]).output();
            probe.is_ok_and(|output| output.status.success())
        })
    }

    fn build(self, profile: Profile, output: &Path) -> Result<()> {
        fs::create_dir_all(profile.directory()?)?;
        let mut cc = Command::new("cc");
        cc.current_dir(PACKAGE).arg(if profile == Profile::Dev { "-O0" } else { "-O2" });
        cc.args(["-Wall", "-Wextra", "-pthread", "-o"]).arg(output);
        cc.arg(Path::new("src/collectors").join(self.source));
        if self.links_lma {
            cc.arg(build_lma_library()?);
        }
        succeed(cc.args(self.flags))
    }
}

/// Builds it in lma's own workspace, as a C user does, so that the Rust workers do without `capi`.
fn build_lma_library() -> Result<PathBuf> {
    let target = target_directory()?.join("capi");
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(Path::new(PACKAGE).join("../../lma-gc"));
    cargo.args(["rustc", "--release", "--features=capi", "--crate-type=staticlib"]);
    succeed(cargo.arg("--target-dir").arg(&target))?;
    Ok(target.join("release/liblma_gc.a"))
}

impl Profile {
    fn cargo(self, subcommand: &str) -> Result<Command> {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(PACKAGE).args([subcommand, "--profile", &name(self)]);
        cargo.arg("--target-dir").arg(target_directory()?);
        Ok(cargo)
    }

    fn directory(self) -> Result<PathBuf> {
        Ok(target_directory()?.join(if self == Self::Dev { "debug".into() } else { name(self) }))
    }
}

pub fn target_directory() -> Result<PathBuf> {
    let driver = env::current_exe()?;
    Ok(driver.ancestors().nth(2).context("not in a target directory")?.into())
}

fn succeed(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(status.success(), "{command:?} failed: {status}");
    Ok(())
}
