//! Making objects, failing to, and the counters that follow them.

use std::any::type_name;
use std::time::Duration;

use lma_gc::{Config, Error, Gc, Heap, Managed};
use lma_tests::{both_layouts, panic_message};

use crate::{DropLog, Node, Token, assert_contains, heap_with_stale_handle, node, stale};

#[test]
fn calls_nest_and_leave_borrows_good() {
    let heap = Heap::new();
    let first = &heap[node(&heap, 7, None)];
    let list = (0..10_000).fold(None, |next, value| Some(node(&heap, value, next)));
    let root = heap.root(heap.alloc((heap.alloc_str("list"), heap.alloc_slice(&[list]))));
    assert_eq!(first.value, 7);
    assert_eq!(heap[heap[&root].1], [list]);
}

#[test]
fn a_value_with_a_stale_handle_is_handed_back() {
    let ((heap, stale), log) = (heap_with_stale_handle(), DropLog::default());
    let failure = heap.try_alloc((log.token(1), vec![Some(stale)])).unwrap_err();
    assert!(matches!(failure.error, Error::StaleTarget { .. }));
    assert_eq!((log.take(), &failure.value.1), (vec![], &vec![Some(stale)]));

    assert_contains(&panic_message(|| heap.alloc(failure.value)), "holds a stale handle");
    assert_eq!((log.take(), heap.stats().live_objects), (vec![1], 0));
}

/// Allocation trusts a page in which nothing has died, so each way of dying must end that trust.
#[test]
fn a_handle_is_refused_as_soon_as_it_dies_beside_a_survivor() {
    type Death = fn(&mut Heap, Gc<Node>) -> Gc<Node>;
    let deaths: [Death; 4] = [
        |heap, doomed| {
            heap.collect();
            doomed
        },
        |heap, doomed| {
            heap.add_finalizer(doomed, |_, _| {});
            heap.collect();
            doomed
        },
        |heap, doomed| {
            // Pages are swept from the last, so these keep ours waiting.
            (0..100_000u64).for_each(|number| _ = heap.alloc(number));
            while heap.contains(doomed) {
                assert!(!heap.collect_for(Duration::ZERO), "it died only in the last slice");
            }
            doomed
        },
        |heap, mut leaked| {
            panic_message(|| {
                heap.alloc_cyclic::<Node>(|unborn| {
                    leaked = unborn;
                    panic!("no value")
                })
            });
            leaked
        },
    ];
    for (index, die) in deaths.into_iter().enumerate() {
        let mut heap = Heap::new();
        let (survivor, doomed) = (heap.root(node(&heap, 0, None)), node(&heap, 1, None));
        let dead = die(&mut heap, doomed);
        assert!(heap.try_alloc(dead).is_err(), "death {index}");
        assert!(heap.try_alloc(survivor.gc()).is_ok());
    }
}

#[test]
fn every_form_fails_under_a_quota_without_room() {
    let heap = Heap::with_config(Config::new().quota(0));
    let failure = heap.try_alloc(String::from("back")).unwrap_err();
    assert_eq!(failure.value, "back");
    for error in [
        failure.error,
        heap.try_alloc_str("text").unwrap_err(),
        heap.try_alloc_slice(&[1u8]).unwrap_err(),
        heap.try_alloc_slice_from_fn::<u8>(1, |_| unreachable!()).unwrap_err(),
        heap.try_alloc_cyclic::<u8>(|_| unreachable!()).unwrap_err(),
    ] {
        assert!(matches!(error, Error::QuotaExceeded { quota: 0, .. }), "{error}");
    }
    assert_contains(&panic_message(|| heap.alloc(0u8)), "quota of 0");
}

both_layouts! { cyclic
    [struct Ring { next: Gc<Ring>, value: u8 }]

    #[test]
    fn an_object_can_hold_its_own_handle() {
        let mut heap = Heap::new();
        let first = heap.alloc_cyclic(|first| {
            Ring { next: heap.alloc(Ring { next: first, value: 2 }), value: 1 }
        });
        heap.collect_with(&first);
        let second = heap.view(*heap.view(first).next());
        assert_eq!((*heap.view(first).value(), *second.value(), *second.next()), (1, 2, first));
        heap.collect();
        assert_eq!(heap.stats().freed_objects, 2);
    }

    #[test]
    fn the_handle_cannot_be_followed_until_the_object_is_made() {
        let heap = Heap::new();
        heap.alloc_cyclic(|next| {
            let unborn = Some(Error::Unborn { type_name: type_name::<Ring>() });
            assert_eq!([heap.try_view(next).err(), heap.try_root(next).err()], [unborn; 2]);
            assert_eq!(heap.iter::<Ring>().count(), 0);
            Ring { next, value: 0 }
        });
    }

    #[test]
    fn the_handle_is_stale_after_a_panic() {
        let (mut heap, mut leaked) = (Heap::new(), None);
        panic_message(|| heap.alloc_cyclic::<Ring>(|gc| {
            leaked = Some(gc);
            panic!("no value")
        }));
        heap.alloc_cyclic(|next| Ring { next, value: 0 });
        assert_eq!(heap.try_view(leaked.unwrap()).err(), Some(stale::<Ring>()));
        assert_eq!(heap.verify().unwrap().live_objects, 1);
    }
}

#[test]
fn stats_follow_births_and_deaths() {
    let mut heap = Heap::new();
    assert_eq!(heap.stats(), Default::default());
    let nodes: Vec<_> = (0..100).map(|value| node(&heap, value, None)).collect();
    assert_eq!(heap.stats().live_objects, 100);
    heap.collect_with(&nodes[..30]);
    let stats = heap.stats();
    assert_eq!((stats.live_objects, stats.freed_objects, stats.collections), (30, 70, 1));
    assert_eq!(stats.object_bytes, 30 * size_of::<Node>());
}

#[test]
fn a_type_may_have_a_destructor_of_its_own() {
    #[derive(Managed)]
    struct Guard(Option<Gc<Guard>>, Token);

    impl Drop for Guard {
        fn drop(&mut self) {
            self.1.id *= 10;
        }
    }

    let (mut heap, log) = (Heap::new(), DropLog::default());
    let kept = heap.alloc(Guard(None, log.token(1)));
    heap.alloc(Guard(Some(kept), log.token(2)));
    heap.collect_with(&kept);
    assert_eq!(log.take(), [20]);
    drop(heap);
    assert_eq!(log.take(), [10]);
}
