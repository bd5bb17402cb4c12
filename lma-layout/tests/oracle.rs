//! The oracle finds exactly the slots of a value, in order, whatever its depth.

#![cfg(feature = "alloc")]

mod common;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use common::*;
use lma_layout::oracle::{MAX_GUARD_DEPTH, ScanError, Slot, scan_object, scan_value};
use lma_layout::{Access, Descriptor};

choice!(Value { Nil {} = 0, Int { value: i64 } = 1, Env { frame: Ref<Frame> } = 2 });
record!(Frame { tag: u8, parent: Ref<Frame>, slots: Vec<Value>, name: String, pair: (u8, [Any; 2]) });
record!(Node { next: RefCell<Vec<Rc<Node>>>, edge: Any });

fn show(slot: Slot<'_>) -> String {
    format!("{}={}", slot.path(), slot.bits)
}

fn scan<T: Described>(value: &T) -> Result<Vec<String>, ScanError> {
    let mut slots = Vec::new();
    let mut visit = |slot: Slot<'_>| slots.push(show(slot));
    // SAFETY: The descriptor is `T`'s, and no test uses a guard that is alive during a scan.
    unsafe { scan_value(T::DESCRIPTOR, address(value), Access::Exclusive, &mut visit) }?;
    Ok(slots)
}

/// # Safety
///
/// `topology` must be laid out as an object of `ty` is.
unsafe fn scan_column<T>(ty: &'static Descriptor, topology: &T) -> Vec<String> {
    let mut slots = Vec::new();
    let mut visit = |slot: Slot<'_>| slots.push(show(slot));
    // SAFETY: The caller vouches for the layout.
    unsafe { scan_object(ty, address(topology), Access::Shared, &mut visit) }.unwrap();
    slots
}

fn node(edge: u64, next: impl IntoIterator<Item = Rc<Node>>) -> Rc<Node> {
    Rc::new(Node { next: RefCell::new(Vec::from_iter(next)), edge: Any(edge) })
}

#[test]
fn slots_come_depth_first_in_declaration_order_without_nulls() {
    let frame = Frame {
        tag: 9,
        parent: handle(1),
        slots: vec![Value::Nil {}, Value::Int { value: 9 }, Value::Env { frame: handle(2) }],
        name: "top".into(),
        pair: (9, [Any(0), Any(3)]),
    };
    assert_eq!(scan(&frame).unwrap(), [".parent=1", ".slots[2].Env.frame=2", ".pair.1[1]=3"]);
    let map = BTreeMap::from([(8u8, Any(4)), (9, Any(5))]);
    assert_eq!(scan(&map).unwrap(), ["[0].value=4", "[1].value=5"]);
}

#[test]
fn only_described_slots_have_an_address_and_a_description() {
    let value = (Any(1), Hidden(vec![0, 2]));
    let mut slots = Vec::new();
    let mut visit =
        |slot: Slot<'_>| slots.push((slot.bits, slot.address, slot.reference.is_some()));
    // SAFETY: The descriptor is the value's.
    unsafe { scan_value(link::<(Any, Hidden)>(), address(&value), Access::Shared, &mut visit) }
        .unwrap();
    assert_eq!(slots, [(1, Some(address(&value.0)), true), (2, None, false)]);
}

#[test]
fn a_split_object_is_read_from_its_topology_alone() {
    // The payload holds a reference, which is invalid, so that reading it would show.
    record!(Body { lure: Any => Payload, mass: u128 => Payload, a: Any => Topology, b: Any => Topology });
    // SAFETY: The topology column holds `a` and then `b`.
    assert_eq!(unsafe { scan_column(Body::DESCRIPTOR, &[1u64, 2]) }, [".a=1", ".b=2"]);
    let inline = Body { lure: Any(0), mass: 9, a: Any(1), b: Any(2) };
    assert_eq!(scan(&inline).unwrap(), [".a=1", ".b=2"]);
}

#[test]
fn a_slice_is_read_up_to_its_length() {
    let slice = Slice { len: 2, elements: [(9u128, Any(1)), (9, Any(2)), (9, Any(3))] };
    // SAFETY: The length is within the elements.
    let slots = unsafe { scan_column(link::<Slice<(u128, Any)>>(), &slice) };
    assert_eq!(slots, ["[0].1=1", "[1].1=2"]);
}

#[test]
fn elements_without_references_are_not_walked() {
    assert_eq!(scan(&([(); usize::MAX], Any(1))).unwrap(), [".1=1"]);
}

#[test]
fn a_deep_chain_needs_no_stack_and_its_path_is_elided() {
    record!(Chain { next: Option<Box<Chain>>, edge: Any });
    let mut chain = Chain { next: None, edge: Any(1) };
    for _ in 1..1_000_000 {
        chain = Chain { next: Some(Box::new(chain)), edge: Any(0) };
    }
    let slots = scan(&chain);
    while let Some(next) = chain.next {
        chain = *next;
    }
    let expected = format!("{}<999968 more>{}.edge=1", ".next".repeat(16), ".next".repeat(15));
    assert_eq!(slots.unwrap(), [expected]);
}

#[test]
fn shared_parts_are_scanned_once_even_in_a_cycle() {
    let bottom = node(1, []);
    let top = (2..=64).fold(bottom.clone(), |below, edge| node(edge, [below.clone(), below]));
    bottom.next.borrow_mut().push(top.clone());
    assert_eq!(scan(&top).unwrap().len(), 64);
    bottom.next.take();
}

#[test]
fn a_locked_cell_is_an_error_only_if_others_can_reach_it() {
    let value = (Any(1), node(2, []));
    let guard = value.1.next.borrow_mut();
    assert_eq!(scan(&value).unwrap(), [".0=1", ".1.edge=2"]);
    let _other = value.1.clone();
    let error = scan(&value).unwrap_err();
    assert!(matches!(&error, ScanError::Locked { path, .. } if path == ".1.next"), "{error}");
    drop(guard);
}

#[test]
fn guards_nest_up_to_the_limit() {
    let nest = |depth| (1..depth).fold(node(1, []), |below, _| node(1, [below]));
    let siblings = vec![nest(MAX_GUARD_DEPTH), nest(MAX_GUARD_DEPTH)];
    assert_eq!(scan(&siblings).unwrap().len(), 2 * MAX_GUARD_DEPTH);
    let error = scan(&nest(MAX_GUARD_DEPTH + 1)).unwrap_err();
    assert!(error.to_string().ends_with("cells and locks nest more than 256 deep"), "{error}");
}
