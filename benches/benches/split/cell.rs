//! One cell of the grid: one type in both layouts, in one kind of heap.

use std::cell::LazyCell;
use std::fmt::{self, Display};

use lma_twins::{Cost, Graph, Order, Specimen, Stopwatch, Task};

use crate::node::{generated, oracle};
use crate::ratios::Sampler;

/// More small objects would take too long.
const MAX_OBJECTS: usize = 2 << 20;

/// The size and order of a heap.
#[derive(Clone, Copy, PartialEq)]
pub struct Setting {
    pub name: &'static str,
    pub bytes: usize,
    pub order: Order,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scanner {
    Generated,
    Oracle,
}

/// A type, and the code that measures its two layouts.
#[derive(Clone, Copy)]
pub struct Shape {
    pub scanner: Scanner,
    pub links: usize,
    pub payload_bytes: usize,
    pub read_bytes: usize,
    measure: fn(Self, Setting, &mut Sampler) -> Option<Row>,
}

/// A cell's results.
pub struct Row {
    pub shape: Shape,
    pub setting: Setting,
    pub objects: usize,
    /// In seconds, in the order of [`Task::ALL`].
    pub tasks: Vec<Cost>,
    /// In bytes.
    pub memory: Cost,
}

impl Shape {
    pub const fn generated<const LINKS: usize, const WORDS: usize, const READ: usize>() -> Self {
        use generated::{Normal, Split};
        let measure = measure::<Normal<LINKS, WORDS, READ>, Split<LINKS, WORDS, READ>>;
        let (payload_bytes, read_bytes) = (WORDS * size_of::<u64>(), READ * size_of::<u64>());
        Self { scanner: Scanner::Generated, links: LINKS, payload_bytes, read_bytes, measure }
    }

    pub const fn oracle<const LINKS: usize, const WORDS: usize, const READ: usize>() -> Self {
        use oracle::{Normal, Split};
        let measure = measure::<Normal<LINKS, WORDS, READ>, Split<LINKS, WORDS, READ>>;
        Self { scanner: Scanner::Oracle, measure, ..Self::generated::<LINKS, WORDS, READ>() }
    }

    /// Gives nothing if criterion's arguments leave a task out.
    pub fn measure(self, setting: Setting, sampler: &mut Sampler) -> Option<Row> {
        (self.measure)(self, setting, sampler)
    }
}

impl Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { scanner, links, payload_bytes, read_bytes, .. } = self;
        write!(f, "{scanner:?}, {links} links, {payload_bytes} B, {read_bytes} read")
    }
}

fn measure<Normal: Specimen, Split: Specimen>(
    shape: Shape,
    setting: Setting,
    sampler: &mut Sampler,
) -> Option<Row> {
    let cell = format!("{}, {shape}", setting.name);
    let objects = (setting.bytes / size_of::<Normal>()).min(MAX_OBJECTS);

    // These are lazy, so that what a filter leaves out costs nothing.
    let mut stopwatch = LazyCell::new(|| Stopwatch::new(setting.bytes));
    let mut normal = LazyCell::new(|| Graph::<Normal>::new(objects, setting.order));
    let mut split = LazyCell::new(|| Graph::<Split>::new(objects, setting.order));
    let tasks = Task::ALL.map(|task| {
        let mut turn = || stopwatch.turn(&mut || normal.run(task), &mut || split.run(task));
        sampler.sample(&cell, &format!("{task:?}"), &mut turn)
    });
    let tasks = tasks.into_iter().collect::<Option<_>>()?;
    let memory = Cost::new(normal.bytes() as f64, split.bytes() as f64);
    Some(Row { shape, setting, objects, tasks, memory })
}
