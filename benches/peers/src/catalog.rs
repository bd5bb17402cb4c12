//! The workloads' names and sizes.

use clap::ValueEnum;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Workload {
    /// The Benchmarks Game's binary-trees
    Trees,
    /// Ellis, Kovac and Boehm's GCBench
    Gcbench,
    /// Two-object cycles that die at once
    Cycles,
    /// Random replacements in a large table of records
    Churn,
    /// Full collections of a random graph
    MarkGraph,
    /// Full collections of a random graph with 256-byte payloads
    MarkFat,
    /// Full collections of a shuffled list
    MarkList,
    /// Pre-order sums of a tree, without collection
    WalkTree,
    /// Laps of a shuffled list, without collection
    WalkList,
    /// Churn, with each batch of 1,000 replacements timed
    Pauses,
    /// Binary-trees on one thread of a shared heap
    #[value(name = "threads-1")]
    Threads1,
    /// The same work, divided between 2 threads
    #[value(name = "threads-2")]
    Threads2,
    /// The same work, divided among 64 threads
    #[value(name = "threads-64")]
    Threads64,
    /// (wide) Strings of 1 to 1,023 bytes
    Strings,
    /// (wide) Slices of 1 to 127 handles
    Slices,
    /// (wide) Objects with a destructor and a buffer of 1 to 1,023 bytes
    Buffers,
    /// (wide) Objects of 500 types at once
    Types,
    /// (wide) A million roots, with eight temporaries made beside each new one
    ManyRoots,
    /// (wide) A few roots that come and go
    RootChurn,
    /// (wide) A list that only grows
    List,
    /// (wide) A splay tree
    Splay,
    /// (wide) One hash map of handles
    BigMap,
    /// (wide) Hash maps of 16 handles each
    SmallMaps,
    /// (wide) The interpreter makes counters with closures.lisp
    ScriptClosures,
    /// (wide) The interpreter builds trees with temporaries.lisp
    ScriptTrees,
    /// (wide) The interpreter loads reports with leak.lisp
    ScriptLeak,
    /// (wide) The interpreter fills the weak table of weak.lisp
    ScriptWeak,
}

/// Workloads that the same workers run, and that are reported together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    Standard,
    Pauses,
    /// These need a heap that threads can share.
    Threaded,
    Stores,
    Scripts,
}

impl Workload {
    pub fn group(self) -> Group {
        use Workload::*;

        match self {
            Trees | Gcbench | Cycles | Churn => Group::Standard,
            MarkGraph | MarkFat | MarkList | WalkTree | WalkList => Group::Standard,
            Pauses => Group::Pauses,
            Threads1 | Threads2 | Threads64 => Group::Threaded,
            Strings | Slices | Buffers | Types | ManyRoots | RootChurn => Group::Stores,
            List | Splay | BigMap | SmallMaps => Group::Stores,
            ScriptClosures | ScriptTrees | ScriptLeak | ScriptWeak => Group::Scripts,
        }
    }

    /// Whether it is among the inputs that lma has not been tuned to.
    pub fn is_wide(self) -> bool {
        matches!(self.group(), Group::Stores | Group::Scripts)
    }

    /// The workload's parameters, in the order that its function in [`crate::workloads`] takes
    /// them.
    ///
    /// `scale` multiplies numbers of objects, to the nearest power of two where they follow from a
    /// depth. It leaves numbers of repetitions alone. A wide workload has two: how many entries it
    /// fills, and how many it then replaces.
    pub fn sizes(self, scale: f64) -> Vec<usize> {
        let count = |base: usize| ((base as f64 * scale).round() as usize).max(1);
        let depth = |base: usize| (base as f64 + scale.log2()).round() as usize;
        match self {
            Self::Trees => vec![depth(18)],
            Self::Gcbench => vec![depth(16), count(500_000)],
            Self::Cycles => vec![count(5_000_000)],
            Self::Churn | Self::Pauses => vec![count(500_000), count(100_000), count(10_000_000)],
            Self::MarkGraph => vec![count(2_000_000), 5],
            Self::MarkFat | Self::MarkList => vec![count(1_000_000), 5],
            Self::WalkTree => vec![count(1_000_000), 50],
            Self::WalkList => vec![count(1_000_000), 10],
            Self::Threads1 => vec![depth(18), 1],
            Self::Threads2 => vec![depth(18), 2],
            Self::Threads64 => vec![depth(18), 64],
            Self::Strings | Self::Slices | Self::Buffers => vec![count(20_000), count(500_000)],
            Self::Types | Self::BigMap | Self::SmallMaps => vec![count(100_000), count(500_000)],
            Self::ManyRoots => vec![count(1_000_000), 0],
            Self::RootChurn => vec![count(10_000), count(2_000_000)],
            Self::List => vec![count(2_000_000), 0],
            Self::Splay => vec![count(10_000), count(150_000)],
            Self::ScriptClosures | Self::ScriptWeak => vec![count(10_000), count(100_000)],
            Self::ScriptTrees => vec![count(2_000), count(10_000)],
            Self::ScriptLeak => vec![count(200), count(1_000)],
        }
    }
}
