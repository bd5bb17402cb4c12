//! Odd sizes, forged handles, subtypes and absurd numbers.

use std::rc::Rc;

use lma_gc::{AnyGc, Error, Gc, Heap, MAX_OBJECT_BYTES, Managed};

use crate::Custom;

#[test]
fn a_subtype_is_another_type() {
    let heap = Heap::new();
    let specific = heap.alloc::<fn(&'static str)>(|_| {});
    let general = heap.downcast::<fn(&str)>(specific.erase());
    assert!(matches!(general, Err(Error::WrongType { .. })));
}

#[test]
fn bytes_are_not_text() {
    let heap = Heap::new();
    let bytes = heap.alloc_slice(&[0xff_u8]);
    assert!(heap.get(Gc::<str>::from_bits(bytes.to_bits()).unwrap()).is_err());
}

#[test]
fn handles_near_a_real_one_neither_resolve_nor_upset_the_marker() {
    let mut heap = Heap::new();
    let real = heap.alloc(vec![String::from("real")]);
    let flips = (0..64).flat_map(|high| (0..=high).map(move |low| 1 << high | 1 << low));
    let forged = flips.chain([u64::MAX << 32]).map(|flip| real.to_bits() ^ flip);
    let forged: Vec<_> = forged.filter_map(AnyGc::from_bits).collect();
    assert!(!forged.iter().any(|&handle| heap.contains(handle)));
    heap.collect_with(&forged);
    assert_eq!(heap.verify().unwrap().live_objects, 0);
}

#[test]
fn empty_things_keep_their_alignment() {
    #[derive(Managed, Clone)]
    #[repr(align(8192))]
    struct Aligned;

    #[derive(Managed)]
    #[managed(split)]
    struct Columns(Option<Gc<Columns>>, u8, Aligned);

    let mut heap = Heap::new();
    for len in 0..20 {
        let (one, many) = (heap.alloc(Aligned), heap.alloc_slice(&vec![Aligned; len]));
        let split = heap.alloc(Columns(None, 0, Aligned));
        let places = [&raw const heap[one], heap[many].as_ptr(), heap.view(split)._2()];
        assert_eq!(places.map(<*const _>::is_aligned), [true; 3]);
        assert_eq!(heap[many].len(), len);
    }
    heap.verify().unwrap();
}

#[test]
fn a_length_whose_bytes_overflow_is_refused() {
    let heap = Heap::new();
    for len in [MAX_OBJECT_BYTES / 8 + 1, usize::MAX / 8 + 2, usize::MAX] {
        let refused = heap.try_alloc_slice_from_fn::<u64>(len, |_| unreachable!());
        assert!(matches!(refused, Err(Error::TooLarge { .. })));
    }
}

/// A panic in the accounts, just after a value has been copied into its slot, could drop it twice.
#[test]
fn absurd_buffers_overflow_nothing() {
    let (mut heap, owners) = (Heap::new(), Rc::new(()));
    let mut kept = Vec::new();
    for _ in 0..40 {
        let boaster = Custom::new(|tracer| tracer.report_buffer(usize::MAX));
        kept.push(heap.alloc((boaster, owners.clone())));
        heap.charge(usize::MAX);
        heap.safepoint_with(&kept);
        heap.collect_young_with(&kept);
    }
    assert_eq!(Rc::strong_count(&owners), 41);
    heap.collect();
    assert_eq!(Rc::strong_count(&owners), 1);
}
