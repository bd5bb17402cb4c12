//! Programs that must not compile, with the errors that they must give.
//!
//! After a deliberate change, rewrite the expected errors and read the difference:
//! `TRYBUILD=overwrite cargo test -p lma-ui-tests --test compile`.

#[test]
#[rustversion::attr(not(stable(1.95)), ignore = "the expected errors are those of Rust 1.95")]
fn each_mistake_gives_the_expected_errors() {
    let cases = trybuild::TestCases::new();
    // Without a passing case trybuild only checks types, and misses panics in generic constants.
    cases.pass("tests/ui/*.rs");
    cases.compile_fail("tests/ui/*/*.rs");
}
