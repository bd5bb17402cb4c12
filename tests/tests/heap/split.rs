//! A split struct behaves as its unsplit twin does, and marking leaves its payload alone.

use lma_gc::{AnyGc, Gc, Heap, Managed};
use lma_tests::both_layouts;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;

use crate::{DropLog, Token, seeded};

#[derive(Clone, Debug)]
enum Change {
    Spawn,
    SetNext(Option<Index>),
    PushChild(Index),
    PopChild,
    SetMass(u64),
    Rename(char),
    /// Through `into_fields`, across both columns.
    Rotate,
    /// Keeps only what this body leads to.
    Collect,
}

fn change() -> impl Strategy<Value = Change> {
    prop_oneof![
        4 => Just(Change::Spawn),
        3 => any::<Option<Index>>().prop_map(Change::SetNext),
        6 => any::<Index>().prop_map(Change::PushChild),
        1 => Just(Change::PopChild),
        2 => any::<u64>().prop_map(Change::SetMass),
        2 => any::<char>().prop_map(Change::Rename),
        2 => Just(Change::Rotate),
        1 => Just(Change::Collect),
    ]
}

both_layouts! { twins
    [
        struct Body {
            flag: bool,
            next: Option<Gc<Body>>,
            mass: u64,
            children: Vec<Gc<Body>>,
            name: String,
            token: Token,
        }
    ]

    fn spawn(heap: &Heap, token: Token) -> Gc<Body> {
        let (children, name) = Default::default();
        heap.alloc(Body { flag: false, next: None, mass: 0, children, name, token })
    }

    /// The body's fields and the edges that the oracle finds, with ids in place of handles.
    fn describe(heap: &Heap, gc: Gc<Body>) -> String {
        let id = |gc: Gc<Body>| heap.view(gc).token().id;
        let edges = edges_by_oracle(heap, gc).into_iter();
        let edges = Vec::from_iter(edges.map(|edge| id(heap.downcast(edge).unwrap())));
        let body = heap.view(gc);
        let links = (body.next().map(id), Vec::from_iter(body.children().iter().copied().map(id)));
        format!("{:?}", (id(gc), body.flag(), body.mass(), body.name(), links, edges))
    }

    /// All that can be seen of the heap after each change.
    pub fn history(changes: &[(Index, Change)]) -> Vec<(Vec<String>, Vec<usize>)> {
        let (mut heap, log) = (Heap::new(), DropLog::default());
        let mut bodies = vec![spawn(&heap, log.token(0))];
        let observe = |(id, (subject, change)): (usize, &(Index, Change))| {
            let gc = *subject.get(&bodies);
            let mut body = heap.view_mut(gc);
            match change {
                Change::Spawn => bodies.push(spawn(&heap, log.token(id))),
                Change::SetNext(to) => body.set_next(to.map(|to| *to.get(&bodies))),
                Change::PushChild(child) => body.children_mut().push(*child.get(&bodies)),
                Change::PopChild => drop(body.children_mut().pop()),
                Change::SetMass(mass) => body.set_mass(*mass),
                Change::Rename(letter) => body.set_name(format!("{}{letter}", body.name())),
                Change::Rotate => {
                    let fields = body.into_fields();
                    *fields.flag = fields.next.is_some();
                    fields.children.extend(fields.next.take());
                }
                Change::Collect => {
                    heap.collect_with(&gc);
                    bodies.retain(|body| heap.contains(body));
                }
            }
            (bodies.iter().map(|&gc| describe(&heap, gc)).collect(), log.take())
        };
        (1..).zip(changes).map(observe).collect()
    }
}

fn edges_by_oracle<T: Managed>(heap: &Heap, gc: Gc<T>) -> Vec<AnyGc> {
    use lma_gc::layout::{Access, oracle};

    let (loan, mut edges) = (heap.loan(gc), Vec::new());
    let mut visit = |slot: oracle::Slot<'_>| edges.extend(AnyGc::from_bits(slot.bits));
    // SAFETY: the loan is of a `T`, and the borrow of the heap rules out writers.
    unsafe {
        oracle::scan_object(T::DESCRIPTOR, loan.topology_ptr().as_ptr(), Access::Shared, &mut visit)
    }
    .unwrap();
    edges
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn twins_agree_on_edges_values_and_deaths(changes in vec((any::<Index>(), change()), 0..80)) {
        prop_assert_eq!(twins::split::history(&changes), twins::whole::history(&changes));
    }
}

/// The payloads are protected, so reading one byte of them ends the process.
#[cfg(unix)]
mod unreadable_payloads {
    use lma_gc::layout::Column;

    use super::*;

    /// A multiple of any system's page size.
    const PAGE: usize = 1 << 16;

    #[derive(Managed)]
    #[repr(align(65536))]
    struct OwnPage<T>(T);

    #[derive(Managed)]
    #[managed(split)]
    struct Record<T> {
        data: OwnPage<T>,
        next: Option<Gc<Self>>,
    }

    fn list<T: Managed + Clone>(heap: &Heap, data: &T) -> Gc<Record<T>> {
        let push = |next, _| Some(heap.alloc(Record { data: OwnPage(data.clone()), next }));
        (0..20).fold(None, push).unwrap()
    }

    fn collect_unable_to_read_payloads<T: Managed>(heap: &mut Heap, head: Gc<Record<T>>) {
        assert_eq!(Record::<T>::DESCRIPTOR.column(Column::Payload).size(), PAGE);
        let payloads: Vec<_> =
            heap.iter::<Record<T>>().map(|gc| heap.loan(gc).payload_ptr()).collect();
        let protect = |access| {
            for payload in &payloads {
                // SAFETY: these pages hold one payload, and nothing uses it while they are closed.
                assert_eq!(unsafe { libc::mprotect(payload.as_ptr().cast(), PAGE, access) }, 0);
            }
        };
        // A loan counts as a change, after which buffers are measured once more.
        if heap.stats().buffer_bytes > 0 {
            heap.collect_with(&head);
        }
        protect(libc::PROT_NONE);
        heap.collect_with(&head);
        protect(libc::PROT_READ | libc::PROT_WRITE);
        assert_eq!(heap.stats().live_objects, 20);
    }

    #[test]
    fn a_collection_never_reads_plain_data() {
        let mut heap = Heap::new();
        let head = list(&heap, &7u64);
        collect_unable_to_read_payloads(&mut heap, head);
    }

    #[test]
    fn a_collection_does_not_read_buffers_that_it_has_measured_before() {
        let mut heap = Heap::new();
        let head = list(&heap, &"x".repeat(100));
        collect_unable_to_read_payloads(&mut heap, head);
        assert_eq!(heap.stats().buffer_bytes, 20 * 100);
    }
}
