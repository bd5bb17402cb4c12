//! Each option has its effect on every shape of item that accepts it.

use std::cell::Cell;

use lma_gc::{Gc, Heap, Managed, Trace, Tracer};

use crate::assert_keeps_target;

/// Has a scanner, but is not `Managed`.
struct Scanned(Gc<str>);

impl Trace for Scanned {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.0.trace(tracer);
    }
}

/// Calls `$check` with a constructor for each shape of item that has one field.
macro_rules! on_every_shape {
    ($check:expr, $(#[$on_type:meta])? <$($param:ident)?> $(#[$on_field:meta])? $ty:ty) => {
        #[derive(Managed)]
        $(#[$on_type])?
        struct Named<$($param)?> { $(#[$on_field])? field: $ty }

        #[derive(Managed)]
        #[managed(split)]
        $(#[$on_type])?
        struct SplitTuple<$($param)?>($(#[$on_field])? $ty);

        #[derive(Managed)]
        $(#[$on_type])?
        enum Choice<$($param)?> {
            Named { $(#[$on_field])? field: $ty },
            Tuple($(#[$on_field])? $ty),
        }

        $check(|field| Named { field });
        $check(SplitTuple);
        $check(|field| Choice::Named { field });
        $check(Choice::Tuple);
    };
}

#[test]
fn trace_uses_the_fields_scanner() {
    fn check<T: Managed>(make: fn(Scanned) -> T) {
        assert_keeps_target(|text| make(Scanned(text)));
    }
    on_every_shape!(check, <> #[managed(trace)] Scanned);
}

#[test]
fn skip_leaves_the_field_unscanned() {
    fn check<T: Managed>(make: fn(Scanned) -> T) {
        let mut heap = Heap::new();
        let text = heap.alloc_str("");
        let object = heap.alloc(make(Scanned(text)));
        heap.collect_with(&object);
        assert_eq!((heap.contains(object), heap.contains(text)), (true, false));
    }
    on_every_shape!(check, <> #[managed(skip)] Scanned);
}

#[test]
fn bound_replaces_the_inferred_bounds() {
    fn check<T: Managed>(make: fn(Cell<Gc<str>>) -> T) {
        assert_keeps_target(|text| make(Cell::new(text)));
    }
    on_every_shape!(check, #[managed(bound = "T: Managed + Copy")] <T> Cell<T>);
}

#[test]
fn split_applies_to_every_kind_of_struct() {
    #[derive(Managed)]
    #[managed(split)]
    struct Named {
        field: u8,
    }

    #[derive(Managed)]
    #[managed(split)]
    struct Tuple<T>(T);

    #[derive(Managed)]
    #[managed(split)]
    struct Unit;

    let descriptors = [Named::DESCRIPTOR, Tuple::<u8>::DESCRIPTOR, Unit::DESCRIPTOR];
    assert_eq!(descriptors.map(|descriptor| descriptor.is_split()), [true; 3]);
}
