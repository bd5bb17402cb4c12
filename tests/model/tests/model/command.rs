//! The `replay` program.

use std::fs;
use std::process::Command;

use crate::scratch;

/// The exit code, the output and the messages for a file with this text.
fn replay(options: &[&str], name: &str, text: &str) -> (i32, String, String) {
    fs::write(scratch(name), text).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_replay"));
    let output = command.current_dir(scratch("")).args(options).arg(name).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

#[test]
fn replay_prints_the_survivors() {
    let text = "\u{feff}lma-trace 1\r\nnew o1 leaf\r\nnew o2 node null o2\r\ncollect o2\r\n";
    assert_eq!(replay(&[], "good.trace", text), (0, "o2 node 1=o2\n".into(), String::new()));
}

#[test]
fn replay_says_what_a_setup_had_no_memory_for() {
    let text = "lma-trace 1\nnew o1 text:1000000\nroot r1 o1\nnew o2 leaf";
    let warning = "replay: operations skipped for want of memory: 2\n";
    let found = replay(&["--setup", "tight-quota"], "big.trace", text);
    assert_eq!(found, (0, "o2 leaf\n".into(), warning.into()));
}

#[test]
fn replay_names_the_file_and_line_of_an_error() {
    let message = "replay: bad.trace: line 2: there is no root r1\n";
    let found = replay(&[], "bad.trace", "lma-trace 1\nunroot r1");
    assert_eq!(found, (2, String::new(), message.into()));
}

#[test]
fn replay_refuses_bad_arguments() {
    for (options, cause) in [
        (&["--setup", "fast"][..], "unknown setup \"fast\"\nsetups: default, "),
        (&["--fast"], "unexpected argument \"--fast\"\nusage:"),
        (&["first.trace"], "unexpected argument \"empty.trace\""),
    ] {
        let (code, _, message) = replay(options, "empty.trace", "lma-trace 1");
        assert!(code == 2 && message.contains(cause), "{message}");
    }
}
