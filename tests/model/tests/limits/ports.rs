//! The region port and its providers.

use std::alloc::Layout;
use std::thread;

use lma_gc::{BufferPort, Config, Error, Heap, RegionPort};
use lma_model::{MeteredPort, Provider};

use crate::{KIB, MIB, fill, intact_len, list, metered, text};

const PROVIDERS: [Provider; 3] = [Provider::Mmap, Provider::Global, Provider::Buffer(2 * MIB)];

#[test]
fn each_provider_gives_disjoint_aligned_regions() {
    for port in PROVIDERS.map(Provider::port) {
        let layouts = [1, 255, 256, 257, 5000, MIB].map(|size| Layout::from_size_align(size, 64));
        let regions = layouts.map(Result::unwrap).map(|it| (port.acquire(it).unwrap(), it));
        for (mark, (region, layout)) in (1..).zip(regions) {
            assert_eq!(region.addr().get() % 64, 0);
            // SAFETY: the region is ours, and has that size.
            unsafe { region.write_bytes(mark, layout.size()) };
        }
        for (mark, (region, layout)) in (1..).zip(regions) {
            // SAFETY: it was written above, and is not used once it has been released.
            unsafe {
                let bytes = std::slice::from_raw_parts(region.as_ptr(), layout.size());
                assert!(bytes == vec![mark; layout.size()]);
                port.release(region, layout);
            }
        }
    }
}

#[test]
fn each_provider_gets_all_of_its_memory_back() {
    for port in PROVIDERS.map(MeteredPort::over) {
        let before = port.remaining();
        let mut heap = Heap::with_config(Config::new().port(port));
        let head = heap.root(list(&heap, 10_000, None).unwrap());
        let loan = heap.loan(heap.alloc_str(&text(MIB)));
        heap.collect();
        assert_eq!(intact_len(&heap, Some(head.gc())), 10_000);
        drop((head, loan, heap));
        let reading = port.reading();
        assert!(reading.peak > MIB && reading.held == 0 && reading.breaches == 0, "{reading:?}");
        assert_eq!(port.remaining(), before);
    }
}

#[test]
fn pages_freed_by_one_type_serve_another() {
    let limit = 512 * KIB;
    let configs = [
        Config::new().quota(limit),
        Config::new().quota(limit).port(Provider::Global.port()),
        Config::new().port(Provider::Buffer(limit).port()),
    ];
    let makers: [fn(&Heap) -> bool; 4] = [
        |heap| heap.try_alloc([0u64; 8]).is_ok(),
        |heap| heap.try_alloc_str(&text(1000)).is_ok(),
        |heap| heap.try_alloc_str(&text(40_000)).is_ok(),
        |heap| heap.try_alloc([0u32; 50]).is_ok(),
    ];
    for mut heap in configs.map(Heap::with_config) {
        for make in makers.iter().cycle().take(8) {
            while make(&heap) {}
            assert!(heap.stats().object_bytes > limit * 3 / 4, "{heap:?}");
            heap.collect();
        }
    }
}

#[test]
fn pages_are_reused_without_a_trip_to_the_port() {
    let (mut heap, port) = metered(Config::new());
    list(&heap, 20_000, None);
    heap.collect();
    let requests = port.reading().requests;
    (0..2_000).for_each(|_| _ = heap.alloc([0u64; 10]));
    assert_eq!(port.reading().requests, requests);
}

#[test]
fn buffers_of_any_size_and_alignment_are_safe() {
    for (offset, len) in (0..6000).step_by(61).map(|len| (len % 67, len)) {
        let buffer = &mut vec![0xff; offset + len].leak()[offset..];
        let mut heap = Heap::with_config(Config::new().port(BufferPort::new(buffer)));
        let head = fill(&heap);
        heap.collect_with(&head);
        assert_eq!(intact_len(&heap, head), heap.verify().unwrap().live_objects);
        assert!(heap.stats().held_bytes() <= len && (head.is_some() || len < 4 * KIB), "{len}");
    }
}

#[test]
fn heaps_on_several_threads_share_a_buffer() {
    let port = Provider::Buffer(4 * MIB).port();
    let before = port.remaining();
    let work = || {
        for _ in 0..50 {
            let heap = Heap::with_config(Config::new().port(port));
            let head = heap.root(list(&heap, 500, None).unwrap());
            assert_eq!(intact_len(&heap, Some(head.gc())), 500);
        }
    };
    thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(work)));
    assert_eq!(port.remaining(), before);
}

#[test]
fn reserve_sees_what_another_heap_took_from_the_buffer() {
    let config = Config::new().port(Provider::Buffer(MIB).port());
    let (mut heap, other) = (Heap::with_config(config), Heap::with_config(config));
    other.alloc_str(&text(800 * KIB));
    assert_eq!(heap.reserve(400 * KIB), Err(Error::OutOfMemory { requested: 400 * KIB }));
    drop(other);
    assert_eq!(heap.reserve(400 * KIB), Ok(()));
}

#[test]
fn a_heap_gets_what_others_have_left_of_the_buffer() {
    let port = Provider::Buffer(MIB).port();
    let heap = Heap::with_config(Config::new().port(port));
    port.acquire(Layout::array::<u8>(MIB - 24 * KIB).unwrap()).unwrap();
    assert_eq!(heap.try_alloc_str("small").map(drop), Ok(()));
}
