//! The text of a trace.

use lma_model::{MAX_LEN, MAX_TEXT_BYTES, ParseError, Trace};

use crate::{holds, trace};

fn error(text: &str) -> String {
    text.parse::<Trace>().unwrap_err().to_string()
}

#[test]
fn written_traces_read_back_the_same() {
    holds("round-trip", 20, 100, |trace| match trace.to_string().parse() {
        Ok::<Trace, _>(read) if read == *trace => Ok(()),
        other => Err(format!("it read back as {other:?}").into()),
    });
}

#[test]
fn line_ends_marks_spacing_and_comments_change_nothing() {
    let clean = "lma-trace 1\nnew o1 node\ncollect o1\n";
    for text in [
        &clean.replace('\n', "\r\n"),
        &clean.replace('\n', "# a remark\r"),
        &format!("\u{feff}{clean}"),
        &clean.replace(' ', " \t\u{a0}"),
        &clean.replace('\n', "# a remark\n\n  "),
        &format!("\n# a title\n{clean}"),
        clean.trim_end(),
    ] {
        assert_eq!(text.parse::<Trace>().unwrap().to_string(), clean, "{text:?}");
    }
}

#[test]
fn the_version_line_is_required() {
    assert_eq!(error(""), "line 1: a trace starts with the line `lma-trace 1`");
    assert_eq!(error("\nnew o1 leaf"), "line 2: a trace starts with the line `lma-trace 1`");
    assert_eq!(
        error("lma-trace 2\nwarp"),
        "line 1: expected version 1, the only one that this program reads, found `2`"
    );
    assert_eq!(error("lma-trace 1 x"), "line 1: expected the end of the line, found `x`");
}

#[test]
fn errors_name_the_line_and_the_cause() {
    let start = "lma-trace 1\nnew o1 node\nnew o2 leaf\nroot r1 o1\nloan l1 o1\n\nsafepoint\n";
    for (line, cause) in [
        ("free o1", "collect-young or reserve, found `free`"),
        ("root o1 r2", "expected a root from `r0` to `r4294967295`, found `o1`"),
        ("root r4294967296 o1", "found `r4294967296`"),
        ("root r2", "found the end of the line"),
        ("unroot r1 r1", "expected the end of the line, found `r1`"),
        ("store o1 +1 null", "expected the number of a field, found `+1`"),
        ("reserve 1.5", "expected a number of bytes up to 4294967295, found `1.5`"),
        ("new o3 tree", "vec, slice, text), found `tree`"),
        ("new o3 \u{1b}[2J", "found `\\u{1b}[2J`"),
        ("new o3 slice", "expected `slice:0` to `slice:1048576`, found `slice`"),
        ("new o3 node:2", "a `node` takes no length"),
        ("new o3 split-text:1", "a `text` cannot be split"),
        ("new o3 node o1 o1 o1", "a `node` has 2 fields, not 3"),
        ("new o3 slice:1 o3", "there is no object o3"),
        ("new o2 leaf", "the name o2 has been used before"),
        ("root r1 o1", "the root r1 exists already"),
        ("copy r2 r3", "there is no root r3"),
        ("load r2 o1 2", "o1 is a `node`, which has no field 2"),
        ("store o1 0 o2", "o2 may have been freed: nothing led to it at an earlier safepoint"),
        ("tie o1 o1 null", "o1 is a `node`, which has no ties"),
        ("watch o2", "o2 may have been freed: nothing led to it at an earlier safepoint"),
        ("slices o1", "expected a number of slices up to 4294967295, found `o1`"),
        ("loan l1 o1", "the loan l1 exists already"),
        ("unloan l2", "there is no loan l2"),
        ("collect o9", "there is no object o9"),
    ] {
        let ParseError { line, message } = format!("{start}{line}").parse::<Trace>().unwrap_err();
        assert!(line == 8 && message.ends_with(cause), "line {line}: {message}");
    }
}

#[test]
fn limits_are_stated_and_exact() {
    assert_eq!(trace(&format!("new o4294967295 text:{MAX_LEN}")).ops().len(), 1);
    assert!(error(&format!("lma-trace 1\nnew o1 text:{}", MAX_LEN + 1)).contains("`text:1048576`"));

    let header = "lma-trace 1\n";
    let longest = header.to_owned() + &"#".repeat(MAX_TEXT_BYTES - header.len());
    assert_eq!(longest.parse(), Ok(trace("")));
    assert_eq!(error(&(longest + "#")), "line 1: a trace may have at most 16777216 bytes");
}
