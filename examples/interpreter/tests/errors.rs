use super::{failure, run};

#[track_caller]
fn check(cases: &[(&str, &str)]) {
    for (script, error) in cases {
        assert_eq!(run(&[], script), failure(error), "{script}");
    }
}

#[test]
fn malformed_text_is_refused_with_its_line() {
    check(&[
        ("\n(list 1\n(list 2)", "line 2: this `(` is never closed"),
        ("\n\n)", "line 3: this `)` closes nothing"),
        ("(list\n\"a\n", "line 2: this string is never closed"),
        ("\"\n\\q\"", r#"line 2: 'q' cannot follow `\`: write \n, \" or \\"#),
        ("1.5", "line 1: `1.5` is not a 64-bit integer"),
        ("9223372036854775808", "line 1: `9223372036854775808` is not a 64-bit integer"),
        ("(print “hi”)", "line 1: unexpected character '“'"),
    ]);
    let latin1 = run(&[], b"(list\n\"caf\xe9\")");
    assert_eq!(latin1, failure("line 2: this is not UTF-8; save the script as UTF-8"));
}

#[test]
fn a_malformed_form_is_refused_with_its_usage() {
    check(&[
        ("()", "line 1: `()` calls nothing; the empty list is `(list)`"),
        ("(do\n(if 1 2))", "line 2: expected `(if test then else)`"),
        ("(fn x x)", "line 1: expected `(fn (parameter...) body...)`"),
        ("(fn (x x) x)", "line 1: two parameters are named `x`"),
        ("(def 1 2)", "line 1: expected the name of a variable"),
        ("(def nil 2)", "line 1: `nil` is a keyword, not a variable"),
    ]);
}

#[test]
fn a_failed_evaluation_names_the_innermost_line() {
    check(&[
        ("(def f (fn (x)\n(/ x 0)))\n(map f (list 1))", "line 2: division by zero"),
        ("(set x 1)", "line 1: `x` is not defined"),
        ("(1 2)", "line 1: expected a function, found an integer"),
        ("(+ 1 \"2\")", "line 1: expected an integer, found a string"),
        ("((fn (x) x))", "line 1: expected 1 argument, found 0"),
        ("(+ 1 2 3)", "line 1: expected 2 arguments, found 3"),
        ("(/ -9223372036854775808 -1)", "line 1: integer overflow"),
        ("(weak-set (weak-table) 1 2)", "line 1: expected an object, found an integer"),
        ("(weak-keys (list))", "line 1: expected a weak table, found a list"),
        ("(why-alive nil)", "line 1: expected an object, found nil"),
        ("(get (list 1) -1)", "line 1: no index -1 in a list of 1"),
    ]);
}
