//! What the verifier finds, and how it says so.

use lma_gc::{Config, Gc, Heap, Managed};

use crate::{Link, Node, list, panic_of, stale};

#[derive(Managed)]
#[managed(split)]
struct Frame {
    depth: u32,
    slots: Vec<Value>,
}

#[derive(Managed)]
enum Value {
    Nil,
    Pair { tail: Link },
}

#[track_caller]
fn assert_mentions(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    assert!(parts.iter().all(|part| text.contains(part)), "{text}");
}

#[test]
fn the_verifier_counts_live_and_reachable_objects_and_frees_nothing() {
    let mut heap = Heap::new();
    let _root = heap.root(list(&heap, 10, None).unwrap());
    let _loan = heap.loan(list(&heap, 5, None).unwrap());
    list(&heap, 7, None);
    let before = heap.stats();
    let verified = heap.verify().unwrap();
    assert_eq!((verified.live_objects, verified.reachable_objects), (22, 15));
    assert_eq!(heap.stats(), before);
}

#[test]
fn the_verifier_names_the_holder_and_field_of_a_stale_handle() {
    let mut heap = Heap::new();
    let tail = Some(stale(&mut heap));
    let frame = heap.alloc(Frame { depth: 0, slots: vec![Value::Nil] });
    heap.view_mut(frame).slots_mut().push(Value::Pair { tail });
    assert_mentions(heap.verify().unwrap_err(), &["self.slots[1].Pair.tail", "Frame`", "stale"]);
}

#[test]
fn the_verifier_names_both_types_of_a_mistyped_handle() {
    let mut heap = Heap::new();
    let node = list(&heap, 1, None).unwrap();
    heap[node].next = Gc::from_bits(heap.alloc(0u8).to_bits());
    let parts = ["`self.next` of the `limits::Node`", "a `u8` in place of a `limits::Node`"];
    assert_mentions(heap.verify().unwrap_err(), &parts);
}

#[test]
fn stress_names_the_holder_the_field_and_the_safepoint_that_lacked_a_root() {
    let mut heap = Heap::with_config(Config::new().stress(true));
    let (holder, lost) = (list(&heap, 1, None).unwrap(), list(&heap, 1, None));
    let ((), line) = (heap.safepoint_with(&holder), line!());
    heap[holder].next = lost;
    let parts = ["`self.next` of the `limits::Node`", &format!("{}:{line}:", file!())];
    assert_mentions(panic_of(|| heap.safepoint_with(&holder)), &parts);
}

/// Foreign code that writes before the start of its object hits the page's own records.
#[test]
fn the_verifier_catches_a_damaged_stamp() {
    let mut heap = Heap::new();
    let loan = heap.loan(heap.alloc(Node { next: None, value: 0 }));
    let generation = (loan.gc().to_bits() >> 32) as u32;
    // SAFETY: this is the first object of its page, whose stamps lie before it in the same region.
    // The search ends at the first of them, and the heap is not in use while that is written.
    let stamp = unsafe {
        let words = (1..).map(|back| loan.topology_ptr().cast::<u32>().sub(back));
        words.take(1024).find(|word| word.read() == generation).expect("the page has a stamp")
    };
    for (damage, finding) in [(u32::MAX, "occupied: true"), (generation + 1, "has the false")] {
        // SAFETY: as above.
        unsafe { stamp.write(damage) };
        assert_mentions(heap.verify().unwrap_err(), &[finding]);
    }
    // SAFETY: as above.
    unsafe { stamp.write(generation) };
    heap.verify().unwrap();
}
