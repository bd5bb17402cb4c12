//! Where a tracer sends handles.

use core::mem::{self, MaybeUninit};

use crate::directory::Directory;
use crate::gc::RawHandle;

/// What is known of an ephemeron's key.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Verdict {
    Alive,
    Dead,
    Undecided,
}

/// Takes the handles that scanners report.
pub(crate) trait Sink {
    fn edges(&mut self, edges: &[RawHandle]);

    fn judge(&mut self, _key: RawHandle) -> Verdict {
        Verdict::Alive
    }

    /// Takes handles that count only if `key`, which it has left undecided, proves alive.
    fn edges_if(&mut self, _key: RawHandle, edges: &[RawHandle]) {
        self.edges(edges);
    }
}

/// A sink that takes all keys for alive.
pub(crate) struct Plain<F>(pub F);

impl<F: FnMut(&[RawHandle])> Sink for Plain<F> {
    fn edges(&mut self, edges: &[RawHandle]) {
        self.0(edges);
    }
}

/// Gathers handles, so that whoever wants them gets many at a time.
pub(crate) struct EdgeBuffer<'a> {
    len: usize,
    pub(super) sink: &'a mut dyn Sink,
    /// The key on which the handles in the buffer depend.
    condition: Option<RawHandle>,
    edges: [MaybeUninit<RawHandle>; 512],
}

impl<'a> EdgeBuffer<'a> {
    pub fn new(sink: &'a mut dyn Sink) -> Self {
        Self { len: 0, sink, condition: None, edges: [MaybeUninit::uninit(); _] }
    }

    #[inline(always)]
    pub(super) fn push(&mut self, handle: RawHandle) {
        let len = self.len;
        match self.edges.get_mut(len) {
            Some(place) => {
                place.write(handle);
                self.len = len + 1;
            }
            None => self.push_when_full(handle),
        }
    }

    #[inline]
    pub(super) fn extend(&mut self, handles: &[RawHandle]) {
        match self.edges[self.len..].get_mut(..handles.len()) {
            Some(room) => self.len += room.write_copy_of_slice(handles).len(),
            None => {
                self.flush();
                send(self.sink, self.condition, handles);
            }
        }
    }

    #[cold]
    fn push_when_full(&mut self, handle: RawHandle) {
        self.flush();
        self.edges[0].write(handle);
        self.len = 1;
    }

    /// Makes what follows depend on `key`, or on nothing, and gives what it depended on before.
    pub(super) fn depend_on(&mut self, key: Option<RawHandle>) -> Option<RawHandle> {
        if key != self.condition {
            self.flush();
        }
        mem::replace(&mut self.condition, key)
    }

    /// Takes the handles in the buffer, if there are only a few and they depend on nothing.
    #[inline(always)]
    pub(super) fn take_few(&mut self) -> Option<&[RawHandle]> {
        // SAFETY: `push` has written the first `len` edges.
        (self.len <= 4 && self.condition.is_none())
            .then(|| unsafe { self.edges[..mem::take(&mut self.len)].assume_init_ref() })
    }

    pub(super) fn flush(&mut self) {
        let filled = &self.edges[..mem::take(&mut self.len)];
        // SAFETY: `push` has written the first `len` edges.
        send(self.sink, self.condition, unsafe { filled.assume_init_ref() });
    }
}

fn send(sink: &mut dyn Sink, condition: Option<RawHandle>, edges: &[RawHandle]) {
    match condition {
        Some(key) => sink.edges_if(key, edges),
        None => sink.edges(edges),
    }
}

/// The objects that a value may point to.
#[derive(Clone, Copy)]
pub struct Targets<'h> {
    pub(crate) directory: &'h Directory,
    shared: bool,
    /// Decides where the directory's quick check fails.
    pub(crate) otherwise: fn(RawHandle, &Directory) -> bool,
}

impl<'h> Targets<'h> {
    /// # Safety
    ///
    /// `shared` must be true if the directory's heap is.
    #[inline(always)]
    pub(crate) unsafe fn new(
        directory: &'h Directory,
        shared: bool,
        otherwise: fn(RawHandle, &Directory) -> bool,
    ) -> Self {
        Self { directory, shared, otherwise }
    }

    #[inline(always)]
    pub(crate) fn admits(self, handle: RawHandle) -> bool {
        let Self { directory, shared, .. } = self;
        // SAFETY: the promise made to `new`, and the entry is not used.
        let is_alive = unsafe {
            directory.vouches_for(handle, shared) || directory.resolve(handle, shared).is_some()
        };
        is_alive || {
            core::hint::cold_path();
            (self.otherwise)(handle, directory)
        }
    }
}
