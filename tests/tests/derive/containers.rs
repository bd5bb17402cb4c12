//! Each container and wrapper, with handles in every position that can hold one.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell, RefCell};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::hash::{BuildHasher, DefaultHasher};
use std::ops::{Bound, ControlFlow, Range, RangeFrom, RangeInclusive, RangeTo, RangeToInclusive};
use std::pin::Pin;
use std::rc::Rc;
use std::sync::{Arc, Mutex, OnceLock, RwLock};
use std::task::Poll;

use indexmap::{IndexMap, IndexSet};
use lma_gc::{AnyGc, Gc, Heap, Managed};
use lma_tests::{assert_scanners_find, check_enum, record};
use smallvec::SmallVec;

use crate::{Edge, check_as_field};

/// A hasher with a handle in it.
#[derive(Managed, Debug)]
struct Salted(Edge);

record!([] Salted { 0 });

impl BuildHasher for Salted {
    type Hasher = DefaultHasher;

    fn build_hasher(&self) -> DefaultHasher {
        DefaultHasher::new()
    }
}

macro_rules! containers {
    ($($name:ident: $ty:ty,)*) => {$(
        #[test]
        fn $name() {
            check_as_field::<$ty>();
        }
    )*};
}

containers! {
    handles: (Edge, AnyGc, Gc<str>),
    handles_to_slices: (Gc<[Edge]>, Gc<[u64]>, Gc<[Vec<Edge>]>),
    options: (Option<Edge>, Option<Option<Edge>>, Option<(u64, Edge)>),
    results: (Result<Edge, u64>, Result<u64, Edge>),
    arrays: ([Edge; 0], [[Option<Edge>; 2]; 3], [(u8, Edge); 2]),
    tuples: ((Edge,), (u64, Edge), (u8, Edge, i16)),
    ranges: (Range<Edge>, RangeInclusive<Edge>, Bound<Edge>),
    half_open_ranges: (RangeFrom<Edge>, RangeTo<Edge>, RangeToInclusive<Edge>),
    control_flow_and_poll: (ControlFlow<Edge, u64>, ControlFlow<u64, Edge>, Poll<Edge>),

    boxes: (Box<Edge>, Box<[Edge]>, Pin<Box<Edge>>),
    rcs: (Rc<Edge>, Rc<[Edge]>),
    arcs: (Arc<Edge>, Arc<[Edge]>),
    static_references: (&'static Edge, &'static [Edge], Cow<'static, [Edge]>),

    cells: (Cell<Option<Edge>>, RefCell<Vec<Edge>>, OnceCell<Edge>),
    locks: (Mutex<Edge>, RwLock<Vec<Edge>>, OnceLock<Edge>),
    shared_cells: (Rc<RefCell<Edge>>, Arc<Mutex<Edge>>, Arc<RwLock<Edge>>),

    lists: (Vec<Edge>, VecDeque<Edge>, LinkedList<Edge>),
    binary_heaps: BinaryHeap<Reverse<Edge>>,
    trees: (BTreeMap<Edge, u64>, BTreeMap<u8, Edge>, BTreeSet<Edge>),
    hash_maps: (HashMap<Edge, u64>, HashMap<String, Edge>, HashSet<Edge>),
    hashers: (HashMap<u8, u8, Salted>, HashSet<u8, Salted>),
    nested: Vec<Option<Box<BTreeMap<u8, [Rc<Vec<Edge>>; 2]>>>>,

    smallvec_inline_and_spilled: SmallVec<[Edge; 2]>,
    indexmap: (IndexMap<Edge, Edge, Salted>, IndexSet<Edge>),
    hashbrown: (hashbrown::HashMap<Edge, Edge, Salted>, hashbrown::HashSet<Edge>),
    hashbrown_table: hashbrown::HashTable<Edge>,
}

#[test]
fn standard_enums_name_their_variants() {
    check_enum::<Option<(Edge, u8)>>();
    check_enum::<Result<Edge, u8>>();
    check_enum::<ControlFlow<Edge, u8>>();
    check_enum::<Bound<Edge>>();
    check_enum::<Poll<Edge>>();
}

#[test]
fn the_longest_tuple_reports_every_element() {
    let heap = Heap::new();
    let edges: [Edge; 12] = std::array::from_fn(|_| heap.alloc(0));
    let tuple = <(_, _, _, _, _, _, _, _, _, _, _, _)>::from(edges);
    assert_scanners_find(&tuple, &edges.map(Gc::erase));
}

#[test]
fn a_list_reports_its_elements_and_not_its_spare_room() {
    let heap = Heap::new();
    let mut list: Vec<Edge> = (0..5000).map(|_| heap.alloc(0)).collect();
    list.truncate(1500);
    assert_scanners_find(&list, &Vec::from_iter(list.iter().map(|edge| edge.erase())));
}

#[test]
fn slices_that_start_together_are_told_apart() {
    let heap = Heap::new();
    let [a, b] = [heap.alloc(0u8), heap.alloc(1)];
    let both: &'static [Edge] = vec![a, b].leak();
    assert_scanners_find(&Box::new([&both[..1], both]), &[a, a, b].map(Gc::erase));
}

#[test]
fn a_weak_pointer_does_not_report_its_target() {
    let heap = Heap::new();
    let (rc, arc) = (Rc::new(heap.alloc(0u8)), Arc::new(heap.alloc(1u8)));
    assert_scanners_find(&(Rc::downgrade(&rc), Arc::downgrade(&arc)), &[]);
}
