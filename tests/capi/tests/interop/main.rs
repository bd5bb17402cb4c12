//! One heap that Rust and C both use.

#![cfg(target_os = "linux")]

mod peer;
mod reentry;
mod types;

use std::ffi::c_int;
use std::time::Duration;

use lma_gc::{AnyGc, Config, Gc, Heap, Managed, Mode, Origin, SharedHeap, Sharing};
use peer::{EBUSY, ECORRUPT, EINVAL, ENOTSUP, EPERM, OK, on_heap_of_c, perform, while_holding};
use types::{Body, Document, Edge, Flag, Handle, Holder, Node, Shape};

/// Runs the body in each mode on each kind of heap that Rust makes, and on one that C makes.
macro_rules! on_each_heap {
    (|$heap:ident| $body:block) => {
        let pause = Duration::from_millis(1);
        for mode in [Mode::Generational, Mode::StopTheWorld, Mode::Incremental { pause }] {
            let config = || Config::new().mode(mode);
            let $heap = &mut Heap::with_config(config());
            $body
            let $heap = &mut Heap::sendable(config());
            $body
            let $heap = &mut SharedHeap::with_config(config()).attach();
            $body
        }
        assert_eq!(on_heap_of_c(|$heap| $body), OK);
    };
}

fn step<S: Sharing>(heap: &mut Heap<S>, step: &str, table: &str, object: AnyGc) -> c_int {
    perform(heap, step, table, Some(object)).err().unwrap_or(OK)
}

fn make<S: Sharing>(heap: &mut Heap<S>, step: &str, table: &str, from: Option<AnyGc>) -> AnyGc {
    perform(heap, step, table, from).unwrap().unwrap()
}

/// Only a shared heap gives a result here, and with one thread that is no error.
fn collect<S: Sharing>(heap: &mut Heap<S>) {
    let _ = heap.collect();
}

fn collect_young<S: Sharing>(heap: &mut Heap<S>) {
    let _ = heap.collect_young();
}

fn survivors<S: Sharing>(heap: &mut Heap<S>) -> usize {
    collect(heap);
    heap.verify().unwrap().live_objects
}

#[test]
fn objects_of_either_side_are_read_and_linked_on_the_other() {
    on_each_heap!(|heap| {
        heap.expose::<Node>().unwrap();
        let label = Some(heap.alloc_str("four"));
        let head = heap.root(heap.alloc(Node { next: None, label, value: 10 }));
        assert_eq!(survivors(heap), 2);

        // Only C's barrier tells the young collection about the new node.
        assert_eq!(step(heap, "append", "Node", head.gc().erase()), OK);
        collect_young(heap);
        let made_in_c = heap[&head].next.unwrap();
        assert_eq!((heap[made_in_c].value, heap[made_in_c].label), (14, label));

        let blank = make(heap, "create", "Node", None);
        let blank = heap.downcast::<Node>(blank).unwrap();
        let holder = heap.root(heap.alloc(Node { next: Some(blank), label, value: 0 }));
        assert_eq!(step(heap, "collect", "Node", holder.gc().erase()), OK);
        assert_eq!((heap[blank].next, heap[blank].value), (None, 0));
        assert_eq!(heap.iter::<Node>().count(), 4);
        assert_eq!(step(heap, "mislabel", "Node", blank.erase()), EINVAL);
    });
}

#[test]
fn both_parts_of_a_split_type_are_shared() {
    on_each_heap!(|heap| {
        heap.expose::<Body>().unwrap();
        let small = heap.alloc(Body { parent: None, mass: 1.5 });
        let large = make(heap, "grow", "Body", Some(small.erase()));
        let large = heap.root(heap.downcast::<Body>(large).unwrap());
        heap.compact().unwrap();
        assert_eq!((*heap.view(&large).mass(), *heap.view(&large).parent()), (3.0, Some(small)));
        assert_eq!(survivors(heap), 2);
    });
}

#[test]
fn c_makes_and_fills_a_slice_but_cannot_reach_its_length() {
    on_each_heap!(|heap| {
        heap.expose::<[u32]>().unwrap();
        let slice = make(heap, "createArray", "SliceU32", None);
        assert_eq!(step(heap, "setElement", "SliceU32", slice), OK);
        assert_eq!(heap[heap.downcast::<[u32]>(slice).unwrap()], [0, 0, 7]);
        assert_eq!(step(heap, "lend", "SliceU32", slice), OK);
        assert_eq!(step(heap, "edit", "SliceU32", slice), ENOTSUP);
        assert_eq!(step(heap, "borrow", "SliceU32", slice), ENOTSUP);
    });
}

fn check_read_only(heap: &mut Heap, table: &str, object: AnyGc) {
    assert_eq!(step(heap, "view", table, object), OK, "{table}");
    for writing in ["edit", "borrow", "lend", "clearFirstSlot", "clearTag"] {
        assert_eq!(step(heap, writing, table, object), ENOTSUP, "{writing} {table}");
    }
    let create = if table == "Str" { "createArray" } else { "create" };
    assert_eq!(perform(heap, create, table, None), Err(ENOTSUP), "{table}");
}

fn exposed<T: Managed>(heap: &mut Heap, value: T) -> AnyGc {
    heap.expose::<T>().unwrap();
    heap.alloc(value).erase()
}

#[test]
fn a_type_that_is_not_plain_can_only_be_read() {
    let heap = &mut Heap::new();
    let text = heap.alloc_str("text");
    let objects = [
        ("Flag", exposed(heap, Flag(true))),
        ("Handle", exposed(heap, Handle { panics: 0 })),
        ("Edge", exposed(heap, Edge(text))),
        ("Shape", exposed(heap, Shape::Named(Some(text)))),
        ("Shape", exposed(heap, Shape::Point)),
        ("Str", text.erase()),
    ];
    let _roots = objects.map(|(_, object)| heap.root(object));
    for (table, object) in objects {
        check_read_only(heap, table, object);
    }
    assert_eq!(make(heap, "loadFirstSlot", "Edge", Some(objects[2].1)), text.erase());
}

#[test]
fn c_holds_a_rust_object_that_it_cannot_read() {
    on_each_heap!(|heap| {
        heap.expose::<Holder>().unwrap();
        let (opaque, hidden) = (heap.alloc(Document("text".into())), heap.alloc(vec![1u8]));
        assert_eq!(step(heap, "view", "Document", opaque.erase()), ENOTSUP);
        for object in [opaque.erase(), hidden.erase()] {
            for access in ["borrow", "lend", "loadFirstSlot", "clearFirstSlot"] {
                assert_eq!(step(heap, access, "Crate", object), ENOTSUP, "{access}");
            }
            let packed = make(heap, "pack", "Crate", Some(object));
            assert_eq!(step(heap, "keep", "Crate", packed), OK);
        }
        assert_eq!(survivors(heap), 4);
        assert_eq!(heap[opaque].0, "text");
    });
}

#[test]
fn a_table_that_was_not_exposed_describes_no_rust_object() {
    let heap = &mut Heap::new();
    let node = heap.root(heap.alloc(Node { next: None, label: None, value: 1 }));
    assert_ne!(step(heap, "edit", "Node", node.gc().erase()), OK);
    let made_in_c = make(heap, "create", "Node", None);
    assert!(heap.downcast::<Node>(made_in_c).is_err());
    assert!(heap.expose::<Node>().is_err());
}

#[test]
fn a_stale_header_is_refused() {
    let heap = &mut Heap::new();
    let flag = exposed(heap, Flag(true));
    assert_eq!(step(heap, "collect", "StaleFlag", flag), EINVAL);
    assert_eq!(step(heap, "view", "Flag", flag), OK);
}

#[test]
fn rust_inspects_the_objects_and_roots_of_c() {
    on_each_heap!(|heap| {
        let texts: [Gc<str>; 2] = [heap.alloc_str("rooted"), heap.alloc_str("in a range")];
        let crates = texts.map(|text| make(heap, "pack", "Crate", Some(text.erase())));
        while_holding(heap, crates, |heap| {
            assert_eq!(survivors(heap), 4);
            assert_eq!(heap.verify().unwrap().reachable_objects, 4);
            let census = heap.census().unwrap();
            let count = census.types.iter().find(|count| count.type_name == "crate_t");
            assert_eq!(count.unwrap().objects, 2);
            for (text, holder) in texts.into_iter().zip(crates) {
                let retention = heap.why_alive(text).unwrap();
                assert_eq!(retention.origin(), Some(Origin::Root));
                let [outer, inner] = retention.hops() else { panic!("{retention}") };
                assert_eq!((outer.object, outer.type_name), (holder, "crate_t"));
                assert!(inner.field.starts_with(".contents"), "{retention}");
            }
            assert!(heap.to_graphviz().unwrap().contains("crate_t"));
            heap.write_snapshot(std::io::sink()).unwrap();
        });
        assert_eq!(survivors(heap), 0);
    });
}

#[test]
fn a_destructor_that_panics_gives_c_a_status() {
    on_each_heap!(|heap| {
        let kept = heap.root(heap.alloc_str("kept"));
        heap.alloc(Handle { panics: 1 });
        assert_eq!(perform(heap, "collect", "Crate", None), Err(ECORRUPT));
        assert_eq!(perform(heap, "collect", "Crate", None), Ok(None));
        assert_eq!(survivors(heap), 1);
        assert_eq!(&heap[&kept], "kept");
    });
}

#[test]
fn c_can_neither_detach_nor_destroy_what_rust_made() {
    let (local, shared) = (&mut Heap::new(), &mut SharedHeap::new().attach());
    for ending in ["detach", "destroy"] {
        assert_eq!(perform(local, ending, "Crate", None), Err(EPERM), "{ending}");
        assert_eq!(perform(shared, ending, "Crate", None), Err(EPERM), "{ending}");
    }
}

#[test]
fn a_rust_root_loan_or_clone_keeps_a_heap_of_c_from_being_destroyed() {
    let (mut root, mut loan, mut clone) = (None, None, None);
    assert_eq!(on_heap_of_c(|heap| root = Some(heap.root(heap.alloc(1u8)))), EBUSY);
    assert_eq!(on_heap_of_c(|heap| loan = Some(heap.loan(heap.alloc(1u8)))), EBUSY);
    assert_eq!(on_heap_of_c(|heap| clone = Some(heap.shared().clone())), EBUSY);
    assert_eq!(survivors(&mut clone.unwrap().attach()), 0);
}

#[test]
fn either_side_runs_the_finalizers_of_the_other() {
    on_each_heap!(|heap| {
        heap.expose::<Node>().unwrap();
        let node = heap.alloc(Node { next: None, label: None, value: 7 });
        assert_eq!(step(heap, "bequeath", "Node", node.erase()), OK);
        collect(heap);
        assert_eq!(heap.run_finalizers(), 1);
        assert_eq!(survivors(heap), 1);
        assert_eq!(Vec::from_iter(heap.iter::<Node>().map(|heir| heap[heir].value)), [7]);

        heap.add_finalizer(heap.alloc(1u8), |_, _| panic!("the finalizer panics"));
        collect(heap);
        assert_eq!(perform(heap, "runFinalizers", "Node", None), Err(ECORRUPT));
        assert_eq!(perform(heap, "collect", "Node", None), Ok(None));
    });
}

#[test]
fn rust_gets_its_heap_back_from_a_thread_left_in_foreign_code() {
    on_each_heap!(|heap| {
        let text = heap.alloc_str("held by a root that C could not end").erase();
        assert_eq!(step(heap, "strandInForeignCode", "Crate", text), EPERM);
        assert_eq!(survivors(heap), 0);
        assert_eq!(heap.stats().roots, 0);
    });
}

#[test]
fn a_thread_of_c_attaches_only_to_a_shared_heap() {
    assert_eq!(perform(&mut Heap::new(), "invite", "Crate", None), Err(ENOTSUP));

    let heap = &mut SharedHeap::new().attach();
    let [in_rust, in_c, garbage] = ["in Rust", "in C", "garbage"].map(|text| heap.alloc_str(text));
    let _root = heap.root(in_rust);
    assert_eq!(step(heap, "invite", "Crate", in_c.erase()), OK);
    assert_eq!((&heap[in_rust], &heap[in_c], heap.contains(garbage)), ("in Rust", "in C", false));
}
