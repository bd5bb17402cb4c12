//! What the derive accepts, refuses and expands to.
