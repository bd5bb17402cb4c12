//! Handles that are stale, foreign or made up.

use std::collections::BTreeSet;

use lma_gc::{AnyGc, Config, Error, Gc, Heap};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{Node, intact_len, list, nodes, text};

#[test]
fn narrow_generations_retire_slots_and_never_revive_a_handle() {
    for bits in [1, 2, 3, 5] {
        let mut heap = Heap::with_config(Config::new().generation_bits(bits));
        // One page stays open through its survivor, and the other is freed each time.
        let survivor = list(&heap, 1, None);
        let mut issued = BTreeSet::new();
        for _ in 0..200 {
            let fresh = [list(&heap, 1, None).unwrap().erase(), heap.alloc(0u8).erase()];
            assert!(issued.iter().all(|&old: &AnyGc| !heap.contains(old)));
            assert!(fresh.iter().all(|&gc| issued.insert(gc) && gc.to_bits() >> 32 < 1 << bits));
            heap.collect_with(&survivor);
        }
        let slots: BTreeSet<_> = issued.iter().map(|gc| gc.to_bits() as u32).collect();
        assert!(slots.len() >= issued.len() >> bits, "slots have not retired");
        assert_eq!(intact_len(&heap, survivor), heap.verify().unwrap().live_objects);
        assert!(heap.stats().held_bytes() < 256 << 10, "retired pages keep their memory");
    }
}

#[test]
fn a_stale_handle_in_an_object_does_not_keep_the_next_tenant_alive() {
    let mut heap = Heap::new();
    let (holder, first) = (list(&heap, 1, None).unwrap(), list(&heap, 1, None).unwrap());
    heap.collect_with(&holder);
    let second = list(&heap, 1, None).unwrap();
    assert_eq!(first.to_bits() as u32, second.to_bits() as u32, "the slot is used again");
    heap[holder].next = Some(first);
    heap.collect_with(&holder);
    assert!(!heap.contains(first) && !heap.contains(second));
}

#[test]
fn a_handle_fails_in_other_heaps() {
    let heaps = [(); 50].map(|()| Heap::new());
    let handles = heaps.each_ref().map(|heap| heap.alloc(0u8));
    for heap in &heaps {
        assert_eq!(handles.iter().filter(|&gc| heap.contains(gc)).count(), 1);
    }
}

/// Masks that turn a real handle into anything at all, or into a near miss.
fn masks() -> impl Strategy<Value = u64> {
    let flips = prop::collection::vec(0..64u32, 0..4);
    let flips = flips.prop_map(|bits| bits.iter().fold(0, |mask, bit| mask ^ 1u64 << bit));
    prop_oneof![any::<u64>(), 0..1u64 << 16, flips]
}

/// A heap with live, freed and vacant slots and pages: its list, and each handle that it has
/// issued.
fn varied_heap() -> (Heap, Gc<Node>, Vec<u64>) {
    let mut heap = Heap::new();
    let head = list(&heap, 100, None).unwrap();
    list(&heap, 100, None);
    let others = (heap.alloc_str(&text(40_000)), heap.alloc(()), heap.alloc_slice(&[head; 3]));
    heap.alloc(String::from("garbage"));
    let mut issued: Vec<_> = heap.iter().map(AnyGc::to_bits).collect();
    heap.collect_with(&others);
    issued.push(list(&heap, 1, None).unwrap().to_bits());
    (heap, head, issued)
}

/// What the masks make of real handles, also with a generation of zero, and the extremes.
fn forge(issued: &[u64], masks: &[u64]) -> Vec<AnyGc> {
    let masked = issued.iter().rev().cycle().zip(masks).map(|(bits, mask)| bits ^ mask);
    let forged = masked.flat_map(|bits| [bits, bits & u64::from(u32::MAX)]);
    forged.chain([1, 1 << 32, 1 << 63, u64::MAX]).filter_map(AnyGc::from_bits).collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 32,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_bits_as_a_handle_give_an_error_or_a_live_object_of_the_type(
        masks in prop::collection::vec(masks(), 500),
    ) {
        let (heap, _, issued) = varied_heap();
        let live: BTreeSet<AnyGc> = heap.iter().collect();
        let live_nodes: BTreeSet<Gc<Node>> = heap.iter().collect();
        for any in forge(&issued, &masks) {
            let node = Gc::<Node>::from_bits(any.to_bits()).unwrap();
            match heap.get(node) {
                Ok(found) => prop_assert!(live_nodes.contains(&node) && found.value < 100),
                Err(Error::WrongType { .. }) => prop_assert!(live.contains(&any)),
                Err(_) => prop_assert!(!live.contains(&any)),
            }
            let admitted = [
                heap.contains(any),
                heap.try_root(any).is_ok(),
                heap.try_loan(any).is_ok(),
            ];
            prop_assert_eq!(admitted, [live.contains(&any); 3]);
        }
    }

    #[test]
    fn any_bits_in_reference_slots_leave_the_heap_sound(
        masks in prop::collection::vec(masks(), 500),
    ) {
        let (mut heap, head, issued) = varied_heap();
        let forged = forge(&issued, &masks);
        let slots = heap.alloc_slice(&vec![head.erase(); forged.len()]);
        heap[slots].copy_from_slice(&forged);
        let genuine: Vec<_> = forged.iter().filter(|&gc| heap.contains(gc)).collect();
        heap.collect_with(&(head, slots, &forged));
        prop_assert!(genuine.iter().all(|&gc| heap.contains(gc)));
        prop_assert!(heap.verify().is_err());

        heap.collect_with(&head);
        prop_assert_eq!(heap.verify().unwrap().live_objects, nodes(&heap, Some(head)).count());
    }
}
