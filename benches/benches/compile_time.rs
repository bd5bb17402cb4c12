//! Times `cargo check` on a crate of 200 types that derive `Managed`, and on the same crate with
//! serde's `Serialize` and `Deserialize` instead. Fails if ours is the slower.
//!
//! Run it with `cargo bench -p lma-benches --bench compile_time`.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::Duration;
use std::{fs, io};

const TYPES: usize = 200;
const ROUNDS: usize = 5;

/// One version of the crate.
struct Subject {
    name: &'static str,
    dependency: &'static str,
    /// Declares `Link<T>`, by which the types point to each other.
    prelude: &'static str,
    derive: &'static str,
    /// Stands above one struct in four.
    option: &'static str,
}

const LMA: Subject = Subject {
    name: "with-lma",
    dependency: concat!("lma-gc = { path = '", env!("CARGO_MANIFEST_DIR"), "/../lma-gc' }"),
    prelude: "pub type Link<T> = lma_gc::Gc<T>;",
    derive: "lma_gc::Managed",
    option: "#[managed(split)]",
};

const SERDE: Subject = Subject {
    name: "with-serde",
    dependency: "serde = { version = '1', features = ['derive'] }",
    prelude: "pub type Link<T> = Box<T>;",
    derive: "serde::Serialize, serde::Deserialize",
    option: "",
};

impl Subject {
    /// Of every ten types, five are plain structs of 2 to 10 fields, one is a generic struct, one a
    /// tuple struct and three are enums.
    fn source(&self) -> String {
        let mut source = format!("{}\n", self.prelude);
        for index in 0..TYPES {
            let link = format!("Link<Type{}>", index / 2);
            let types = [
                &format!("Option<{link}>"),
                "u64",
                "String",
                &format!("Vec<{link}>"),
                "bool",
                "[f32; 4]",
                &format!("(u32, {link})"),
            ];
            let ty = |field: usize| types[(index + field) % types.len()];
            let fields = |count: usize| -> String {
                (0..count).map(|field| format!("pub field{field}: {}, ", ty(field))).collect()
            };
            let (a, b, c) = (ty(0), ty(1), ty(2));
            let option = if index % 4 == 0 { self.option } else { "" };
            let item = match index % 10 {
                0..5 => format!("{option} pub struct Type{index} {{ {} }}", fields(2 + index % 9)),
                5 => {
                    format!("pub struct Type{index}<T = u8> {{ pub items: Vec<T>, {} }}", fields(3))
                }
                6 => format!("{option} pub struct Type{index}(pub {a}, pub {b});"),
                _ => format!(
                    "pub enum Type{index} {{ A, B({a}), C({b}, {c}), D {{ a: {a}, c: {c} }} }}"
                ),
            };
            writeln!(source, "#[derive({})] {item}", self.derive).expect("a string can grow");
        }
        source
    }

    fn directory(&self) -> PathBuf {
        Path::new(env!("CARGO_TARGET_TMPDIR")).join("compile-time").join(self.name)
    }

    /// Writes the package, and builds what it depends on.
    fn prepare(&self) -> io::Result<()> {
        let Self { name, dependency, .. } = self;
        let directory = self.directory();
        fs::create_dir_all(directory.join("src"))?;
        fs::copy(
            concat!(env!("CARGO_MANIFEST_DIR"), "/../Cargo.lock"),
            directory.join("Cargo.lock"),
        )?;
        fs::write(
            directory.join("Cargo.toml"),
            format!(
                "[workspace]\n[package]\nname = '{name}'\nedition = '2024'\n[dependencies]\n{dependency}\n"
            ),
        )?;
        self.check().map(drop)
    }

    /// The processor time of one check from scratch. Other load on the machine hardly affects it.
    fn check(&self) -> io::Result<Duration> {
        let directory = self.directory();
        fs::write(directory.join("src/lib.rs"), self.source())?;
        let before = children_cpu_time();
        let status = Command::new(env!("CARGO"))
            .args(["check", "--quiet", "--target-dir", "../target"])
            .env("CARGO_INCREMENTAL", "0")
            .current_dir(directory)
            .status()?;
        if !status.success() {
            return Err(io::Error::other(format!("checking {} ended with {status}", self.name)));
        }
        Ok(children_cpu_time() - before)
    }
}

/// The user and system time of all the child processes that have ended.
fn children_cpu_time() -> Duration {
    // SAFETY: `rusage` is plain numbers, and the call only writes to it.
    let usage = unsafe {
        let mut usage = std::mem::zeroed();
        assert_eq!(libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage), 0);
        usage
    };
    let duration =
        |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
    duration(usage.ru_utime) + duration(usage.ru_stime)
}

fn main() -> io::Result<ExitCode> {
    let subjects = [LMA, SERDE];
    subjects.iter().try_for_each(Subject::prepare)?;
    let mut times = [const { Vec::new() }; 2];
    for _ in 0..ROUNDS {
        for (subject, times) in subjects.iter().zip(&mut times) {
            times.push(subject.check()?.as_secs_f64());
        }
    }
    println!(
        "cargo check of {TYPES} types, in processor seconds: median (least to most) of {ROUNDS}"
    );
    for (Subject { name, .. }, times) in subjects.iter().zip(&mut times) {
        times.sort_by(f64::total_cmp);
        println!(
            "{name:<12}{:.2} ({:.2} to {:.2})",
            times[ROUNDS / 2],
            times[0],
            times[ROUNDS - 1]
        );
    }
    let ratio = times[0][ROUNDS / 2] / times[1][ROUNDS / 2];
    println!("ratio       {ratio:.2} (target: at most 1)");
    Ok(if ratio <= 1.0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
