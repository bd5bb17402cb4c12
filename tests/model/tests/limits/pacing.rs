//! Allocating and dropping 60% of a limit in a loop, and what collecting early costs.

use lma_gc::{AnyGc, Config, Error, Heap, Managed};
use lma_model::Provider;

use crate::{KIB, MIB, Node, fill, list, text, thin_out};

const ROUNDS: usize = 4;

/// A program that holds everything that it has allocated in the current round.
struct Script {
    heap: Heap,
    data: Vec<AnyGc>,
    limit: usize,
    context: String,
}

impl Script {
    /// Allocates a string of that share of the limit.
    fn slice(&mut self, percent: usize) {
        let slice = self.heap.try_alloc_str(&text(self.limit / 100 * percent));
        self.keep(slice.map(|slice| slice.erase()));
    }

    /// Allocates 60% of the limit in small objects, and calls `between` after each.
    fn small_objects(&mut self, between: fn(&mut Self)) {
        #[derive(Managed)]
        struct Small(Option<AnyGc>, [u64; 15]);

        for _ in 0..self.limit / 100 * 60 / size_of::<Small>() {
            let small = self.heap.try_alloc(Small(self.data.pop(), [0; 15]));
            self.keep(small.map(|small| small.erase()).map_err(Into::into));
            between(self);
        }
    }

    fn keep(&mut self, object: Result<AnyGc, Error>) {
        self.data.push(object.unwrap_or_else(|error| panic!("{}: {error}", self.context)));
    }

    /// Allocation goes on past a soft limit, so the test has to look for itself.
    fn safepoint(&mut self) {
        let used = self.heap.stats().object_bytes;
        assert!(used <= self.limit, "{}: {used} bytes are in use", self.context);
        self.heap.safepoint_with(&self.data);
    }

    fn reserve(&mut self, percent: usize) {
        let result = self.heap.reserve_with(self.limit / 100 * percent, &self.data);
        assert_eq!(result, Ok(()), "{}", self.context);
    }
}

/// Runs `round` over and over under each kind of limit. Its data is dropped before one safepoint.
fn never_fails(round: impl Fn(&mut Script, usize)) {
    // On either side of the least that the pacer lets a program allocate between collections.
    for limit in [256 * KIB, 12 * MIB] {
        for (name, config) in [
            ("quota", Config::new().quota(limit)),
            ("soft limit", Config::new().soft_limit(limit)),
            ("buffer", Config::new().port(Provider::Buffer(limit).port())),
        ] {
            let heap = Heap::with_config(config);
            let mut script = Script { heap, data: Vec::new(), limit, context: String::new() };
            for number in 0..ROUNDS {
                script.context = format!("round {number} under a {name} of {limit}");
                round(&mut script, number);
                script.data.clear();
                script.safepoint();
            }
        }
    }
}

#[test]
fn sixty_percent_as_one_slice() {
    never_fails(|script, _| script.slice(60));
}

#[test]
fn sixty_percent_as_one_slice_that_outlives_a_safepoint() {
    never_fails(|script, _| {
        script.slice(60);
        script.safepoint();
    });
}

#[test]
fn just_over_half_as_one_slice_that_outlives_a_safepoint() {
    never_fails(|script, _| {
        script.slice(51);
        script.safepoint();
    });
}

#[test]
fn sixty_percent_as_one_long_lived_slice_with_reserve() {
    never_fails(|script, _| {
        script.reserve(60);
        script.slice(60);
        (0..100).for_each(|_| script.safepoint());
    });
}

#[test]
fn sixty_percent_as_two_unequal_slices() {
    never_fails(|script, _| {
        script.slice(45);
        script.safepoint();
        script.slice(15);
        script.safepoint();
    });
}

#[test]
fn sixty_percent_as_a_rooted_slice_that_grows_each_round() {
    never_fails(|script, number| {
        script.slice(61 - ROUNDS + number);
        let root = script.heap.root(script.data[0]);
        script.safepoint();
        drop(root);
    });
}

#[test]
fn sixty_percent_as_small_objects() {
    never_fails(|script, _| script.small_objects(|_| ()));
}

#[test]
fn sixty_percent_as_small_objects_that_outlive_a_safepoint() {
    never_fails(|script, _| {
        script.small_objects(|_| ());
        script.safepoint();
    });
}

#[test]
fn sixty_percent_as_small_objects_with_safepoints_between() {
    never_fails(|script, _| script.small_objects(Script::safepoint));
}

#[test]
fn sixty_percent_as_small_objects_and_a_slice_in_turn() {
    never_fails(|script, number| {
        script.reserve(60);
        if number % 2 == 0 { script.small_objects(Script::safepoint) } else { script.slice(60) }
    });
}

#[test]
fn garbage_never_fails_beside_a_live_set_that_nearly_fills_the_quota() {
    let mut heap = Heap::with_config(Config::new().quota(256 * KIB));
    let live = list(&heap, 10_000, None);
    for value in 0..50_000 {
        heap.alloc(Node { next: live, value });
        heap.safepoint_with(&live);
    }
    assert!(heap.stats().collections < 200, "{heap:?}");
}

#[test]
fn reserve_does_not_collect_each_time_in_a_half_empty_heap() {
    let mut heap = Heap::with_config(Config::new().quota(128 * KIB));
    let head = fill(&heap);
    thin_out(&mut heap, head, 2);
    for value in 0..500 {
        heap.reserve_with(size_of::<Node>(), &head).unwrap();
        heap.alloc(Node { next: None, value });
    }
    assert!(heap.stats().collections < 50, "{heap:?}");
}

#[test]
fn a_burst_that_lives_on_is_not_collected_at_every_safepoint() {
    let mut heap = Heap::with_config(Config::new().quota(MIB));
    let burst = heap.alloc_str(&text(600 * KIB));
    (0..100_000).for_each(|_| heap.safepoint_with(&burst));
    assert!((1..30).contains(&heap.stats().collections), "{heap:?}");
}
