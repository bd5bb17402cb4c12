//! Other editions, and other ways to reach `lma_gc`.

use lma_gc::{Gc, Heap};

use crate::assert_keeps_target;

#[test]
fn works_in_the_2015_edition() {
    use lma_fixture_edition_2015::nested::{Node, Value};
    assert_keeps_target(|text| Node { next: None, value: Value::One(text), mark: 0 });
}

#[test]
fn works_with_the_crate_renamed() {
    assert_keeps_target(lma_fixture_renamed::Slot::Full);
}

#[test]
fn accepts_a_field_that_is_a_keyword_in_a_later_edition() {
    let heap = Heap::new();
    let node = heap.alloc(lma_fixture_renamed::Node { next: None, r#gen: 7 });
    assert_eq!((heap.view(node).r#gen(), heap.view(node).into_fields().r#gen), (&7, &7));
}

#[test]
fn works_through_dollar_crate() {
    lma_fixture_renamed::node_holder!(Holder);
    let mut heap = Heap::new();
    let node = heap.alloc(lma_fixture_renamed::Node { next: None, r#gen: 0 });
    let holder = heap.alloc(Holder(node, 0));
    heap.collect_with(&holder);
    assert!(heap.contains(heap.view(holder)._0()));
}

#[test]
fn works_through_a_local_re_export() {
    mod facade {
        pub use lma_gc::*;
    }

    #[derive(facade::Managed)]
    #[managed(crate = facade)]
    struct Holder(Gc<str>);

    assert_keeps_target(Holder);
}
