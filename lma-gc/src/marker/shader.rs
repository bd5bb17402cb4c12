//! Takes the handles that scanners report, and marks their objects.

use core::cell::{Cell, RefCell};

use super::Worklist;
use super::waiting::Waiting;
use crate::directory::{Directory, Entry, Life, Stamp};
use crate::gc::RawHandle;
use crate::pages::Found;
use crate::trace::{Sink, Verdict};

/// How far the marking has come.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    /// Marking what is strongly reachable.
    Strong,
    /// Marking what ephemerons hold, where each object may be the key of another.
    Ephemerons,
    /// What is still white is unreachable. Whatever is marked now is kept only for a finalizer.
    Finalizers,
}

pub(super) struct Shader<'a> {
    pub directory: &'a Directory,
    pub entries: &'a [Entry],
    pub worklist: &'a Worklist,
    /// Whether to look out for stale handles.
    pub checked: bool,
    pub stage: Cell<Stage>,
    pub waiting: RefCell<Waiting>,
    /// Whether some thread's further roots have an ephemeron whose key was undecided.
    pub roots_wait: Cell<bool>,
    pub saw_stale: Cell<bool>,
    /// The handles that it has been given, and the objects that they have marked after `Strong`.
    pub edges: Cell<usize>,
    pub late_marks: Cell<usize>,
}

impl Shader<'_> {
    /// Whether marking an object is all that there is to do for it.
    pub fn is_quick(&self) -> bool {
        self.stage.get() == Stage::Strong && !self.checked
    }

    pub fn is_marked(&self, handle: RawHandle) -> bool {
        Found::of(handle, self.directory).is_some_and(|found| !found.is_white())
    }

    /// Marks an object, and whatever was waiting for it.
    pub fn shade_carefully(&self, handle: RawHandle) {
        let found = Found::of(handle, self.directory);
        if self.stage.get() != Stage::Finalizers
            && found.is_none_or(|found| found.life != Life::Live)
        {
            self.saw_stale.set(true);
        }
        let Some(found) = found.filter(|found| found.is_white()) else { return };
        self.worklist.shade_found(found);
        self.late_marks.update(|marks| marks + 1);
        match self.stage.get() {
            Stage::Strong => {}
            Stage::Ephemerons => self.waiting.borrow_mut().wake(handle),
            Stage::Finalizers => {
                found.page.stamps()[found.position].set(Stamp::new(handle, Life::Finalizing));
                self.directory.bereave(found.page.number.get());
            }
        }
    }
}

impl Sink for &Shader<'_> {
    fn edges(&mut self, edges: &[RawHandle]) {
        self.edges.update(|count| count + edges.len());
        if self.is_quick() {
            self.worklist.shade_all(edges, self.entries, self.directory);
        } else {
            edges.iter().for_each(|&edge| self.shade_carefully(edge));
        }
    }

    fn judge(&mut self, key: RawHandle) -> Verdict {
        match Found::live(key, self.directory) {
            Some(found) if !found.is_white() => Verdict::Alive,
            Some(_) if self.stage.get() != Stage::Finalizers => Verdict::Undecided,
            _ => Verdict::Dead,
        }
    }

    fn edges_if(&mut self, key: RawHandle, edges: &[RawHandle]) {
        edges.iter().for_each(|&value| self.waiting.borrow_mut().add(key, value));
    }
}
