//! Writes a C header for Rust types, or checks that a committed one is up to date.

mod types;

use std::error::Error;
use std::io::ErrorKind;
use std::process::ExitCode;
use std::{env, fs};

use lma_gc::Managed;
use lma_gc::layout::{Descriptor, c_header};
use similar::TextDiff;

// Another project needs to change only these three.
const PREFIX: &str = "lisp";
const TYPES: &[&Descriptor] = &[types::Value::DESCRIPTOR];
const REMEDY: &str = "run `make header` to write it";

fn main() -> ExitCode {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let result = match &arguments[..] {
        [command, path] if command == "write" => write(path),
        [command, path] if command == "check" => check(path),
        _ => Err("expected `write HEADER` or `check HEADER`".into()),
    };
    result.map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn write(path: &str) -> Result<(), Box<dyn Error>> {
    Ok(fs::write(path, header()?).map_err(|error| format!("cannot write {path}: {error}"))?)
}

fn check(path: &str) -> Result<(), Box<dyn Error>> {
    let stored = fs::read(path).map_err(|error| match error.kind() {
        ErrorKind::NotFound => format!("{path} is missing; {REMEDY}"),
        _ => format!("cannot read {path}: {error}"),
    })?;
    let (stored, fresh) = (cleaned(&String::from_utf8_lossy(&stored)), header()?);
    if stored == fresh {
        return Ok(());
    }
    print!("{}", TextDiff::from_lines(&stored, &fresh).unified_diff().header(path, path));
    Err(format!("{path} is stale; {REMEDY}").into())
}

fn header() -> Result<String, Box<dyn Error>> {
    Ok(cleaned(&c_header(PREFIX, TYPES)?))
}

/// Undoes what an editor or a checkout may do to a text file.
fn cleaned(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n")
}
