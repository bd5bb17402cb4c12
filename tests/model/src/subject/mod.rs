//! The heap under test, with the names that a trace gives to its handles, roots and loans.

mod audit;
mod parts;
mod specimens;

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

pub use audit::{Census, Garbage};
use lma_gc::{AnyGc, Error, Heap, Loan, LoanSet, Root};
pub use specimens::Host;
use specimens::{Contents, Edge, Reader, Seed};

use crate::{LoanId, ObjectId, Op, Pause, RootId, Shape};

/// A heap, or one thread's mutator of it, in the hands of one run of a trace.
pub struct Subject<'a, S: Host> {
    pub heap: &'a mut Heap<S>,
    pub names: &'a mut Names,
}

/// What one run of a trace has made. It may outlive the heap, and move between threads.
#[derive(Default)]
pub struct Names {
    /// Tells its objects from those of the other runs on the heap.
    run: u32,
    /// Every object that was ever made.
    objects: BTreeMap<ObjectId, Object>,
    roots: BTreeMap<RootId, Option<Root<dyn Any>>>,
    loans: BTreeMap<LoanId, Lent>,
}

struct Object {
    gc: AnyGc,
    seed: Seed,
    /// Whether an audit has found its handle stale.
    dead: bool,
    /// The finalizers that it was given, and those of them that have run.
    finalizers: usize,
    finalized: Arc<AtomicUsize>,
}

struct Lent {
    ticket: Ticket,
    /// Where each object lay when the loan began.
    addresses: Vec<[usize; 2]>,
}

enum Ticket {
    One(Loan<dyn Any>),
    Set(LoanSet<dyn Any>),
}

impl Names {
    pub fn of_run(run: u32) -> Self {
        Self { run, ..Self::default() }
    }
}

impl<S: Host> Subject<'_, S> {
    /// Carries out an operation whose preconditions hold.
    pub fn apply(&mut self, op: &Op) -> Result<(), Error> {
        match *op {
            Op::New { object, shape, ref targets } => self.create(object, shape, targets)?,
            Op::Root { root, object } => self.root(root, Some(self.gc(object)))?,
            Op::Copy { root, source } => {
                _ = self.names.roots.insert(root, self.names.roots[&source].clone())
            }
            Op::Unroot { root } => _ = self.names.roots.remove(&root),
            Op::Load { root, object, field } => self.root(root, self.read(object)?.edges[field])?,
            Op::Store { object, field, target } => {
                let Object { gc, seed, .. } = &self.names.objects[&object];
                let edge = target.map(|target| self.gc(target));
                (S::specimen(seed.shape).store)(self.heap, *gc, field, edge)?;
            }
            Op::Tie { object, key, value } => {
                self.tie(object, key, Some(value.map(|value| self.gc(value))))?;
            }
            Op::Untie { object, key } => self.tie(object, key, None)?,
            Op::Watch { object } => self.watch(object)?,
            Op::Finalize => _ = self.heap.run_finalizers(),
            Op::Loan { loan, ref objects } => self.lend(loan, objects)?,
            Op::Unloan { loan } => _ = self.names.loans.remove(&loan),
            Op::Pause { call, ref extra } => {
                let extra = self.gcs(extra);
                let extra = S::roots(&extra);
                match call {
                    Pause::Safepoint => self.heap.safepoint_with(extra),
                    Pause::Collect => S::verdict(self.heap.collect_with(extra))?,
                    Pause::Compact => _ = self.heap.compact_with(extra)?,
                    Pause::Slices(count) => {
                        _ = (0..count).any(|_| self.heap.collect_for_with(Duration::ZERO, extra));
                    }
                    Pause::CollectYoung => S::verdict(self.heap.collect_young_with(extra))?,
                    Pause::Reserve(bytes) => self.heap.reserve_with(bytes, extra)?,
                }
            }
        }
        Ok(())
    }

    fn create(
        &mut self,
        object: ObjectId,
        shape: Shape,
        targets: &[Option<ObjectId>],
    ) -> Result<(), Error> {
        let number = u64::from(self.names.run) << 32 | u64::from(object.0);
        let seed = Seed { number, shape, drops: Arc::default() };
        let edges = |own: Edge| {
            let mut edges = vec![None; shape.fields()];
            for (edge, target) in edges.iter_mut().zip(targets) {
                *edge = if *target == Some(object) { own } else { target.map(|to| self.gc(to)) };
            }
            edges
        };
        let cyclic = targets.contains(&Some(object));
        let gc = (S::specimen(shape).create)(self.heap, &seed, cyclic, &edges)?;
        let made = Object { gc, seed, dead: false, finalizers: 0, finalized: Arc::default() };
        self.names.objects.insert(object, made);
        Ok(())
    }

    fn tie(&self, object: ObjectId, key: ObjectId, value: Option<Edge>) -> Result<(), Error> {
        let Object { gc, seed, .. } = &self.names.objects[&object];
        (S::specimen(seed.shape).tie)(self.heap, *gc, self.gc(key), value)
    }

    /// The finalizer may run on another run's thread, so it reports a fault by a panic.
    fn watch(&mut self, name: ObjectId) -> Result<(), Error> {
        let object = self.names.objects.get_mut(&name).expect("the model has it");
        let (seed, finalized) = (object.seed.clone(), Arc::clone(&object.finalized));
        S::watch(self.heap, object.gc, move |dead, gc| {
            assert!(dead.heap().try_root(gc).is_err(), "the finalizer of {name} has rooted it");
            let reader = Reader::Finalizer(dead);
            let found = (S::specimen(seed.shape).read)(&reader, gc, &seed).unwrap();
            let values = found.ties.iter().map(|(_, value)| value);
            let mut children = found.edges.iter().chain(values).flatten();
            assert!(
                found.payload_is_intact && children.all(|&child| reader.can_read(child)),
                "the finalizer of {name} cannot read all that it holds"
            );
            finalized.fetch_add(1, Relaxed);
        })?;
        object.finalizers += 1;
        Ok(())
    }

    fn root(&mut self, root: RootId, edge: Edge) -> Result<(), Error> {
        self.names.roots.insert(root, edge.map(|gc| self.heap.try_root(gc)).transpose()?);
        Ok(())
    }

    fn lend(&mut self, loan: LoanId, objects: &[ObjectId]) -> Result<(), Error> {
        let ticket = match self.gcs(objects)[..] {
            [gc] => Ticket::One(self.heap.try_loan(gc)?),
            ref gcs => Ticket::Set(self.heap.try_loan_all(gcs)?),
        };
        self.names.loans.insert(loan, Lent { ticket, addresses: self.addresses(objects)? });
        Ok(())
    }

    fn addresses(&self, objects: &[ObjectId]) -> Result<Vec<[usize; 2]>, Error> {
        objects.iter().map(|&object| Ok(self.read(object)?.addresses)).collect()
    }

    fn read(&self, object: ObjectId) -> Result<Contents, Error> {
        let Object { gc, seed, .. } = &self.names.objects[&object];
        (S::specimen(seed.shape).read)(&Reader::Program(self.heap), *gc, seed)
    }

    fn gc(&self, object: ObjectId) -> AnyGc {
        self.names.objects[&object].gc
    }

    pub fn gcs(&self, objects: &[ObjectId]) -> Vec<AnyGc> {
        objects.iter().map(|&object| self.gc(object)).collect()
    }
}
