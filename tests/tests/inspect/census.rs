use lma_gc::{Gc, Heap, Managed};

use crate::{chain, finalizing, leaf};

#[test]
fn types_are_listed_by_their_slots_and_buffers_together() {
    #[derive(Managed)]
    #[managed(split)]
    struct Body {
        others: Vec<Gc<u64>>,
        name: String,
    }

    let mut heap = Heap::new();
    (0..3u64).for_each(|number| _ = heap.alloc(number));
    heap.alloc(Body { others: Vec::with_capacity(10), name: String::with_capacity(1000) });
    let table = [
        "   objects  object bytes  buffer bytes  type",
        "         1            48          1080  Body",
        "         3            24             0  u64",
        "         4            72          1080  total",
    ];
    assert_eq!(heap.census().unwrap().to_string(), table.join("\n"));
}

#[test]
fn the_total_agrees_with_the_stats_and_slices_of_all_sizes_are_one_type() {
    let (mut heap, _) = finalizing();
    let texts = [0, 100, 100_000].map(|len| heap.alloc_str(&"x".repeat(len)));
    chain(&heap, 5000, leaf(&heap));
    for objects in [5005, 4] {
        let (census, stats) = (heap.census().unwrap(), heap.stats());
        assert_eq!((census.types.len(), census.total().objects), (2, objects));
        assert_eq!(
            (objects, census.total().object_bytes),
            (stats.live_objects, stats.object_bytes)
        );
        heap.collect_with(&texts);
    }
}
