//! Odd items. Each struct is checked in both layouts.

use std::marker::PhantomData;

use lma_gc::layout::Column;
use lma_gc::{Gc, Heap, Managed};
use lma_tests::{both_layouts, check_enum, check_record, on_stack, record, variants};

use crate::{Edge, Part, check_as_field, check_holder};

/// A test that each of these structs passes the checks, and holds handles.
macro_rules! holders {
    ($($ty:ty),*) => {
        #[test]
        fn passes_the_checks() {
            $(check_holder::<$ty>();)*
        }
    };
}

both_layouts! { named_tuple_and_nested
    [
        struct Named { flag: bool, edge: Edge, wide: i128, name: String, rest: Vec<Edge> }
        struct Tuple(u8, Option<Edge>, f64, Named, Gc<[Named]>);
        #[repr(C)] struct Padded { a: u8, edge: Edge, b: u8, c: u32 }
        #[repr(transparent)] struct Newtype(Edge);
    ]
    record!([] Named { flag, edge, wide, name, rest });
    record!([] Tuple { 0, 1, 2, 3, 4 });
    record!([] Padded { a, edge, b, c });
    record!([] Newtype { 0 });
    holders!(Named, Tuple, Padded, Newtype);
}

/// Names that say the opposite of what the types are.
mod misleading {
    pub type Gc = u64;
    pub type String = crate::Edge;
    pub type PhantomData<T> = Vec<T>;
}

both_layouts! { aliases
    [struct Aliased(misleading::Gc, misleading::String, misleading::PhantomData<Edge>);]
    record!([] Aliased { 0, 1, 2 });
    holders!(Aliased);
}

macro_rules! pair_of {
    ($ty:ty) => {
        ($ty, $ty)
    };
}

both_layouts! { type_macros
    [struct Expanded { edges: pair_of!(Edge), numbers: pair_of!(u64) }]
    record!([] Expanded { edges, numbers });
    holders!(Expanded);
}

both_layouts! { cfg_fields
    [
        struct Named { #[cfg(false)] absent: Missing, number: u32, #[cfg(true)] present: Edge }
        struct Tuple(#[cfg(false)] Missing, #[cfg_attr(false, managed(skip))] Edge, u8);
    ]
    record!([] Named { number, present });
    record!([] Tuple { 0, 1 });
    holders!(Named, Tuple);
}

both_layouts! { raw_identifiers
    [struct Keywords { r#type: Edge, r#fn: u8, r#gen: Option<Edge> }]
    record!([] Keywords { r#type, r#fn, r#gen });
    holders!(Keywords);
}

both_layouts! { const_and_defaulted_parameters
    [struct Row<T = Edge, const N: usize = 3> { cells: [T; N], tags: [u8; N] }]
    record!([T: Part, const N: usize] Row<T, N> { cells, tags });
    holders!(Row, Row<Option<Edge>, 1>, Row<Row, 2>);

    #[test]
    fn the_argument_decides_the_column() {
        assert_eq!(check_record::<Row<u64>>(), 0);
        assert_eq!(<Row>::DESCRIPTOR.place(0).column, Column::Topology);
        let in_payload = <Row<u64>>::DESCRIPTOR.place(0).column == Column::Payload;
        assert_eq!(in_payload, <Row>::DESCRIPTOR.is_split());
    }
}

trait Language: 'static {
    type Value;
}

/// Not `Managed`, and no field holds one.
#[derive(Debug)]
struct Lisp;

impl Language for Lisp {
    type Value = Option<Edge>;
}

both_layouts! { associated_types
    [
        struct Short<L: Language> { top: L::Value, stack: Vec<L::Value> }
        struct Qualified<L: Language>(Box<<L as Language>::Value>) where L::Value: Part;
    ]
    record!([] Short<Lisp> { top, stack });
    record!([] Qualified<Lisp> { 0 });
    holders!(Short<Lisp>, Qualified<Lisp>);
}

both_layouts! { where_clauses
    [struct Sorted<K, V> where K: Ord + Copy, Self: Sized, for<'a> &'a V: Sized { key: K, value: V }]
    record!([K: Part + Ord + Copy, V: Part] Sorted<K, V> { key, value });
    holders!(Sorted<Edge, u64>, Sorted<u8, Edge>);
}

both_layouts! { phantom_parameters
    [struct Tagged<Tag: ?Sized> { edge: Edge, tag: PhantomData<Tag>, maker: PhantomData<fn() -> Box<Tag>> }]
    record!([Tag: ?Sized + 'static] Tagged<Tag> { edge, tag, maker });
    holders!(Tagged<Lisp>, Tagged<dyn Send>);
}

both_layouts! { unsized_parameters
    [struct Pointer<T: ?Sized> { target: Gc<T> }]
    record!([] Pointer<str> { target });
    record!([] Pointer<[Edge]> { target });
    holders!(Pointer<str>, Pointer<[Edge]>);
}

both_layouts! { recursive_generics
    [
        struct List<T> { head: T, tail: Option<Box<List<T>>> }
        struct Tree<T> { value: T, children: Vec<Self>, parent: Option<Gc<Tree<T>>> }
    ]
    record!([T: Part] List<T> { head, tail });
    record!([T: Part] Tree<T> { value, children, parent });
    holders!(List<Edge>, Tree<u64>, Tree<List<Edge>>);
}

both_layouts! { mutually_recursive_generics
    [
        struct Forest<T> { trees: Vec<Branch<T>> }
        struct Branch<T> { twig: Box<Twig<T>>, forest: Forest<T> }
        struct Twig<T> { bud: Box<T>, next: Option<Gc<Forest<u8>>> }
    ]
    record!([T: Part] Forest<T> { trees });
    record!([T: Part] Branch<T> { twig, forest });
    record!([T: Part] Twig<T> { bud, next });
    holders!(Forest<Edge>, Branch<Edge>, Forest<u64>);
}

both_layouts! { zero_sized
    [
        struct Unit;
        struct Empty { nothing: (), no_edges: [Edge; 0] }
        struct OnlyEdges { unit: Unit, edge: Gc<Unit>, empties: Gc<[Empty]> }
    ]
    record!([] Unit {});
    record!([] Empty { nothing, no_edges });
    record!([] OnlyEdges { unit, edge, empties });
    holders!(OnlyEdges);

    #[test]
    fn objects_without_bytes_have_identities() {
        assert_eq!(check_record::<Unit>() + check_record::<Empty>(), 0);
        let heap = Heap::new();
        let units: std::collections::BTreeSet<_> = (0..10_000).map(|_| heap.alloc(Unit)).collect();
        assert_eq!(units.len(), 10_000);
    }
}

both_layouts! { over_aligned
    [
        #[repr(align(256))] struct Line<T>(T);
        #[repr(align(8192))]
        struct Page { byte: u8, edge: Line<Edge>, data: Line<u8>, lines: Gc<[Line<Edge>]> }
    ]
    record!([T: Part] Line<T> { 0 });
    record!([] Page { byte, edge, data, lines });
    holders!(Line<Edge>, Page);
}

both_layouts! { megabyte_sized
    [struct Image { first: Edge, pixels: [i128; 1 << 16], last: Edge }]
    record!([] Image { first, pixels, last });

    #[test]
    fn passes_the_checks() {
        // An unoptimised build keeps a copy for each move.
        on_stack(64 << 20, check_holder::<Image>);
    }
}

#[derive(Managed, Debug)]
enum Json {
    Null,
    Number(u64),
    Text(Gc<str>),
    List(Vec<Json>),
    Pair { key: String, value: Box<Self> },
}

variants!([] Json { Null {}, Number { 0 }, Text { 0 }, List { 0 }, Pair { key, value } });

#[derive(Managed, Debug)]
#[repr(i8)]
enum Opcode {
    Halt = -3,
    #[cfg(false)]
    Absent(Missing),
    Load(u8, #[cfg(false)] Missing, Edge),
    r#Jump {
        r#if: Option<Edge>,
    } = 1 << 6,
    Return,
}

variants!([] Opcode { Halt {}, Load { 0, 1 }, Jump { r#if }, Return {} });

#[derive(Managed, Debug)]
// The derive cannot see that `Statement<L>` holds no `L`.
#[managed(bound = "L::Value: Managed")]
enum Expression<L: Language, const N: usize = 2> {
    Constant(L::Value),
    Call(Box<[Self; N]>),
    Block(Vec<Statement<L>>),
}

#[derive(Managed, Debug)]
enum Statement<L: Language> {
    Pass,
    Let(L::Value, Gc<str>),
}

variants!([] Expression<Lisp> { Constant { 0 }, Call { 0 }, Block { 0 } });
variants!([] Statement<Lisp> { Pass {}, Let { 0, 1 } });

#[derive(Managed, Debug)]
enum Never {}

#[test]
fn recursive_enums_pass_the_checks() {
    assert!(check_enum::<Json>() > 0);
    check_as_field::<Json>();
}

#[test]
fn tagged_enums_with_odd_variants_pass_the_checks() {
    assert!(check_enum::<Opcode>() > 0);
}

#[test]
fn generic_enums_pass_the_checks() {
    assert!(check_enum::<Expression<Lisp>>() > 0);
}

#[test]
fn an_enum_without_variants_can_be_a_part() {
    let heap = Heap::new();
    let edge = heap.alloc(0u8);
    lma_tests::assert_scanners_find(&(Ok::<_, Never>(edge), None::<Never>), &[edge.erase()]);
}
