//! The generated code takes nothing from the scope in which it stands.

use lma_gc::{Gc, Heap, Managed};

use crate::assert_keeps_target;

/// Items that between them need every part of the expansion.
macro_rules! every_kind_of_item {
    () => {
        #[derive(::lma_gc::Managed)]
        #[managed(split)]
        pub struct Split<T> {
            pub value: T,
            #[managed(trace)]
            pub traced: (),
            #[managed(skip)]
            pub skipped: (),
        }

        #[derive(::lma_gc::Managed)]
        #[repr(u8)]
        pub enum Tagged {
            Text(Plain) = 3,
        }

        #[derive(::lma_gc::Managed)]
        #[repr(C)]
        pub enum ForC {
            Only(Tagged),
        }

        #[derive(::lma_gc::Managed)]
        pub enum Untagged {
            Only(ForC),
        }

        #[derive(::lma_gc::Managed)]
        pub enum Numbered {
            Two = 2,
        }

        #[derive(::lma_gc::Managed)]
        pub struct Plain(pub ::lma_gc::Gc<str>, pub Numbered);

        pub fn holding(handle: ::lma_gc::Gc<str>) -> Split<Untagged> {
            let value = Untagged::Only(ForC::Only(Tagged::Text(Plain(handle, Numbered::Two))));
            Split { value, traced: (), skipped: () }
        }
    };
}

#[test]
fn needs_no_prelude() {
    #[no_implicit_prelude]
    mod bare {
        every_kind_of_item!();
    }
    assert_keeps_target(bare::holding);
}

#[test]
fn ignores_items_with_standard_names() {
    #[allow(dead_code, non_camel_case_types, unused_macros)]
    mod shadowed {
        mod core {}
        mod std {}
        mod lma_gc {}
        mod __private {}
        struct Option;
        struct Some;
        struct None;
        struct bool;
        struct usize;
        struct isize;
        struct i128;
        struct u8;
        struct c_int;
        struct Tracer;
        struct Descriptor;
        trait Clone {}
        trait Copy {}
        trait Drop {}
        trait Sized {}
        trait Managed {}
        trait Trace {}
        macro_rules! panic {
            () => {};
        }
        macro_rules! offset_of {
            () => {};
        }

        every_kind_of_item!();
    }
    assert_keeps_target(shadowed::holding);
}

/// A constant turns a binding of the same name into a pattern.
#[test]
fn ignores_constants_named_like_variables() {
    #[allow(dead_code, non_upper_case_globals)]
    mod constants {
        const value: () = ();
        const traced: () = ();
        const tracer: () = ();
        const visitor: () = ();
        const index: () = ();
        const raw: () = ();
        const field0: () = ();

        #[derive(lma_gc::Managed)]
        #[managed(split)]
        pub struct Holder {
            pub value: Choice,
        }

        #[derive(lma_gc::Managed)]
        pub enum Choice {
            Only { traced: lma_gc::Gc<str> },
        }
    }
    assert_keeps_target(|traced| constants::Holder { value: constants::Choice::Only { traced } });
}

/// A method that takes `self` is chosen before an inherent one that takes `&self`.
#[test]
fn ignores_methods_that_a_trait_adds_to_every_type() {
    #[allow(dead_code)]
    mod extended {
        trait Everything: Sized {
            fn get(self) {}
            fn get_mut(self) {}
            fn targets(self) {}
            fn visit(self) {}
            fn cast(self) {}
            fn must_be(self) {}
        }

        impl<T> Everything for T {}

        every_kind_of_item!();
    }
    assert_keeps_target(extended::holding);
}

#[test]
fn ignores_the_items_own_members() {
    #[derive(Managed)]
    enum Member {
        Storage(Gc<str>),
    }

    #[expect(dead_code)]
    impl Member {
        const INLINE: () = ();
        const CONTENTS: () = ();
        const DESCRIPTOR: () = ();
        const FIELD: () = ();
        fn scan_field() {}
        fn trace() {}
    }

    #[derive(Managed)]
    struct Holder(Member);

    assert_keeps_target(|text| Holder(Member::Storage(text)));
}

#[test]
fn works_in_a_generic_function_and_in_a_closure() {
    fn in_function<T: Managed>(value: T) -> impl Managed {
        #[derive(Managed)]
        #[managed(split)]
        struct Local<T>(T);
        Local(value)
    }
    assert_keeps_target(|text| {
        type Alias = Gc<str>;
        #[derive(Managed)]
        struct Local(Alias);
        in_function(Local(text))
    });
}

#[test]
fn gives_accessors_the_visibility_of_their_fields() {
    mod outer {
        pub mod inner {
            #[derive(lma_gc::Managed, Default)]
            pub struct Counts {
                pub(super) near: u8,
                pub(in crate::scopes) far: u8,
            }
        }

        pub fn set_near(mut view: lma_gc::ViewMut<'_, inner::Counts>) {
            view.set_near(1);
        }
    }
    let mut heap = Heap::new();
    let counts = heap.alloc(outer::inner::Counts::default());
    outer::set_near(heap.view_mut(counts));
    heap.view_mut(counts).set_far(2);
    assert_eq!(*heap.view(counts).into_fields().far, 2);
}

#[test]
fn accepts_deprecated_items_fields_and_variants() {
    #[derive(Managed)]
    #[deprecated]
    struct Item;

    #[derive(Managed)]
    struct Field(#[deprecated(note = "gone")] u8, Gc<str>);

    #[derive(Managed)]
    enum Variant {
        #[deprecated]
        Old(#[expect(deprecated)] Item, Field),
    }

    #[expect(deprecated)]
    assert_keeps_target(|text| Variant::Old(Item, Field(0, text)));
}
