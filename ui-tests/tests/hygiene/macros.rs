//! Items that come out of macros, and macros within items.

use lma_fixture_rewrite::rewrite;
use lma_gc::layout::Shape;
use lma_gc::{Gc, Heap, Managed};

use crate::assert_keeps_target;

/// Each fragment reaches the derive in an invisible group, and with the caller's hygiene.
macro_rules! declare {
    (
        $(#[$attr:meta])* $vis:vis struct $name:ident $(<$param:ident>)? [$($option:meta),*]
        { $($(#[$field_attr:meta])* $field_vis:vis $field:ident: $ty:ty),* }
    ) => {
        #[derive(Managed)]
        $(#[$attr])*
        $(#[managed($option)])*
        $vis struct $name $(<$param>)? { $($(#[$field_attr])* $field_vis $field: $ty),* }
    };
}

#[test]
fn takes_names_types_visibility_and_attributes_from_fragments() {
    mod declared {
        use super::*;

        pub struct Foreign;

        declare! {
            #[managed(split)]
            pub(super) struct Node<T> [crate = ::lma_gc] {
                pub items: Vec<T>,
                #[managed(skip)]
                pub(super) foreign: Foreign
            }
        }
    }
    use declared::{Foreign, Node};
    assert!(Node::<u8>::DESCRIPTOR.is_split());
    assert_keeps_target(|text| Node { items: vec![text], foreign: Foreign });

    let mut heap = Heap::new();
    let node = heap.alloc(Node { items: vec![1], foreign: Foreign });
    heap.view_mut(node).items_mut().push(2);
    assert_eq!(heap.view(node).items(), &[1, 2]);
}

#[test]
fn takes_bounds_from_a_fragment() {
    declare!(struct Shared<T> [bound = "T: Managed + Copy", split] { cell: std::cell::Cell<T> });
    assert_keeps_target(|text| Shared { cell: text.into() });
}

#[test]
fn takes_repr_and_discriminants_from_fragments() {
    macro_rules! numbered {
        ($repr:meta, $first:expr) => {
            #[derive(Managed)]
            #[repr($repr)]
            #[allow(dead_code)]
            enum Numbered {
                First = $first,
                Second,
            }
        };
    }
    numbered!(u8, !0 >> 1);
    let Shape::Enum(shape) = Numbered::DESCRIPTOR.shape else { panic!("not an enum") };
    assert_eq!([shape.variants[0].discriminant, shape.variants[1].discriminant], [127, 128]);
    assert_eq!((shape.tag.unwrap().ty)().id, u8::DESCRIPTOR.id);
}

#[test]
fn takes_a_lifetime_from_a_fragment() {
    macro_rules! borrowing {
        ($lifetime:lifetime) => {
            #[derive(Managed)]
            struct Borrowing(&$lifetime str, Gc<str>);
        };
    }
    borrowing!('static);
    assert_keeps_target(|text| Borrowing("", text));
}

#[test]
fn looks_into_type_macros_for_parameters_and_self() {
    macro_rules! list {
        ($ty:ty) => { Vec<$ty> };
    }

    #[derive(Managed)]
    struct Tree<T>(list!(T), list!(Gc<Self>));

    assert_keeps_target(|text| Tree(vec![text], vec![]));
}

#[test]
fn sees_only_what_cfg_leaves() {
    #[derive(Managed)]
    #[cfg_attr(test, managed(split))]
    struct Configured(#[cfg(not(test))] Missing, Gc<str>);

    assert!(Configured::DESCRIPTOR.is_split());
    assert_keeps_target(Configured);
}

#[test]
fn sees_the_work_of_an_earlier_attribute_macro() {
    #[rewrite(#[derive(Managed)] struct Grown(u8, Gc<str>);)]
    #[derive(Managed)]
    struct Grown(u8);

    assert_keeps_target(|text| Grown(0, text));
}

#[test]
fn follows_a_later_attribute_macro_that_only_moves_fields() {
    #[derive(Managed)]
    #[rewrite(#[repr(C)] struct Moved { text: Gc<str>, number: u64 })]
    struct Moved {
        number: u64,
        text: Gc<str>,
    }

    assert_keeps_target(|text| Moved { number: 1, text });
    let heap = Heap::new();
    let moved = heap.alloc(Moved { number: 1, text: heap.alloc_str("") });
    assert_eq!(*heap.view(moved).number(), 1);
}
