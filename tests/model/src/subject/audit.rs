//! Holds the heap against the model.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering::Relaxed;

use lma_gc::Root;

use super::{Host, Lent, Names, Object, Subject, Ticket};
use crate::{Kind, Model, ObjectId};

/// What an audit demands of the objects that the model has given up. Those that a finalizer
/// may yet read die with the rest, and are freed later.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Garbage {
    /// They may have been freed, since a pause need not collect everything.
    MayRemain,
    /// They have been freed, though another thread may still be running their destructors.
    IsDead,
    /// They have been freed, and their destructors have run.
    IsGone,
}

/// What the last audits found, in the terms of a heap's counters.
#[derive(Debug, Default)]
pub struct Census {
    pub made: usize,
    /// The objects that are alive, or that a finalizer may yet read.
    pub kept: usize,
    pub watching_finalizers: usize,
    pub queued_finalizers: usize,
}

impl<S: Host> Subject<'_, S> {
    /// Checks every object, root and loan that this run has ever made. It has no safepoint.
    pub fn audit(&mut self, model: &Model, garbage: Garbage) -> Result<(), String> {
        self.audit_lives(model, garbage)?;
        self.audit_contents(model)?;
        self.audit_protections(model)
    }

    fn audit_lives(&mut self, model: &Model, garbage: Garbage) -> Result<(), String> {
        let protected = self.names.protected(model);
        for (name, object) in &mut self.names.objects {
            let (needed, drops) = (model.objects.contains_key(name), object.drops());
            if self.heap.contains(object.gc) {
                ensure!(!object.dead, "the handle of {name} was stale, and resolves again");
                ensure!(needed || garbage == Garbage::MayRemain, "{name} should be dead");
                ensure!(drops == 0, "{name} is alive, but has been dropped");
                ensure!(
                    object.unfinalized() == object.finalizers,
                    "{name} is alive, but finalized"
                );
                continue;
            }
            ensure!(!needed, "{name} should be alive, but is dead");
            let due = if protected.contains(name) { 0 } else { object.destructors() };
            let pending = drops == 0 && garbage != Garbage::IsGone;
            ensure!(drops == due || pending, "{name} was dropped {drops} times, not {due}");
            object.dead = true;
        }
        Ok(())
    }

    fn audit_contents(&self, model: &Model) -> Result<(), String> {
        for (&name, object) in &model.objects {
            let found = self.read(name).map_err(|error| format!("cannot read {name}: {error}"))?;
            ensure!(found.payload_is_intact, "the payload of {name} has changed");
            let mut edges = vec![None; object.shape.fields()];
            object.edges.iter().for_each(|(&field, &to)| edges[field] = Some(self.gc(to)));
            ensure!(found.edges == edges, "the fields of {name} have changed");

            // A tie lasts exactly as long as its key, even one that is garbage but not yet dead.
            let ties =
                object.ties.iter().map(|(&key, value)| (self.gc(key), value.map(|to| self.gc(to))));
            let ties: BTreeSet<_> = ties.filter(|(key, _)| self.heap.contains(*key)).collect();
            let mut values = ties.iter().filter_map(|(_, value)| *value);
            ensure!(values.all(|value| self.heap.contains(value)), "{name} has lost a value");
            ensure!(BTreeSet::from_iter(found.ties) == ties, "the ties of {name} have changed");
        }
        Ok(())
    }

    fn audit_protections(&self, model: &Model) -> Result<(), String> {
        for (name, target) in &model.roots {
            let found = self.names.roots[name].as_ref().map(Root::gc);
            ensure!(found == target.map(|to| self.gc(to)), "{name} holds the wrong object");
        }
        for (name, objects) in &model.loans {
            let Lent { ticket, addresses } = &self.names.loans[name];
            let found: Vec<_> = match ticket {
                Ticket::One(loan) => vec![loan.gc()],
                Ticket::Set(set) => set.iter().map(|loan| loan.gc()).collect(),
            };
            ensure!(found == self.gcs(objects), "{name} holds the wrong objects");
            ensure!(self.addresses(objects).as_ref() == Ok(addresses), "an object of {name} moved");
        }
        Ok(())
    }
}

impl Names {
    /// Adds what the last audit found to `census`.
    pub fn count(&self, model: &Model, census: &mut Census) {
        let protected = self.protected(model);
        for (name, object) in &self.objects {
            census.made += 1;
            census.kept += usize::from(!object.dead || protected.contains(name));
            match object.dead {
                true => census.queued_finalizers += object.unfinalized(),
                false => census.watching_finalizers += object.finalizers,
            }
        }
    }

    /// Which finalizers have run depends on when the heap collected, so the model is told.
    fn protected(&self, model: &Model) -> BTreeSet<ObjectId> {
        let watched = self.objects.iter().filter(|(_, object)| object.unfinalized() > 0);
        model.protected(watched.map(|(&name, _)| name).collect())
    }

    /// Checks that each destructor has run once, when the heap has been dropped.
    pub fn audit_destructors(&self) -> Result<(), String> {
        self.objects.iter().try_for_each(|(name, object)| {
            let drops = object.drops();
            ensure!(drops == object.destructors(), "{name} was dropped {drops} times in all");
            Ok(())
        })
    }
}

impl Object {
    /// Panics if more finalizers have run than it was given.
    fn unfinalized(&self) -> usize {
        self.finalizers.strict_sub(self.finalized.load(Relaxed))
    }

    fn drops(&self) -> u32 {
        self.seed.drops.load(Relaxed)
    }

    fn destructors(&self) -> u32 {
        (self.seed.shape.kind == Kind::Guard).into()
    }
}
