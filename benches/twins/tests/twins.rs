//! The comparison runs on the manual's example, and refuses specimens that would falsify it.

#[expect(dead_code, reason = "its `main` is too slow for a debug build")]
#[path = "../examples/own_type.rs"]
mod example;

use lma_gc::{Gc, Heap, Managed, View, ViewMut};
use lma_twins::{Cost, Graph, Order, Specimen, Stopwatch, Task, compare};

use example::normal::Body as Normal;
use example::split::Body as Split;

#[test]
fn the_manual_shows_the_example() {
    let page = include_str!("../../../docs/split.md");
    let (_comment, code) = include_str!("../examples/own_type.rs").split_once("\n\n").unwrap();
    assert!(page.contains(code));
}

#[test]
fn the_example_gives_a_ratio_for_each_task_and_for_memory_in_each_order() {
    let table = compare::<Normal, Split>(50);
    let ratios = table.lines().filter_map(|line| line.split('|').nth(5)?.trim().parse().ok());
    assert_eq!(ratios.filter(|ratio: &f64| ratio.is_normal()).count(), 2 * (Task::ALL.len() + 1));
}

#[test]
fn a_walk_reads_each_object_and_each_link_once() {
    let (masses, root_and_links) = ((0..100).sum::<u64>(), 1 + 2 * 100);
    for order in [Order::Sequential, Order::Shuffled] {
        let mut graph = Graph::<Split>::new(100, order);
        assert_eq!(graph.run(Task::Edges), root_and_links);
        assert_eq!(graph.run(Task::Payload), masses);
        assert_eq!(graph.run(Task::Both), masses + root_and_links);
    }
}

#[test]
fn only_a_sequential_graph_lies_in_the_order_of_its_walk() {
    let is_in_order = |order| {
        let graph = Graph::<Normal>::new(100, order);
        graph.objects().is_sorted_by_key(|&gc| Normal::read(graph.heap().view(gc)))
    };
    assert!(is_in_order(Order::Sequential));
    assert!(!is_in_order(Order::Shuffled));
}

#[test]
fn the_median_ratio_is_that_of_one_pair() {
    let costs = [Cost::new(1.0, 4.0), Cost::new(2.0, 1.0), Cost::new(8.0, 8.0)];
    assert_eq!(Cost::median(&costs), Cost { normal: 2.0, split: 4.0, ratio: 1.0 });
}

#[test]
#[should_panic = "the normal type first"]
fn swapped_layouts_are_refused() {
    compare::<Split, Normal>(50);
}

#[test]
#[should_panic = "the same checksum"]
fn twins_that_disagree_are_refused() {
    Stopwatch::new(0).turn(&mut || 1, &mut || 2);
}

/// Never shows its link, and stores it only if `STORES`.
#[derive(Managed)]
struct Careless<const STORES: bool> {
    next: Option<Gc<Self>>,
}

impl<const STORES: bool> Specimen for Careless<STORES> {
    fn new(_: &Heap, _: u64) -> Self {
        Self { next: None }
    }

    fn link(mut this: ViewMut<'_, Self>, target: impl FnMut() -> Gc<Self>) {
        this.set_next(STORES.then(target));
    }

    fn follow(_: View<'_, Self>, _: impl FnMut(Gc<Self>)) {}

    fn read(_: View<'_, Self>) -> u64 {
        0
    }
}

#[test]
#[should_panic = "`link` must take"]
fn a_specimen_without_links_is_refused() {
    Graph::<Careless<false>>::new(10, Order::Shuffled);
}

#[test]
#[should_panic = "`follow` must visit"]
fn a_specimen_that_hides_its_links_is_refused() {
    Graph::<Careless<true>>::new(10, Order::Shuffled);
}
