//! Generated headers compile, and C finds things where Rust put them.

#![cfg(feature = "alloc")]

mod common;

use std::fmt::Write;
use std::mem::offset_of;

use common::cc::{Project, run_main, succeed};
use common::forge::*;
use common::zoo::*;
use common::*;
use lma_layout::{Descriptor, HeaderError, Obstacle, Shape, Tag, c_header};

fn zoo() -> String {
    c_header("zoo", &[Targets::DESCRIPTOR]).unwrap()
}

/// Has C check that each expression has the value beside it.
fn agree(name: &str, header: &str, figures: &[(&str, usize)]) {
    let mut body = String::new();
    for (expression, value) in figures {
        writeln!(body, "CHECK(({expression}) == {value}u)").unwrap();
    }
    run_main(name, header, &body);
}

/// Where the compiler put the field at `index` of `value`'s variant.
fn variant_offset<T: Described>(value: T, index: usize) -> usize {
    let Shape::Enum(choice) = T::DESCRIPTOR.shape else { panic!("not an enum") };
    // SAFETY: The projection is `T`'s, and checks the index.
    unsafe { (choice.field_of)(address(&value), index) }.addr() - address(&value).addr()
}

#[test]
fn a_header_compiles_unused_twice_and_beside_another() {
    let other = c_header("other_zoo", &[Zoo::DESCRIPTOR]).unwrap();
    let main = r#"#include "zoo.h"
#include "other.h"
#include "zoo.h"
#include "empty.h"
#include "lma_gc_table.h"
int main(void) { return 0; }
"#;
    let empty = c_header("empty", &[]).unwrap();
    let files = [("zoo.h", &*zoo()), ("other.h", &other), ("empty.h", &empty), ("main.c", main)];
    let project = Project::new("together", &files);
    project.run();
    succeed(project.cc(&["-fsyntax-only", "-x", "c-header", "zoo.h"]));
}

#[test]
fn structs_match_the_compilers_layout() {
    let figures = [
        ("sizeof(zoo_zoo_t)", size_of::<Zoo>()),
        ("LMA_GC_ALIGNOF(zoo_zoo_t)", 64),
        ("offsetof(zoo_zoo_t, reordered.wide)", offset_of!(Zoo, reordered.wide)),
        ("offsetof(zoo_zoo_t, numbers.right._1)", offset_of!(Zoo, numbers.right.1)),
        ("offsetof(zoo_zoo_t, body.mass)", offset_of!(Zoo, body.mass)),
        ("offsetof(zoo_zoo_t, grid[1][0])", offset_of!(Zoo, grid) + 24),
        ("offsetof(zoo_gaps_t, b)", 4),
        ("ZOO_REORDERED_OFFSET_SMALL", offset_of!(Reordered, small)),
        ("ZOO_BODY_TOPOLOGY_OFFSET_PAIR", 8),
        ("offsetof(zoo_body_payload_t, fixed)", 8),
        ("LMA_zooBodyTable()->flags", 1),
        ("LMA_zooBodyTable()->size", 32),
        ("LMA_zooBodyTable()->payload_size", 16),
        ("LMA_zooBodyUnsplitTable()->size", size_of::<Body>()),
        ("LMA_zooMarkerTable()->size", 0),
        ("sizeof(zoo_str_element_t)", 1),
    ];
    agree("structs", &zoo(), &figures);
}

#[test]
fn tagged_unions_match_the_compilers_layout() {
    let outer = |index| variant_offset(Outer::Edge { byte: 0, edge: Any(0) }, index);
    let inner = |index| variant_offset(Inner::Edge { tag: 0, edge: Any(0) }, index);
    let figures = [
        ("offsetof(zoo_outer_t, as.edge.byte)", outer(0)),
        ("ZOO_OUTER_EDGE_OFFSET_EDGE", outer(1)),
        ("offsetof(zoo_inner_t, as.edge.tag_2)", inner(0)),
        ("ZOO_INNER_EDGE_OFFSET_EDGE", inner(1)),
        ("ZOO_PLAIN_SMALL_OFFSET_BYTE", variant_offset(Plain::Small { byte: 0 }, 0)),
        ("sizeof(zoo_plain_t)", size_of::<Plain>()),
        ("sizeof(zoo_colour_t)", 1),
        ("ZOO_COLOUR_TAG_GREEN", 1),
    ];
    agree("unions", &zoo(), &figures);
}

#[test]
fn extreme_discriminants_keep_their_values() {
    choice!(#[repr(i64)] Low[i64, false] { Least {} = 0, Minus {} = 1 });
    choice!(#[repr(u64)] High[u64, false] { Most {} = 0 });
    let types = [
        with_variants::<Low>(|it| (it[0].discriminant, it[1].discriminant) = (i64::MIN.into(), -1)),
        with_variants::<High>(|it| it[0].discriminant = u64::MAX.into()),
        with_variants::<Plain>(|it| it[0].discriminant = u32::MAX.into()),
    ];
    let body = "CHECK(X_LOW_TAG_LEAST == INT64_MIN && X_LOW_TAG_MINUS == -1)
        CHECK(X_HIGH_TAG_MOST == UINT64_MAX && LMA_xLowTable()->variants[1].tag == UINT64_MAX)
        CHECK(X_PLAIN_TAG_SMALL == -1 && LMA_xPlainTable()->variants[0].tag == UINT32_MAX)";
    run_main("discriminants", &c_header("x", &types).unwrap(), body);
}

#[test]
fn tables_have_runs_links_and_fingerprints() {
    let body = format!(
        r#"const lma_gc_table_t *zoo = LMA_zooTargetsTable()->slots[0].table();
        const lma_gc_slot_t *grid = &zoo->slots[1], *name = &zoo->slots[zoo->slot_count - 1];
        zoo_slice_outer_t slice[2];
        CHECK(zoo == LMA_zooZooTable() && zoo->fingerprint == {}u && zoo->slot_count == 8)
        CHECK(strcmp(grid->name, "grid") == 0 && grid->count == 6 && grid->stride == 8)
        CHECK(grid->flags == LMA_GC_SLOT_NULLABLE && grid->table == NULL)
        CHECK(name->kind == LMA_GC_SLOT_STRONG && name->flags == 0 && name->table == LMA_zooStrTable)
        CHECK((char *)LMA_zooSliceOuterElements(slice) - (char *)slice == {})"#,
        Zoo::DESCRIPTOR.fingerprint(),
        offset_of!(Slice<Outer, 1>, elements),
    );
    run_main("tables", &zoo(), &body);
}

#[test]
fn the_assertions_stop_a_compiler_that_disagrees() {
    record!(
        #[repr(C)]
        Two { first: u32, second: u32 }
    );
    let header = c_header("x", &[Two::DESCRIPTOR]).unwrap();
    for (members, complaint) in [
        ("uint32_t first, second, third;", "x_two_t has another size or alignment"),
        ("_Alignas(8) uint32_t first; uint32_t second;", "x_two_t has another size or alignment"),
        ("uint32_t second, first;", "x_two_t.first has another offset or size"),
        ("uint16_t first; uint32_t second;", "x_two_t.first has another offset or size"),
    ] {
        let header = header.replace("uint32_t first;\n    uint32_t second;", members);
        let output = Project::new("disagree", &[("x.h", &header)]).cc(&["-fsyntax-only", "x.h"]);
        assert!(String::from_utf8_lossy(&output.stderr).contains(complaint), "{members}");
    }
}

#[test]
fn the_order_of_the_types_does_not_matter() {
    let (a, b) = (Body::DESCRIPTOR, Outer::DESCRIPTOR);
    assert_eq!(c_header("x", &[a, b]).unwrap(), c_header("x", &[b, a, b]).unwrap());
}

#[test]
fn what_c_cannot_represent_is_an_error_that_names_the_field() {
    choice!(Loose { Nil {} = 0, Edge { to: Any } = 1 });
    choice!(#[repr(u8)] Named[u8, false] { Text { text: [String; 2] } = 0 });
    record!(Frame { id: u8, slots: (u8, Vec<Any>) });
    let wide = altered::<Colour>(|ty| {
        let Shape::Enum(choice) = &mut ty.shape else { unreachable!() };
        choice.tag = Some(Tag { ty: link::<u128>, before_union: false });
        ty.layout = u128::DESCRIPTOR.layout;
    });
    let cases: [(&'static Descriptor, _, _); _] = [
        (Frame::DESCRIPTOR, Some("slots.1"), Obstacle::Sequence),
        (Named::DESCRIPTOR, Some("Text.text"), Obstacle::Opaque),
        (link::<Pair<Hidden>>(), Some("left"), Obstacle::Custom),
        (link::<Slice<Loose>>(), None, Obstacle::Untagged),
        (wide, None, Obstacle::WideTag),
    ];
    for (ty, field, obstacle) in cases {
        let Err(HeaderError::Unrepresentable(error)) = c_header("x", &[Body::DESCRIPTOR, ty])
        else {
            panic!("{} has a header", (ty.name)());
        };
        assert_eq!(
            (error.ty, error.field.as_deref(), error.obstacle),
            ((ty.name)(), field, obstacle)
        );
    }
    assert_eq!(
        c_header("x", &[Frame::DESCRIPTOR]).unwrap_err().to_string(),
        "C cannot represent `Frame`: in field `slots.1`, `Vec<Any>` is a container that only Rust \
         can look into; store its contents directly, or in an array or a `Gc<[T]>`, or put it \
         behind a `Gc`, which C can hold but not open"
    );
}

#[test]
fn a_target_that_c_cannot_represent_is_opaque() {
    record!(Secret { text: String, beyond: Ref<Aligned> });
    record!(Holder { secret: Ref<Secret> });
    let header = c_header("x", &[Holder::DESCRIPTOR]).unwrap();
    assert!(header.contains("/* C cannot represent `Secret`: in field `text`, `String` has"));
    assert!(!header.contains("x_secret_t") && !header.contains("x_aligned_t"));
    let body = format!(
        "const lma_gc_table_t *secret = LMA_xHolderTable()->slots[0].table();
        CHECK(secret->shape == LMA_GC_SHAPE_OPAQUE && secret->size == 0 && secret->slot_count == 0)
        CHECK(secret->fingerprint == {}u)",
        Secret::DESCRIPTOR.fingerprint()
    );
    run_main("opaque", &header, &body);
}

#[test]
fn an_invalid_descriptor_is_an_error() {
    let ty = with_fields::<Gaps>(|fields| fields[2].offset = 0);
    assert_eq!(c_header("x", &[ty]), Err(HeaderError::Invalid(ty.validate().unwrap_err())));
}
