//! Times `cargo check` on a crate of 200 types that derive `Managed`, and on the same crate with
//! serde's `Serialize` and `Deserialize` instead. Fails if ours is the slower.
//!
//! Run it with `cargo bench -p lma-benches --bench compile_time`.

mod scratch;

use std::fmt::Write;
use std::io;
use std::process::ExitCode;

use scratch::Package;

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

    /// Writes the package, and builds what it depends on.
    fn prepare(&self) -> io::Result<Package> {
        let package = Package::new(self.name, self.dependency, "../Cargo.lock")?;
        self.check(&package)?;
        Ok(package)
    }

    /// The processor seconds of one check from scratch.
    fn check(&self, package: &Package) -> io::Result<f64> {
        package.write("src/lib.rs", &self.source())?;
        package.cargo(&["check"])
    }
}

fn main() -> io::Result<ExitCode> {
    let subjects = [LMA, SERDE];
    let packages = [LMA.prepare()?, SERDE.prepare()?];
    let mut times = [const { Vec::new() }; 2];
    for _ in 0..ROUNDS {
        for ((subject, package), times) in subjects.iter().zip(&packages).zip(&mut times) {
            times.push(subject.check(package)?);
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
