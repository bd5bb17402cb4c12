use std::process::ExitCode;
use std::{env, fs, process};

use super::{Outcome, failure, run, run_on_console, success};
use crate::cli::MISUSE;

#[test]
fn the_prompt_echoes_values_and_waits_for_the_rest_of_a_form() {
    let input = "(def x 6)\n(* x\n7)\n\"a\nb\"\n";
    assert_eq!(run(&[], input), success("42\n\"a\\nb\"\n"));
    let typed = run_on_console(&[], input.as_bytes(), true);
    assert_eq!(typed, success("> > . 42\n> . \"a\\nb\"\n> "));
}

#[test]
fn the_prompt_carries_on_after_an_error() {
    let input = "(def x\n1)\ny\nx\n";
    let expected = Outcome { output: "1\n".into(), ..failure("line 3: `y` is not defined") };
    assert_eq!(run(&[], input), expected);
    assert_eq!(run_on_console(&[], input.as_bytes(), true).code, ExitCode::SUCCESS);
}

#[test]
fn a_file_stops_at_its_first_error_whatever_its_line_endings_and_byte_order_mark() {
    let clean = "; comment\n(print \"a\nb\")\n(raise \"stop\")\n(print \"unreached\")";
    let file = env::temp_dir().join(format!("lma-interpreter-{}.lisp", process::id()));
    let path = file.to_str().unwrap();
    let expected = Outcome { output: "a\nb\n".into(), ..failure(&format!("{path}: line 4: stop")) };
    for mark in ["", "\u{feff}"] {
        for ending in ["\n", "\r\n", "\r"] {
            fs::write(path, format!("{mark}{}", clean.replace('\n', ending))).unwrap();
            let outcome = run(&[path], "");
            fs::remove_file(path).unwrap();
            assert_eq!(outcome, expected, "{mark:?} {ending:?}");
        }
    }
}

#[test]
fn a_missing_file_is_named() {
    let outcome = run(&["missing.lisp"], "");
    assert!(outcome.errors.starts_with("error: missing.lisp: "), "{outcome:?}");
    assert_eq!(outcome.code, ExitCode::FAILURE);
}

#[test]
fn misuse_is_explained() {
    let size = "`--memory-limit` needs a size such as 512K or 64M";
    for (arguments, problem) in [
        (&["--fast"][..], "unknown option `--fast`"),
        (&["a", "b"], "`b` is a second script; give only one"),
        (&["--memory-limit"], size),
        (&["--memory-limit", "1.5M"], size),
        (&["--memory-limit", "99999999999999G"], size),
    ] {
        let expected = failure(&format!("{problem} (see `--help`)"));
        assert_eq!(run(arguments, ""), Outcome { code: MISUSE.into(), ..expected });
    }
}

#[test]
fn help_states_the_limits() {
    let outcome = run(&["--help"], "");
    assert!(outcome.output.contains("Parentheses nest 200 deep"), "{outcome:?}");
    assert_eq!(outcome.code, ExitCode::SUCCESS);
}
