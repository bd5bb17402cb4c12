//! The stress setting, and what its messages name.

use lma_gc::{Config, Error, Gc, Heap, Managed};
use lma_tests::{both_layouts, panic_message};

use crate::{Node, assert_contains, node};

#[derive(Managed, Debug)]
enum Value {
    Nil,
    Object(Gc<Node>),
}

/// A heap under stress, a handle that lacked a root, and where the safepoint is that freed it.
fn missed_root() -> (Heap, Gc<Node>, String) {
    let mut heap = Heap::with_config(Config::new().stress(true));
    heap.safepoint();
    let lost = node(&heap, 1, None);
    let ((), line) = (heap.safepoint(), line!());
    heap.safepoint();
    (heap, lost, format!("{}:{line}:", file!()))
}

#[test]
fn every_safepoint_collects() {
    assert_eq!(missed_root().0.stats().collections, 3);
}

#[test]
fn a_stale_handle_names_the_safepoint_that_freed_it() {
    let (heap, lost, site) = missed_root();
    let Err(Error::Stale { freed_at: Some(at), .. }) = heap.get(lost) else { panic!("no site") };
    assert_contains(&at.to_string(), &site);
    assert_contains(&panic_message(|| heap[lost].value), &site);
    assert_contains(&panic_message(|| node(&heap, 2, Some(lost))), &site);
}

#[test]
fn without_stress_the_message_suggests_it() {
    let (heap, lost) = crate::heap_with_stale_handle();
    assert_contains(&panic_message(|| heap[lost].value), "Config::stress");
}

both_layouts! { holders
    [struct Frame { depth: u32, slots: Vec<Value> }]

    #[test]
    fn a_live_holder_of_a_stale_handle_is_named_with_its_field() {
        let (mut heap, lost, site) = missed_root();
        let frame = heap.alloc(Frame { depth: 0, slots: vec![Value::Nil] });
        heap.view_mut(frame).slots_mut().push(Value::Object(lost));
        let message = panic_message(|| heap.safepoint_with(&frame));
        for expected in ["::Frame`", "`self.slots[1].Object.0`", &site] {
            assert_contains(&message, expected);
        }
    }

    #[test]
    fn a_dead_holder_is_no_fault() {
        let (mut heap, lost, _) = missed_root();
        let frame = heap.alloc(Frame { depth: 0, slots: vec![] });
        heap.view_mut(frame).slots_mut().push(Value::Object(lost));
        heap.safepoint();
        assert!(!heap.contains(frame));
    }
}
