//! Slices and strings whose data lies in the heap.

use std::ops::Bound;

use lma_gc::{Error, Heap, MAX_OBJECT_BYTES};
use lma_tests::panic_message;

use crate::{DropLog, heap_with_stale_handle, node, stale};

/// Every small length, and then those round each quarter of a doubling, up to `limit`.
fn lengths(limit: usize) -> impl Iterator<Item = usize> {
    let quarters = (6..limit.ilog2()).flat_map(|power| (4..8).map(move |n| n << (power - 2)));
    (0..56).chain(quarters.flat_map(|len: usize| [len - 9, len - 8, len - 7, len - 1, len]))
}

#[test]
fn strings_of_every_size_class_keep_their_text() {
    let mut heap = Heap::new();
    // Neighbours have different letters, so one that overran its slot would show.
    let texts: Vec<_> =
        lengths(1 << 18).flat_map(|len| ["a", "b", "c"].map(|letter| letter.repeat(len))).collect();
    let mut strings: Vec<_> = texts.iter().map(|text| heap.alloc_str(text)).collect();
    heap.collect_with(&Vec::from_iter(strings.iter().step_by(2)));
    for (string, text) in strings.iter_mut().zip(&texts).skip(1).step_by(2) {
        assert_eq!(heap.get(*string), Err(stale::<str>()));
        *string = heap.alloc_str(text);
    }
    assert!(strings.iter().zip(&texts).all(|(string, text)| heap[string] == **text));
    assert_eq!(heap.verify().unwrap().live_objects, texts.len());
}

#[test]
fn slices_of_every_size_class_keep_their_first_and_last_targets() {
    let mut heap = Heap::new();
    for len in lengths(1 << 13).skip(1) {
        let slice = heap.alloc_slice_from_fn(len, |index| {
            (index == 0 || index == len - 1).then(|| node(&heap, index as u32, None))
        });
        heap.collect_with(&slice);
        assert_eq!(heap[slice].len(), len);
        assert_eq!(heap[heap[slice][len - 1].unwrap()].value as usize, len - 1);
        assert_eq!(heap.stats().live_objects, 1 + len.min(2));
    }
}

#[test]
fn each_element_is_dropped_once() {
    let (mut heap, log) = (Heap::new(), DropLog::default());
    for len in [0, 1, 100, 10_000] {
        let slice = heap.alloc_slice_from_fn(len, |index| log.token(index));
        heap.collect_with(&slice);
        assert_eq!(log.take(), []);
        heap.collect();
        assert_eq!(log.take(), Vec::from_iter(0..len));
    }
}

#[test]
fn an_unfinished_slice_drops_the_elements_that_it_has() {
    let ((mut heap, stale), log) = (heap_with_stale_handle(), DropLog::default());
    let refused = heap.try_alloc_slice_from_fn(5, |n| (log.token(n), (n == 2).then_some(stale)));
    assert!(matches!(refused, Err(Error::StaleTarget { .. })));
    assert_eq!(log.take(), [0, 1, 2]);

    panic_message(|| heap.alloc_slice_from_fn(5, |n| if n < 2 { log.token(n) } else { panic!() }));
    assert_eq!(log.take(), [0, 1]);
    assert_eq!(heap.verify().unwrap().live_objects, 0);
}

#[test]
fn elements_may_allocate_slices_of_their_own_kind() {
    let heap = Heap::new();
    let mut inner = Vec::new();
    let outer = heap.alloc_slice_from_fn(3, |index| {
        inner.push(heap.alloc_slice(&[9usize; 3]));
        index
    });
    assert_eq!(heap[outer], [0, 1, 2]);
    assert!(inner.iter().all(|slice| heap[slice] == [9; 3]));
}

#[test]
fn a_length_beyond_the_limit_is_an_error() {
    let heap = Heap::new();
    for len in [MAX_OBJECT_BYTES / 8 + 1, usize::MAX] {
        let refused = heap.try_alloc_slice_from_fn(len, |_| 0u64);
        assert_eq!(refused, Err(Error::TooLarge { type_name: "[u64]" }));
    }
}

#[test]
fn slice_mut_lends_just_the_range() {
    let mut heap = Heap::new();
    let slice = heap.alloc_slice(&[0u8; 5]);
    heap.slice_mut(slice, 1..3).unwrap().fill(1);
    heap.slice_mut(slice, 4..).unwrap().fill(2);
    assert_eq!(heap.slice_mut(slice, ..).unwrap(), [0, 1, 1, 0, 2]);
    assert_eq!(heap.slice_mut(slice, 5..).unwrap(), []);

    let outside = Err(Error::OutOfRange { len: 5 });
    assert_eq!(heap.slice_mut(slice, ..6), outside);
    assert_eq!(heap.slice_mut(slice, ..=usize::MAX), outside);
    assert_eq!(heap.slice_mut(slice, (Bound::Included(3), Bound::Excluded(2))), outside);
    heap.collect();
    assert_eq!(heap.slice_mut(slice, ..), Err(stale::<[u8]>()));
}
