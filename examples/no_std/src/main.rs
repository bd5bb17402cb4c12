//! A heap in a static buffer, with neither `std` nor `alloc`.
//!
//! ```text
//! cargo run --release --manifest-path examples/no_std/Cargo.toml
//! cargo run --release --manifest-path examples/no_std/Cargo.toml --features threads
//! ```
//!
//! There is no global allocator, so this would not build if anything needed one. The program checks
//! its own results, and a failed check ends it with a non-zero status.

#![no_std]
#![no_main]
#![deny(unsafe_code)]

#[expect(unsafe_code, reason = "it stands in for a board's runtime crate")]
mod platform;
#[cfg(feature = "threads")]
mod threads;

use core::fmt::{self, Write};
use core::iter::successors;

use lma_gc::{BufferPort, Config, Gc, Heap, Managed};

const BUFFER_BYTES: usize = 64 << 10;

/// A member of a ring, so that all of the garbage here is cyclic.
#[derive(Managed)]
struct Task {
    next: Gc<Task>,
    name: Gc<str>,
    id: u32,
}

fn run(buffer: &'static mut [u8], out: &mut impl Write) -> fmt::Result {
    let config = Config::new().port(BufferPort::new(buffer));
    #[cfg(feature = "threads")]
    threads::share_a_heap(config, out)?;

    let mut heap = Heap::with_config(config);
    let kept = heap.root(ring(&heap, 10));

    for _ in 0..10_000 {
        ring(&heap, 10);
        heap.safepoint();
    }
    heap.collect();
    let stats = heap.stats();
    assert_eq!((stats.live_objects, stats.freed_objects), (11, 110_000));
    let (freed, collections) = (stats.freed_objects, stats.collections);
    writeln!(out, "freed {freed} objects in {collections} collections, in {BUFFER_BYTES} bytes")?;

    // Allocation never collects, so without a safepoint the buffer fills up.
    let mut blocks = 0;
    let refusal = loop {
        match heap.try_alloc([0u8; 256]) {
            Ok(_) => blocks += 1,
            Err(refusal) => break refusal,
        }
    };
    assert!((BUFFER_BYTES / 2..BUFFER_BYTES).contains(&(blocks * 256)), "{blocks} blocks");
    writeln!(out, "full after {blocks} blocks of 256 bytes: {refusal}")?;

    heap.collect();
    heap.try_alloc(refusal.value).expect("a collection makes room");
    let tasks = successors(Some(&heap[&kept]), |task| Some(&heap[task.next]));
    assert!(tasks.take(11).map(|task| task.id).eq((0..10).chain([0])));
    assert_eq!(&heap[heap[&kept].name], "worker");
    writeln!(out, "a collection made room, and the rooted ring is intact")
}

/// Makes `len` tasks that share a name, and gives the first.
fn ring(heap: &Heap, len: u32) -> Gc<Task> {
    let name = heap.alloc_str("worker");
    heap.alloc_cyclic(|first| {
        let next = (1..len).rev().fold(first, |next, id| heap.alloc(Task { next, name, id }));
        Task { next, name, id: 0 }
    })
}
