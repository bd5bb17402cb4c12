//! Fields, variants and parameters that are named like something that the derive generates.

use lma_gc::{Fields, Gc, Heap, Managed};

use crate::assert_keeps_target;

#[test]
fn a_getter_keeps_its_name_and_the_other_accessors_give_way() {
    #[derive(Managed, Default, Debug, PartialEq)]
    struct Crowded {
        x: u8,
        set_x: u8,
        set_x_: u8,
        x_mut: u8,
        into_fields: u8,
    }
    let mut heap = Heap::new();
    let crowded = heap.alloc(Crowded::default());
    let mut view = heap.view_mut(crowded);
    view.set_x__(1);
    *view.x_mut_() += 10;
    view.set_set_x(2);
    view.set_set_x_(3);
    *view.x_mut_mut() = 4;
    *view.into_fields_().into_fields = 5;

    let view = heap.view(crowded);
    let values = [view.x(), view.set_x(), view.set_x_(), view.x_mut(), view.into_fields()];
    assert_eq!(values, [&11, &2, &3, &4, &5]);
    assert_eq!(heap[crowded], Crowded { x: 11, set_x: 2, set_x_: 3, x_mut: 4, into_fields: 5 });
}

#[test]
fn of_two_generated_names_that_of_the_earlier_field_stays() {
    #[derive(Managed)]
    struct Crowded {
        set_a: u8,
        a_mut: u8,
    }
    let mut heap = Heap::new();
    let crowded = heap.alloc(Crowded { set_a: 0, a_mut: 0 });
    *heap.view_mut(crowded).set_a_mut() = 1;
    heap.view_mut(crowded).set_a_mut_(2);
    assert_eq!((heap[crowded].set_a, heap[crowded].a_mut), (1, 2));
}

#[test]
fn fields_may_be_keywords_or_the_derives_own_variables() {
    #[derive(Managed)]
    #[managed(split)]
    #[allow(non_camel_case_types)]
    struct r#struct {
        r#type: u8,
        clone: u8,
        __raw: u8,
        __value: u8,
        größe: u8,
    }
    let mut heap = Heap::new();
    let object = heap.alloc(r#struct { r#type: 0, clone: 2, __raw: 3, __value: 4, größe: 0 });
    heap.view_mut(object).set_type(1);
    *heap.view_mut(object).größe_mut() = 5;
    let view = heap.view(object);
    let Fields::<r#struct> { r#type, größe, .. } = view.into_fields();
    assert_eq!([r#type, view.clone(), view.__raw(), view.__value(), größe], [&1, &2, &3, &4, &5]);
}

#[test]
fn tuple_fields_are_named_by_position() {
    #[derive(Managed)]
    struct Pair(u8, u16);
    let mut heap = Heap::new();
    let pair = heap.alloc(Pair(0, 0));
    heap.view_mut(pair).set_0(1);
    *heap.view_mut(pair)._1_mut() = 2;
    assert_eq!((heap.view(pair)._0(), heap.view(pair).into_fields().1), (&1, &2));
}

#[test]
fn parameters_may_be_named_like_generated_types() {
    #[derive(Managed)]
    #[managed(split)]
    struct View<ViewMut, Fields, Storage, Tracer, const INDEX: usize>(
        ViewMut,
        Fields,
        Storage,
        [Tracer; INDEX],
    );
    assert_keeps_target(|text| View((), (), (), [text]));
}

#[test]
fn a_field_may_have_a_type_named_like_a_view() {
    #[derive(Managed)]
    struct NodeView(Gc<str>);

    #[derive(Managed)]
    struct Node(NodeView);

    assert_keeps_target(|text| Node(NodeView(text)));
}

#[test]
fn self_means_the_item_in_fields_and_bounds() {
    trait Owner {
        type Pet;
    }

    #[derive(Managed)]
    struct Person<T: PartialEq<Self>>
    where
        Self: Owner,
    {
        friend: Option<Gc<Self>>,
        pet: <Self as Owner>::Pet,
        taste: T,
    }

    #[derive(Managed)]
    struct Taste([u8; Self::LEN]);

    impl Taste {
        const LEN: usize = 2;
    }

    impl PartialEq<Person<Self>> for Taste {
        fn eq(&self, other: &Person<Self>) -> bool {
            self.0 == other.taste.0
        }
    }

    impl Owner for Person<Taste> {
        type Pet = Gc<str>;
    }

    assert_keeps_target(|pet| Person { friend: None, pet, taste: Taste([0; 2]) });
}
