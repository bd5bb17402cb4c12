//! `AtomicGc`, and what descriptors say of it.

use lma_gc::layout::{Shape, SlotKind, c_header};
use lma_gc::{AtomicGc, Config, Error, Gc, Heap, Managed};
use lma_tests::assert_scanners_find;

use crate::{Node, during_collections, list, on_heap, on_threads};

#[test]
fn each_operation_gives_what_was_there() {
    let heap = Heap::new();
    let [a, b] = [(); 2].map(|()| Some(list(&heap, 1)));
    let slot = AtomicGc::default();
    assert_eq!((slot.load(), slot.swap(a), slot.load()), (None, None, a));
    assert_eq!((slot.compare_exchange(b, None), slot.load()), (Err(a), a));
    assert_eq!((slot.compare_exchange(a, b), slot.load()), (Ok(a), b));
    assert_eq!(format!("{slot:?}"), format!("{b:?}"));
    slot.store(None);
    assert_eq!((slot.load(), AtomicGc::from(a.unwrap()).load()), (None, a));
}

#[test]
fn no_compare_exchange_is_lost_among_threads_and_collections() {
    on_heap(Config::new(), |_, mutator| {
        let counter = mutator.root(mutator.alloc(AtomicGc::from(list(mutator, 1))));
        during_collections(mutator, |mutator| {
            on_threads(mutator, 4, |mutator, _| {
                let mut successes = 0;
                while successes < 100 {
                    let seen = mutator[&counter].load();
                    let value = mutator[seen.unwrap()].value + 1;
                    // What was seen may be freed here, and its slot be given to a later count.
                    mutator.safepoint();
                    let new = mutator.alloc(Node { next: None, value });
                    successes +=
                        u32::from(mutator[&counter].compare_exchange(seen, Some(new)).is_ok());
                }
            })
        });
        assert_eq!(mutator[mutator[&counter].load().unwrap()].value, 400);
    });
}

#[test]
fn a_loaded_handle_is_not_a_root() {
    on_heap(Config::new(), |_, mutator| {
        let slot = mutator.root(mutator.alloc(AtomicGc::from(list(mutator, 1))));
        let loaded = mutator[&slot].load().unwrap();
        on_threads(mutator, 1, |mutator, _| {
            mutator[&slot].store(None);
            mutator.collect().unwrap();
        });
        assert!(matches!(mutator.get(loaded), Err(Error::Stale { .. })));
        let refusal = mutator.try_alloc(AtomicGc::from(loaded)).unwrap_err();
        assert!(matches!(refusal.error, Error::StaleTarget { .. }));
    });
}

#[test]
fn the_descriptor_says_atomic_and_both_scanners_read_it() {
    let descriptor = AtomicGc::<Node>::DESCRIPTOR;
    let Shape::Reference(reference) = descriptor.shape else { panic!("it is a reference") };
    assert_eq!((reference.kind, reference.nullable), (SlotKind::Atomic, true));
    assert_eq!((descriptor.layout.size(), descriptor.layout.align()), (8, 8));
    assert_ne!(descriptor.fingerprint(), <Option<Gc<Node>>>::DESCRIPTOR.fingerprint());

    let heap = Heap::new();
    let node = list(&heap, 1);
    assert_scanners_find(&[AtomicGc::default(), AtomicGc::from(node)], &[node.erase()]);
}

#[derive(Managed)]
#[repr(C)]
struct Table {
    owner: Option<Gc<Table>>,
    buckets: [AtomicGc<Table>; 4],
}

#[test]
fn a_listing_and_a_c_table_tell_atomic_slots_from_plain_ones() {
    let listing = Table::DESCRIPTOR.listing().to_string();
    assert!(listing.contains("owner: Option<Gc<Table>> -> Table (strong, nullable)"), "{listing}");
    assert!(listing.contains("[0..4]: AtomicGc<Table> -> Table (atomic, nullable)"), "{listing}");

    let header = c_header("demo", &[Table::DESCRIPTOR]).unwrap();
    for expected in [
        "lma_gc_ref_t buckets[4];",
        r#"{"owner", LMA_GC_SLOT_STRONG, LMA_GC_SLOT_NULLABLE, 0, 1, 8, LMA_demoTableTable}"#,
        r#"{"buckets", LMA_GC_SLOT_ATOMIC, LMA_GC_SLOT_NULLABLE, 8, 4, 8, LMA_demoTableTable}"#,
    ] {
        assert!(header.contains(expected), "{header}");
    }
}
