use super::{failure, run, success};
use crate::reader::MAX_NESTING;
use crate::show::MAX_SHOWN;
use crate::value::Value;

/// A script that starts `x` as `first`, and replaces it with `next` that many `times`.
fn iterate(first: &str, next: &str, times: usize) -> String {
    format!("(def x {first}) (def i 0) (while (< i {times}) (set x {next}) (set i (+ i 1)))")
}

#[test]
fn parentheses_nest_up_to_the_limit() {
    let nested = |depth| format!("{}1{}", "(do ".repeat(depth), ")".repeat(depth));
    assert_eq!(run(&[], nested(MAX_NESTING)), success("1\n"));
    for depth in [MAX_NESTING + 1, 100_000] {
        assert_eq!(run(&[], nested(depth)), failure("line 1: parentheses nest more than 200 deep"));
    }
}

#[test]
fn runaway_recursion_is_an_error_by_every_route() {
    for script in [
        "(def f (fn () (f))) (f)",
        "(def f (fn (x) (list (list (list (list (list (list (f x))))))))) (f 1)",
        "(def f (fn (x) (map f (list x)))) (f 1)",
        "(def f (fn () (try (raise \"again\") error (f)))) (f)",
        &(iterate("list", "(compose list x)", 11_000) + "(x)"),
    ] {
        let too_deep = failure("line 1: evaluation nests more than 10000 deep");
        assert_eq!(run(&[], script), too_deep, "{script}");
    }
}

#[test]
fn deep_recursion_works_after_the_limit_was_caught() {
    let script = "(def sum (fn (n) (if (= n 0) 0 (+ n (sum (- n 1))))))
                  (try (sum -1) error (sum 2000))";
    assert_eq!(run(&[], script), success("2001000\n"));
}

#[test]
fn every_way_to_grow_meets_the_memory_limit() {
    for (first, next) in [
        ("\"a\"", "(concat x x)"),
        ("nil", "(list x)"),
        ("nil", "(compose x x)"),
        ("nil", "((fn (older) (fn () older)) x)"),
        ("(list)", "(do (push x 1) x)"),
        ("(list 1)", "(do (map (fn (item) (push x item)) x) x)"),
    ] {
        let script = format!(
            "(try (do {}) error (print error) (set x nil)) (len (list 1 2))",
            iterate(first, next, 100_000)
        );
        let recovered = success("out of memory: the limit is 32768 bytes\n2\n");
        assert_eq!(run(&["--memory-limit", "32k"], script), recovered, "{next}");
    }
}

#[test]
fn a_list_stops_growing_before_it_passes_the_limit() {
    let script = "(def x (list)) (try (while true (push x 1)) error (len x))";
    let half_of_the_limit = (16 << 10) / size_of::<Value>();
    assert_eq!(run(&["--memory-limit", "32K"], script), success(&format!("{half_of_the_limit}\n")));
}

#[test]
fn cyclic_deep_and_shared_lists_print_in_bounded_space() {
    assert_eq!(run(&[], "(def x (list 1)) (push x x) x"), success("[1 <cycle>]\n"));
    assert_eq!(run(&[], "(def x (list 1)) (list x x)"), success("[[1] [1]]\n"));
    for next in ["(list x)", "(list x x)"] {
        let output = run(&[], iterate("nil", next, 2 * MAX_SHOWN) + "x").output;
        assert_eq!(output.matches('[').count(), MAX_SHOWN + 1, "{next}");
        assert!(output.contains("..."), "{next}");
    }
}
