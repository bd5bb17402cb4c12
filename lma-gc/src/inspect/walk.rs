//! A stopped heap as a graph.

use alloc::format;
use alloc::string::String;
use core::cell::RefCell;
use core::fmt::Display;

use lma_layout::oracle::{ScanError, Scanner, Slot, short_name};
use lma_layout::{Access, Descriptor, SlotKind};

use crate::directory::{Directory, Life};
use crate::gc::RawHandle;
use crate::pages::{Found, PageRef};
use crate::types::Identity;
use crate::{Object, Tracer, Unsplit};

/// How many characters of a string are shown.
const PREVIEW: usize = 60;

/// An object that is live or finalizing.
#[derive(Clone, Copy)]
pub(crate) struct Node {
    pub handle: RawHandle,
    pub found: Found,
}

impl Node {
    pub fn identity(self) -> Identity {
        self.found.page.format.kind.identity()
    }

    pub fn type_name(self) -> &'static str {
        self.found.page.format.kind.name()
    }

    pub fn is_text(self) -> bool {
        self.found.page.holds::<str>()
    }

    pub fn slot_bytes(self) -> usize {
        self.found.page.format.slot_bytes()
    }
}

/// What a reference does for its target.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Hold {
    Strong,
    Weak,
    /// Keeps it alive for as long as this key lives.
    While(RawHandle),
}

impl Hold {
    pub fn key(self) -> Option<RawHandle> {
        if let Self::While(key) = self { Some(key) } else { None }
    }
}

/// A reference that is not null. Its target and its key may be stale.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Edge {
    pub target: RawHandle,
    pub hold: Hold,
}

/// Where in its holder an edge starts.
pub(crate) struct Field<'a> {
    pub path: &'a dyn Display,
    /// The type that its target must have, if there is one.
    pub expected: Option<Expected<'a>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Expected<'a> {
    pub identity: Identity,
    pub name: &'a str,
}

impl Expected<'_> {
    fn of(ty: &Descriptor) -> Self {
        Self { identity: (ty.id, 0), name: (ty.name)() }
    }
}

/// Reads the objects of a heap. Its methods take only nodes of that heap.
pub(crate) struct Walk<'a> {
    directory: &'a Directory,
    scanner: RefCell<Scanner>,
}

impl<'a> Walk<'a> {
    /// # Safety
    ///
    /// Nobody else may use the heap or its objects while the walk or one of its nodes is in use.
    pub unsafe fn new(directory: &'a Directory) -> Self {
        Self { directory, scanner: RefCell::default() }
    }

    /// Every object, in the order of pages and of positions within them.
    pub fn nodes(&self) -> impl Iterator<Item = Node> + use<'a> {
        let directory = self.directory;
        let objects = PageRef::all(directory).flat_map(|page| page.objects(directory));
        objects.map(|(handle, found)| Node { handle, found })
    }

    pub fn node(&self, handle: RawHandle) -> Option<Node> {
        Found::of(handle, self.directory).map(|found| Node { handle, found })
    }

    /// The target of an edge, unless it or the edge's key has been freed.
    pub fn follow(&self, edge: Edge) -> Option<Node> {
        self.node(edge.target)
            .filter(|_| edge.hold.key().is_none_or(|key| self.node(key).is_some()))
    }

    /// Visits the references in an object, up to the first cell or lock that cannot be read.
    ///
    /// The object's shared cells may be open meanwhile, so `visit` must run none of the user's
    /// code.
    pub fn edges(
        &self,
        holder: Node,
        mut visit: impl FnMut(Edge, Field<'_>),
    ) -> Result<(), ScanError> {
        let (format, topology) = (&holder.found.page.format, holder.found.address().topology);
        #[cfg(feature = "capi")]
        if let Some(schema) = format.kind.schema() {
            let mut each = |run: &crate::types::Run, offset: usize| {
                // SAFETY: a slot lies there.
                let target = unsafe { topology.add(offset).cast::<RawHandle>().read() };
                let hold = if run.is_weak() { Hold::Weak } else { Hold::Strong };
                let expected =
                    run.target().map(|ty| Expected { identity: ty.identity, name: ty.name });
                if target.0 != 0 {
                    let path = &format_args!(".{}@{offset}", run.name);
                    visit(Edge { target, hold }, Field { path, expected });
                }
            };
            // SAFETY: the stamp shows an object of this type, and nobody else is using it.
            unsafe { schema.each_slot(topology, format.strides.topology, &mut each) };
            return Ok(());
        }
        let mut each = |slot: Slot<'_>| {
            let hold = match (slot.reference.map(|reference| reference.kind), slot.key) {
                (Some(SlotKind::Weak), _) => Hold::Weak,
                // A key that holds its own entry lives whenever the entry does, unless both are
                // kept only for a finalizer.
                (_, Some(key)) if key != holder.handle.0 || holder.found.life != Life::Live => {
                    Hold::While(RawHandle(key))
                }
                _ => Hold::Strong,
            };
            let target = slot.reference.and_then(|reference| reference.target);
            let field = Field { path: &slot.path(), expected: target.map(|ty| Expected::of(ty())) };
            visit(Edge { target: RawHandle(slot.bits), hold }, field);
        };
        let (ty, topology) = (format.kind.descriptor, topology.as_ptr());
        // SAFETY: the stamp shows an object of this type, and nobody else is using it.
        unsafe { self.scanner.borrow_mut().scan_object(ty, topology, Access::Exclusive, &mut each) }
    }

    /// What an object owns outside the heap, as its scanner reports it.
    pub fn buffer_bytes(&self, node: Node) -> usize {
        let (ty, address) = (node.found.page.format.slot_type(), node.found.address());
        if !ty.kind.owns_buffers {
            return 0;
        }
        let mut tracer = Tracer::measuring();
        // SAFETY: the object is of this kind and outlives the tracer, whose access is shared.
        unsafe { ty.measure(address, &mut tracer) };
        tracer.take_buffer_bytes()
    }

    /// The start of an object that is a `str`.
    pub fn preview(&self, node: Node) -> Option<String> {
        let topology = node.is_text().then(|| node.found.address().topology)?;
        // SAFETY: a string lies there, and nobody else is using it.
        let text = unsafe { &*str::value_at(topology, str::len_at(topology)) };
        let cut = text.char_indices().nth(PREVIEW);
        Some(cut.map_or_else(|| text.into(), |(end, _)| format!("{}...", &text[..end])))
    }

    /// An object's type and handle, and the start of its text if it has any, on one line.
    pub fn describe(&self, node: Node) -> String {
        let name = format!("{} {}", short_name(node.type_name()), node.handle);
        match self.preview(node) {
            Some(text) => format!("{name} {text:?}"),
            None => name,
        }
    }
}
