use std::{fs, io};

use lma_gc::Config;

use super::{run, success};
use crate::natives::Function;
use crate::value::Value;
use crate::{cli, natives, syntax};

/// Holds a script to its `.out` file, with and without stress.
fn check(name: &str, options: &[&str]) {
    let stem = format!("{}/interpreter/scripts/{name}", env!("CARGO_MANIFEST_DIR"));
    let expected = success(&fs::read_to_string(format!("{stem}.out")).unwrap());
    let script = format!("{stem}.lisp");
    assert_eq!(run(&[options, &[&script]].concat(), ""), expected);
    assert_eq!(run(&[options, &[&script, "--stress"]].concat(), ""), expected);
}

#[test]
fn a_captured_frame_survives_and_an_orphaned_cycle_is_freed() {
    check("closures", &[]);
}

#[test]
fn temporaries_and_native_captures_survive() {
    check("temporaries", &[]);
}

#[test]
fn a_script_catches_the_memory_limit_and_carries_on() {
    check("memory", &["--memory-limit", "64K"]);
}

#[test]
fn an_entry_of_a_weak_table_goes_with_its_key() {
    check("weak", &[]);
}

#[test]
fn why_alive_finds_the_closure_that_captured_a_large_frame() {
    check("leak", &[]);
}

#[test]
fn stress_frees_the_frames_of_finished_calls_at_once() {
    let script = "(def f (fn () nil)) (f) (f) (f) (live-frames)";
    assert_eq!(run(&[], script), success("4\n"));
    assert_eq!(run(&["--stress"], script), success("2\n"));
}

#[test]
fn an_error_lets_go_of_frames_and_temporaries() {
    let script = "(def f (fn (x) (list (fn () x) (/ 1 0))))\n(f 1)\n(collect) (live-frames) x";
    let outcome = run(&[], script);
    assert_eq!(outcome.output, "1\n");
    assert!(outcome.errors.ends_with("line 3: `x` is not defined\n"), "{outcome:?}");
}

#[test]
fn a_loop_without_closure_calls_comes_to_a_safepoint() {
    let script = "(def go true) (while go (fn () nil) (set go false)) (live-closures)";
    assert_eq!(run(&["--stress"], script), success("0\n"));
}

/// Runs `script` under stress, with one more function, named `native`.
fn run_with_native(script: &str, function: Function) -> Value {
    let mut output = io::sink();
    let mut vm = cli::start(Config::new().stress(true), &mut output);
    natives::define(&mut vm, "native", function);
    vm.run(&syntax::parse(script.as_bytes(), 1).unwrap()).unwrap()
}

#[test]
fn a_call_from_a_native_holds_its_callee_and_arguments() {
    let length =
        run_with_native("(native (fn () (compose (fn (x) (len x)) concat)))", |vm, arguments| {
            let callee = vm.call(arguments[0], &[])?;
            vm.call(callee, &[Value::Str(vm.heap.alloc_str("four"))])
        });
    assert_eq!(length.int().unwrap(), 4);
}

#[test]
#[should_panic(expected = "interpreter/eval.rs")]
fn stress_names_the_safepoint_that_freed_an_unheld_temporary() {
    run_with_native("(native (fn () nil))", |vm, arguments| {
        let unheld = vm.heap.alloc_str("only a Rust local leads here");
        vm.call(arguments[0], &[])?;
        Ok(Value::Bool(vm.heap[unheld].is_empty()))
    });
}
