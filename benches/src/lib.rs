//! Benchmarks of lma's scanners, accessors and heaps.
