//! Fields that the derive cannot see into: trait objects, hand-written scanners and foreign data.

use std::fmt::Debug;
use std::rc::Rc;
use std::sync::mpsc;

use lma_gc::__private::{Contents, Whole};
use lma_gc::layout::Descriptor;
use lma_gc::{AnyGc, Config, Error, Gc, Heap, Managed, Trace, Tracer};
use lma_tests::{Sample, Sampler, both_layouts, check, panic_message, record, variants};

use crate::{Edge, check_holder};

trait Callable: Trace + Debug {
    fn call(&self, heap: &Heap) -> u8;
}

#[derive(Managed, Debug)]
struct Sum {
    captures: Vec<Edge>,
}

impl Callable for Sum {
    fn call(&self, heap: &Heap) -> u8 {
        self.captures.iter().map(|edge| heap[edge]).sum()
    }
}

#[derive(Debug)]
struct Native(Box<dyn Callable>);

impl Trace for Native {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.0.trace(tracer);
    }
}

impl Sample for Native {
    fn sample(sampler: &mut Sampler) -> Self {
        Self(Box::new(Sum { captures: sampler.part() }))
    }
}

both_layouts! { trait_objects
    [
        struct Closure {
            #[managed(trace)] boxed: Box<dyn Callable>,
            #[managed(trace)] shared: Vec<Rc<dyn Callable>>,
        }
        struct Module<T> { #[managed(trace)] exports: Vec<T>, version: u64 }
    ]
    record!([] Module<Native> { exports, version });

    #[test]
    fn pass_the_checks() {
        check_holder::<Module<Native>>();
    }

    #[test]
    fn keep_their_captures_alive() {
        let mut heap = Heap::new();
        let sum = |a, b| Sum { captures: vec![heap.alloc(a), heap.alloc(b)] };
        let (boxed, shared) = (Box::new(sum(1, 2)), Rc::new(sum(3, 4)));
        let closure = heap.alloc(Closure { boxed, shared: vec![shared] });
        heap.collect_with(&closure);
        assert_eq!(heap.view(closure).boxed().call(&heap), 3);
        assert_eq!(heap.view(closure).shared()[0].call(&heap), 7);

        heap.view_mut(closure).shared_mut().clear();
        heap.collect_with(&closure);
        assert_eq!(heap.stats().live_objects, 3);
    }
}

/// A number, or a handle in the payload of a negative quiet NaN.
#[derive(Clone, Copy, Debug)]
struct NanBox(u64);

impl NanBox {
    const TAG: u64 = 0xfff8 << 48;

    fn handle(self) -> Option<AnyGc> {
        AnyGc::from_bits(self.0.checked_sub(Self::TAG)?)
    }
}

impl Trace for NanBox {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.handle().trace(tracer);
    }
}

both_layouts! { nan_boxing
    [struct Stack { #[managed(trace)] values: Vec<NanBox> }]

    #[test]
    fn keeps_boxed_handles_and_ignores_numbers() {
        let mut heap = Heap::with_config(Config::new().generation_bits(19));
        let (kept, lost) = (heap.alloc_str("kept"), heap.alloc_str("lost"));
        let bits = [1.5f64.to_bits(), NanBox::TAG | kept.to_bits(), lost.to_bits()];
        let stack = Stack { values: bits.map(NanBox).into() };
        lma_tests::assert_scanners_find(&stack, &[kept.erase()]);

        let stack = heap.alloc(stack);
        heap.collect_with(&stack);
        let unboxed = heap.view(stack).values()[1].handle().unwrap();
        assert_eq!(&heap[heap.downcast::<str>(unboxed).unwrap()], "kept");
        assert!(!heap.contains(lost));
    }
}

/// Neither `Managed` nor `Trace`.
#[derive(Debug)]
struct Foreign(#[expect(dead_code, reason = "only `Debug` reads it")] u64);

impl Sample for Foreign {
    fn sample(sampler: &mut Sampler) -> Self {
        Self(sampler.part())
    }
}

both_layouts! { skipped
    [
        struct Wrapper<T> { #[managed(skip)] foreign: T, edge: Edge }
        struct Outbox { #[managed(skip)] sender: mpsc::Sender<u8> }
    ]
    record!([] Wrapper<Foreign> { foreign, edge });

    #[test]
    fn passes_the_checks() {
        check_holder::<Wrapper<Foreign>>();
    }

    #[test]
    fn is_dropped_with_its_object() {
        let (mut heap, (sender, receiver)) = (Heap::new(), mpsc::channel());
        heap.view(heap.alloc(Outbox { sender })).sender().send(7).unwrap();
        heap.collect();
        assert_eq!(receiver.try_recv(), Ok(7));
        assert_eq!(receiver.try_recv(), Err(mpsc::TryRecvError::Disconnected));
    }
}

#[derive(Managed, Debug)]
enum Mixed {
    Skipped(#[managed(skip)] Foreign, Edge),
    Traced {
        #[managed(trace)]
        native: Native,
    },
}

variants!([] Mixed { Skipped { 0, 1 }, Traced { native } });

#[test]
fn skip_and_trace_work_in_variants() {
    assert!(lma_tests::check_enum::<Mixed>() > 0);
}

/// Its scanner forgets the second handle.
#[repr(transparent)]
struct Forgetful([Edge; 2]);

impl Trace for Forgetful {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.0[0].trace(tracer);
    }
}

// SAFETY: the descriptor is that of the only field, which the transparent struct shares.
unsafe impl Managed for Forgetful {
    const DESCRIPTOR: &'static Descriptor = &Descriptor::of::<Self>(<[Edge; 2]>::DESCRIPTOR.shape);
    type Storage = Whole;
    const OUTLINE: Contents = Contents::HANDLE;
    const INLINE: Contents = Contents::HANDLE;
    const CONTENTS: Contents = Contents::HANDLE;
}

impl Sample for Forgetful {
    fn sample(sampler: &mut Sampler) -> Self {
        Self(sampler.part())
    }
}

#[derive(Managed)]
struct Careless(#[managed(trace)] Forgetful);

impl Sample for Careless {
    fn sample(sampler: &mut Sampler) -> Self {
        Self(sampler.part())
    }
}

#[test]
fn a_wrong_scanner_fails_the_comparison_with_the_oracle() {
    let message = panic_message(check::<Forgetful>);
    assert!(message.contains("the scanner and the oracle disagree"), "{message}");
}

#[test]
fn a_wrong_scanner_that_the_oracle_relies_on_fails_too() {
    let message = panic_message(check::<Careless>);
    assert!(message.contains("both scanners are wrong"), "{message}");
}

#[test]
fn a_wrong_scanner_ends_in_an_error_and_never_in_another_object() {
    let mut heap = Heap::new();
    let [seen, missed] = [heap.alloc(1), heap.alloc(2)];
    let holder = heap.alloc(Careless(Forgetful([seen, missed])));
    heap.collect_with(&holder);
    let _successors: Vec<Gc<u8>> = (0..10_000).map(|_| heap.alloc(3)).collect();
    assert_eq!(heap[seen], 1);
    assert!(matches!(heap.get(missed), Err(Error::Stale { .. })));
}
