//! Traces, replayed by the C program in `replay/`, against their survivors and the model.

use std::cell::Cell;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use lma_capi_tests::{Program, run, scratch, workspace};
use lma_model::{Failure, MAX_LEN, MAX_TEXT_BYTES, Model, Trace, explore};

static REPLAY: LazyLock<Program> =
    LazyLock::new(|| Program::build("replay", files("tests/capi/replay", "c")));

/// The setups in which an operation may find no memory.
const LIMITED: [&str; 4] = ["incremental-quota", "tight-quota", "buffer", "refusing-port"];

fn files(directory: &str, extension: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(workspace().join(directory)).unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|found| found == extension));
    assert!(!paths.is_empty());
    paths
}

fn setups() -> Vec<String> {
    let help = run(REPLAY.command().arg("--help"));
    let (_, names) = help.split_once("setups: ").unwrap();
    names.split_whitespace().map(Into::into).collect()
}

#[derive(Debug, PartialEq)]
struct Ending {
    code: Option<i32>,
    survivors: String,
    messages: String,
}

impl Ending {
    fn of(setup: &str, path: &Path) -> Self {
        let output = REPLAY.command().args(["--setup", setup]).arg(path).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let messages = text(output.stderr).replace(&format!("replay: {}: ", path.display()), "");
        Self { code: output.status.code(), survivors: text(output.stdout), messages }
    }

    /// The text stays in a file of that name.
    fn of_text(setup: &str, name: &str, text: &str) -> Self {
        let path = scratch("traces").join(name);
        fs::write(&path, text).unwrap();
        Self::of(setup, &path)
    }

    fn leaving(survivors: &str) -> Self {
        Self { code: Some(0), survivors: survivors.into(), messages: String::new() }
    }
}

#[test]
fn saved_traces_replay_through_c() {
    let mut setups = setups();
    // Rust has no such setup, and the traces need not fit in it.
    setups.retain(|setup| setup != "refusing-port");
    for path in files("tests/model/traces", "trace") {
        let saved = fs::read_to_string(path.with_extension("survivors")).unwrap();
        let expected = Ending::leaving(&saved.replace("\r\n", "\n"));
        for setup in &setups {
            assert_eq!(Ending::of(setup, &path), expected, "{} under {setup}", path.display());
        }
    }
}

/// Gives how many operations found no memory. The model skips those, and what rests on them.
fn compare_with_model(setup: &str, trace: &Trace) -> Result<usize, Failure> {
    let found = Ending::of_text(setup, "random.trace", &trace.to_string());
    let is_refused = |line| found.messages.contains(&format!("line {line}: skipped for want"));
    let mut model = Model::default();
    for (_, op) in (2..).zip(trace.ops()).filter(|&(line, _)| !is_refused(line)) {
        _ = model.apply(op);
    }
    if found.code == Some(0) && found.survivors == model.to_string() {
        Ok(found.messages.lines().count())
    } else {
        Err(format!("{found:?}, but the model leaves\n{model}").into())
    }
}

#[test]
fn random_traces_replay_through_c() {
    for setup in setups() {
        let (ops, refused) = (Cell::new(0), Cell::new(0));
        let counterexample = explore(16, 200, |trace| {
            ops.set(ops.get() + trace.ops().len());
            compare_with_model(&setup, trace).map(|count| refused.set(refused.get() + count))
        });
        if let Some(counterexample) = counterexample {
            panic!("under {setup}:\n{}", counterexample.text());
        }
        let (ops, refused) = (ops.get(), refused.get());
        let expected = if LIMITED.contains(&&*setup) { 1..ops / 2 } else { 0..1 };
        assert!(expected.contains(&refused), "{setup} refused {refused} of {ops} operations");
    }
}

#[test]
fn line_ends_marks_spacing_and_comments_change_nothing() {
    let clean = "lma-trace 1\nnew o1 node null o1\ncollect o1\n";
    let spaces = ('\0'..=char::MAX).filter(|&it| it.is_whitespace() && it != '\n' && it != '\r');
    for text in [
        &clean.replace('\n', "\r\n"),
        &clean.replace('\n', "# a remark\r"),
        &format!("\u{feff}{clean}"),
        &clean.replace(' ', &spaces.collect::<String>()),
        &clean.replace('\n', "# a r\u{e9}mark\0\n\n  "),
        &format!("\n# a title\n{clean}"),
        clean.trim_end(),
    ] {
        let found = Ending::of_text("default", "spaced.trace", text);
        assert_eq!(found, Ending::leaving("o1 node 1=o1\n"), "{text:?}");
    }
}

#[test]
fn invalid_traces_are_refused_at_the_same_line_as_in_rust() {
    let start = "lma-trace 1\r\nnew o1 node\rnew o2 leaf\nnew o4 weaks\nroot r1 o1\nloan l1 o4\n\n\
                 safepoint\n";
    let too_long = format!("new o3 text:{}", MAX_LEN + 1);
    let lines = [
        ("free o1", "expected an operation, found `free`"),
        ("root o1 r2", "expected a root up to `r4294967295`, found `o1`"),
        ("root r4294967296 o1", "found `r4294967296`"),
        ("root r99999999999999999999 o1", "found `r99999999999999999999`"),
        ("root r2", "found the end of the line"),
        ("root r2 null", "expected an object up to `o4294967295`, found `null`"),
        ("unroot r1 r1", "expected the end of the line, found `r1`"),
        ("store o1 +1 null", "expected a number up to 4294967295, found `+1`"),
        ("reserve 1.5", "found `1.5`"),
        ("new o3", "expected a type, found the end of the line"),
        ("new o3 \u{1b}[2J", "expected a type, found `?[2J`"),
        ("new o3 split-text:1", "expected a type, found `split-text`"),
        ("new o3 slice", "a `slice` takes a length"),
        ("new o3 node:2", "a `node` takes no length"),
        (&too_long, "expected a length up to 1048576, found `1048577`"),
        ("new o3 node o1 o1 o1", "o3 has 2 fields, not 3"),
        ("new o3 slice:1 o3", "there is no object o3"),
        ("new o2 leaf", "the name o2 has been used before"),
        ("root r1 o1", "the root r1 exists already"),
        ("copy r2 r3", "there is no root r3"),
        ("load r2 o4 2", "o4 has no field 2"),
        ("store o1 0 o2", "o2 may have been freed: nothing led to it at an earlier safepoint"),
        ("tie o1 o1 null", "o1 has no ties"),
        ("tie o4 o1 o1", "the ties of o4 have no values"),
        ("loan l1 o1", "the loan l1 exists already"),
        ("unloan l2", "there is no loan l2"),
        ("collect o9", "there is no object o9"),
    ];
    let headers = [
        ("", "a trace starts with the line `lma-trace 1`"),
        ("\nnew o1 leaf", "a trace starts with the line `lma-trace 1`"),
        ("lma-trace 2\nwarp", "the only one that this program reads, found `2`"),
        ("lma-trace 1 x", "expected the end of the line, found `x`"),
    ];
    let lines = lines.map(|(line, cause)| (format!("{start}{line}"), cause));
    let headers = headers.map(|(text, cause)| (text.to_owned(), cause));
    for (text, cause) in lines.into_iter().chain(headers) {
        let place = format!("line {}: ", text.parse::<Trace>().unwrap_err().line);
        let Ending { code, survivors, messages } = Ending::of_text("default", "bad.trace", &text);
        assert_eq!((code, &*survivors), (Some(2), ""), "{text:?}");
        assert!(messages.starts_with(&place) && messages.trim_end().ends_with(cause), "{messages}");
    }
}

#[test]
fn limits_are_those_of_the_format() {
    let start = format!("lma-trace 1\nnew o4294967295 slice:{MAX_LEN}\n");
    let longest = start.clone() + &"#".repeat(MAX_TEXT_BYTES - start.len());
    let found = Ending::of_text("default", "long.trace", &longest);
    assert_eq!(found, Ending::leaving("o4294967295 slice:1048576\n"));

    let Ending { code, messages, .. } = Ending::of_text("default", "long.trace", &(longest + "#"));
    assert_eq!((code, &*messages), (Some(2), "a trace may have at most 16777216 bytes\n"));
}

#[test]
fn bad_arguments_are_refused() {
    let missing = scratch("traces").join("missing.trace");
    for (setup, cause) in [("fast", "unknown setup \"fast\""), ("default", "No such file")] {
        let Ending { code, messages, .. } = Ending::of(setup, &missing);
        assert!(code == Some(2) && messages.contains(cause), "{messages}");
    }
}
