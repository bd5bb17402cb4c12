//! The generated scanners against the oracle, and against scanners written by hand.
//!
//! `cargo bench -p lma-benches --bench scanners`. Each type is scanned as a value, where all three
//! make one indirect call for each handle, and in full collections, which the oracle cannot run.

mod comparison;

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, DefaultHasher};

use lma_gc::layout::{Access, oracle};
use lma_gc::{Gc, Heap, Managed, Trace, Tracer, for_each_handle};

use comparison::Suite;

/// Few enough to stay in the cache, so that the cost of the code shows.
const OBJECTS: usize = 2000;
const THRICE_AS_FAST: Option<f64> = Some(1.0 / 3.0);
const WITHIN_5_PERCENT: Option<f64> = Some(1.05);

type Leaf = Gc<u64>;

trait Specimen: Managed {
    fn sample(sampler: &mut Sampler) -> Self;

    /// What an expert would write: it reports what the generated scanner does, buffers included,
    /// and calls `trace` on handles only.
    fn trace_by_hand(&self, tracer: &mut Tracer<'_>);
}

/// Makes the same random choices for every heap.
struct Sampler {
    leaves: Vec<Leaf>,
    state: u64,
}

impl Sampler {
    fn below(&mut self, bound: usize) -> usize {
        self.state = self.state.wrapping_mul(6364136223846793005).wrapping_add(1);
        (self.state >> 33) as usize % bound
    }

    fn leaf(&mut self) -> Leaf {
        let index = self.below(self.leaves.len());
        self.leaves[index]
    }

    /// Up to `most` items.
    fn several<T, C: FromIterator<T>>(&mut self, most: usize, item: impl Fn(&mut Self) -> T) -> C {
        (0..self.below(most + 1)).map(|_| item(self)).collect()
    }
}

fn samples<T: Specimen>(heap: &Heap) -> Vec<T> {
    let leaves = (0..OBJECTS as u64).map(|value| heap.alloc(value)).collect();
    let mut sampler = Sampler { leaves, state: 0 };
    (0..OBJECTS).map(|_| T::sample(&mut sampler)).collect()
}

#[inline(always)]
fn trace_optional(handle: Option<Leaf>, tracer: &mut Tracer<'_>) {
    if let Some(handle) = handle {
        handle.trace(tracer);
    }
}

#[inline(always)]
fn trace_vec<T: Specimen>(items: &Vec<T>, tracer: &mut Tracer<'_>) {
    tracer.report_buffer(items.capacity() * size_of::<T>());
    items.iter().for_each(|item| item.trace_by_hand(tracer));
}

/// A flat struct: a node of a document.
#[derive(Managed)]
struct Element {
    tag: Leaf,
    parent: Option<Leaf>,
    first_child: Option<Leaf>,
    next_sibling: Option<Leaf>,
    bounds: [f32; 4],
    flags: u32,
}

impl Specimen for Element {
    fn sample(sampler: &mut Sampler) -> Self {
        let [parent, first_child, next_sibling] =
            [(); 3].map(|()| (sampler.below(4) > 0).then(|| sampler.leaf()));
        Self { tag: sampler.leaf(), parent, first_child, next_sibling, bounds: [0.0; 4], flags: 0 }
    }

    #[inline(always)]
    fn trace_by_hand(&self, tracer: &mut Tracer<'_>) {
        self.tag.trace(tracer);
        trace_optional(self.parent, tracer);
        trace_optional(self.first_child, tracer);
        trace_optional(self.next_sibling, tracer);
    }
}

#[derive(Managed)]
enum Value {
    Nil,
    Int(i64),
    Float(f64),
    Object(Leaf),
    Method { receiver: Leaf, code: Leaf },
}

impl Specimen for Value {
    fn sample(sampler: &mut Sampler) -> Self {
        match sampler.below(8) {
            0 => Self::Nil,
            1 | 2 => Self::Int(1),
            3 => Self::Float(1.0),
            4 => Self::Method { receiver: sampler.leaf(), code: sampler.leaf() },
            _ => Self::Object(sampler.leaf()),
        }
    }

    #[inline(always)]
    fn trace_by_hand(&self, tracer: &mut Tracer<'_>) {
        match self {
            Self::Nil | Self::Int(_) | Self::Float(_) => {}
            Self::Object(object) => object.trace(tracer),
            Self::Method { receiver, code } => {
                receiver.trace(tracer);
                code.trace(tracer);
            }
        }
    }
}

/// A vector of enums: an interpreter's frame.
#[derive(Managed)]
struct Frame {
    parent: Option<Leaf>,
    slots: Vec<Value>,
}

impl Specimen for Frame {
    fn sample(sampler: &mut Sampler) -> Self {
        Self { parent: Some(sampler.leaf()), slots: sampler.several(16, Value::sample) }
    }

    #[inline(always)]
    fn trace_by_hand(&self, tracer: &mut Tracer<'_>) {
        trace_optional(self.parent, tracer);
        trace_vec(&self.slots, tracer);
    }
}

/// Boxes and vectors within each other: a syntax tree.
#[derive(Managed)]
enum Expression {
    Constant(Value),
    Variable { name: String, scope: Leaf },
    Call { callee: Box<Expression>, arguments: Vec<Expression> },
}

impl Expression {
    fn of_depth(sampler: &mut Sampler, depth: usize) -> Self {
        let part = |sampler: &mut Sampler| Self::of_depth(sampler, depth - 1);
        match sampler.below(if depth == 0 { 2 } else { 6 }) {
            0 => Self::Constant(Value::sample(sampler)),
            1 => Self::Variable { name: "name".into(), scope: sampler.leaf() },
            _ => {
                Self::Call { callee: Box::new(part(sampler)), arguments: sampler.several(2, part) }
            }
        }
    }
}

impl Specimen for Expression {
    fn sample(sampler: &mut Sampler) -> Self {
        Self::of_depth(sampler, 3)
    }

    fn trace_by_hand(&self, tracer: &mut Tracer<'_>) {
        match self {
            Self::Constant(value) => value.trace_by_hand(tracer),
            Self::Variable { name, scope } => {
                tracer.report_buffer(name.capacity());
                scope.trace(tracer);
            }
            Self::Call { callee, arguments } => {
                tracer.report_buffer(size_of::<Self>());
                callee.trace_by_hand(tracer);
                trace_vec(arguments, tracer);
            }
        }
    }
}

/// A map: a script's object. Its hasher has no random seed, so that counts repeat.
#[derive(Managed)]
struct Table {
    prototype: Option<Leaf>,
    properties: HashMap<u32, Value, BuildHasherDefault<DefaultHasher>>,
}

impl Specimen for Table {
    fn sample(sampler: &mut Sampler) -> Self {
        let property = |sampler: &mut Sampler| (sampler.below(1000) as u32, Value::sample(sampler));
        Self { prototype: Some(sampler.leaf()), properties: sampler.several(12, property) }
    }

    #[inline(always)]
    fn trace_by_hand(&self, tracer: &mut Tracer<'_>) {
        trace_optional(self.prototype, tracer);
        tracer.report_buffer(self.properties.capacity() * size_of::<(u32, Value)>());
        self.properties.values().for_each(|value| value.trace_by_hand(tracer));
    }
}

/// Gives a specimen, or a vector of them, the hand-written scanner.
struct ByHand<T>(T);

impl<T: Specimen> Trace for ByHand<T> {
    #[inline(always)]
    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.0.trace_by_hand(tracer);
    }
}

impl<T: Specimen> Trace for ByHand<Vec<T>> {
    #[inline(always)]
    fn trace(&self, tracer: &mut Tracer<'_>) {
        trace_vec(&self.0, tracer);
    }
}

/// The way that a hand-written scanner gets into a heap.
#[derive(Managed)]
struct Holder<T>(#[managed(trace)] ByHand<T>);

fn scan(value: &impl Trace) -> u64 {
    let mut sum = 0u64;
    for_each_handle(value, |gc| sum = sum.wrapping_add(gc.to_bits())).expect("nothing is locked");
    sum
}

fn scan_with_oracle<T: Managed>(value: &T) -> u64 {
    let mut sum = 0u64;
    let mut visit = |slot: oracle::Slot<'_>| sum = sum.wrapping_add(slot.bits);
    let address = std::ptr::from_ref(value).cast();
    // SAFETY: the descriptor is that of the value's type, and the value stays borrowed.
    unsafe { oracle::scan_value(T::DESCRIPTOR, address, Access::Shared, &mut visit) }
        .expect("nothing is locked");
    sum
}

fn by_value<T: Specimen>(suite: &mut Suite, shape: &str) {
    let group = &format!("{shape}, by value");
    // All three scan the same memory.
    let values = &*Box::leak(Box::new(ByHand(samples::<T>(&Heap::new()))));
    let generated = suite.case(group, "generated", OBJECTS, || scan(&values.0));
    let by_hand = suite.case(group, "by hand", OBJECTS, move || scan(values));
    let oracle = suite.case(group, "oracle", OBJECTS, || scan_with_oracle(&values.0));
    suite.compare(generated, oracle, THRICE_AS_FAST);
    suite.compare(generated, by_hand, WITHIN_5_PERCENT);
}

/// A routine that collects a heap in which each sample is an object, and counts the survivors.
fn collection<T: Specimen, O: Managed>(object: fn(T) -> O) -> impl FnMut() -> u64 {
    let mut heap = Heap::new();
    let objects: Vec<_> = samples(&heap).into_iter().map(|it| heap.alloc(object(it))).collect();
    move || {
        heap.collect_with(&objects);
        heap.stats().live_objects as u64
    }
}

fn collected<T: Specimen>(suite: &mut Suite, shape: &str) {
    let group = &format!("{shape}, collected");
    let generated = suite.case(group, "generated", OBJECTS, collection(|it: T| it));
    let by_hand = suite.case(group, "by hand", OBJECTS, collection(|it: T| Holder(ByHand(it))));
    suite.compare(generated, by_hand, WITHIN_5_PERCENT);
}

fn both_ways<T: Specimen>(suite: &mut Suite, shape: &str) {
    by_value::<T>(suite, shape);
    collected::<T>(suite, shape);
}

fn main() {
    let mut suite = Suite::default();
    both_ways::<Element>(&mut suite, "flat");
    both_ways::<Frame>(&mut suite, "enums");
    both_ways::<Expression>(&mut suite, "nested");
    both_ways::<Table>(&mut suite, "map");
    suite.run();
}
