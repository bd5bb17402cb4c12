//! Each phase of a collection is cut into slices, and the collection ends whatever the program
//! does.

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::rc::Rc;
use std::time::Duration;

use lma_gc::{CollectionKind, Config, Heap, Managed, Mode, Trace, Tracer};

use crate::{
    Counted, INCREMENTAL, MIB, Node, assert_list, finish, finish_marking, list, nodes, scans_in,
    step,
};

/// Counts its drops.
#[derive(Managed)]
struct Mortal(#[managed(skip)] Rc<Cell<usize>>);

impl Drop for Mortal {
    fn drop(&mut self) {
        self.0.update(|drops| drops + 1);
    }
}

fn mortals(heap: &Heap, count: usize) -> Rc<Cell<usize>> {
    let drops = Rc::<Cell<usize>>::default();
    (0..count).for_each(|_| _ = heap.alloc(Mortal(drops.clone())));
    drops
}

/// The kind of each pause from now on.
fn log_pauses(heap: &Heap) -> Rc<RefCell<Vec<CollectionKind>>> {
    let log = Rc::<RefCell<Vec<_>>>::default();
    let writer = log.clone();
    heap.on_collection(move |pause| writer.borrow_mut().push(pause.kind));
    log
}

fn scans_of_each_slice(heap: &mut Heap) -> Vec<usize> {
    let mut ended = false;
    std::iter::from_fn(|| (!ended).then(|| scans_in(|| ended = step(heap)))).collect()
}

#[test]
fn the_dead_are_dead_at_once_however_late_their_page_is_swept() {
    let mut heap = Heap::new();
    let dead = Vec::from_iter(nodes(&heap, list(&heap, 10_000)).step_by(101));
    let live = heap.root(list(&heap, 100));
    finish_marking(&mut heap);
    assert!(heap.stats().live_objects > 5000, "most of the sweep is yet to come");
    loop {
        for &node in &dead {
            assert!(heap.get(node).is_err() && heap.get_mut(node).is_err());
            assert!(heap.try_root(node).is_err() && heap.try_loan(node).is_err());
            assert!(heap.try_alloc(node).is_err());
            assert_eq!(heap.upgrade(node.downgrade()), None);
        }
        assert_eq!(heap.iter::<Node>().count(), 100);
        assert_list(&heap, live.gc(), 100);
        heap.verify().unwrap();
        if step(&mut heap) {
            break;
        }
    }
    assert_eq!(heap.stats().live_objects, 100);
}

#[test]
fn what_is_born_during_the_sweep_outlives_it() {
    let mut heap = Heap::new();
    let _live = heap.root(crate::sparse_list(&heap, 2000, 4));
    finish_marking(&mut heap);
    let mut born = Vec::new();
    while !step(&mut heap) {
        born.push(list(&heap, 300));
        heap.verify().unwrap();
    }
    assert!(born.len() > 3);
    born.into_iter().for_each(|head| assert_list(&heap, head, 300));
}

#[test]
fn a_large_slice_is_scanned_in_pieces() {
    let mut heap = Heap::new();
    let _table = heap.root(heap.alloc_slice_from_fn(200_000, |_| Counted::default()));
    let scans = scans_of_each_slice(&mut heap);
    assert!(scans.iter().all(|&scans| scans <= 10_000), "{scans:?}");
    assert_eq!(scans.iter().sum::<usize>(), 200_000);
}

#[test]
fn a_page_of_objects_with_buffers_is_scanned_in_pieces() {
    let mut heap = Heap::new();
    let row = |_| heap.alloc(vec![Counted::default(); 50]);
    let _rows = heap.root(heap.alloc_slice_from_fn(4000, row));
    assert!(scans_of_each_slice(&mut heap).into_iter().all(|scans| scans <= 64 * 50));
    assert_eq!(heap.stats().buffer_bytes, 4000 * 50 * size_of::<Counted>());
}

#[test]
fn a_large_slice_with_buffers_is_measured_in_pieces() {
    let mut heap = Heap::new();
    let _table = heap.root(heap.alloc_slice_from_fn(50_000, |_| Box::new(Counted::default())));
    assert!(scans_of_each_slice(&mut heap).into_iter().all(|scans| scans <= 10_000));
    assert_eq!(heap.stats().buffer_bytes, 50_000 * size_of::<Counted>());
}

#[test]
fn a_large_root_set_is_scanned_in_pieces() {
    let slices_for = |roots| {
        let mut heap = Heap::new();
        let target = heap.alloc(0u8);
        let _roots = Vec::from_iter((0..roots).map(|_| heap.root(target)));
        finish_marking(&mut heap)
    };
    assert!(slices_for(200_000) >= slices_for(100_000) + 5);
}

#[test]
fn destructors_run_in_pieces_and_before_the_collection_ends() {
    let mut heap = Heap::new();
    let drops = mortals(&heap, 500);
    let mut ended = false;
    while !ended {
        let before = drops.get();
        ended = step(&mut heap);
        assert!(drops.get() - before <= 1);
        heap.verify().unwrap();
    }
    assert_eq!(drops.get(), 500);
}

#[test]
fn an_ample_budget_ends_a_collection_in_one_call() {
    let mut heap = Heap::new();
    let (drops, log) = (mortals(&heap, 500), log_pauses(&heap));
    assert!(heap.collect_for(Duration::MAX));
    assert_eq!((drops.get(), log.take()), (500, vec![CollectionKind::Full]));
}

#[test]
fn a_collection_on_request_is_exact_at_each_point_of_one_in_slices() {
    for slices in 0.. {
        let mut heap = Heap::new();
        let (drops, kept) = (mortals(&heap, 5), heap.root(list(&heap, 30)));
        let dropped = heap.root(list(&heap, 30));
        if (0..slices).any(|_| step(&mut heap)) {
            return assert!(slices > 10);
        }
        drop(dropped);
        heap.collect();
        assert_eq!((heap.verify().unwrap().live_objects, drops.get()), (30, 5));
        assert_list(&heap, kept.gc(), 30);
    }
}

#[test]
fn a_marking_ends_though_each_slice_is_undone() {
    let mut heap = Heap::new();
    let table = heap.root(heap.alloc_slice_from_fn(30_000, |_| Counted::default()));
    let garbage = list(&heap, 1);
    let ended = (0..1000).any(|_| {
        heap[&table][0] = Counted(Some(list(&heap, 1)));
        step(&mut heap)
    });
    assert!(ended && !heap.contains(garbage));
    heap.verify().unwrap();
}

#[test]
fn a_program_that_outruns_the_slices_stays_in_bounded_memory() {
    for (config, most) in [(INCREMENTAL, 16 * MIB), (INCREMENTAL.quota(4 * MIB), 4 * MIB)] {
        let mut heap = Heap::with_config(config);
        let live = heap.root(list(&heap, 3000));
        for _ in 0..400 {
            heap.alloc_str(&" ".repeat(100_000));
            heap.safepoint();
            assert!(heap.stats().held_bytes() <= most);
        }
        assert_list(&heap, live.gc(), 3000);
    }
}

#[test]
fn a_burst_before_the_first_safepoint_is_collected_in_slices() {
    let mut heap = Heap::with_config(INCREMENTAL);
    let log = log_pauses(&heap);
    (0..20).for_each(|_| _ = heap.alloc_str(&" ".repeat(MIB)));
    (0..3).for_each(|_| heap.safepoint_with(&heap.alloc_str(&" ".repeat(MIB / 8))));
    assert_eq!(log.take(), [CollectionKind::Slice; 3]);
}

#[test]
fn safepoints_finish_what_idle_time_began_in_any_mode() {
    for config in [Config::new(), Config::new().mode(Mode::StopTheWorld), INCREMENTAL] {
        let mut heap = Heap::with_config(config);
        let garbage = list(&heap, 1000);
        assert!(!step(&mut heap));
        allocate_16_mib(&mut heap);
        assert!(!heap.contains(garbage));
    }
}

fn allocate_16_mib(heap: &mut Heap) {
    let text = " ".repeat(MIB / 8);
    for _ in 0..128 {
        heap.alloc_str(&text);
        heap.safepoint();
    }
}

#[test]
fn safepoints_collect_again_after_a_scanner_has_panicked_in_a_slice() {
    struct Bomb(Rc<Cell<bool>>);

    impl Trace for Bomb {
        fn trace(&self, _: &mut Tracer<'_>) {
            assert!(!self.0.take(), "the scanner was armed");
        }
    }

    #[derive(Managed)]
    struct Holder(#[managed(trace)] Bomb);

    let (mut heap, armed) = (Heap::new(), Rc::new(Cell::new(false)));
    let _holder = heap.root(heap.alloc(Holder(Bomb(armed.clone()))));
    let garbage = list(&heap, 1000);
    assert!(!step(&mut heap));
    armed.set(true);
    assert!(panic::catch_unwind(AssertUnwindSafe(|| finish(&mut heap))).is_err());
    assert_list(&heap, garbage, 1000);
    allocate_16_mib(&mut heap);
    assert!(!heap.contains(garbage));
}

#[test]
fn a_buffer_that_is_rescanned_in_each_slice_counts_once() {
    let mut heap = Heap::new();
    let stack = heap.root(heap.alloc(vec![None; 1000]));
    let ballast = heap.root(list(&heap, 100));
    heap.alloc(vec![0u8; 777]);
    while !step(&mut heap) {
        heap[&stack][0] = Some(ballast.gc());
    }
    assert_eq!(heap.stats().buffer_bytes, 8000);
}
