//! A small closure language, with its frames, closures, lists and strings in a collected heap.
//!
//! ```text
//! cargo run --release --example interpreter -- examples/interpreter/scripts/closures.lisp
//! cargo run --release --example interpreter -- --help
//! ```
//!
//! The collector shows in four modules: `value` has the objects, `vm` the roots and safepoints,
//! `natives` the Rust functions that call back into a script, and `leaks` weak tables and
//! `why-alive`.

#![forbid(unsafe_code)]

mod cli;
mod error;
mod eval;
mod leaks;
mod natives;
mod options;
mod reader;
mod show;
mod syntax;
#[cfg(test)]
mod tests;
mod value;
mod vm;

use std::io::{self, IsTerminal};
use std::process::ExitCode;

fn main() -> ExitCode {
    vm::on_large_stack(|| {
        let console = cli::Console {
            interactive: io::stdin().is_terminal(),
            input: &mut io::stdin().lock(),
            output: &mut io::stdout().lock(),
            errors: &mut io::stderr().lock(),
        };
        cli::run(std::env::args_os().skip(1), console)
    })
}
