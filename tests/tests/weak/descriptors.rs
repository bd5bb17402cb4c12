//! The weak slot kind, in descriptors and in C tables.

use lma_gc::layout::{HeaderError, Shape, SlotKind, c_header};
use lma_gc::{Ephemeron, Gc, Managed, Weak};

#[derive(Managed)]
#[repr(C)]
struct Links<R> {
    strong: Gc<u64>,
    other: R,
}

#[test]
fn a_weak_handle_has_its_own_slot_kind() {
    let slots =
        [<Weak<u64>>::DESCRIPTOR, <Option<Weak<u64>>>::DESCRIPTOR].map(|ty| match ty.shape {
            Shape::Reference(reference) => {
                Some((reference.kind, reference.nullable, ty.layout.size()))
            }
            _ => None,
        });
    assert_eq!(slots, [Some((SlotKind::Weak, false, 8)), Some((SlotKind::Weak, true, 8))]);
}

#[test]
fn weakness_changes_the_fingerprint() {
    let (weak, strong) = (<Links<Weak<u64>>>::DESCRIPTOR, <Links<Gc<u64>>>::DESCRIPTOR);
    assert_ne!(weak.fingerprint(), strong.fingerprint());
}

#[test]
fn a_c_table_tells_weak_slots_from_strong() {
    let header = c_header("demo", &[<Links<Option<Weak<u64>>>>::DESCRIPTOR]).unwrap();
    let counts = ["LMA_GC_SLOT_STRONG", "LMA_GC_SLOT_WEAK"].map(|kind| {
        header.lines().filter(|line| line.contains(kind) && !line.starts_with('#')).count()
    });
    assert_eq!(counts, [1, 1], "{header}");
}

#[test]
fn an_ephemeron_has_no_c_table() {
    let header = c_header("demo", &[<Links<Ephemeron<u64, Gc<u64>>>>::DESCRIPTOR]);
    let Err(HeaderError::Unrepresentable(refusal)) = header else { panic!("{header:?}") };
    assert_eq!(refusal.field.as_deref(), Some("other"));
}
