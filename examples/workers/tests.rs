use std::collections::BTreeMap;
use std::thread;

use lma_gc::{Config, SharedHeap};

use crate::map::Map;
use crate::{WORKERS, count_words, on_workers};

#[test]
fn the_program_counts_every_word_and_keeps_only_the_map() {
    let mut out = Vec::new();
    count_words(100, &mut out).unwrap();
    let out = String::from_utf8(out).unwrap();
    let counts = "collector: 400\nlong: 400\nmakes: 400\nmutator: 800\nnever: 400\ntakes: 400\n\
                  the: 1200\nwaits: 400\nwhat: 400\n19 objects are left";
    assert!(out.starts_with(counts), "{out}");
}

#[test]
fn one_bucket_behaves_like_a_map() {
    let heap = SharedHeap::new().attach();
    let (map, mut expected) = (Map::new(&heap, 0), BTreeMap::new());
    for step in 0..200 {
        let key = ["a", "b", "c", "d", ""][(step * step + step / 7) as usize % 5];
        let value = (step % 3 != 0).then_some(step);
        map.update(&heap, key, |_| value);
        match value {
            Some(value) => expected.insert(key, value),
            None => expected.remove(key),
        };
        assert_eq!(map.get(&heap, key), value);
        assert_eq!(map.iter(&heap).count(), expected.len());
        assert_eq!(BTreeMap::from_iter(map.iter(&heap)), expected);
    }
}

#[test]
fn no_update_is_lost_when_every_safepoint_collects() {
    let mut heap = SharedHeap::with_config(Config::new().stress(true)).attach();
    let map = Map::new(&heap, 1);
    on_workers(&mut heap, |heap| {
        for _ in 0..50 {
            map.update(heap, "total", |total| {
                // This invites another thread in between the load and the compare-exchange.
                thread::yield_now();
                Some(total.unwrap_or(0) + 1)
            });
            map.update(heap, "toggle", |toggle| toggle.xor(Some(1)));
            heap.safepoint();
        }
    });
    assert_eq!(Vec::from_iter(map.iter(&heap)), [("total", 50 * WORKERS as u64)]);
    heap.collect().unwrap();
    assert_eq!(heap.stats().live_objects, 3);
}
