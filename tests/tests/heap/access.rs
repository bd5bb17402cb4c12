//! From handles to objects, and each way in which that is refused.

use std::any::{Any, type_name};
use std::collections::{BTreeSet, HashSet};

use lma_gc::{AnyGc, Error, Fields, FieldsMut, Gc, Heap};
use lma_tests::{both_layouts, panic_message};

use crate::{Node, assert_contains, heap_with_stale_handle, node, stale};

#[test]
fn a_handle_is_an_eight_byte_identity() {
    assert_eq!([size_of::<Option<Gc<Node>>>(), size_of::<Gc<str>>(), size_of::<AnyGc>()], [8; 3]);
    let heap = Heap::new();
    let (a, b) = (node(&heap, 1, None), node(&heap, 1, None));
    assert_eq!(HashSet::from([a, b, a]).len(), 2);
    assert_eq!(BTreeSet::from([a, b, a]).len(), 2);
    assert_eq!(Gc::from_bits(a.to_bits()), Some(a));
    assert_eq!(Gc::<Node>::from_bits(0), None);
    assert_contains(&format!("{a:?}"), "Node");
}

#[test]
fn indexing_and_get_reach_the_same_object() {
    let mut heap = Heap::new();
    let gc = node(&heap, 1, None);
    heap[gc].value += 1;
    heap.get_mut(gc).unwrap().next = Some(gc);
    assert_eq!(heap.get(gc), Ok(&Node { next: Some(gc), value: 2 }));
    assert!(std::ptr::eq(&heap[gc], &heap[&heap.root(gc)]));
}

#[test]
fn every_fallible_call_refuses_a_stale_handle() {
    let (mut heap, gc) = heap_with_stale_handle();
    let live = node(&heap, 1, None);
    let errors = [
        heap.get(gc).err(),
        heap.get_mut(gc).err(),
        heap.get_pair_mut(gc, live).err(),
        heap.get_pair_mut(live, gc).err(),
        heap.try_view(gc).err(),
        heap.try_view_mut(gc).err(),
        heap.downcast::<Node>(gc.erase()).err(),
        heap.try_root(gc).err(),
        heap.try_loan(gc).err(),
        heap.try_loan_all(&[live, gc]).err(),
    ];
    assert_eq!(errors, [Some(stale::<Node>()); _]);
    assert!(!heap.contains(gc) && !heap.contains(gc.erase()));
}

#[test]
fn every_other_call_panics_with_the_name_of_the_type() {
    let (mut heap, gc) = heap_with_stale_handle();
    for message in [
        panic_message(|| heap[gc].value),
        panic_message(|| heap[gc].value = 1),
        panic_message(|| heap.view(gc)),
        panic_message(|| *heap.view_mut(gc).value()),
        panic_message(|| heap.root(gc)),
        panic_message(|| heap.loan(gc)),
        panic_message(|| heap.loan_all(&[gc])),
    ] {
        assert_contains(&message, "stale handle to `heap::Node`");
    }
}

#[test]
fn a_stale_handle_stays_stale_when_its_slot_is_used_again() {
    let mut heap = Heap::new();
    let neighbour = node(&heap, 0, None);
    let mut dead = Vec::new();
    for round in 0..20 {
        let fresh: Vec<_> = (0..200).map(|_| node(&heap, round, None)).collect();
        assert!(dead.iter().all(|gc| !heap.contains(gc)));
        dead.extend(fresh);
        // At first the page stays, and later it goes too.
        heap.collect_with(&(round < 10).then_some(neighbour));
    }
}

#[test]
fn a_pair_is_two_objects_of_any_types() {
    let mut heap = Heap::new();
    let (a, b, text) = (node(&heap, 1, None), node(&heap, 2, None), heap.alloc_str("up"));
    let (first, second) = heap.get_pair_mut(a, b).unwrap();
    std::mem::swap(first, second);
    let (first, string) = heap.get_pair_mut(a, text).unwrap();
    first.value *= 10;
    string.make_ascii_uppercase();
    assert_eq!((heap[a].value, heap[b].value, &heap[text]), (20, 1, "UP"));

    let same = Some(Error::SameObject { type_name: type_name::<Node>() });
    let root = heap.root(a);
    assert_eq!(heap.get_pair_mut(a, a).err(), same);
    assert_eq!(heap.get_pair_mut(a, &root).err(), same);
}

#[test]
fn a_downcast_gives_only_the_true_type() {
    let heap = Heap::new();
    let (gc, text, bytes) = (node(&heap, 1, None), heap.alloc_str("a"), heap.alloc_slice(b"a"));
    assert_eq!(heap.downcast(gc.erase()), Ok(gc));
    assert_eq!(heap.downcast(text.erase()), Ok(text));
    assert_eq!(heap.downcast(bytes.erase()), Ok(bytes));

    let wrong = |expected, found| Some(Error::WrongType { expected, found });
    assert_eq!(heap.downcast::<u32>(gc.erase()).err(), wrong("u32", type_name::<Node>()));
    assert_eq!(heap.downcast::<str>(bytes.erase()).err(), wrong("str", "[u8]"));
    assert_eq!(heap.downcast::<[u8]>(text.erase()).err(), wrong("[u8]", "str"));
    assert_eq!(heap.get(Gc::<u8>::from_bits(bytes.to_bits()).unwrap()).err(), wrong("u8", "[u8]"));
}

#[test]
fn iter_gives_each_live_object_of_one_type() {
    let mut heap = Heap::new();
    let nodes: Vec<_> = (0..10_000).map(|value| node(&heap, value, None)).collect();
    let texts = [heap.alloc_str("short"), heap.alloc_str(&"long".repeat(100_000))];
    let kept: BTreeSet<_> = nodes.into_iter().step_by(3).collect();
    heap.collect_with(&(&kept, texts));
    assert_eq!(heap.iter::<Node>().collect::<BTreeSet<_>>(), kept);
    assert_eq!(heap.iter::<str>().collect::<BTreeSet<_>>(), texts.into());
    assert_eq!(heap.iter::<dyn Any>().count(), kept.len() + 2);
    assert_eq!(heap.iter::<u8>().count(), 0);
}

#[test]
fn iter_ends_although_each_step_allocates() {
    let heap = Heap::new();
    node(&heap, 0, None);
    for gc in heap.iter::<Node>().take(100_000) {
        node(&heap, 0, Some(gc));
    }
    assert!((2..100_000).contains(&heap.stats().live_objects));
}

both_layouts! { views
    [struct Entry { next: Option<Gc<Node>>, key: String, value: String }]

    fn entry(heap: &Heap) -> Gc<Entry> {
        heap.alloc(Entry { next: None, key: "key".into(), value: "value".into() })
    }

    #[test]
    fn into_fields_lends_every_field_at_once() {
        let mut heap = Heap::new();
        let gc = entry(&heap);
        let FieldsMut::<Entry> { key, value, .. } = heap.view_mut(gc).into_fields();
        key.push_str(value);
        let Fields::<Entry> { next, key, value } = heap.view(gc).into_fields();
        assert_eq!((*next, &**key, &**value), (None, "keyvalue", "value"));
    }

    #[test]
    fn a_getter_outlives_its_view() {
        let heap = Heap::new();
        let key = { heap.view(entry(&heap)).key() };
        entry(&heap);
        assert_eq!(key, "key");
    }

    #[test]
    fn a_setter_refuses_a_stale_handle_and_keeps_the_old_value() {
        let (mut heap, stale) = heap_with_stale_handle();
        let (gc, old) = (entry(&heap), node(&heap, 1, None));
        heap.view_mut(gc).set_next(Some(old));
        let message = panic_message(|| heap.view_mut(gc).set_next(Some(stale)));
        assert_contains(&message, "holds a stale handle");
        assert_eq!(*heap.view(gc).next(), Some(old));
    }
}
