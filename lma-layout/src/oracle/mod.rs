//! A scanner that knows only descriptors.
//!
//! It shares no code with the generated scanners, so tests can hold the two equal, and it knows the
//! path to each slot, so a diagnostic can name the field. It is plain rather than fast.
//!
//! Slots come depth first, in declaration order. What several [`Shared`](crate::Holding::Shared)
//! values hold is scanned once, and a container whose type cannot hold a reference is not opened.

mod path;
mod walk;

use alloc::string::String;
use core::fmt::{self, Display};

use self::path::{Path, Step};
use self::walk::{Scratch, Walk};
pub use crate::short_name::short_name;
use crate::{Access, Descriptor, Reference};

/// How many cells and locks a scan can be inside at once.
///
/// What they hold must be scanned before their guard is released, which takes a call per level.
/// Other nesting has no limit.
pub const MAX_GUARD_DEPTH: usize = 256;

/// A reference slot that is not null.
#[derive(Clone, Copy)]
pub struct Slot<'a> {
    /// The handle in the slot.
    pub bits: u64,
    /// Where the slot lies, unless a hand-written scanner reported it. Inside a cell or lock, the
    /// address is good only until the callback returns.
    pub address: Option<*const u8>,
    /// The slot's description, unless a hand-written scanner reported it.
    pub reference: Option<Reference>,
    /// In an ephemeron's value, the handle of its key. The slot counts only while that is alive.
    pub key: Option<u64>,
    steps: &'a [Step],
}

impl<'a> Slot<'a> {
    /// The way from the scanned value to this slot, such as `.slots[3].Env.0`. The middle of a very
    /// long path is left out.
    ///
    /// A part of a [`Sequence`](crate::Sequence) shows as `[3]`, or as `[3].key` if there are
    /// several kinds. A part with an empty name, which suits the content of a `Box`, does not show.
    pub fn path(&self) -> impl Display + use<'a> {
        Path(self.steps)
    }
}

impl fmt::Debug for Slot<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Slot({} = {:#x})", self.path(), self.bits)
    }
}

/// Why a scan stopped before it had reported every slot.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ScanError {
    /// A cell or lock could not be read, because somebody may be writing to it.
    Locked {
        /// The name of the type that could not be read.
        ty: &'static str,
        /// The way to it from the scanned value.
        path: String,
    },
    /// Cells and locks nest deeper than [`MAX_GUARD_DEPTH`].
    TooDeep {
        /// The name of the first type beyond the limit.
        ty: &'static str,
        /// The way to it from the scanned value.
        path: String,
    },
}

impl Display for ScanError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Locked { ty, path } => {
                write!(f, "cannot scan the `{ty}` at `self{path}`: it is locked")
            }
            Self::TooDeep { ty, path } => write!(
                f,
                "cannot scan the `{ty}` at `self{path}`: cells and locks nest more than \
                 {MAX_GUARD_DEPTH} deep"
            ),
        }
    }
}

impl core::error::Error for ScanError {}

/// Reports each slot of an ordinary value, which is never split.
///
/// # Errors
///
/// If a cell or lock cannot be read, or they nest too deeply. The slots before it have been
/// reported.
///
/// # Safety
///
/// `descriptor` and those it leads to must be true to their types, and `value` must point to an
/// initialised value of that type, to which the caller has `access` until the scan returns. `visit`
/// must not change anything that the value holds.
pub unsafe fn scan_value(
    descriptor: &'static Descriptor,
    value: *const u8,
    access: Access,
    visit: &mut dyn FnMut(Slot<'_>),
) -> Result<(), ScanError> {
    // SAFETY: The caller upholds this function's contract, which is the walk's.
    unsafe { Walk::new(&mut Scratch::default(), visit).value(descriptor, value, access) }
}

/// Reports each slot of a heap object, without reading its payload column.
///
/// # Errors
///
/// As for [`scan_value`].
///
/// # Safety
///
/// As for [`scan_value`], but `topology` points to the object's part of the topology column. For a
/// slice that is its length, and the pointer must be good for the elements too.
pub unsafe fn scan_object(
    descriptor: &'static Descriptor,
    topology: *const u8,
    access: Access,
    visit: &mut dyn FnMut(Slot<'_>),
) -> Result<(), ScanError> {
    // SAFETY: The caller upholds this function's contract, which is the scanner's.
    unsafe { Scanner::default().scan_object(descriptor, topology, access, visit) }
}

/// Scans many objects faster than [`scan_object`] does, by keeping its buffers and what it has
/// learnt of their types.
#[derive(Default)]
pub struct Scanner(Scratch);

impl Scanner {
    /// Like [`scan_object`].
    ///
    /// # Errors
    ///
    /// As for [`scan_object`].
    ///
    /// # Safety
    ///
    /// As for [`scan_object`].
    pub unsafe fn scan_object(
        &mut self,
        descriptor: &'static Descriptor,
        topology: *const u8,
        access: Access,
        visit: &mut dyn FnMut(Slot<'_>),
    ) -> Result<(), ScanError> {
        // SAFETY: The caller upholds this function's contract, which is the walk's.
        unsafe { Walk::new(&mut self.0, visit).object(descriptor, topology, access) }
    }
}

impl fmt::Debug for Scanner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scanner").finish_non_exhaustive()
    }
}
