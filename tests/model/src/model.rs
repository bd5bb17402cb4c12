//! The meaning of a trace, as a graph in ordered maps. It uses nothing from the collector.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use crate::{LoanId, ObjectId, Op, RootId, Shape};

/// The objects that a trace may still use, and what protects them.
///
/// An object leaves at the first pause that finds no path to it, whether or not a heap would collect
/// there. So a trace is valid or not regardless of any heap's pacing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Model {
    pub(crate) objects: BTreeMap<ObjectId, Object>,
    pub(crate) roots: BTreeMap<RootId, Option<ObjectId>>,
    pub(crate) loans: BTreeMap<LoanId, Vec<ObjectId>>,
    garbage: BTreeSet<ObjectId>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Object {
    pub shape: Shape,
    /// The fields that are not null.
    pub edges: BTreeMap<usize, ObjectId>,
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
                self.objects.insert(object, Object { shape, edges: edges.collect() });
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
            Op::Loan { loan, ref objects } => _ = self.loans.insert(loan, objects.clone()),
            Op::Unloan { loan } => _ = self.loans.remove(&loan),
            Op::Pause { ref extra, .. } => {
                let reached = self.reachable(extra);
                let lost = self.objects.extract_if(.., |object, _| !reached.contains(object));
                self.garbage.extend(lost.map(|(object, _)| object));
            }
        }
        Ok(())
    }

    /// The objects that roots, loans and `extra` lead to.
    pub(crate) fn reachable(&self, extra: &[ObjectId]) -> BTreeSet<ObjectId> {
        let protected = self.roots.values().flatten().chain(self.loans.values().flatten());
        let mut pending: Vec<_> = protected.chain(extra).collect();
        let mut reached = BTreeSet::new();
        while let Some(object) = pending.pop() {
            if reached.insert(*object) {
                pending.extend(self.objects[object].edges.values());
            }
        }
        reached
    }

    /// The preconditions of `op`.
    pub(crate) fn check(&self, op: &Op) -> Result<(), String> {
        match *op {
            Op::New { object, shape, ref targets } => {
                let taken = self.objects.contains_key(&object) || self.garbage.contains(&object);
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
                !self.garbage.contains(object),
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

    fn vacant(&self, root: RootId) -> Result<(), String> {
        ensure!(!self.roots.contains_key(&root), "the root {root} exists already");
        Ok(())
    }

    fn held(&self, root: RootId) -> Result<(), String> {
        ensure!(self.roots.contains_key(&root), "there is no root {root}");
        Ok(())
    }
}

/// One line for each object: its name, its type, and the fields that are not null.
impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, Object { shape, edges }) in &self.objects {
            write!(f, "{name} {shape}")?;
            edges.iter().try_for_each(|(field, target)| write!(f, " {field}={target}"))?;
            writeln!(f)?;
        }
        Ok(())
    }
}
