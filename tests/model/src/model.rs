//! The meaning of a trace, as a graph in ordered maps. It uses nothing from the collector.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use crate::trace::Target;
use crate::{Kind, LoanId, ObjectId, Op, RootId, Shape};

/// The objects that a trace may still use, and what protects them.
///
/// An object leaves at the first pause that finds no path to it, whether or not a heap would
/// collect there. So a trace is valid or not regardless of any heap's pacing.
///
/// The phases of a collection are in this order. First `reachable` closes over
/// fields and ties. The rest is garbage, to which no weak handle upgrades. Only then does
/// `protected` add what finalizers may read, so that keeps no key alive.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Model {
    pub(crate) objects: BTreeMap<ObjectId, Object>,
    pub(crate) roots: BTreeMap<RootId, Option<ObjectId>>,
    pub(crate) loans: BTreeMap<LoanId, Vec<ObjectId>>,
    garbage: BTreeMap<ObjectId, Object>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Object {
    pub shape: Shape,
    /// The fields that are not null.
    pub edges: BTreeMap<usize, ObjectId>,
    /// The value of each key, even of one that has become garbage.
    pub ties: BTreeMap<ObjectId, Option<ObjectId>>,
}

impl Model {
    /// Carries `op` out.
    ///
    /// # Errors
    ///
    /// If a precondition does not hold. Then nothing has changed.
    pub fn apply(&mut self, op: &Op) -> Result<(), String> {
        self.check(op)?;
        match *op {
            Op::New { object, shape, ref targets } => {
                let edges = (0..).zip(targets).filter_map(|(field, &to)| Some((field, to?)));
                let (edges, ties) = (edges.collect(), BTreeMap::new());
                self.objects.insert(object, Object { shape, edges, ties });
            }
            Op::Root { root, object } => _ = self.roots.insert(root, Some(object)),
            Op::Copy { root, source } => _ = self.roots.insert(root, self.roots[&source]),
            Op::Unroot { root } => _ = self.roots.remove(&root),
            Op::Load { root, object, field } => {
                self.roots.insert(root, self.objects[&object].edges.get(&field).copied());
            }
            Op::Store { object, field, target } => {
                self.objects.entry(object).and_modify(|Object { edges, .. }| match target {
                    Some(target) => _ = edges.insert(field, target),
                    None => _ = edges.remove(&field),
                });
            }
            Op::Tie { object, key, value } => {
                self.objects.entry(object).and_modify(|it| _ = it.ties.insert(key, value));
            }
            Op::Untie { object, key } => {
                self.objects.entry(object).and_modify(|it| _ = it.ties.remove(&key));
            }
            // Finalizers change nothing that a trace can name.
            Op::Watch { .. } | Op::Finalize => {}
            Op::Loan { loan, ref objects } => _ = self.loans.insert(loan, objects.clone()),
            Op::Unloan { loan } => _ = self.loans.remove(&loan),
            Op::Pause { ref extra, .. } => {
                let reached = self.reachable(extra);
                let lost = self.objects.extract_if(.., |object, _| !reached.contains(object));
                self.garbage.extend(lost);
            }
        }
        Ok(())
    }

    /// The objects that roots, loans and `extra` lead to, by fields and by ties whose keys they
    /// lead to.
    pub(crate) fn reachable(&self, extra: &[ObjectId]) -> BTreeSet<ObjectId> {
        let held = self.roots.values().flatten().chain(self.loans.values().flatten());
        let starts: Vec<_> = held.chain(extra).copied().collect();
        let mut reached = BTreeSet::new();
        loop {
            let next = self.closure(starts.clone(), |key| reached.contains(key));
            if next == reached {
                return reached;
            }
            reached = next;
        }
    }

    /// The garbage that the finalizers of the `candidates` may read.
    pub(crate) fn protected(&self, candidates: Vec<ObjectId>) -> BTreeSet<ObjectId> {
        let is_alive = |object: &_| self.objects.contains_key(object);
        let mut protected = self.closure(candidates, is_alive);
        protected.retain(|object| !is_alive(object));
        protected
    }

    /// All that `pending` leads to, if those keys count as alive.
    fn closure(
        &self,
        mut pending: Vec<ObjectId>,
        is_alive: impl Fn(&ObjectId) -> bool,
    ) -> BTreeSet<ObjectId> {
        let mut reached = BTreeSet::new();
        while let Some(name) = pending.pop() {
            if reached.insert(name) {
                let object = self.objects.get(&name).unwrap_or_else(|| &self.garbage[&name]);
                let ties = object.ties.iter().filter(|(key, _)| is_alive(key));
                pending.extend(object.edges.values().chain(ties.flat_map(|(_, value)| value)));
            }
        }
        reached
    }

    /// The preconditions of `op`.
    pub(crate) fn check(&self, op: &Op) -> Result<(), String> {
        match *op {
            Op::New { object, shape, ref targets } => {
                let taken =
                    self.objects.contains_key(&object) || self.garbage.contains_key(&object);
                ensure!(!taken, "the name {object} has been used before");
                let (given, fields) = (targets.len(), shape.fields());
                ensure!(given <= fields, "a `{shape}` has {fields} fields, not {given}");
                let is_other = |&&target: &_| target != object || !shape.kind.is_struct();
                self.usable(targets.iter().flatten().filter(is_other))
            }
            Op::Root { root, object } => self.vacant(root).and(self.usable([&object])),
            Op::Copy { root, source } => self.vacant(root).and(self.held(source)),
            Op::Unroot { root } => self.held(root),
            Op::Load { root, object, field } => self.vacant(root).and(self.has(object, field)),
            Op::Store { object, field, target } => {
                self.has(object, field).and(self.usable(&target))
            }
            Op::Tie { object, key, value } => self.can_tie(object, key, value),
            Op::Untie { object, key } => self.can_tie(object, key, None),
            Op::Watch { object } => self.usable([&object]),
            Op::Finalize => Ok(()),
            Op::Loan { loan, ref objects } => {
                ensure!(!self.loans.contains_key(&loan), "the loan {loan} exists already");
                self.usable(objects)
            }
            Op::Unloan { loan } => {
                ensure!(self.loans.contains_key(&loan), "there is no loan {loan}");
                Ok(())
            }
            Op::Pause { ref extra, .. } => self.usable(extra),
        }
    }

    fn usable<'a>(&self, objects: impl IntoIterator<Item = &'a ObjectId>) -> Result<(), String> {
        for object in objects {
            ensure!(
                !self.garbage.contains_key(object),
                "{object} may have been freed: nothing led to it at an earlier safepoint"
            );
            ensure!(self.objects.contains_key(object), "there is no object {object}");
        }
        Ok(())
    }

    fn has(&self, object: ObjectId, field: usize) -> Result<(), String> {
        self.usable([&object])?;
        let shape = self.objects[&object].shape;
        ensure!(field < shape.fields(), "{object} is a `{shape}`, which has no field {field}");
        Ok(())
    }

    fn can_tie(
        &self,
        object: ObjectId,
        key: ObjectId,
        value: Option<ObjectId>,
    ) -> Result<(), String> {
        self.usable([&object, &key].into_iter().chain(&value))?;
        let shape = self.objects[&object].shape;
        ensure!(shape.kind.has_ties(), "{object} is a `{shape}`, which has no ties");
        ensure!(
            shape.kind != Kind::Weaks || value.is_none(),
            "the ties of a `{shape}` have no values"
        );
        Ok(())
    }

    fn vacant(&self, root: RootId) -> Result<(), String> {
        ensure!(!self.roots.contains_key(&root), "the root {root} exists already");
        Ok(())
    }

    fn held(&self, root: RootId) -> Result<(), String> {
        ensure!(self.roots.contains_key(&root), "there is no root {root}");
        Ok(())
    }
}

/// One line for each object: its name, its type, the fields that are not null, and the ties whose
/// keys are not garbage.
impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, Object { shape, edges, ties }) in &self.objects {
            write!(f, "{name} {shape}")?;
            edges.iter().try_for_each(|(field, target)| write!(f, " {field}={target}"))?;
            for (key, &value) in ties.iter().filter(|(key, _)| self.objects.contains_key(key)) {
                write!(f, " {key}={}", Target(value))?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}
