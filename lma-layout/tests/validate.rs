//! Validation accepts true descriptors, and names the type and field of each kind of flaw.

#![cfg(feature = "alloc")]

mod common;

use std::any::type_name;
use std::rc::Rc;

use common::forge::*;
use common::zoo::*;
use common::*;
use lma_layout::{Column, Descriptor, Flaw, Shape, Tag};

record!(#[repr(C)] Node { id: u32, rank: u32, next: Ref<Node> });
choice!(Loose { Nil {} = 0, List { items: Vec<Loose>, edge: Any } = 1 });

#[track_caller]
fn refused(ty: &'static Descriptor, field: Option<&str>, flaw: Flaw) {
    let invalid = ty.validate().unwrap_err();
    assert_eq!((invalid.ty, invalid.field.as_deref(), invalid.flaw), ((ty.name)(), field, flaw));
}

#[test]
fn true_descriptors_are_valid() {
    record!(Rusty { loose: Loose => Topology, shared: Rc<Hidden> => Topology, text: Vec<String> => Payload });
    assert_eq!(link::<(Targets, Rusty)>().validate(), Ok(()));
}

#[test]
fn fields_lie_within_the_struct_aligned_and_apart() {
    let moved = |index: usize, offset| with_fields::<Node>(|fields| fields[index].offset = offset);
    refused(moved(2, 16), Some("next"), Flaw::OutOfBounds);
    refused(moved(2, usize::MAX - 7), Some("next"), Flaw::OutOfBounds);
    refused(moved(1, 2), Some("rank"), Flaw::Misaligned);
    refused(moved(0, 12), Some("id"), Flaw::Overlaps("next"));
    refused(altered::<Node>(|ty| ty.layout = layout(16, 2)), Some("id"), Flaw::Misaligned);
    refused(with_fields::<Node>(|it| it[0].ty = link::<u16>), Some("id"), Flaw::FieldLayout);
}

#[test]
fn each_shape_has_a_layout_that_suits_it() {
    for ty in [
        altered::<Any>(|ty| ty.layout = layout(16, 8)),
        altered::<Any>(|ty| ty.layout = layout(8, 1)),
        altered::<bool>(|ty| ty.layout = layout(2, 2)),
        altered::<u32>(|ty| ty.layout = layout(3, 1)),
        altered::<String>(|ty| ty.layout = layout(12, 8)),
        altered::<Slice<u8>>(|ty| ty.layout = layout(0, 8)),
        altered::<[u16; 0]>(|ty| ty.shape = Shape::Array { element: link::<u16>, len: 1 }),
        altered::<[u16; 0]>(|ty| {
            ty.shape = Shape::Array { element: link::<u16>, len: usize::MAX / 2 + 1 };
        }),
    ] {
        refused(ty, None, Flaw::Layout);
    }
    refused(altered::<Slice<Aligned>>(|ty| ty.layout = layout(8, 8)), None, Flaw::Misaligned);
}

#[test]
fn neither_the_type_itself_nor_a_slice_lies_inline() {
    refused(with_fields::<Node>(|it| it[2].ty = link::<Node>), Some("next"), Flaw::InlineCycle);
    refused(link::<(u8, Slice<u8>)>(), Some("1"), Flaw::InlineSlice);
}

#[test]
fn the_payload_holds_no_references_however_deep() {
    record!(Deep { edges: Vec<(u8, Any)> => Payload });
    record!(Scanned { hidden: Hidden => Payload });
    refused(Deep::DESCRIPTOR, Some("edges"), Flaw::ReferenceInPayload);
    refused(Scanned::DESCRIPTOR, Some("hidden"), Flaw::ReferenceInPayload);
    assert_eq!(with_fields::<Node>(|it| it[2].column = Column::Payload).validate(), Ok(()));
}

#[test]
fn names_are_distinct() {
    const TWICE: &[lma_layout::Member] = &[member::<u8>("x"), member::<u8>("x")];
    refused(with_fields::<Node>(|it| it[1].name = "id"), Some("id"), Flaw::DuplicateName);
    refused(with_variants::<Colour>(|it| it[1].name = "Red"), Some("Red"), Flaw::DuplicateName);
    refused(with_variants::<Outer>(|it| it[0].fields = TWICE), Some("Nil.x"), Flaw::DuplicateName);
}

#[test]
fn tags_and_variants_agree_with_the_enum() {
    let tagged =
        |ty, before_union| with_enum::<Inner>(|it| it.tag = Some(Tag { ty, before_union }));
    refused(tagged(link::<bool>, false), None, Flaw::TagNotInteger);
    refused(tagged(link::<u16>, true), None, Flaw::Layout);

    let green = |value| with_variants::<Colour>(|it| it[1].discriminant = value);
    refused(green(256), Some("Green"), Flaw::DiscriminantOutOfRange);
    refused(green(-129), Some("Green"), Flaw::DiscriminantOutOfRange);
    refused(green(0), Some("Green"), Flaw::DuplicateDiscriminant("Red"));
    let same_bits =
        with_variants::<Colour>(|it| (it[0].discriminant, it[1].discriminant) = (-1, 255));
    refused(same_bits, Some("Green"), Flaw::DuplicateDiscriminant("Red"));

    refused(altered::<Loose>(|ty| ty.layout = layout(8, 8)), Some("List"), Flaw::OutOfBounds);
}

#[test]
fn a_flaw_is_found_behind_containers_and_references() {
    record!(Bad { edge: Any => Payload });
    let invalid = link::<Vec<Ref<Bad>>>().validate().unwrap_err();
    let flaw = "`edge` may hold references, but lies in the payload column";
    assert_eq!(
        invalid.to_string(),
        format!("invalid descriptor for `{}`: {flaw}", type_name::<Bad>())
    );
}
