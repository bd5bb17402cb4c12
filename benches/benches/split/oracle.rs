//! Has the collector mark through the oracle, which interprets descriptors.

use std::cell::RefCell;
use std::ptr;

use lma_gc::layout::Access;
use lma_gc::layout::oracle::{Scanner, Slot};
use lma_gc::{AnyGc, Managed, Trace, Tracer};

thread_local! {
    /// One for all objects, so that it keeps its buffers and what it has learnt of their types.
    static SCANNER: RefCell<Scanner> = RefCell::default();
}

/// A value of an unsplit type that the oracle scans, in place of its generated scanner.
pub struct Interpreted<T>(pub T);

impl<T: Managed> Trace for Interpreted<T> {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        const { assert!(!T::DESCRIPTOR.is_split()) };
        let value = ptr::from_ref(&self.0).cast();
        let mut report = |slot: Slot<'_>| AnyGc::from_bits(slot.bits).trace(tracer);
        // SAFETY: an unsplit `T` is its own topology, and it stays borrowed during the scan.
        let scanned = SCANNER.with_borrow_mut(|scanner| unsafe {
            scanner.scan_object(T::DESCRIPTOR, value, Access::Shared, &mut report)
        });
        scanned.expect("the study's types have no locks");
    }
}
