//! Ephemerons and weak maps: what they keep, and what they let go.

use std::sync::Arc;

use lma_gc::{Config, Ephemeron, Gc, WeakMap};

use super::new_heap;
use crate::{Node, collect, collect_young, node, slice};

type Map = WeakMap<Node, Gc<Node>>;

#[test]
fn a_rooted_ephemeron_keeps_its_value_only_while_its_key_lives() {
    let mut heap = new_heap(Config::new());
    let (key, value) = (node(&heap, 1, None), node(&heap, 2, None));
    let pair = heap.root(heap.alloc(Ephemeron::new(key, value)));
    assert_eq!(collect(&mut heap, &key), 3);
    assert_eq!(heap[&pair].get(&heap), Some((key, value)));
    assert_eq!(collect(&mut heap, &()), 1);
    assert_eq!(heap[&pair].get(&heap), None);
}

#[test]
fn a_live_value_does_not_keep_its_key() {
    let mut heap = new_heap(Config::new());
    let value = node(&heap, 2, None);
    let pair = Ephemeron::new(node(&heap, 1, None), value);
    assert_eq!(collect(&mut heap, &(&pair, value)), 1);
    assert_eq!(pair.get(&heap), None);
}

#[test]
fn values_that_point_to_their_own_or_each_others_keys_keep_nothing() {
    let mut heap = new_heap(Config::new());
    let map = heap.root(heap.alloc(Map::new()));
    let [own, first, second] = [1, 2, 3].map(|value| node(&heap, value, None));
    heap[&map].insert(own, node(&heap, 4, Some(own)));
    heap[&map].insert(first, second);
    heap[&map].insert(second, first);
    assert_eq!((collect(&mut heap, &(own, second)), heap[&map].len()), (5, 3));
    assert_eq!((collect(&mut heap, &()), heap[&map].len()), (1, 0));
}

#[test]
fn a_nested_value_needs_both_keys() {
    for (keeps_outer, keeps_inner, left) in [(true, true, 5), (true, false, 3), (false, true, 2)] {
        let mut heap = new_heap(Config::new());
        let [outer_key, inner_key, value] = [1, 2, 3].map(|value| node(&heap, value, None));
        let inner = heap.alloc(Ephemeron::new(inner_key, value));
        let outer = heap.alloc(Ephemeron::new(outer_key, inner));
        let roots = (outer, keeps_outer.then_some(outer_key), keeps_inner.then_some(inner_key));
        assert_eq!(collect(&mut heap, &roots), left);
        assert_eq!(heap.contains(value), keeps_outer && keeps_inner);
    }
}

#[test]
fn a_chain_through_two_maps_lives_from_its_first_live_key_on() {
    let mut heap = new_heap(Config::new());
    let maps = [(); 2].map(|()| heap.alloc(Map::new()));
    let keys: Vec<_> = (0..=100).map(|value| node(&heap, value, None)).collect();
    (0..100).for_each(|index| _ = heap[maps[index % 2]].insert(keys[index], keys[index + 1]));
    assert_eq!(collect(&mut heap, &(maps, keys[40])), 2 + 61);
    assert_eq!(maps.map(|map| heap[map].len()), [30, 30]);
    assert!(!heap.contains(keys[39]) && heap.contains(keys[100]));
}

#[test]
fn a_dead_map_keeps_nothing_for_its_live_keys() {
    let mut heap = new_heap(Config::new());
    let (map, key) = (heap.alloc(Map::new()), node(&heap, 1, None));
    heap[map].insert(key, node(&heap, 2, None));
    assert_eq!(collect(&mut heap, &key), 1);
}

#[test]
fn replaced_and_removed_values_are_let_go() {
    let mut heap = new_heap(Config::new());
    let map = Map::new();
    let [key, first, second] = [1, 2, 3].map(|value| node(&heap, value, None));
    assert_eq!([first, second].map(|value| map.insert(key, value)), [None, Some(first)]);
    assert_eq!((collect(&mut heap, &(&map, key)), map.get(key)), (2, Some(second)));
    assert_eq!((map.remove(key), map.is_empty()), (Some(second), true));
    assert_eq!(collect(&mut heap, &(&map, key)), 1);
}

#[test]
fn a_map_among_the_further_roots_loses_its_dead_entries() {
    let mut heap = new_heap(Config::new());
    let map = Map::new();
    let [kept, value, lost] = [1, 2, 3].map(|value| node(&heap, value, None));
    map.insert(kept, value);
    map.insert(lost, node(&heap, 4, None));
    // The key is marked only after the roots have been scanned.
    let holder = node(&heap, 5, Some(kept));
    assert_eq!(collect(&mut heap, &(&map, holder)), 3);
    assert_eq!(map.to_vec(), [(kept, value)]);
}

#[test]
fn a_map_without_handles_in_its_values_loses_its_dead_entries() {
    let mut heap = new_heap(Config::new());
    let map = heap.alloc(WeakMap::new());
    let [kept, lost] = [1, 2].map(|value| node(&heap, value, None));
    heap[map].insert(kept, 1u8);
    heap[map].insert(lost, 2);
    assert_eq!(collect(&mut heap, &(map, kept)), 2);
    assert_eq!(heap[map].to_vec(), [(kept, 1)]);
}

#[test]
fn young_collections_see_new_entries_in_old_maps_however_they_are_held() {
    let mut heap = new_heap(Config::new());
    let shared = Arc::new(Map::new());
    let (plain, listed) = (heap.alloc(Map::new()), heap.alloc(vec![Map::new()]));
    let holders = (plain, listed, [(); 2].map(|()| heap.alloc(Arc::clone(&shared))));
    assert_eq!(collect(&mut heap, &holders), 4);

    let (kept, lost) = (node(&heap, 1, None), node(&heap, 2, None));
    for map in [&heap[plain], &heap[listed][0], &shared] {
        map.insert(kept, node(&heap, 3, None));
        map.insert(lost, node(&heap, 4, None));
    }
    assert_eq!(collect_young(&mut heap, &(holders, kept)), 4 + 1 + 3);
    for map in [&heap[plain], &heap[listed][0], &shared] {
        assert_eq!((map.len(), heap[map.get(kept).unwrap()].value), (1, 3));
    }
}

#[test]
fn a_key_that_is_rooted_between_any_two_slices_keeps_its_value() {
    for slices in 0.. {
        let mut heap = new_heap(Config::new());
        let [key, first, second] = [1, 2, 3].map(|value| node(&heap, value, None));
        // Long enough to be scanned by cards.
        let pairs = heap.alloc_slice_from_fn(10_000, |_| Ephemeron::new(key, first));
        let map = heap.alloc(Map::new());
        heap[map].insert(key, second);
        let _roots = (heap.root(pairs), heap.root(map));
        if (0..slices).any(|_| slice(&mut heap, &())) {
            assert!(slices > 4 && heap[map].is_empty());
            return assert_eq!(heap.stats().live_objects, 2);
        }
        let root = heap.try_root(key);
        while !slice(&mut heap, &()) {}
        assert_eq!([first, second].map(|value| heap.contains(value)), [root.is_ok(); 2]);
    }
}

#[test]
fn an_ephemeron_with_a_live_key_and_a_stale_value_is_refused() {
    let mut heap = new_heap(Config::new());
    let [key, stale] = [1, 2].map(|value| node(&heap, value, None));
    collect(&mut heap, &key);
    assert!(heap.try_alloc(Ephemeron::new(key, stale)).is_err());
    let broken = heap.alloc(Ephemeron::new(stale, stale));
    assert_eq!((collect(&mut heap, &broken), heap[broken].get(&heap)), (1, None));
}
