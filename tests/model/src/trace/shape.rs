//! The types that a trace can allocate.

use std::fmt::{self, Display};

/// The longest `vec`, `slice` or `text` in a trace.
pub const MAX_LEN: usize = 1 << 20;

/// A family of types, each of which takes another path through the collector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Plain data without fields.
    Leaf,
    /// Plain data and two fields.
    Node,
    /// Two fields and a destructor.
    Guard,
    /// Two fields that change through a shared reference.
    Cell,
    /// Two fields and an alignment of 256.
    Aligned,
    /// Two fields and 40,000 bytes.
    Large,
    /// Two fields and a list of weak handles: ties without values.
    Weaks,
    /// Two fields and a list of ephemerons.
    Ephemerons,
    /// Two fields and a weak map.
    Map,
    /// Fields and data in buffers outside the heap.
    Vec,
    /// A slice of fields.
    Slice,
    /// A string.
    Text,
}

impl Kind {
    /// Each kind, with its word in a trace.
    pub const ALL: [(Self, &str); 12] = [
        (Self::Leaf, "leaf"),
        (Self::Node, "node"),
        (Self::Guard, "guard"),
        (Self::Cell, "cell"),
        (Self::Aligned, "aligned"),
        (Self::Large, "large"),
        (Self::Weaks, "weaks"),
        (Self::Ephemerons, "ephemerons"),
        (Self::Map, "map"),
        (Self::Vec, "vec"),
        (Self::Slice, "slice"),
        (Self::Text, "text"),
    ];

    /// Whether each object has a length of its own.
    pub fn has_len(self) -> bool {
        matches!(self, Self::Vec | Self::Slice | Self::Text)
    }

    /// Whether it holds ties: keys that it does not keep alive, each with a value.
    pub fn has_ties(self) -> bool {
        matches!(self, Self::Weaks | Self::Ephemerons | Self::Map)
    }

    /// Whether it is a struct. Only a struct can be split, or be born pointing to itself.
    pub fn is_struct(self) -> bool {
        !matches!(self, Self::Slice | Self::Text)
    }
}

/// The type and size of an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// The family of its type.
    pub kind: Kind,
    /// Whether it has the split layout.
    pub split: bool,
    /// Zero unless the kind [has a length](Kind::has_len).
    pub len: usize,
}

impl Shape {
    /// How many references it can hold.
    pub fn fields(self) -> usize {
        match self.kind {
            Kind::Leaf | Kind::Text => 0,
            Kind::Vec | Kind::Slice => self.len,
            _ => 2,
        }
    }
}

impl Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (_, word) = Kind::ALL.iter().find(|(kind, _)| *kind == self.kind).ok_or(fmt::Error)?;
        write!(f, "{}{word}", if self.split { "split-" } else { "" })?;
        if self.kind.has_len() { write!(f, ":{}", self.len) } else { Ok(()) }
    }
}
