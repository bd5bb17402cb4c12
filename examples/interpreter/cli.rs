//! Running a script file or the prompt.

use std::ffi::OsString;
use std::fs;
use std::io::{self, BufRead, Write};
use std::path::Path;
use std::process::ExitCode;

use lma_gc::Config;

use crate::error::{Error, Result};
use crate::natives::{self, BUILTINS};
use crate::options::{Options, help};
use crate::show::show;
use crate::syntax::{Expr, parse};
use crate::value::Value;
use crate::vm::Vm;

pub const MISUSE: u8 = 2;

pub struct Console<'a> {
    /// Whether a person is typing the input.
    pub interactive: bool,
    pub input: &'a mut dyn BufRead,
    pub output: &'a mut dyn Write,
    pub errors: &'a mut dyn Write,
}

pub fn run(arguments: impl Iterator<Item = OsString>, mut console: Console<'_>) -> ExitCode {
    let outcome = match Options::parse(arguments) {
        Ok(Options { help: true, .. }) => {
            console.output.write_all(help().as_bytes()).map(|()| ExitCode::SUCCESS)
        }
        Ok(Options { script: Some(path), config, .. }) => script(&path, config, &mut console),
        Ok(Options { config, .. }) => prompt(config, &mut console),
        Err(problem) => {
            writeln!(console.errors, "error: {problem} (see `--help`)").map(|()| MISUSE.into())
        }
    };
    outcome.unwrap_or_else(|error| {
        // If this stream is the broken one, the exit code is all that is left.
        let _ = writeln!(console.errors, "error: {error}");
        ExitCode::FAILURE
    })
}

pub fn start(config: Config, output: &mut dyn Write) -> Vm<'_> {
    let mut vm = Vm::new(config, output);
    for &(name, function) in BUILTINS {
        natives::define(&mut vm, name, function);
    }
    vm
}

fn script(path: &Path, config: Config, console: &mut Console<'_>) -> io::Result<ExitCode> {
    let program = fs::read(path).map_err(Error::from).and_then(|source| parse(&source, 1));
    match program.and_then(|program| start(config, console.output).run(&program)) {
        Ok(_) => Ok(ExitCode::SUCCESS),
        Err(error) => {
            writeln!(console.errors, "error: {}: {error}", path.display())?;
            Ok(ExitCode::FAILURE)
        }
    }
}

/// Carries on after an error, which fails the run only if nobody was there to see it.
fn prompt(config: Config, console: &mut Console<'_>) -> io::Result<ExitCode> {
    let mut vm = start(config, console.output);
    let (mut entry, mut first_line, mut lines_read) = (Vec::new(), 1, 0);
    let mut failed = false;
    loop {
        if console.interactive {
            vm.output.write_all(if entry.is_empty() { b"> " } else { b". " })?;
            vm.output.flush()?;
        }
        let at_end = console.input.read_until(b'\n', &mut entry)? == 0;
        lines_read += 1;
        let program = match parse(&entry, first_line) {
            Err(error) if error.unfinished && !at_end => continue,
            program => program,
        };
        if let Err(error) = program.and_then(|program| echo(&mut vm, &program)) {
            writeln!(console.errors, "error: {error}")?;
            failed = !console.interactive;
        }
        if at_end {
            return Ok(if failed { ExitCode::FAILURE } else { ExitCode::SUCCESS });
        }
        entry.clear();
        first_line = lines_read + 1;
    }
}

fn echo(vm: &mut Vm, program: &[Expr]) -> Result<()> {
    for expr in program {
        let value = vm.eval(expr)?;
        if value != Value::Nil {
            writeln!(vm.output, "{}", show(&vm.heap, value))?;
        }
    }
    Ok(())
}
