//! The worker for the scripts of the interpreter example, which is written for lma alone.
//!
//! A script ends in moments. So a loop follows it, which calls its functions to fill a list, and
//! starts a new list whenever that one is full.

#![expect(dead_code, reason = "the example's command line is not used")]

#[path = "../../../../examples/interpreter/cli.rs"]
mod cli;
#[path = "../../../../examples/interpreter/error.rs"]
mod error;
#[path = "../../../../examples/interpreter/eval.rs"]
mod eval;
#[path = "../../../../examples/interpreter/leaks.rs"]
mod leaks;
#[path = "../../../../examples/interpreter/natives.rs"]
mod natives;
#[path = "../../../../examples/interpreter/options.rs"]
mod options;
#[path = "../../../../examples/interpreter/reader.rs"]
mod reader;
#[path = "../../../../examples/interpreter/show.rs"]
mod show;
#[path = "../../../../examples/interpreter/syntax.rs"]
mod syntax;
#[path = "../../../../examples/interpreter/value.rs"]
mod value;
#[path = "../../../../examples/interpreter/vm.rs"]
mod vm;

use std::io;

use lma_gc::Config;
use lma_peers::{Run, Workload};

use value::Value;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

macro_rules! script {
    ($name:literal) => {
        include_str!(concat!("../../../../examples/interpreter/scripts/", $name))
    };
}

/// The script, and the expression that makes one entry.
fn script(workload: Workload) -> Option<(&'static str, &'static str)> {
    Some(match workload {
        Workload::ScriptClosures => (script!("closures.lisp"), "(make-counter)"),
        Workload::ScriptTrees => (script!("temporaries.lisp"), "(tree 3)"),
        Workload::ScriptLeak => (script!("leak.lisp"), "(leaky)"),
        Workload::ScriptWeak => {
            (script!("weak.lisp"), "(do (def key (list)) (weak-set notes key (list key)) key)")
        }
        _ => return None,
    })
}

/// Runs a program, and gives the number in which it ends.
fn interpret(source: &str) -> error::Result<u64> {
    let program = syntax::parse(source.as_bytes(), 1)?;
    let mut output = io::sink();
    let result: Value = cli::start(Config::new(), &mut output).run(&program)?;
    Ok(result.int()?.cast_unsigned())
}

fn run(workload: Workload, sizes: &[usize]) -> Option<Run> {
    let ((script, entry), &[keys, replacements]) = (script(workload)?, sizes) else { return None };
    let source = format!(
        "{script}
        (def entries (list))
        (def step 0)
        (while (< step (+ {keys} {replacements}))
          (if (= (len entries) {keys}) (set entries (list)) nil)
          (push entries {entry})
          (set step (+ step 1)))
        (len entries)"
    );
    Some(Run::time(|| interpret(&source).unwrap_or_else(|error| panic!("{error}"))))
}

fn main() -> anyhow::Result<()> {
    vm::on_large_stack(|| lma_peers::serve_with(run))
}
