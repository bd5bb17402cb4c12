//! Holds the heap against the model.

use lma_gc::Root;

use super::{Lent, Object, Subject, Ticket};
use crate::{Kind, Model};

/// What an audit demands of the objects that the model has given up.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Garbage {
    /// They may have been freed, since a pause need not collect everything.
    MayRemain,
    /// They have been freed, and their destructors have run.
    IsGone,
}

impl Subject {
    /// Checks every object that was ever made, every root and loan, and the heap's own invariants.
    pub fn audit(&mut self, model: &Model, garbage: Garbage) -> Result<(), String> {
        self.audit_lives(model, garbage)?;
        self.audit_contents(model)?;
        self.audit_protections(model)?;
        let verified = self.heap.verify().map_err(|violation| violation.to_string())?;
        let (found, expected) = (verified.reachable_objects, model.reachable(&[]).len());
        ensure!(
            found == expected,
            "the verifier reaches {found} objects, and the model {expected}"
        );
        Ok(())
    }

    /// Drops the heap before its roots and loans, and checks that each destructor has run once.
    pub fn finish(self) -> Result<(), String> {
        drop(self.heap);
        self.objects.iter().try_for_each(|(name, object)| {
            let drops = object.seed.drops.get();
            ensure!(drops == object.destructors(), "{name} was dropped {drops} times in all");
            Ok(())
        })
    }

    fn audit_lives(&mut self, model: &Model, garbage: Garbage) -> Result<(), String> {
        let (mut live, mut freed) = (0, 0);
        for (name, object) in &mut self.objects {
            let (needed, drops) = (model.objects.contains_key(name), object.seed.drops.get());
            if self.heap.contains(object.gc) {
                ensure!(!object.freed, "the handle of {name} was stale, and resolves again");
                ensure!(needed || garbage == Garbage::MayRemain, "{name} should have been freed");
                ensure!(drops == 0, "{name} is alive, but has been dropped");
                live += 1;
            } else {
                ensure!(!needed, "{name} should be alive, but has been freed");
                let pending = drops == 0 && garbage == Garbage::MayRemain;
                ensure!(
                    drops == object.destructors() || pending,
                    "{name} was dropped {drops} times"
                );
                object.freed = true;
                freed += 1;
            }
        }
        let stats = self.heap.stats();
        ensure!(
            (stats.live_objects, stats.freed_objects) == (live, freed),
            "{live} objects are alive and {freed} freed, but the heap says {stats:?}"
        );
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
            let found = self.roots[name].as_ref().map(Root::gc);
            ensure!(found == target.map(|to| self.gc(to)), "{name} holds the wrong object");
        }
        for (name, objects) in &model.loans {
            let Lent { ticket, addresses } = &self.loans[name];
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

impl Object {
    fn destructors(&self) -> u32 {
        (self.seed.shape.kind == Kind::Guard).into()
    }
}
