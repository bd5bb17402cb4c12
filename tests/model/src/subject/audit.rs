//! Holds the heap against the model.

use std::sync::atomic::Ordering::Relaxed;

use lma_gc::Root;

use super::{Host, Lent, Names, Object, Subject, Ticket};
use crate::{Kind, Model};

/// What an audit demands of the objects that the model has given up.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Garbage {
    /// They may have been freed, since a pause need not collect everything.
    MayRemain,
    /// They have been freed, though another thread may still be running their destructors.
    IsDead,
    /// They have been freed, and their destructors have run.
    IsGone,
}

impl<S: Host> Subject<'_, S> {
    /// Checks every object, root and loan that this run has ever made. It has no safepoint.
    pub fn audit(&mut self, model: &Model, garbage: Garbage) -> Result<(), String> {
        self.audit_lives(model, garbage)?;
        self.audit_contents(model)?;
        self.audit_protections(model)
    }

    fn audit_lives(&mut self, model: &Model, garbage: Garbage) -> Result<(), String> {
        for (name, object) in &mut self.names.objects {
            let (needed, drops) = (model.objects.contains_key(name), object.drops());
            if self.heap.contains(object.gc) {
                ensure!(!object.freed, "the handle of {name} was stale, and resolves again");
                ensure!(needed || garbage == Garbage::MayRemain, "{name} should have been freed");
                ensure!(drops == 0, "{name} is alive, but has been dropped");
            } else {
                ensure!(!needed, "{name} should be alive, but has been freed");
                let pending = drops == 0 && garbage != Garbage::IsGone;
                ensure!(
                    drops == object.destructors() || pending,
                    "{name} was dropped {drops} times"
                );
                object.freed = true;
            }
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
    /// How many objects the last audit found alive, and how many freed.
    pub fn census(&self) -> (usize, usize) {
        let freed = self.objects.values().filter(|object| object.freed).count();
        (self.objects.len() - freed, freed)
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
    fn drops(&self) -> u32 {
        self.seed.drops.load(Relaxed)
    }

    fn destructors(&self) -> u32 {
        (self.seed.shape.kind == Kind::Guard).into()
    }
}
