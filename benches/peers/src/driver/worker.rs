//! Builds and runs the workers.
//!
//! Each collector is a program of its own, because a program has only one global allocator, and
//! each run is a process of its own, because peak memory cannot be reset.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, fs, io, thread};

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

use super::Sample;
use crate::Timed;

const PACKAGE: &str = env!("CARGO_MANIFEST_DIR");
const MIB: f64 = (1 << 20) as f64;

/// A program that runs workloads on one collector.
pub struct Worker {
    pub(super) name: String,
    program: PathBuf,
}

impl Worker {
    fn new(name: &str) -> Result<Self> {
        Ok(Self { name: name.into(), program: target_dir()?.join("release").join(name) })
    }

    /// Builds the workers of these names in `src/bin`, since `cargo run` builds only the driver.
    pub fn build_all(names: &[impl AsRef<str>]) -> Result<Vec<Self>> {
        if !names.is_empty() {
            let mut cargo = Command::new(env!("CARGO"));
            cargo.args(["build", "--release"]);
            cargo.args(names.iter().flat_map(|name| ["--bin", name.as_ref()]));
            cargo.arg("--manifest-path").arg(Path::new(PACKAGE).join("Cargo.toml"));
            build(cargo.arg("--target-dir").arg(target_dir()?))?;
        }
        names.iter().map(|name| Self::new(name.as_ref())).collect()
    }

    /// Builds Boehm's worker, or returns `None` if that collector is not installed.
    pub fn build_boehm() -> Result<Option<Self>> {
        // Probing for the header alone makes a mistake in `boehm.c` an error and not an absence.
        let probe = Command::new("cc").args(["-E", "-include", "gc.h", "-x", "c", "-"]).output();
        if !probe.is_ok_and(|output| output.status.success()) {
            return Ok(None);
        }
        let worker = Self::new("boehm")?;
        fs::create_dir_all(worker.program.parent().expect("the program is in a directory"))?;
        let mut cc = Command::new("cc");
        cc.args(["-O2", "-Wall", "-Wextra", "-pthread", "-o"]).arg(&worker.program);
        build(cc.arg(Path::new(PACKAGE).join("src/collectors/boehm.c")).arg("-lgc"))?;
        Ok(Some(worker))
    }

    /// Gives the run's figures and its checksum, or `None` if it had to be stopped.
    pub(super) fn run(
        &self,
        workload: &str,
        sizes: &[usize],
        time_limit: Duration,
    ) -> Result<Option<(Sample, u64)>> {
        let mut child = Command::new(&self.program)
            .arg(workload)
            .args(sizes.iter().map(usize::to_string))
            // Boehm, mimalloc and glibc all take tuning from the environment.
            .env_clear()
            .stdout(Stdio::piped())
            .spawn()?;
        // The output ends when the worker does, so this waits without polling.
        let stdout = child.stdout.take().expect("stdout is piped");
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || sender.send(io::read_to_string(stdout)));
        let Ok(output) = receiver.recv_timeout(time_limit) else {
            child.kill()?;
            child.wait()?;
            return Ok(None);
        };
        let exit = child.wait4()?;
        ensure!(exit.status.success(), "{}", exit.status);
        let Timed { seconds, checksum } = output?.parse()?;
        Ok(Some((Sample { seconds, peak_mib: exit.rusage.maxrss as f64 / MIB }, checksum)))
    }
}

fn target_dir() -> Result<PathBuf> {
    let driver = env::current_exe()?;
    Ok(driver.ancestors().nth(2).context("not in a target directory")?.into())
}

fn build(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(status.success(), "{command:?} failed: {status}");
    Ok(())
}
