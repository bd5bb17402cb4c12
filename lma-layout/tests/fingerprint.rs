//! A fingerprint follows the representation and nothing else.

#![cfg(feature = "alloc")]

mod common;

use std::collections::BTreeMap;

use common::forge::*;
use common::zoo::*;
use common::*;
use lma_layout::{Column, Descriptor, Holding, Shape, Tag};

record!(#[repr(C)] Node { id: u32, rank: u32, next: Ref<u8> });

#[test]
fn every_change_of_representation_shows() {
    record!(Twin { id: u32, rank: u32 });
    record!(Other { id: u32, rank: u32 });
    let split = |ty: &mut Descriptor| {
        let Shape::Struct(record) = &mut ty.shape else { unreachable!() };
        record.split = true;
    };
    let guarded = |ty: &mut Descriptor| {
        let Shape::Sequence(sequence) = &mut ty.shape else { unreachable!() };
        sequence.holding = Holding::Guarded;
    };
    let next = |ty| with_fields::<Node>(|it| it[2].ty = ty);
    let tag = |ty, before_union| with_enum::<Colour>(|it| it.tag = Some(Tag { ty, before_union }));
    let cases = [
        ("struct", Node::DESCRIPTOR),
        ("size", altered::<Node>(|ty| ty.layout = layout(24, 8))),
        ("alignment", altered::<Node>(|ty| ty.layout = layout(16, 16))),
        ("offsets", with_fields::<Node>(|it| (it[0].offset, it[1].offset) = (4, 0))),
        ("field order", with_fields::<Node>(|it| (it[0].name, it[1].name) = ("rank", "id"))),
        ("scalar", with_fields::<Node>(|it| it[0].ty = link::<f32>)),
        ("split", altered::<Node>(split)),
        ("columns", Body::DESCRIPTOR),
        ("other columns", with_fields::<Body>(|it| it[0].column = Column::Topology)),
        ("not nullable", next(link::<Ref<u8, false>>)),
        ("any target", next(link::<Any>)),
        ("target", next(link::<Ref<Twin>>)),
        ("target of the same layout", next(link::<Ref<Other>>)),
        ("itself as target", next(link::<Ref<Node>>)),
        ("bytes", next(link::<Ref<Slice<u8>>>)),
        ("text", next(link::<Ref<Str>>)),
        ("first type again", link::<(Ref<u8>, (Ref<i8>, Ref<u8>))>()),
        ("second type again", link::<(Ref<u8>, (Ref<i8>, Ref<i8>))>()),
        ("one unit", link::<[(); 1]>()),
        ("two units", link::<[(); 2]>()),
        ("enum", Colour::DESCRIPTOR),
        ("discriminant", with_variants::<Colour>(|it| it[1].discriminant = 7)),
        (
            "variant order",
            with_variants::<Colour>(|it| (it[0].name, it[1].name) = ("Green", "Red")),
        ),
        ("no tag", with_enum::<Colour>(|it| it.tag = None)),
        ("tag type", tag(link::<i8>, false)),
        ("tag placement", tag(link::<u8>, true)),
        ("sequence", link::<Vec<u8>>()),
        ("part", link::<Vec<Any>>()),
        ("holding", altered::<Vec<u8>>(guarded)),
        ("opaque", altered::<String>(|ty| ty.name = || "Buffer<u8>")),
        ("opaque argument", altered::<String>(|ty| ty.name = || "Buffer<i8>")),
    ];
    let mut seen = BTreeMap::new();
    for (case, ty) in cases {
        assert_eq!(seen.insert(ty.fingerprint(), case), None, "same as {case}");
    }
}

#[test]
fn modules_identities_and_unused_columns_do_not_show() {
    mod elsewhere {
        use super::*;
        record!(#[repr(C)] Node { id: u32, rank: u32, next: Ref<u8> });
    }
    let expected = Node::DESCRIPTOR.fingerprint();
    assert_eq!(elsewhere::Node::DESCRIPTOR.fingerprint(), expected);
    assert_eq!(with_fields::<Node>(|it| it[0].column = Column::Payload).fingerprint(), expected);
}

#[test]
fn a_type_mentioned_many_times_is_hashed_once() {
    /// Each name makes four times as many paths to the last.
    macro_rules! layers {
        ($last:ident) => { record!($last { top: Ref<A> }); };
        ($name:ident $next:ident $($rest:ident)*) => {
            record!($name { a: Ref<$next>, b: Ref<$next>, c: Ref<$next>, d: Ref<$next> });
            layers!($next $($rest)*);
        };
    }
    layers!(A B C D E F G H I J K L M N O P Q R S T U V W X Y Z);
    assert_ne!(A::DESCRIPTOR.fingerprint(), B::DESCRIPTOR.fingerprint());
}
