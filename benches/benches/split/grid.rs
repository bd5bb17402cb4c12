//! Which types are measured in which heaps. The whole product would take too long, so the grid
//! sweeps the payload, and varies each other dimension at a few payloads.

use lma_twins::Order::{Sequential, Shuffled};

use crate::cell::{Setting, Shape};

const L2: Setting = Setting { name: "L2 shuffled", bytes: 256 << 10, order: Shuffled };
const L3: Setting = Setting { name: "L3 shuffled", bytes: 8 << 20, order: Shuffled };
const RAM: Setting = Setting { name: "RAM shuffled", bytes: 256 << 20, order: Shuffled };
const RAM_SEQUENTIAL: Setting = Setting { name: "RAM sequential", order: Sequential, ..RAM };

// A shape's arguments are its links, its words of payload, and how many of those are read.

const PAYLOADS: [Shape; 6] = [
    Shape::generated::<2, 0, 0>(),
    Shape::generated::<2, 2, 1>(),
    Shape::generated::<2, 8, 1>(),
    Shape::generated::<2, 32, 1>(),
    Shape::generated::<2, 128, 1>(),
    Shape::generated::<2, 512, 1>(),
];

/// With the oracle, a new value is copied once more on the stack. At 512 words that copy can be
/// just over 4 KiB from its source, which is slow on AMD processors and hit only the normal layout.
const ORACLE_PAYLOADS: [Shape; 4] = [
    Shape::oracle::<2, 0, 0>(),
    Shape::oracle::<2, 32, 1>(),
    Shape::oracle::<2, 128, 1>(),
    Shape::oracle::<2, 500, 1>(),
];

/// The lines of the plot.
pub const SWEEPS: [(Setting, &[Shape]); 6] = [
    (L2, &PAYLOADS),
    (L3, &PAYLOADS),
    (RAM, &PAYLOADS),
    (RAM_SEQUENTIAL, &PAYLOADS),
    (L2, &ORACLE_PAYLOADS),
    // The oracle would take a minute over a heap of the smallest objects.
    (RAM, ORACLE_PAYLOADS.split_at(1).1),
];

/// The cells that only the table has.
pub const VARIATIONS: [(Setting, Shape); 17] = [
    // Other numbers of links.
    (L2, Shape::generated::<1, 128, 1>()),
    (L2, Shape::generated::<8, 128, 1>()),
    (RAM, Shape::generated::<1, 128, 1>()),
    (RAM, Shape::generated::<4, 128, 1>()),
    (RAM, Shape::generated::<8, 128, 1>()),
    (RAM, Shape::generated::<1, 512, 1>()),
    (RAM, Shape::generated::<8, 512, 1>()),
    (RAM_SEQUENTIAL, Shape::generated::<1, 128, 1>()),
    (RAM_SEQUENTIAL, Shape::generated::<8, 128, 1>()),
    (RAM, Shape::oracle::<1, 500, 1>()),
    (RAM, Shape::oracle::<8, 500, 1>()),
    // All of the payload is read.
    (RAM, Shape::generated::<2, 32, 32>()),
    (RAM, Shape::generated::<2, 512, 512>()),
    (RAM_SEQUENTIAL, Shape::generated::<2, 32, 32>()),
    // The payload is no power of two, so its column spreads over all sets of the cache.
    (L2, Shape::generated::<2, 500, 1>()),
    (L3, Shape::generated::<2, 500, 1>()),
    (RAM, Shape::generated::<2, 500, 1>()),
];
