//! The collectors, and the worker that runs each workload for each.

use clap::ValueEnum;
use lma_peers::{Group, Variant, Workload};

use crate::worker::{CProgram, Program};

const BOEHM: CProgram = CProgram {
    source: "boehm.c",
    optional_header: Some("gc.h"),
    links_lma: false,
    flags: &["-lgc"],
};

/// A program on lma's C interface.
pub fn on_lma(source: &'static str) -> Program {
    let flags = &["-I../../lma-gc/include", "-Wl,--gc-sections", "-ldl", "-lm"];
    Program::C(CProgram { source, optional_header: None, links_lma: true, flags })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Collector {
    Lma,
    LmaStopTheWorld,
    LmaIncremental,
    LmaTwoMarkers,
    LmaViews,
    LmaShared,
    LmaC,
    LmaCRoots,
    Boehm,
    BoehmIncremental,
    GcArena,
    GcArenaMimalloc,
    GcArenaIncremental,
    BoaGc,
    BoaGcMimalloc,
    Dumpster,
    DumpsterMimalloc,
    DumpsterSync,
    DumpsterSyncMimalloc,
    SafeGc,
    SafeGcMimalloc,
}

use Collector::*;

impl Collector {
    /// The form of lma that the others are compared with.
    pub fn reference(workload: Workload) -> Self {
        if workload.group() == Group::Threaded { LmaShared } else { Lma }
    }

    /// The library, whatever its allocator and its settings.
    pub fn family(self) -> &'static str {
        match self {
            Lma | LmaStopTheWorld | LmaIncremental | LmaTwoMarkers | LmaViews => "lma",
            LmaShared | LmaC | LmaCRoots => "lma",
            Boehm | BoehmIncremental => "Boehm",
            GcArena | GcArenaMimalloc | GcArenaIncremental => "gc-arena",
            BoaGc | BoaGcMimalloc => "boa_gc",
            Dumpster | DumpsterMimalloc | DumpsterSync | DumpsterSyncMimalloc => "dumpster",
            SafeGc | SafeGcMimalloc => "safe-gc",
        }
    }

    pub fn is_peer(self) -> bool {
        self.family() != Lma.family()
    }

    pub fn variant(self) -> Option<Variant> {
        match self {
            LmaStopTheWorld => Some(Variant::StopTheWorld),
            LmaIncremental | BoehmIncremental | GcArenaIncremental => Some(Variant::Incremental),
            LmaTwoMarkers => Some(Variant::TwoMarkers),
            LmaViews => Some(Variant::Views),
            _ => None,
        }
    }

    /// The worker, if it has one that can run the workload.
    pub fn program(self, workload: Workload) -> Option<Program> {
        use Workload::{BigMap, List, SmallMaps, Splay, Trees};

        let on_threads = workload.group() == Group::Threaded || workload == Trees;
        let binary = match (workload.group(), self) {
            (Group::Scripts, Lma) => "interpreter",
            (Group::Scripts, _) => return None,

            (Group::Stores, Lma) => "wide-lma",
            // The other stores have no fields to view.
            (Group::Stores, LmaViews) if matches!(workload, List | Splay) => "wide-lma",
            (Group::Stores, LmaShared) => "wide-lma-shared",
            (Group::Stores, GcArenaMimalloc) => "wide-gc-arena",
            (Group::Stores, DumpsterMimalloc) => "wide-dumpster",
            // C has no hash map to match Rust's.
            (Group::Stores, LmaC | Boehm) if matches!(workload, BigMap | SmallMaps) => return None,
            (Group::Stores, LmaC) => return Some(on_lma("lma_c_wide.c")),
            (Group::Stores, Boehm) => {
                return Some(Program::C(CProgram { source: "boehm_wide.c", ..BOEHM }));
            }
            (Group::Stores, _) => return None,

            (_, Boehm | BoehmIncremental) => return Some(Program::C(BOEHM)),
            (_, LmaC) => return Some(on_lma("lma_c.c")),
            (_, LmaCRoots) => return (workload == Trees).then(|| on_lma("lma_c_roots.c")),
            (_, LmaShared) if on_threads => "lma-shared",
            (_, DumpsterSync) if on_threads => "dumpster-sync",
            (_, DumpsterSyncMimalloc) if on_threads => "dumpster-sync-mimalloc",
            (Group::Threaded, _) => return None,
            (_, LmaViews | LmaShared | DumpsterSync | DumpsterSyncMimalloc) => return None,

            (_, Lma | LmaStopTheWorld | LmaIncremental | LmaTwoMarkers) => "lma",
            (_, GcArena) => "gc-arena",
            (_, GcArenaMimalloc | GcArenaIncremental) => "gc-arena-mimalloc",
            (_, BoaGc) => "boa-gc",
            (_, BoaGcMimalloc) => "boa-gc-mimalloc",
            (_, Dumpster) => "dumpster",
            (_, DumpsterMimalloc) => "dumpster-mimalloc",
            (_, SafeGc) => "safe-gc",
            (_, SafeGcMimalloc) => "safe-gc-mimalloc",
        };
        Some(Program::Rust(binary))
    }

    /// Whether it runs the workload unasked. A variant runs only where it has something to show.
    pub fn runs_by_default(self, workload: Workload) -> bool {
        use Workload::*;

        match self {
            LmaStopTheWorld => matches!(workload, Trees | Gcbench | Cycles | Churn),
            LmaTwoMarkers => matches!(workload, MarkGraph | MarkList),
            LmaIncremental | BoehmIncremental | GcArenaIncremental => workload == Pauses,
            DumpsterSync | DumpsterSyncMimalloc => workload == Threads2,
            LmaC | GcArena | BoaGc | Dumpster | SafeGc => workload != Pauses,
            _ => true,
        }
    }
}
