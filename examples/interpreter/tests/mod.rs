//! The interpreter as its user meets it: arguments and input in, text and an exit code out.

mod command_line;
mod errors;
mod limits;
mod scripts;

use std::process::ExitCode;

use crate::cli::{self, Console};
use crate::vm::on_large_stack;

#[derive(Debug, PartialEq)]
struct Outcome {
    output: String,
    errors: String,
    code: ExitCode,
}

fn success(output: &str) -> Outcome {
    Outcome { output: output.into(), errors: String::new(), code: ExitCode::SUCCESS }
}

fn failure(error: &str) -> Outcome {
    Outcome { errors: format!("error: {error}\n"), code: ExitCode::FAILURE, ..success("") }
}

fn run(arguments: &[&str], input: impl AsRef<[u8]>) -> Outcome {
    run_on_console(arguments, input.as_ref(), false)
}

fn run_on_console(arguments: &[&str], mut input: &[u8], interactive: bool) -> Outcome {
    let (mut output, mut errors) = (Vec::new(), Vec::new());
    let code = on_large_stack(|| {
        let console =
            Console { interactive, input: &mut input, output: &mut output, errors: &mut errors };
        cli::run(arguments.iter().map(Into::into), console)
    });
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Outcome { output: text(output), errors: text(errors), code }
}
