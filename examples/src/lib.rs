//! Programs that use lma.
