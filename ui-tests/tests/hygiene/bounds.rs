//! The inferred bounds are enough for the fields, and ask no more than they must.

use std::cell::Cell;
use std::collections::HashMap;
use std::hash::{Hash, RandomState};
use std::marker::PhantomData;

use lma_gc::{Gc, Managed, Trace, Tracer};

use crate::assert_keeps_target;

/// Has no traits at all.
struct Foreign;

#[test]
fn a_parameter_that_no_scanned_field_holds_needs_no_trait() {
    #[derive(Managed)]
    struct Unheld<A, B, C, D>(PhantomData<A>, fn(B) -> B, *const C, #[managed(skip)] D, Gc<str>);

    assert_keeps_target(|text| {
        Unheld::<Foreign, Foreign, Foreign, _>(PhantomData, |b| b, std::ptr::null(), Foreign, text)
    });
}

#[test]
fn declared_bounds_and_defaults_carry_over() {
    #[derive(Managed)]
    struct Table<K: Hash + Eq, V = (), S = RandomState, const N: usize = 1>([HashMap<K, V, S>; N])
    where
        V: Clone;

    assert_keeps_target(|text| -> Table<_> { Table([HashMap::from([(text, ())])]) });
}

#[test]
fn associated_types_are_bounded_in_place_of_their_parameter() {
    trait Language {
        type Value;
        type Error;
        type Many<T>;
    }

    impl Language for Foreign {
        type Value = Gc<str>;
        type Error = u8;
        type Many<T> = Vec<T>;
    }

    #[derive(Managed)]
    struct Frame<L: Language> {
        parent: Option<Gc<Frame<L>>>,
        result: Result<L::Value, <L as Language>::Error>,
        lines: L::Many<u32>,
    }

    assert_keeps_target(|text| Frame::<Foreign> { parent: None, result: Ok(text), lines: vec![] });
}

#[test]
fn mutually_recursive_types_do_not_overflow() {
    #[derive(Managed)]
    enum Expression<T> {
        Literal(T),
        Block(Vec<Statement<T>>),
    }

    #[derive(Managed)]
    struct Statement<T>(#[managed(trace)] Box<Expression<T>>);

    assert_keeps_target(|text| {
        Expression::Block(vec![Statement(Box::new(Expression::Literal(text)))])
    });
}

#[test]
fn a_parameter_that_recursion_moves_to_another_place_is_bounded() {
    #[derive(Managed)]
    struct Alternating<A, B>(A, Option<Box<Alternating<B, A>>>);

    assert_keeps_target(|text| Alternating(1, Some(Box::new(Alternating(text, None)))));
}

#[test]
fn an_unsized_parameter_can_be_the_target_of_a_handle() {
    #[derive(Managed)]
    struct Edge<T: ?Sized, U>(Gc<T>, Option<Gc<U>>)
    where
        U: ?Sized;

    assert_keeps_target(|text| Edge::<str, [u8]>(text, None));
}

#[test]
fn an_unsized_parameter_that_is_held_inline_must_be_sized() {
    #[derive(Managed)]
    struct Counted<T: ?Sized>(u32, T);

    assert_keeps_target(|text| Counted(1, text));
}

#[test]
fn a_traced_field_gets_the_bounds_that_its_scanner_needs() {
    /// Its scanner needs a trait that is not `Trace`.
    struct Converted<T>(T);

    impl<T: Copy + Into<u64>> Trace for Converted<T> {
        fn trace(&self, tracer: &mut Tracer<'_>) {
            Gc::<str>::from_bits(self.0.into()).trace(tracer);
        }
    }

    #[derive(Managed)]
    struct Holder<T, U>(#[managed(trace)] Converted<T>, #[managed(trace)] Cell<U>);

    assert_keeps_target(|text| Holder(Converted(text.to_bits()), Cell::new(0)));
}

#[test]
fn a_traced_trait_object_asks_nothing_of_its_arguments() {
    trait Callable<A>: Trace {}

    impl Callable<Foreign> for Gc<str> {}

    #[derive(Managed)]
    struct Function<A>(#[managed(trace)] Box<dyn Callable<A> + Send>);

    assert_keeps_target(|text| Function::<Foreign>(Box::new(text)));
}

#[test]
fn a_lifetime_that_the_fields_type_binds_is_no_borrow() {
    #[derive(Managed)]
    struct Hooks(
        #[managed(skip)] fn(&str) -> &str,
        #[managed(skip)] Option<Box<dyn for<'a> PartialEq<&'a str>>>,
        Gc<str>,
    );

    assert_keeps_target(|text| Hooks(str::trim, None, text));
}

#[test]
fn a_traced_field_may_hold_the_item_itself() {
    #[derive(Managed)]
    struct Tree<T>(#[managed(trace)] Vec<(T, Self)>);

    assert_keeps_target(|text| Tree(vec![(text, Tree(vec![]))]));
}

#[test]
fn an_empty_bound_lifts_a_needless_one() {
    #[derive(Managed)]
    struct Id<T>(Gc<str>, PhantomData<T>);

    #[derive(Managed)]
    #[managed(bound = "")]
    struct Row<T>(Id<T>);

    assert_keeps_target(|text| Row::<Foreign>(Id(text, PhantomData)));
}
