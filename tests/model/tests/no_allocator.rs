//! A heap takes nothing from the global allocator: all of its memory comes from its port.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use lma_gc::{Config, Gc, Heap, Managed};
use lma_model::Provider;

thread_local! {
    // By thread, because the test harness allocates on its own.
    static CALLS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: `System` does the work, and the counter needs no allocation or destructor.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        CALLS.set(CALLS.get() + 1);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        CALLS.set(CALLS.get() + 1);
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[derive(Managed)]
#[managed(split)]
struct Link {
    next: Option<Gc<Link>>,
    label: Option<Gc<str>>,
    noisy: Noisy,
}

#[derive(Managed)]
struct Noisy(u64);

impl Drop for Noisy {
    fn drop(&mut self) {
        std::hint::black_box(self.0);
    }
}

/// The calls to the global allocator in the life of a heap that does everything, up to its quota.
fn calls(provider: Provider) -> usize {
    let config = Config::new().port(provider.port()).quota(1 << 20).soft_limit(1 << 19);
    let before = CALLS.get();
    let mut heap = Heap::with_config(config);
    for _ in 0..3 {
        let ring = heap.alloc_cyclic(|own| Link { next: Some(own), label: None, noisy: Noisy(0) });
        let wide = heap.alloc_slice_from_fn(5000, |_| heap.alloc_str("label"));
        let roots = [(); 200].map(|()| heap.root(ring));
        let loans = (heap.loan(wide), heap.loan_all(&heap[wide][..200]));
        let (mut next, label) = (Some(ring), Some(heap[wide][0]));
        while let Ok(link) = heap.try_alloc(Link { next, label, noisy: Noisy(1) }) {
            next = Some(link);
            heap.safepoint_with(&(&next, &label));
        }
        assert!(heap.reserve_with(1, &next).is_err());
        assert_eq!(heap.iter::<Link>().count() + 5001, heap.stats().live_objects);
        drop((roots, loans));
        heap.collect();
        assert!(heap.try_view(ring).is_err());
    }
    drop(heap);
    CALLS.get() - before
}

#[test]
fn a_heap_in_a_buffer_never_calls_the_global_allocator() {
    assert_eq!(calls(Provider::Buffer(2 << 20)), 0);
}

#[test]
#[cfg(all(unix, not(miri)))]
fn a_heap_on_mmap_never_calls_the_global_allocator() {
    assert_eq!(calls(Provider::Mmap), 0);
}

#[test]
fn the_counter_sees_a_heap_that_does() {
    assert_ne!(calls(Provider::Global), 0);
}
