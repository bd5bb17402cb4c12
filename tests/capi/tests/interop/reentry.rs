//! Rust code that a collection runs, and that calls C's functions in turn.

use std::cell::{Cell, RefCell};
use std::ffi::{c_int, c_void};

use lma_gc::{Config, Heap, Managed, SharedHeap, Sharing};

use crate::peer::{EBUSY, OK};

unsafe extern "C" {
    fn LMA_gcCollect(thread: *mut c_void) -> c_int;
    fn LMA_gcSafepoint(thread: *mut c_void) -> c_int;
    fn LMA_gcForeignBegin(thread: *mut c_void) -> c_int;
}

thread_local! {
    static THREAD: Cell<*mut c_void> = Cell::default();
    static STATUSES: RefCell<Vec<[c_int; 3]>> = RefCell::default();
}

/// Stands for a wrapper of a C library, which keeps its thread in a global.
#[derive(Managed)]
struct Wrapper;

impl Drop for Wrapper {
    fn drop(&mut self) {
        let calls = [LMA_gcSafepoint, LMA_gcCollect, LMA_gcForeignBegin];
        // SAFETY: it is dropped only while the thread is lent.
        let statuses = calls.map(|call| unsafe { call(THREAD.get()) });
        STATUSES.with_borrow_mut(|all| all.push(statuses));
    }
}

fn check_destructors<S: Sharing>(mut heap: Heap<S>)
where
    Wrapper: lma_gc::FitsIn<S>,
{
    for _ in 0..100 {
        heap.alloc(Wrapper);
    }
    let status = heap.with_c(|thread| {
        THREAD.set(thread.cast());
        // SAFETY: the thread is this one's.
        unsafe { LMA_gcCollect(thread.cast()) }
    });
    assert_eq!((status, STATUSES.take()), (Ok(OK), vec![[OK, EBUSY, EBUSY]; 100]));
    assert_eq!(heap.verify().unwrap().live_objects, 0);
}

#[test]
fn a_destructor_cannot_start_a_collection_within_its_own() {
    for config in [Config::new(), Config::new().stress(true)] {
        check_destructors(Heap::with_config(config));
        check_destructors(SharedHeap::with_config(config).attach());
    }
}
