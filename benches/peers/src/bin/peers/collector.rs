//! The collectors, and which workloads each runs.

use clap::ValueEnum;
use lma_peers::Workload;

/// Each collector but Boehm has a worker of the same name in `src/bin`.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Collector {
    Lma,
    LmaStopTheWorld,
    LmaTwoMarkers,
    LmaShared,
    GcArena,
    GcArenaMimalloc,
    BoaGc,
    BoaGcMimalloc,
    Dumpster,
    DumpsterMimalloc,
    DumpsterSync,
    DumpsterSyncMimalloc,
    SafeGc,
    SafeGcMimalloc,
    Boehm,
}

impl Collector {
    /// The form of lma that the others are compared with.
    pub fn reference(workload: Workload) -> Self {
        if workload.is_threaded() { Self::LmaShared } else { Self::Lma }
    }

    pub fn is_peer(self) -> bool {
        !matches!(self, Self::Lma | Self::LmaStopTheWorld | Self::LmaTwoMarkers | Self::LmaShared)
    }

    pub fn supports(self, workload: Workload) -> bool {
        match self {
            Self::Boehm => true,
            Self::LmaShared | Self::DumpsterSync | Self::DumpsterSyncMimalloc => {
                workload.is_threaded() || workload == Workload::Trees
            }
            _ => !workload.is_threaded(),
        }
    }

    /// Whether the default run has this pair: it bears on a target, or the peer is among the
    /// fastest.
    pub fn contends(self, workload: Workload) -> bool {
        use Workload::*;

        match self {
            Self::Lma | Self::LmaShared => true,
            Self::LmaStopTheWorld => matches!(workload, Trees | Gcbench | Cycles | Churn),
            Self::LmaTwoMarkers => matches!(workload, MarkGraph | MarkList),
            Self::GcArenaMimalloc => {
                matches!(workload, Trees | Gcbench | Cycles | MarkGraph | WalkTree)
            }
            Self::BoaGcMimalloc => matches!(workload, MarkFat | WalkList),
            Self::DumpsterMimalloc => matches!(workload, Gcbench | WalkTree),
            Self::DumpsterSyncMimalloc => workload == Threads2,
            // Its mark stack takes many seconds to grow to that graph's size.
            Self::Boehm => workload != MarkGraph,
            _ => false,
        }
    }
}
