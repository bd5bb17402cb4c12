//! Why an operation on a heap failed.

use core::fmt;
use core::panic::Location;

/// Why an operation on a heap failed. A failed operation has changed no object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The handle's object has been freed, or was never in this heap.
    Stale {
        /// The type that the handle is for.
        type_name: &'static str,
        /// The call that freed the object. Only the stress setting records it.
        freed_at: Option<&'static Location<'static>>,
    },
    /// A value on its way into the heap holds a stale handle.
    StaleTarget {
        /// The type of the value.
        holder: &'static str,
        /// The call that freed the handle's object. Only the stress setting records it.
        freed_at: Option<&'static Location<'static>>,
    },
    /// [`Heap::alloc_cyclic`](crate::Heap::alloc_cyclic) has not finished making the object.
    Unborn {
        /// The type that the handle is for.
        type_name: &'static str,
    },
    /// The object is unreachable, and only a finalizer may still read it.
    Finalizing {
        /// The type that the handle is for.
        type_name: &'static str,
    },
    /// The object is alive, but has another type.
    WrongType {
        /// The type that was asked for.
        expected: &'static str,
        /// The type of the object.
        found: &'static str,
    },
    /// The root or loan belongs to another heap.
    WrongHeap {
        /// The type that it is for.
        type_name: &'static str,
    },
    /// One object was asked for twice, mutably.
    SameObject {
        /// The type of the object.
        type_name: &'static str,
    },
    /// The range does not lie within the slice.
    OutOfRange {
        /// The length of the slice.
        len: usize,
    },
    /// The object is beyond [`MAX_OBJECT_BYTES`] or [`MAX_ALIGN`].
    TooLarge {
        /// The type of the object.
        type_name: &'static str,
    },
    /// The bytes do not fit under [`Config::quota`](crate::Config::quota).
    QuotaExceeded {
        /// How many bytes were needed.
        requested: usize,
        /// The quota.
        quota: usize,
    },
    /// The bytes do not fit under [`Config::soft_limit`](crate::Config::soft_limit).
    SoftLimitExceeded {
        /// How many bytes were needed.
        requested: usize,
        /// The soft limit.
        limit: usize,
    },
    /// The region port has no more memory to give.
    OutOfMemory {
        /// How many bytes were needed.
        requested: usize,
    },
    /// Every page number is in use or has used up its generations.
    OutOfHandles,
    /// A value could not be scanned: a shared cell or lock in it is held for writing. A collection
    /// that meets one frees nothing.
    Unreadable {
        /// The type of the cell or lock.
        type_name: &'static str,
    },
    /// A mutator did not reach a safepoint in time, so there was no collection.
    Postponed {
        /// Its thread.
        thread: ThreadName,
    },
    /// This thread has another running mutator of the heap, for which a collection would wait for
    /// ever.
    AlreadyAttached,
    /// The heap cannot do this with its settings.
    NotSupported(&'static str),
}

/// The first 30 bytes of a thread's name, or else its id.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ThreadName {
    len: u8,
    bytes: [u8; 30],
}

impl ThreadName {
    #[cfg(feature = "threads")]
    pub(crate) fn new(name: Option<&str>, id: &dyn fmt::Debug) -> Self {
        struct Truncating(ThreadName);

        impl fmt::Write for Truncating {
            fn write_str(&mut self, text: &str) -> fmt::Result {
                let rest = &mut self.0.bytes[self.0.len.into()..];
                let fits = text.floor_char_boundary(rest.len());
                rest[..fits].copy_from_slice(&text.as_bytes()[..fits]);
                self.0.len += fits as u8;
                Ok(())
            }
        }

        let mut text = Truncating(Self { len: 0, bytes: [0; _] });
        let _ = match name {
            Some(name) => fmt::Write::write_str(&mut text, name),
            None => fmt::write(&mut text, format_args!("{id:?}")),
        };
        text.0
    }

    /// The name as text.
    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.bytes[..self.len.into()]).unwrap_or_default()
    }
}

impl fmt::Debug for ThreadName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

/// The size limit of one object: 1 TiB, or 1 GiB on a 32-bit target. It limits the length of a
/// slice of zero-sized elements too.
pub const MAX_OBJECT_BYTES: usize = 1 << if usize::BITS < 64 { usize::BITS - 2 } else { 40 };

/// The alignment limit of an object: 2 MiB.
pub const MAX_ALIGN: usize = 2 << 20;

/// Unwraps, with the error's own message and the caller's location.
#[inline(always)]
#[track_caller]
pub(crate) fn or_raise<T>(result: Result<T, impl Into<Error>>) -> T {
    #[cold]
    #[inline(never)]
    #[track_caller]
    fn raise(error: impl Into<Error>) -> ! {
        panic!("{}", error.into())
    }

    match result {
        Ok(value) => value,
        Err(error) => raise(error),
    }
}

/// Stands for the place of any call from C, which has none that Rust can name.
#[cfg(feature = "capi")]
pub(crate) const CALL_FROM_C: &Location<'static> = Location::caller();

/// The end of a message about a stale handle.
pub(crate) struct Fate(pub Option<&'static Location<'static>>);

impl fmt::Display for Fate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            #[cfg(feature = "capi")]
            Some(at) if at == CALL_FROM_C => {
                f.write_str("no root reached its object at a safepoint of C's, which freed it")
            }
            Some(at) => write!(f, "no root reached its object at {at}, which freed it"),
            None => f.write_str(
                "its object was freed or is in another heap \
                 (`Config::stress` finds the safepoint where a root was missing)",
            ),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Stale { type_name, freed_at } => {
                write!(f, "stale handle to `{type_name}`: {}", Fate(freed_at))
            }
            Self::StaleTarget { holder, freed_at } => {
                write!(f, "the `{holder}` to be stored holds a stale handle: {}", Fate(freed_at))
            }
            Self::Unborn { type_name } => {
                write!(f, "this `{type_name}` cannot be used until `alloc_cyclic` has made it")
            }
            Self::Finalizing { type_name } => write!(
                f,
                "this `{type_name}` is dead: a finalizer can read it through its first argument, \
                 but nothing can bring it back"
            ),
            Self::NotSupported(what) => write!(f, "not supported: {what}"),
            Self::WrongType { expected, found } => {
                write!(f, "expected an object of type `{expected}`, but it is a `{found}`")
            }
            Self::WrongHeap { type_name } => {
                write!(f, "the root or loan of `{type_name}` belongs to another heap")
            }
            Self::SameObject { type_name } => {
                write!(f, "one `{type_name}` cannot be borrowed mutably twice")
            }
            Self::OutOfRange { len } => {
                write!(f, "the range does not lie within a slice of length {len}")
            }
            Self::TooLarge { type_name } => write!(
                f,
                "this `{type_name}` is too large: an object may have {MAX_OBJECT_BYTES} bytes or \
                 elements and an alignment of {MAX_ALIGN}"
            ),
            Self::QuotaExceeded { requested, quota } => {
                write!(f, "{requested} more bytes do not fit under the heap's quota of {quota}")
            }
            Self::SoftLimitExceeded { requested, limit } => {
                write!(
                    f,
                    "{requested} more bytes do not fit under the heap's soft limit of {limit}"
                )
            }
            Self::OutOfMemory { requested } => {
                write!(f, "out of memory: the region port cannot supply {requested} more bytes")
            }
            Self::Postponed { thread } => write!(
                f,
                "the collection was postponed, because the thread {thread:?} did not reach a \
                 safepoint in time: call `safepoint` more often there, and wait in `blocking`"
            ),
            Self::AlreadyAttached => f.write_str(
                "this thread has another running mutator of the heap, and a collection would wait \
                 for it for ever: drop that one, or use this one inside its `blocking`",
            ),
            Self::OutOfHandles => {
                f.write_str("out of handles: every page number is in use or has been retired")
            }
            Self::Unreadable { type_name } => write!(
                f,
                "a shared `{type_name}` cannot be scanned while it is held for writing, so nothing \
                 can be freed until its guard is dropped"
            ),
        }
    }
}

impl core::error::Error for Error {}

/// A failed allocation, with the value that was not stored.
pub struct AllocError<T> {
    /// Why it failed.
    pub error: Error,
    /// The value, untouched.
    pub value: T,
}

impl<T> From<AllocError<T>> for Error {
    fn from(failure: AllocError<T>) -> Self {
        failure.error
    }
}

impl<T> fmt::Debug for AllocError<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AllocError").field("error", &self.error).finish_non_exhaustive()
    }
}

impl<T> fmt::Display for AllocError<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(f)
    }
}

impl<T> core::error::Error for AllocError<T> {}
