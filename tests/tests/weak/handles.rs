//! `Weak`, in each kind of collection.

use lma_gc::{Config, Managed, Weak};

use super::new_heap;
use crate::{Node, collect, collect_young, node, slice};

#[derive(Managed)]
#[managed(split)]
struct Observer {
    subject: Weak<Node>,
    name: u64,
}

#[test]
fn a_weak_field_upgrades_until_its_object_dies() {
    let mut heap = new_heap(Config::new());
    let subject = node(&heap, 1, None);
    let observer = heap.root(heap.alloc(Observer { subject: subject.downgrade(), name: 2 }));
    assert_eq!(collect(&mut heap, &subject), 2);
    assert_eq!(heap.upgrade(*heap.view(&observer).subject()), Some(subject));
    assert_eq!(collect(&mut heap, &()), 1);
    assert_eq!(heap.upgrade(*heap.view(&observer).subject()), None);
}

#[test]
fn a_weak_handle_never_upgrades_to_the_next_object_in_its_slot() {
    let mut heap = new_heap(Config::new());
    let neighbour = node(&heap, 0, None);
    let weak = node(&heap, 1, None).downgrade();
    assert_eq!(collect_young(&mut heap, &(neighbour, weak)), 1);
    (0..10_000).for_each(|value| _ = node(&heap, value, None));
    assert_eq!(heap.upgrade(weak), None);
}

#[test]
fn a_weak_handle_follows_an_object_that_moves() {
    let mut heap = new_heap(Config::new());
    let all: Vec<_> = (0..20_000).map(|value| node(&heap, value, None)).collect();
    let kept: Vec<_> = all.iter().copied().step_by(100).collect();
    assert!(heap.compact_with(&kept).unwrap().moved_objects > 0);
    let left = all.iter().filter_map(|gc| heap.upgrade(gc.downgrade()));
    assert!(left.map(|gc| heap[gc].value).eq((0..20_000).step_by(100)));
}

#[test]
fn the_survivors_of_a_packed_page_upgrade_after_it_moves_again() {
    let mut heap = new_heap(Config::new());
    let all: Vec<_> = (0..20_000).map(|value| node(&heap, value, None)).collect();
    let kept: Vec<_> = all.iter().copied().step_by(100).collect();
    let ballast = Vec::from_iter((0..2000).map(|_| heap.alloc([0u64; 100])));
    let ballast = Vec::from_iter(ballast.into_iter().step_by(3));
    heap.compact_with(&(&kept, ballast)).unwrap();

    // Too few die for their pages to be worth packing again, but the ballast leaves a sparse
    // region.
    let kept = Vec::from_iter(kept.chunks(20).flat_map(|chunk| &chunk[1..]).copied());
    assert!(heap.compact_with(&kept).unwrap().moved_objects >= kept.len());
    assert!(all.iter().filter_map(|gc| heap.upgrade(gc.downgrade())).eq(kept));
    heap.verify().unwrap();
}

#[test]
fn an_upgrade_between_any_two_slices_saves_all_or_gives_nothing() {
    let mut outcomes = [0, 0];
    for slices in 0.. {
        let mut heap = new_heap(Config::new());
        let holder = heap.root(node(&heap, 0, None));
        let child = node(&heap, 2, None);
        let weak = node(&heap, 1, Some(child)).downgrade();
        if (0..slices).any(|_| slice(&mut heap, &())) {
            break;
        }
        let upgraded = heap.upgrade(weak);
        heap[&holder].next.store(upgraded);
        while !slice(&mut heap, &()) {}
        assert_eq!((heap.upgrade(weak), heap.contains(child)), (upgraded, upgraded.is_some()));
        heap.verify().unwrap();
        outcomes[usize::from(upgraded.is_some())] += 1;
    }
    assert!(outcomes[0] > 0 && outcomes[1] > 1, "{outcomes:?}");
}
