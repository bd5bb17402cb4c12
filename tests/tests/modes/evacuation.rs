//! Objects move, and nothing else about them changes.

use std::cell::RefCell;
use std::rc::Rc;

use lma_gc::{Compaction, Config, Error, Evacuation, Gc, Heap, WeakMap};
use lma_model::{MeteredPort, Provider};
use lma_tests::both_layouts;

use crate::{Link, MIB, Node, assert_list, finish, finish_marking, list, nodes, sparse_list, step};

const ON_REQUEST: Config = Config::new().evacuation(Evacuation::OnRequest);

fn addresses(heap: &Heap, head: Gc<Node>) -> Vec<*const Node> {
    nodes(heap, head).map(|node| &raw const heap[node]).collect()
}

/// Every 16th of the objects that `alloc` makes from the numbers below 1600.
fn thinned<T: ?Sized>(alloc: impl Fn(usize) -> Gc<T>) -> Vec<(usize, Gc<T>)> {
    (0..1600).map(|number| (number, alloc(number))).filter(|(number, _)| number % 16 == 7).collect()
}

/// Runs `check` after compaction, and after stress has packed and unpacked each page twice.
fn across_moves<K: lma_gc::Trace>(make: impl Fn(&mut Heap) -> K, check: impl Fn(&mut Heap, &K)) {
    for (config, rounds) in [(ON_REQUEST, 1), (Config::new().stress(true), 4)] {
        let mut heap = Heap::with_config(config);
        let kept = make(&mut heap);
        for _ in 0..rounds {
            let before = heap.stats().moved_objects;
            match rounds {
                1 => drop(heap.compact_with(&kept).unwrap()),
                _ => heap.safepoint_with(&kept),
            }
            assert!(heap.stats().moved_objects >= before + 90);
            heap.verify().unwrap();
            check(&mut heap, &kept);
        }
    }
}

#[test]
fn compaction_returns_memory_and_reports_it() {
    let mut heap = Heap::with_config(ON_REQUEST);
    let head = sparse_list(&heap, 10_000, 19);
    heap.collect_with(&head);
    let before = heap.stats();
    assert_eq!(before.moved_objects, 0);
    let report = heap.compact_with(&head).unwrap();
    let after = heap.stats();
    assert_eq!(after.moved_objects, report.moved_objects as u64);
    assert!(report.moved_objects >= 10_000 && after.held_bytes() < MIB / 2, "{after:?}");
    assert!(report.real_gain <= before.held_bytes() - after.held_bytes());
    assert!(report.real_gain.min(report.estimated_gain) > 3 * MIB, "{report:?}");
    assert_list(&heap, head, 10_000);
    assert_eq!(heap.compact_with(&head).unwrap().estimated_gain, 0);
}

#[test]
fn each_setting_moves_only_when_it_says() {
    for setting in [Evacuation::Automatic, Evacuation::OnRequest, Evacuation::Never] {
        let mut heap = Heap::with_config(Config::new().evacuation(setting));
        let text = " ".repeat(2000);
        let sparse = Vec::from_iter((0..10).map(|_| thinned(|_| heap.alloc_str(&text))));
        heap.collect_with(&sparse);
        assert_eq!(heap.stats().moved_objects > 0, setting == Evacuation::Automatic);
        assert_eq!(heap.stats().held_bytes() < 12 * MIB, setting == Evacuation::Automatic);
    }
}

#[test]
fn a_heap_that_never_moves_refuses_to_compact() {
    let mut heap = Heap::with_config(Config::new().evacuation(Evacuation::Never).stress(true));
    let head = sparse_list(&heap, 100, 9);
    let before = addresses(&heap, head);
    assert!(matches!(heap.compact_with(&head), Err(Error::NotSupported(_))));
    assert_eq!(heap.stats().collections, 0);
    heap.safepoint_with(&head);
    assert_eq!(addresses(&heap, head), before);
}

#[test]
fn refused_destinations_leave_the_origins_as_they_were() {
    let port = MeteredPort::over(Provider::Global);
    let mut heap = Heap::with_config(ON_REQUEST.port(port));
    let head = sparse_list(&heap, 5000, 9);
    let before = addresses(&heap, head);
    port.refuse(0..usize::MAX);
    let Compaction { moved_objects, estimated_gain, .. } = heap.compact_with(&head).unwrap();
    assert_eq!((moved_objects, estimated_gain), (0, 0));
    assert_eq!(addresses(&heap, head), before);
    heap.verify().unwrap();
    port.refuse(0..0);
    assert!(heap.compact_with(&head).unwrap().moved_objects >= 5000);
    assert_list(&heap, head, 5000);
}

#[test]
fn a_heap_at_its_quota_is_compacted_in_rounds() {
    let mut heap = Heap::with_config(ON_REQUEST.quota(MIB));
    let head = sparse_list(&heap, 4500, 9);
    // Live objects that do not repay moving take the rest, but for a small hole.
    let hole = heap.alloc_str(&" ".repeat(33_000));
    let ballast = Vec::from_iter(std::iter::from_fn(|| heap.try_alloc([0u8; 500]).ok()));
    let report = heap.compact_with(&(head, &ballast)).unwrap();
    assert!(!heap.contains(hole) && report.moved_objects >= 4400, "{report:?}");
    heap.alloc_slice_from_fn(800, |_| heap.alloc([0u8; 500]));
    assert_list(&heap, head, 4500);
    heap.verify().unwrap();
}

both_layouts! { records
    [struct Body { name: String, next: Link, mass: u128 }]

    #[test]
    fn fields_survive_moves() {
        let make = |heap: &mut Heap| thinned(|number| {
            let next = Some(list(heap, 2));
            heap.alloc(Body { name: number.to_string(), next, mass: number as u128 })
        });
        across_moves(make, |heap, bodies| {
            for &(number, body) in bodies {
                let body = heap.view(body);
                assert_eq!((body.name(), *body.mass()), (&number.to_string(), number as u128));
                assert_list(heap, body.next().unwrap(), 2);
            }
        });
    }
}

#[test]
fn slices_and_strings_survive_moves() {
    let make = |heap: &mut Heap| {
        let slices = thinned(|number| heap.alloc_slice(&vec![number; number % 5]));
        (slices, thinned(|number| heap.alloc_str(&number.to_string())))
    };
    across_moves(make, |heap, (slices, strings)| {
        for (&(number, slice), &(_, string)) in slices.iter().zip(strings) {
            assert_eq!(heap[slice], vec![number; number % 5]);
            assert_eq!(heap[string], number.to_string());
        }
    });
}

#[test]
fn stores_after_a_move_are_seen_by_a_young_collection() {
    let make = |heap: &mut Heap| {
        let table = heap.alloc_slice_from_fn(10_000, |_| None);
        (table, thinned(|_| heap.alloc::<Link>(None)))
    };
    across_moves(make, |heap, (table, holders)| {
        let young = [list(heap, 2), list(heap, 2)];
        heap.slice_mut(*table, 9000..).unwrap()[0] = Some(young[0]);
        heap[holders[77].1] = Some(young[1]);
        heap.collect_young();
        young.into_iter().for_each(|head| assert_list(heap, head, 2));
    });
}

#[test]
fn a_moved_object_behind_a_shared_pointer_is_still_watched() {
    let shared = Rc::<RefCell<Link>>::default();
    let make = |heap: &mut Heap| {
        shared.take();
        thinned(|_| heap.alloc(shared.clone()))
    };
    across_moves(make, |heap, _| {
        let young = list(heap, 2);
        shared.replace(Some(young));
        heap.collect_young();
        assert_list(heap, young, 2);
    });
}

#[test]
fn weak_handles_and_maps_tell_the_moved_from_their_dead_neighbours() {
    let make = |heap: &mut Heap| {
        let all = Vec::from_iter((0..1600).map(|number| heap.alloc(number)));
        let map = WeakMap::new();
        all.iter().for_each(|&key| _ = map.insert(key, heap[key]));
        let weak = Vec::from_iter(all.iter().map(|gc| gc.downgrade()));
        (thinned(|number| all[number]), weak, heap.alloc(map))
    };
    across_moves(make, |heap, (kept, weak, map)| {
        let upgraded = weak.iter().filter_map(|&weak| heap.upgrade(weak));
        assert!(upgraded.eq(kept.iter().map(|&(_, gc)| gc)));
        assert_eq!(heap[*map].len(), kept.len());
        assert!(kept.iter().all(|&(number, key)| heap[*map].get(key) == Some(number)));
    });
}

#[test]
fn a_queued_finalizer_reads_its_object_after_a_move() {
    let (mut heap, read) = (Heap::new(), Rc::<RefCell<Vec<usize>>>::default());
    let objects = thinned(|number| heap.alloc(heap.alloc(number)));
    for &(_, object) in &objects {
        let read = read.clone();
        heap.add_finalizer(object, move |dead, object| read.borrow_mut().push(dead[dead[object]]));
    }
    assert!(heap.compact().unwrap().moved_objects >= 190);
    assert!(objects.iter().all(|&(_, object)| !heap.contains(object)));
    assert_eq!(heap.run_finalizers(), 100);
    read.borrow_mut().sort_unstable();
    assert!(read.take().into_iter().eq(objects.iter().map(|&(number, _)| number)));
    heap.collect();
    assert_eq!(heap.verify().unwrap().live_objects, 0);
}

#[test]
fn a_moved_object_is_dropped_once() {
    let (mut heap, token) = (Heap::new(), Rc::new(()));
    let kept = thinned(|_| heap.alloc(token.clone()));
    heap.compact_with(&kept).unwrap();
    assert_eq!(Rc::strong_count(&token), 101);
    heap.collect_with(&kept[..40]);
    assert_eq!(Rc::strong_count(&token), 41);
    drop(heap);
    assert_eq!(Rc::strong_count(&token), 1);
}

#[test]
fn a_hot_packed_page_is_unpacked_until_the_next_request() {
    let mut heap = Heap::new();
    let head = sparse_list(&heap, 200, 9);
    heap.compact_with(&head).unwrap();
    let packed = addresses(&heap, head);
    heap.collect_with(&head);
    assert_eq!(addresses(&heap, head), packed, "a few lookups do not count");

    let spread = |heap: &Heap| addresses(heap, head)[0].addr() - addresses(heap, head)[1].addr();
    assert_eq!(spread(&heap), size_of::<Node>());
    (0..100).for_each(|_| assert_list(&heap, head, 200));
    heap.collect_with(&head);
    assert_eq!(spread(&heap), 10 * size_of::<Node>());
    heap.verify().unwrap();

    heap.compact_with(&head).unwrap();
    assert_eq!(spread(&heap), size_of::<Node>());
}

#[test]
fn compaction_works_at_each_point_of_a_collection_in_slices() {
    for slices in 0.. {
        let mut heap = Heap::new();
        let head = heap.root(sparse_list(&heap, 30, 9));
        if (0..slices).any(|_| step(&mut heap)) {
            return assert!(slices > 10);
        }
        assert!(heap.compact().unwrap().moved_objects >= 25);
        assert_list(&heap, head.gc(), 30);
        heap.verify().unwrap();
    }
}

#[test]
fn a_packed_page_that_has_lost_an_object_moves_out_of_a_sparse_region() {
    let mut heap = Heap::with_config(ON_REQUEST);
    let mut kept = thinned(|number| heap.alloc(number));
    let neighbours = thinned(|_| heap.alloc([0u8; 200]));
    heap.compact_with(&(&kept, &neighbours)).unwrap();
    kept.retain(|(number, _)| number % 160 != 7);
    assert!(heap.compact_with(&kept).unwrap().moved_objects >= kept.len());
    heap.verify().unwrap();
    assert!(kept.iter().all(|&(number, object)| heap[object] == number));
}

#[test]
fn stores_during_the_sweep_are_remembered_across_the_move_that_follows() {
    let mut heap = Heap::with_config(Config::new().stress(true));
    let holder = heap.root(heap.alloc::<Link>(None));
    let table = heap.root(heap.alloc_slice_from_fn(10_000, |_| None));
    finish_marking(&mut heap);
    let young = [list(&heap, 2), list(&heap, 2)];
    heap[&holder] = Some(young[0]);
    heap.slice_mut(&table, 9000..).unwrap()[0] = Some(young[1]);
    finish(&mut heap);
    assert_eq!(heap.stats().moved_objects, 2);
    heap.collect_young();
    young.into_iter().for_each(|head| assert_list(&heap, head, 2));
}
