//! Replays a saved trace against the model.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, panic};

use lma_model::{Counterexample, MAX_TEXT_BYTES, Setup, Trace, replay};

const USAGE: &str = "\
usage: replay [--setup NAME] FILE

Runs the trace in FILE on a heap and on the model. If they agree, it prints the objects that are
left. If not, it prints the shortest trace that it can find that fails too, and exits with 1.";

fn main() -> ExitCode {
    run().unwrap_or_else(|message| {
        eprintln!("replay: {message}");
        ExitCode::from(2)
    })
}

fn run() -> Result<ExitCode, String> {
    let setups = format!("setups: {}", Setup::ALL.map(|setup| setup.name).join(", "));
    let (mut setup, mut path) = (Setup::DEFAULT, None);
    let mut arguments = env::args_os().skip(1);
    while let Some(argument) = arguments.next() {
        match argument.to_str() {
            Some("-h" | "--help") => {
                return print(&format!("{USAGE}\n\n{setups}\n"), ExitCode::SUCCESS);
            }
            Some("--setup") => {
                let name = arguments.next().unwrap_or_default();
                let known = Setup::ALL.into_iter().find(|setup| name == setup.name);
                setup = known.ok_or_else(|| format!("unknown setup {name:?}\n{setups}"))?;
            }
            word if path.is_some() || word.is_some_and(|word| word.starts_with('-')) => {
                return Err(format!("unexpected argument {argument:?}\n{USAGE}"));
            }
            _ => path = Some(PathBuf::from(argument)),
        }
    }
    let path = path.ok_or_else(|| format!("no file was given\n{USAGE}"))?;
    let trace = read(&path).map_err(|error| format!("{}: {error}", path.display()))?;
    judge(&trace, setup)
}

fn read(path: &Path) -> Result<Trace, Box<dyn std::error::Error>> {
    let mut text = String::new();
    // One byte over the limit is enough for the parser to refuse.
    File::open(path)?.take(MAX_TEXT_BYTES as u64 + 1).read_to_string(&mut text)?;
    Ok(text.parse()?)
}

fn judge(trace: &Trace, setup: Setup) -> Result<ExitCode, String> {
    match replay(trace, setup) {
        Ok(outcome) => {
            if outcome.skipped > 0 {
                eprintln!("replay: operations skipped for want of memory: {}", outcome.skipped);
            }
            print(&outcome.survivors.to_string(), ExitCode::SUCCESS)
        }
        Err(failure) => {
            eprintln!("replay: {failure}");
            // Shrinking would repeat a panic's message hundreds of times.
            panic::set_hook(Box::new(|_| {}));
            let shrunk = Counterexample::of(trace, |trace| replay(trace, setup).map(drop));
            print(&shrunk.map_or_else(|| trace.to_string(), |it| it.text()), ExitCode::FAILURE)
        }
    }
}

fn print(text: &str, code: ExitCode) -> Result<ExitCode, String> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.to_string()),
        _ => Ok(code),
    }
}
