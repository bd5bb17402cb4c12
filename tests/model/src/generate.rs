//! Random traces. Each choice is made among what the model allows at that point.

use std::collections::BTreeMap;

use proptest::prelude::{RngExt, Strategy};
use proptest::test_runner::TestRng;

use crate::{Kind, Model, ObjectId, Op, Pause, Shape, Trace};

/// Valid traces of up to `steps` steps. A step is one operation, or a burst of many.
///
/// [`shrink`](crate::shrink) cuts them down, as it does saved ones.
pub fn traces(steps: usize) -> impl Strategy<Value = Trace> {
    (1..=steps).no_shrink().prop_perturb(|steps, rng| {
        let mut writer = Writer { rng, model: Model::default(), ops: Vec::new() };
        (0..steps).for_each(|_| _ = writer.step());
        writer.push(Op::Pause { call: Pause::Collect, extra: Vec::new() });
        Trace::repaired(writer.ops)
    })
}

struct Writer {
    rng: TestRng,
    model: Model,
    ops: Vec<Op>,
}

impl Writer {
    /// Gives `None` if there is nothing yet for the chosen operation to work on.
    fn step(&mut self) -> Option<()> {
        let op = match self.below(140) {
            0..26 => {
                let shape = self.shape();
                self.allocation(shape)
            }
            26..29 => return self.burst(),
            29..39 => Op::Root { root: self.fresh(), object: self.object()? },
            39..42 => {
                Op::Copy { root: self.fresh(), source: pick(&mut self.rng, &self.model.roots)? }
            }
            42..52 => Op::Unroot { root: pick(&mut self.rng, &self.model.roots)? },
            52..57 => {
                let (object, field) = self.field()?;
                Op::Load { root: self.fresh(), object, field }
            }
            57..82 => {
                let (object, field) = self.field()?;
                Op::Store { object, field, target: self.target() }
            }
            82..85 => Op::Loan { loan: self.fresh(), objects: self.objects(4) },
            85..88 => Op::Unloan { loan: pick(&mut self.rng, &self.model.loans)? },
            88..91 => self.pause(Pause::Safepoint),
            91..96 => self.pause(Pause::CollectYoung),
            96 => {
                let bytes = self.size(18);
                self.pause(Pause::Reserve(bytes))
            }
            97..100 => self.pause(Pause::Collect),
            100..102 => self.pause(Pause::Compact),
            102..112 => {
                let count = 1 + self.size(5) as u32;
                self.pause(Pause::Slices(count))
            }
            112..124 => {
                let (key, value) = (self.object()?, self.target());
                self.tie(key, value)?
            }
            124..127 => return self.chain(),
            127..129 => {
                let object = self.table()?;
                let key = pick(&mut self.rng, &self.model.objects[&object].ties);
                Op::Untie { object, key: key.filter(|key| self.model.objects.contains_key(key))? }
            }
            129..137 => Op::Watch { object: self.object()? },
            _ => Op::Finalize,
        };
        self.push(op);
        Some(())
    }

    /// Enough objects or roots to fill pages and tables, and to leave holes in them.
    fn burst(&mut self) -> Option<()> {
        let shape = self.shape();
        let is_small = shape.kind != Kind::Large && shape.len < 64;
        let count = self.below(if is_small { 150 } else { 4 });
        let mut kept = self.object()?;
        let only_roots = self.below(6) == 0;
        for _ in 0..count {
            if only_roots {
                self.push(Op::Root { root: self.fresh(), object: kept });
                continue;
            }
            let object = self.fresh();
            let targets = [Some(kept)].into_iter().take(shape.fields()).collect();
            self.push(Op::New { object, shape, targets });
            if self.below(3) > 0 {
                kept = object;
            }
        }
        self.push(Op::Root { root: self.fresh(), object: kept });
        Some(())
    }

    /// New objects, each of which only a tie from the one before it holds.
    fn chain(&mut self) -> Option<()> {
        let mut key = self.object()?;
        self.push(Op::Root { root: self.fresh(), object: key });
        for _ in 0..self.below(8) {
            let (object, shape) = (self.fresh(), self.shape());
            self.push(Op::New { object, shape, targets: Vec::new() });
            let tie = self.tie(key, Some(object))?;
            self.push(tie);
            key = object;
        }
        Some(())
    }

    fn tie(&mut self, key: ObjectId, value: Option<ObjectId>) -> Option<Op> {
        let object = self.table()?;
        let has_values = self.model.objects[&object].shape.kind != Kind::Weaks;
        Some(Op::Tie { object, key, value: value.filter(|_| has_values) })
    }

    /// An object that can hold ties.
    fn table(&mut self) -> Option<ObjectId> {
        let tables = self.model.objects.iter().filter(|(_, object)| object.shape.kind.has_ties());
        pick(&mut self.rng, &tables.collect()).copied()
    }

    fn allocation(&mut self, shape: Shape) -> Op {
        let object = self.fresh();
        let count = self.below(shape.fields().min(4) + 1);
        let target = |_| {
            if shape.kind.is_struct() && self.below(8) == 0 { Some(object) } else { self.target() }
        };
        Op::New { object, shape, targets: (0..count).map(target).collect() }
    }

    fn pause(&mut self, call: Pause) -> Op {
        Op::Pause { call, extra: self.objects(3) }
    }

    fn shape(&mut self) -> Shape {
        let (kind, _) = Kind::ALL[self.below(Kind::ALL.len())];
        let len = match kind {
            Kind::Text => self.size(18),
            // Now and then at the length from which a slice has a page to itself.
            Kind::Slice if self.below(16) == 0 => 4094 + self.below(4),
            Kind::Slice | Kind::Vec => self.size(7),
            _ => 0,
        };
        Shape { kind, split: kind.is_struct() && self.below(2) == 0, len }
    }

    fn field(&mut self) -> Option<(ObjectId, usize)> {
        let object = self.object()?;
        let fields = self.model.objects[&object].shape.fields();
        (fields > 0).then(|| (object, self.below(fields)))
    }

    fn target(&mut self) -> Option<ObjectId> {
        self.object().filter(|_| self.below(5) > 0)
    }

    fn objects(&mut self, most: usize) -> Vec<ObjectId> {
        (0..self.below(most + 1)).filter_map(|_| self.object()).collect()
    }

    /// Half of the time a recent one, or else the objects of a burst would get all the attention.
    fn object(&mut self) -> Option<ObjectId> {
        let age = self.below(8);
        let recent = self.model.objects.keys().nth_back(age).copied().filter(|_| age < 4);
        recent.or_else(|| pick(&mut self.rng, &self.model.objects))
    }

    /// A name that no earlier operation has made.
    fn fresh<N: From<u32>>(&self) -> N {
        N::from(self.ops.len() as u32 + 1)
    }

    /// A number of up to `bits` bits, with each order of magnitude as likely as any other.
    fn size(&mut self, bits: usize) -> usize {
        let bound = 1 << self.below(bits + 1);
        self.below(bound)
    }

    fn below(&mut self, bound: usize) -> usize {
        self.rng.random_range(0..bound)
    }

    fn push(&mut self, op: Op) {
        self.model.apply(&op).expect("only what the model allows is chosen");
        self.ops.push(op);
    }
}

fn pick<K: Copy, V>(rng: &mut TestRng, map: &BTreeMap<K, V>) -> Option<K> {
    map.keys().nth(rng.random_range(0..map.len().max(1))).copied()
}
