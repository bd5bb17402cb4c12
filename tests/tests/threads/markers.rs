//! Parallel marking leaves what one marker would.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::{Cell, RefCell};
use std::process::Command;
use std::rc::Rc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};
use std::thread::{self, ThreadId};

use fastrand::Rng;
use lma_gc::{AnyGc, Config, Gc, Heap, Managed, Trace, Tracer};

use crate::{Node, assert_list, list, on_heap, on_threads, panic_quietly};

/// Counts the large allocations of marker threads, which nothing else shows to have run.
struct Spy(AtomicUsize);

#[global_allocator]
static SPY: Spy = Spy(AtomicUsize::new(0));

// SAFETY: it passes every call on.
unsafe impl GlobalAlloc for Spy {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.size() >= 4096 && is_marker() {
            self.0.fetch_add(1, Relaxed);
        }
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(pointer, layout) }
    }
}

fn is_marker() -> bool {
    let mut name = [0u8; 16];
    // SAFETY: the buffer has the length that the call is told.
    unsafe { libc::pthread_getname_np(libc::pthread_self(), name.as_mut_ptr().cast(), name.len()) };
    name.starts_with(b"lma-marker")
}

/// Whether another marker ran during `collect`. Every collection with several goes through here.
fn is_helped(collect: impl FnOnce()) -> bool {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let before = SPY.0.load(Relaxed);
    collect();
    SPY.0.load(Relaxed) > before
}

/// So large that a few thousand fill the pages that it takes to form a team.
#[derive(Managed)]
struct Vertex<E> {
    edges: E,
    ballast: [u8; 16_000],
}

fn vertex<E>(edges: E) -> Vertex<E> {
    Vertex { edges, ballast: [0; _] }
}

type Edges = Vec<AnyGc>;

/// The successors of each vertex. Vertex 0 is the root.
type Graph = Vec<Vec<usize>>;

const LEN: usize = 6000;

/// Random edges, under a root with a hundred of them. About a fifth is garbage.
fn wide(rng: &mut Rng) -> Graph {
    let mut targets = |count| Vec::from_iter((0..count).map(|_| rng.usize(..LEN)));
    (0..LEN).map(|index| targets(if index == 0 { 100 } else { 2 })).collect()
}

/// One path through most of the vertices, in random order.
fn narrow(rng: &mut Rng) -> Graph {
    let (mut order, mut graph) = (Vec::from_iter(0..LEN), vec![Vec::new(); LEN]);
    rng.shuffle(&mut order[1..]);
    order[..LEN - 500].windows(2).for_each(|pair| graph[pair[0]].push(pair[1]));
    graph
}

/// A path that fans out at its start and twice more, so that teams form, disband and form again.
fn mixed(rng: &mut Rng) -> Graph {
    let (mut graph, mut order) = (vec![Vec::new(); LEN], Vec::from_iter(0..LEN));
    rng.shuffle(&mut order[1..]);
    let (path, leaves) = order.split_at(4500);
    path.windows(2).for_each(|pair| graph[pair[0]].push(pair[1]));
    path.iter()
        .step_by(1500)
        .zip(leaves.chunks(400))
        .for_each(|(&hub, fan)| graph[hub].extend(fan));
    graph
}

fn reachable(graph: &Graph) -> Vec<bool> {
    let (mut reached, mut pending) = (vec![false; graph.len()], vec![0]);
    while let Some(index) = pending.pop() {
        if !std::mem::replace(&mut reached[index], true) {
            pending.extend(&graph[index]);
        }
    }
    reached
}

/// Makes one vertex, and gives the means to fill in its edges.
type Maker = fn(&Heap, usize) -> (AnyGc, Fill);
type Fill = Box<dyn FnOnce(&mut Heap, Edges)>;

fn make<E: Managed + Default>(heap: &Heap, fill: fn(&mut E, Edges)) -> (AnyGc, Fill) {
    let gc = heap.alloc(vertex(E::default()));
    (gc.erase(), Box::new(move |heap, edges| fill(&mut heap[gc].edges, edges)))
}

const PLAIN: Maker = |heap, _| make::<Edges>(heap, |own, edges| *own = edges);

/// Checks the survivors and the counts against those of one marker, and tells whether others
/// helped.
fn check(graph: &Graph, markers: usize, maker: Maker) -> bool {
    let [(serial, _), (parallel, helped)] = [1, markers].map(|markers| {
        let mut heap = Heap::with_config(Config::new().markers(markers));
        let (gcs, fills): (Vec<_>, Vec<_>) = (0..graph.len()).map(|at| maker(&heap, at)).unzip();
        for (fill, targets) in fills.into_iter().zip(graph) {
            fill(&mut heap, targets.iter().map(|&target| gcs[target]).collect());
        }
        let helped = is_helped(|| heap.collect_with(&gcs[0]));
        assert!(gcs.iter().map(|&gc| heap.contains(gc)).eq(reachable(graph)), "{markers} markers");
        (heap.stats(), helped)
    });
    assert_eq!(serial, parallel);
    helped
}

#[test]
fn a_team_of_any_size_marks_a_wide_graph() {
    for markers in [2, 3, 8, usize::MAX] {
        assert!(check(&wide(&mut Rng::with_seed(markers as u64)), markers, PLAIN));
    }
}

#[test]
fn a_narrow_graph_is_left_to_one_marker() {
    assert!(!check(&narrow(&mut Rng::with_seed(0)), 4, PLAIN));
}

#[test]
fn teams_come_and_go_on_a_mixed_graph() {
    for seed in 0..3 {
        assert!(check(&mixed(&mut Rng::with_seed(seed)), 3, PLAIN));
    }
}

#[test]
fn zero_markers_are_one() {
    assert!(!check(&wide(&mut Rng::with_seed(0)), 0, PLAIN));
}

#[test]
fn full_inboxes_lose_no_handle() {
    let mut graph = wide(&mut Rng::with_seed(0));
    // Each of these has more handles for the other marker than its inbox holds.
    for hub in graph[0].clone().into_iter().take(8) {
        graph[hub].splice(..0, (0..50_000).map(|index| index % (LEN / 2)));
    }
    assert!(check(&graph, 2, PLAIN));
}

/// A hand-written scanner that loses its handles on any thread but its own.
struct Homebound {
    home: ThreadId,
    edges: Edges,
}

impl Default for Homebound {
    fn default() -> Self {
        Self { home: thread::current().id(), edges: Vec::new() }
    }
}

impl Trace for Homebound {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        if thread::current().id() == self.home {
            self.edges.trace(tracer);
        }
    }
}

#[derive(Managed, Default)]
struct ByHand(#[managed(trace)] Homebound);

#[test]
fn scanners_and_counted_pointers_stay_on_the_collecting_thread() {
    thread_local!(static COMMON: Rc<RefCell<Edges>> = Rc::default());
    let maker: Maker = |heap, index| match index % 8 {
        1 => make::<ByHand>(heap, |own, edges| own.0.edges = edges),
        // Two markers in the one `RefCell` would race.
        2 => make::<(Edges, Rc<RefCell<Edges>>)>(heap, |own, edges| {
            *own = (edges, COMMON.with(Rc::clone))
        }),
        3 => make::<RefCell<Edges>>(heap, |own, edges| *own.get_mut() = edges),
        _ => PLAIN(heap, index),
    };
    assert!(check(&wide(&mut Rng::with_seed(0)), 3, maker));
}

#[test]
fn no_team_forms_for_a_heap_that_is_mostly_homebound() {
    let maker: Maker = |heap, _| make::<ByHand>(heap, |own, edges| own.0.edges = edges);
    assert!(!check(&wide(&mut Rng::with_seed(0)), 3, maker));
}

#[test]
fn a_young_collection_builds_on_a_parallel_one() {
    // Only a scan finds a cell this deep, so the marker that meets it must remember its page.
    #[derive(Managed)]
    struct Outer(Vec<Middle>);
    #[derive(Managed)]
    struct Middle(Vec<Inner>);
    #[derive(Managed, Default)]
    struct Inner(Cell<Option<Gc<Node>>>);

    let mut heap = Heap::with_config(Config::new().markers(3));
    let make = |_| {
        let deep = vertex(Outer(vec![Middle(vec![Inner::default()])]));
        (heap.alloc(deep), heap.alloc(vertex(None)))
    };
    let all = Vec::from_iter((0..LEN / 2).map(make));
    assert!(is_helped(|| heap.collect_with(&all)));
    for &(deep, plain) in &all {
        heap[deep].edges.0[0].0[0].0.set(Some(list(&heap, 1)));
        heap[plain].edges = Some(list(&heap, 1));
    }
    heap.collect_young_with(&all);
    assert_eq!((heap.stats().young_collections, heap.stats().live_objects), (1, 2 * LEN));
}

#[test]
fn a_scanner_that_panics_after_a_team_has_marked_frees_nothing() {
    struct Bomb(Rc<Cell<bool>>);

    impl Trace for Bomb {
        fn trace(&self, _: &mut Tracer<'_>) {
            if self.0.take() {
                panic_quietly("scanner");
            }
        }
    }

    #[derive(Managed)]
    struct Holder(#[managed(trace)] Bomb);

    let (mut heap, armed) = (Heap::with_config(Config::new().markers(2)), Rc::<Cell<_>>::default());
    let (holder, garbage) = (heap.alloc(Holder(Bomb(armed.clone()))), list(&heap, 1));
    let all = Vec::from_iter((0..LEN).map(|_| heap.alloc(vertex(holder))));
    armed.set(true);
    assert!(is_helped(|| _ = lma_tests::panic_message(|| heap.collect_with(&all))));
    assert!(heap.contains(garbage));
    assert!(is_helped(|| heap.collect_young_with(&all)));
    assert_eq!(heap.stats().live_objects, LEN + 1);
}

#[test]
fn a_team_marks_a_shared_heap() {
    on_heap(Config::new().markers(2), |_, mutator| {
        let build = |mutator: &mut lma_gc::Mutator, _| {
            let vertices =
                (0..LEN / 2).map(|_| mutator.alloc(vertex(Mutex::new(list(mutator, 2)))));
            mutator.root(mutator.alloc(Vec::from_iter(vertices.step_by(2))))
        };
        let roots = on_threads(mutator, 2, build);
        assert!(is_helped(|| mutator.collect().unwrap()));
        assert_eq!(mutator.stats().live_objects, 2 + 3 * LEN / 2);
        for &vertex in roots.iter().flat_map(|root| &mutator[root]) {
            assert_list(mutator, *mutator[vertex].edges.lock().unwrap(), 2);
        }
    });
}

#[test]
#[cfg(target_pointer_width = "64")]
fn markers_that_cannot_start_cost_only_speed() {
    // No address space has room for such a stack. With one test thread, the child needs no other.
    const STACK: (&str, &str) = ("RUST_MIN_STACK", "1152921504606846976");
    if std::env::var(STACK.0).is_ok_and(|size| size == STACK.1) {
        assert!(thread::Builder::new().spawn(|| ()).is_err());
        return assert!(!check(&wide(&mut Rng::with_seed(0)), 4, PLAIN));
    }
    let child = Command::new(std::env::current_exe().unwrap())
        .args(["--test-threads=1", "markers_that_cannot_start_cost_only_speed"])
        .envs([STACK])
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&child.stdout);
    assert!(child.status.success() && report.contains("1 passed"), "{report}{child:?}");
}
