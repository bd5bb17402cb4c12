//! The tracer scans a shared value once, so it must never take one value for another.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};
use std::sync::Arc;

use lma_gc::{AnyGc, Gc, Heap, Trace, Tracer, for_each_handle};

use crate::Scanner;

fn handles_of(value: &impl Trace) -> Vec<AnyGc> {
    let mut found = Vec::new();
    for_each_handle(value, |handle| found.push(handle)).unwrap();
    found
}

#[test]
fn scanners_without_a_size_are_all_run() {
    thread_local!(static TABLES: [Cell<Option<Gc<str>>>; 2] = Default::default());

    struct Table<const INDEX: usize>;

    impl<const INDEX: usize> Trace for Table<INDEX> {
        fn trace(&self, tracer: &mut Tracer<'_>) {
            TABLES.with(|tables| tables[INDEX].trace(tracer));
        }
    }

    let mut heap = Heap::new();
    let names = ["globals", "symbols"].map(|name| heap.alloc_str(name));
    TABLES.with(|tables| tables.iter().zip(names).for_each(|(table, name)| table.set(Some(name))));
    let roots: Vec<&dyn Trace> = vec![&Table::<0>, &Table::<1>];
    heap.collect_with(&roots);
    assert_eq!(names.map(|name| heap.contains(name)), [true; 2]);

    let tables = [Table::<0>];
    assert_eq!(handles_of(&vec![&tables[..0], &tables[..]]), [names[0].erase()]);
}

#[test]
fn a_wrapper_is_not_taken_for_its_field() {
    /// It knows that the second word is a handle too.
    struct Wrapper(Words);
    struct Words([u64; 2]);

    impl Trace for Words {
        fn trace(&self, tracer: &mut Tracer<'_>) {
            AnyGc::from_bits(self.0[0]).trace(tracer);
        }
    }

    impl Trace for Wrapper {
        fn trace(&self, tracer: &mut Tracer<'_>) {
            self.0.0.map(AnyGc::from_bits).trace(tracer);
        }
    }

    let wrapper = Wrapper(Words([1, 2]));
    let found = handles_of(&Vec::<&dyn Trace>::from([&wrapper.0 as _, &wrapper as _]));
    assert!(found.iter().any(|handle| handle.to_bits() == 2), "{found:?}");
}

/// The allocator gives each temporary the address of the last.
fn check_temporaries<P: Trace + Clone>(share: fn(Gc<u32>) -> P) {
    let mut heap = Heap::new();
    let numbers: Vec<_> = (0..100).map(|number| heap.alloc(number)).collect();
    heap.collect_with(&Scanner(|tracer| {
        for &number in &numbers {
            let shared = share(number);
            (shared.clone(), shared).trace(tracer);
        }
    }));
    assert_eq!(heap.stats().live_objects, numbers.len());
}

#[test]
fn a_temporary_counted_pointer_does_not_hide_the_next() {
    check_temporaries(Rc::new);
    check_temporaries(Arc::new);
}

#[test]
fn a_cycle_through_a_hand_written_scanner_ends() {
    struct Link(Gc<u32>, RefCell<Weak<Link>>);

    impl Trace for Link {
        fn trace(&self, tracer: &mut Tracer<'_>) {
            (self.0, self.1.borrow().upgrade()).trace(tracer);
        }
    }

    let number = Heap::new().alloc(0);
    let link = Rc::new_cyclic(|link| Link(number, RefCell::new(link.clone())));
    assert!(handles_of(&link).contains(&number.erase()));
    assert_eq!((Rc::strong_count(&link), Rc::weak_count(&link)), (1, 1));
}
