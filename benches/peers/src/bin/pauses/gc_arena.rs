//! Churn on gc-arena with its default pacing, which is incremental.

#![expect(clippy::type_complexity, reason = "`Rootable!` expands to a long type")]

use gc_arena::{Arena, Collect, Gc, Mutation, Rootable};
use lma_peers::workloads::{Churn, Replacement};

/// Two words, its own leaf and an old one.
#[derive(Collect)]
#[collect(no_drop)]
struct Record<'gc>([u64; 2], Gc<'gc, u64>, Gc<'gc, u64>);

pub struct Table(Arena<Rootable![(Vec<Gc<'_, Record<'_>>>, Vec<Gc<'_, u64>>)]>);

fn record<'gc>(mc: &Mutation<'gc>, old: Gc<'gc, u64>, value: u64) -> Gc<'gc, Record<'gc>> {
    Gc::new(mc, Record([value; 2], Gc::new(mc, value), old))
}

impl Churn for Table {
    fn new(slots: usize, old: usize) -> Self {
        Self(Arena::new(|mc| {
            let leaves: Vec<_> = (0..old).map(|i| Gc::new(mc, i as u64)).collect();
            ((0..slots).map(|i| record(mc, leaves[i % old], i as u64)).collect(), leaves)
        }))
    }

    fn batch(&mut self, replacements: impl Iterator<Item = Replacement>) {
        self.0.mutate_root(|mc, (records, leaves)| {
            for Replacement { slot, old, value } in replacements {
                records[slot] = record(mc, leaves[old], value);
            }
        });
        self.0.collect_debt();
    }

    fn read(&self, slot: usize) -> [u64; 4] {
        self.0.mutate(|_, (records, _)| {
            let Record([first, second], own, old) = *records[slot];
            [first, second, *own, *old]
        })
    }
}
