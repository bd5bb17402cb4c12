//! Looks at a stopped heap through the oracle scanner, which knows the name of each field.
//!
//! Nothing here frees, moves or marks an object, and its own memory comes from the global
//! allocator.
//!
//! But for the walk, which the verifier needs, the functions are `#[inline]`: they become machine
//! code only in a program that calls them.

mod census;
mod graphviz;
mod numbering;
mod origins;
mod retention;
#[cfg(feature = "std")]
mod snapshot;
mod walk;

pub use self::census::{Census, TypeCount};
pub(crate) use self::graphviz::graphviz;
pub use self::origins::Origin;
pub(crate) use self::origins::Origins;
pub use self::retention::{Hop, Retention};
#[cfg(feature = "std")]
pub(crate) use self::snapshot::write_snapshot;
pub(crate) use self::walk::{Edge, Hold, Node, Walk};
