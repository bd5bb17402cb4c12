//! Makes random values and objects, and keeps a model of the graph that they form.

use std::any::Any;
use std::collections::{BTreeMap, BTreeSet};
use std::ptr;

use fastrand::Rng;
use lma_gc::layout::{Access, oracle};
use lma_gc::{AnyGc, Gc, Heap, Managed, Trace, for_each_handle};

/// How many optional parts one value may have, counting those of the objects that it leads to.
const FUEL: usize = 24;

/// A type with random values.
pub trait Sample: Sized {
    /// Makes a value. It must hold each handle that it takes from the sampler once, and no other.
    fn sample(sampler: &mut Sampler) -> Self;
}

/// A heap, a source of random values for it, and the edges that its objects ought to have.
pub struct Sampler {
    /// Where the targets of handles are allocated.
    pub heap: Heap,
    /// For plain data.
    pub rng: Rng,
    fuel: usize,
    /// The handles in each value that is being made, innermost last.
    planted: Vec<Vec<AnyGc>>,
    edges: BTreeMap<AnyGc, Vec<AnyGc>>,
}

impl Default for Sampler {
    fn default() -> Self {
        let rng = Rng::with_seed(env!("LMA_TYPES_SEED").parse().unwrap());
        Self { heap: Heap::new(), rng, fuel: 0, planted: Vec::new(), edges: BTreeMap::new() }
    }
}

impl Sampler {
    /// A part of the value that is being made.
    pub fn part<T: Sample>(&mut self) -> T {
        T::sample(self)
    }

    /// A number below `bound`. It is 0 once the fuel is spent, so that recursive types end.
    pub fn choose(&mut self, bound: usize) -> usize {
        self.fuel = self.fuel.saturating_sub(1);
        if self.fuel == 0 { 0 } else { self.rng.usize(..bound) }
    }

    /// A few parts.
    pub fn parts<T: Sample>(&mut self) -> Vec<T> {
        let mut parts = Vec::new();
        for _ in 0..self.choose(5) {
            parts.push(self.part());
        }
        parts
    }

    /// A whole value and its handles, on which both scanners have agreed.
    pub fn value<T: Sample + Managed>(&mut self) -> (T, Vec<AnyGc>) {
        if self.planted.is_empty() {
            self.fuel = FUEL;
        }
        self.planted.push(Vec::new());
        let value = self.part();
        let handles = self.planted.pop().unwrap();
        assert_scanners_find(&value, &handles);
        (value, handles)
    }

    /// A new object.
    pub fn object<T: Sample + Managed>(&mut self) -> Gc<T> {
        let (value, handles) = self.value();
        let gc = self.heap.alloc(value);
        self.record(gc.erase(), handles);
        gc
    }

    /// Says which handles `object` holds from now on.
    pub fn record(&mut self, object: AnyGc, handles: Vec<AnyGc>) {
        self.edges.insert(object, handles);
    }

    /// The handles that `object` holds, in the order in which they were made.
    pub fn edges(&self, object: AnyGc) -> &[AnyGc] {
        &self.edges[&object]
    }

    /// `roots` and all that they lead to, by the model.
    pub fn reachable(&self, roots: &[AnyGc]) -> BTreeSet<AnyGc> {
        let (mut reached, mut pending) = (BTreeSet::new(), roots.to_vec());
        while let Some(object) = pending.pop() {
            if reached.insert(object) {
                pending.extend(self.edges(object));
            }
        }
        reached
    }

    /// Collects, and checks that exactly what `roots` lead to is left, in a sound heap.
    pub fn collect(&mut self, roots: &[AnyGc]) {
        let expected = self.reachable(roots);
        let _roots: Vec<_> = roots.iter().map(|&root| self.heap.root(root)).collect();
        self.heap.collect();
        assert_eq!(self.heap.iter::<dyn Any>().collect::<BTreeSet<_>>(), expected, "survivors");
        let verified = self.heap.verify().unwrap();
        assert_eq!(verified.reachable_objects, expected.len(), "what the oracle reaches");
        self.edges.retain(|object, _| expected.contains(object));
    }

    fn plant<T: ?Sized>(&mut self, gc: Gc<T>) -> Gc<T> {
        self.planted.last_mut().expect("a value is being made").push(gc.erase());
        gc
    }
}

impl<T: Sample + Managed> Sample for Gc<T> {
    fn sample(sampler: &mut Sampler) -> Self {
        let gc = sampler.object();
        sampler.plant(gc)
    }
}

impl<T: Sample + Managed> Sample for Gc<[T]> {
    fn sample(sampler: &mut Sampler) -> Self {
        let (mut elements, handles) = sampler.value::<Vec<T>>();
        let gc = sampler.heap.alloc_slice_from_fn(elements.len(), |_| elements.remove(0));
        sampler.record(gc.erase(), handles);
        sampler.plant(gc)
    }
}

impl Sample for Gc<str> {
    fn sample(sampler: &mut Sampler) -> Self {
        let text: String = sampler.part();
        let gc = sampler.heap.alloc_str(&text);
        sampler.record(gc.erase(), Vec::new());
        sampler.plant(gc)
    }
}

impl Sample for AnyGc {
    fn sample(sampler: &mut Sampler) -> Self {
        if sampler.rng.bool() {
            sampler.part::<Gc<u8>>().erase()
        } else {
            sampler.part::<Gc<str>>().erase()
        }
    }
}

/// A decoy: the bits of a live handle, which a precise collector must not follow.
impl Sample for u64 {
    fn sample(sampler: &mut Sampler) -> Self {
        sampler.heap.alloc_str("decoy").to_bits()
    }
}

/// The handles that the scanner of `value` reports, in order.
fn scanned(value: &dyn Trace) -> Vec<AnyGc> {
    let mut handles = Vec::new();
    for_each_handle(value, |gc| handles.push(gc)).unwrap();
    handles
}

/// Checks that the scanner and the oracle each report just these handles, in any order.
pub fn assert_scanners_find<T: Managed>(value: &T, expected: &[AnyGc]) {
    let mut by_oracle = Vec::new();
    let mut visit = |slot: oracle::Slot<'_>| by_oracle.extend(AnyGc::from_bits(slot.bits));
    // SAFETY: this is the value's own descriptor, and the value is borrowed throughout.
    unsafe {
        oracle::scan_value(T::DESCRIPTOR, ptr::from_ref(value).cast(), Access::Shared, &mut visit)
    }
    .unwrap();
    let name = (T::DESCRIPTOR.name)();
    let (by_scanner, by_oracle) = (sorted(scanned(value)), sorted(by_oracle));
    assert_eq!(by_scanner, by_oracle, "the scanner and the oracle disagree on `{name}`");
    assert_eq!(by_scanner, sorted(expected.to_vec()), "both scanners are wrong about `{name}`");
}

fn sorted(mut handles: Vec<AnyGc>) -> Vec<AnyGc> {
    handles.sort_unstable();
    handles
}
