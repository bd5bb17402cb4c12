use std::cell::RefCell;
use std::collections::{HashMap, VecDeque};
use std::rc::Rc;

use lma_gc::{Ephemeron, Error, Gc, Heap, Managed, Origin, Retention, WeakMap};

use crate::{Node, chain, finalizing, id, leaf};

#[test]
fn a_path_names_types_fields_and_variants() {
    #[derive(Managed)]
    enum Value {
        Nil,
        Text(Gc<str>),
    }

    #[derive(Managed)]
    #[managed(split)]
    struct Body {
        mass: f64,
        values: Gc<[Option<Box<Value>>]>,
    }

    let mut heap = Heap::new();
    let text = heap.alloc_str("two\n\"lines\"");
    let value = |index| Some(Box::new(if index == 1 { Value::Text(text) } else { Value::Nil }));
    let values = heap.alloc_slice_from_fn(3, value);
    let body = heap.root(heap.alloc(Body { mass: 1.0, values }));
    let expected = [
        format!("root -> Body {}", id(body.gc())),
        format!("  .values -> [Option<Box<Value>>] {}", id(values)),
        format!(r#"  [1].Some.0.Text.0 -> str {} "two\n\"lines\"""#, id(text)),
    ];
    assert_eq!(heap.why_alive(text).unwrap().to_string(), expected.join("\n"));
}

#[test]
fn a_path_starts_at_the_nearest_root_loan_or_further_root() {
    let mut heap = Heap::new();
    let subject = leaf(&heap);
    let _root = heap.root(chain(&heap, 3, subject));
    let start = |why: Result<Retention, _>| why.map(|why| (why.origin(), why.hops().len()));
    assert_eq!(start(heap.why_alive(subject)), Ok((Some(Origin::Root), 4)));
    let _loan = heap.loan(chain(&heap, 2, subject));
    assert_eq!(start(heap.why_alive(subject)), Ok((Some(Origin::Loan), 3)));
    assert_eq!(start(heap.why_alive_with(subject, &subject)), Ok((Some(Origin::FurtherRoot), 1)));
}

#[test]
fn a_weak_handle_or_a_dead_cycle_is_no_path() {
    let mut heap = Heap::new();
    let subject = leaf(&heap);
    heap[subject].next = Some(subject);
    let _root = heap.root(heap.alloc(Node { weak: Some(subject.downgrade()), ..Node::default() }));
    let why = heap.why_alive_with(subject, &subject.downgrade()).unwrap();
    assert_eq!((why.origin(), why.hops()), (None, &[][..]));
    let expected =
        format!("nothing leads to Node {}: a full collection will find it dead", id(subject));
    assert_eq!(why.to_string(), expected);
    assert!(heap.contains(subject));
}

#[test]
fn an_ephemeron_is_a_path_only_while_something_else_leads_to_its_key() {
    let mut heap = Heap::new();
    let key = leaf(&heap);
    let value = chain(&heap, 1, key);
    let pair = heap.root(heap.alloc(Ephemeron::new(key, value)));
    assert_eq!(heap.why_alive(value).unwrap().origin(), None);

    // The way through the value is shorter, but would rest on itself.
    let _root = heap.root(chain(&heap, 5, key));
    assert_eq!(heap.why_alive(key).unwrap().hops().len(), 6);
    let why = heap.why_alive(value).unwrap();
    assert_eq!((why.hops()[0].object, why.hops()[1].key), (pair.gc().erase(), Some(key.erase())));
    let end = format!("[0].value -> Node {}, while its key Node {} lives", id(value), id(key));
    assert!(why.to_string().ends_with(&end), "{why}");
}

#[test]
fn a_weak_map_among_the_further_roots_is_still_weak_and_loses_no_entry() {
    let mut heap = Heap::new();
    let (map, key, value) = (WeakMap::new(), leaf(&heap), leaf(&heap));
    map.insert(key, value);
    assert_eq!(heap.why_alive_with(value, &map).unwrap().origin(), None);
    assert_eq!(heap.why_alive_with(value, &(&map, key)).unwrap().hops()[0].key, Some(key.erase()));
}

#[test]
fn a_stale_finalizing_or_foreign_handle_is_refused() {
    let (mut heap, dead) = finalizing();
    assert!(matches!(heap.why_alive(dead), Err(Error::Finalizing { .. })));
    heap.run_finalizers();
    heap.collect();
    assert!(matches!(heap.why_alive(dead), Err(Error::Stale { .. })));
    let root = heap.root(leaf(&heap));
    assert!(matches!(Heap::new().why_alive(&root), Err(Error::WrongHeap { .. })));
}

#[test]
fn a_held_cell_is_an_error_and_not_a_denial() {
    let mut heap = Heap::new();
    let subject = leaf(&heap);
    let cell = Rc::new(RefCell::new(subject));
    let guard = cell.borrow_mut();
    assert!(matches!(heap.why_alive_with(subject, &cell), Err(Error::Unreadable { .. })));
    let _root = heap.root(heap.alloc(cell.clone()));
    assert!(matches!(heap.why_alive(subject), Err(Error::Unreadable { .. })));
    drop(guard);
    assert_eq!(heap.why_alive(subject).unwrap().hops().len(), 2);
}

#[test]
fn a_long_path_prints_its_ends_unless_asked_for_all() {
    let mut heap = Heap::new();
    let subject = leaf(&heap);
    let why = heap.why_alive_with(subject, &chain(&heap, 20_000, subject)).unwrap();
    assert!(why.hops()[1..].iter().all(|hop| hop.field == ".next"));
    assert_eq!(why.to_string().lines().nth(17), Some("  <19968 more>"));
    assert_eq!((why.to_string().lines().count(), format!("{why:#}").lines().count()), (34, 20_001));
}

#[test]
fn paths_in_random_graphs_are_real_and_shortest_even_in_packed_pages() {
    let mut moved = 0;
    for seed in 0..10 {
        let (mut random, mut heap) = (fastrand::Rng::with_seed(seed), Heap::new());
        let all: Vec<_> = (0..3000).map(|_| leaf(&heap)).collect();
        let nodes: Vec<_> = all.into_iter().step_by(30).collect();
        for &node in &nodes {
            heap[node].items = (0..2).map(|_| nodes[random.usize(..nodes.len())]).collect();
        }
        moved += heap.compact_with(&nodes).unwrap().moved_objects;

        let (mut lengths, mut queue) = (HashMap::new(), VecDeque::from([(nodes[0], 1)]));
        while let Some((node, length)) = queue.pop_front() {
            lengths.entry(node).or_insert_with(|| {
                queue.extend(heap[node].items.iter().map(|&item| (item, length + 1)));
                length
            });
        }
        for node in &nodes {
            let why = heap.why_alive_with(node, &nodes[0]).unwrap();
            assert_eq!(why.hops().len(), lengths.get(node).copied().unwrap_or(0), "seed {seed}");
            for [holder, hop] in why.hops().array_windows() {
                let items = &heap[heap.downcast::<Node>(holder.object).unwrap()].items;
                let index = items.iter().position(|item| item.erase() == hop.object).unwrap();
                assert_eq!(hop.field, format!(".items[{index}]"), "seed {seed}");
            }
        }
    }
    assert!(moved > 0);
}

#[test]
fn there_is_a_path_to_exactly_what_a_collection_keeps() {
    for seed in 0..40 {
        let (mut random, mut heap) = (fastrand::Rng::with_seed(seed), Heap::new());
        let nodes: Vec<_> = (0..30).map(|_| leaf(&heap)).collect();
        let mut pick = || nodes[random.usize(..nodes.len())];
        let maps = [(); 3].map(|()| heap.alloc(WeakMap::new()));
        for map in maps.into_iter().cycle().take(30) {
            heap[map].insert(pick(), pick());
            heap[pick()].next = Some(pick());
            heap[pick()].weak = Some(pick().downgrade());
        }
        let roots = (nodes[0], maps[0], maps[1]);
        let has_path =
            |node: &Gc<Node>| heap.why_alive_with(node, &roots).unwrap().origin().is_some();
        let explained: Vec<_> = nodes.iter().map(has_path).collect();
        heap.collect_with(&roots);
        let kept: Vec<_> = nodes.iter().map(|node| heap.contains(node)).collect();
        assert_eq!(explained, kept, "seed {seed}");
    }
}
