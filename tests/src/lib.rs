//! Tests of lma through its public API.
