//! Objects and bytes by type.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::cmp::Reverse;
use core::fmt;

use lma_layout::oracle::short_name;

use super::Walk;

/// What [`Heap::census`](crate::Heap::census) gives. It prints as a table.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Census {
    /// Each type that has objects, from the most [bytes](TypeCount::bytes) to the fewest.
    pub types: Vec<TypeCount>,
}

/// The objects of one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TypeCount {
    /// As [`type_name`](core::any::type_name) spells it.
    pub type_name: &'static str,
    /// How many have not been freed.
    pub objects: usize,
    /// Their slots.
    pub object_bytes: usize,
    /// What they own outside the heap, such as the buffer of a `Vec`.
    pub buffer_bytes: usize,
}

impl TypeCount {
    const fn none(type_name: &'static str) -> Self {
        Self { type_name, objects: 0, object_bytes: 0, buffer_bytes: 0 }
    }

    /// Slots and buffers together.
    pub const fn bytes(&self) -> usize {
        self.object_bytes.saturating_add(self.buffer_bytes)
    }

    #[inline]
    fn add(&mut self, objects: usize, object_bytes: usize, buffer_bytes: usize) {
        self.objects += objects;
        self.object_bytes += object_bytes;
        // A hand-written scanner can report any size.
        self.buffer_bytes = self.buffer_bytes.saturating_add(buffer_bytes);
    }
}

impl Census {
    #[inline]
    pub(crate) fn take(walk: &Walk<'_>) -> Self {
        let mut counts = BTreeMap::new();
        for node in walk.nodes() {
            let count =
                counts.entry(node.identity()).or_insert_with(|| TypeCount::none(node.type_name()));
            count.add(1, node.slot_bytes(), walk.buffer_bytes(node));
        }
        let mut types: Vec<_> = counts.into_values().collect();
        types.sort_by_key(|count| (Reverse(count.bytes()), count.type_name));
        Self { types }
    }

    /// The sums over all types, under the name `total`.
    #[inline]
    pub fn total(&self) -> TypeCount {
        let mut total = TypeCount::none("total");
        for count in &self.types {
            total.add(count.objects, count.object_bytes, count.buffer_bytes);
        }
        total
    }
}

impl fmt::Display for Census {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:>10} {:>13} {:>13}  type", "objects", "object bytes", "buffer bytes")?;
        self.types.iter().chain([&self.total()]).try_for_each(|count| {
            let TypeCount { type_name, objects, object_bytes, buffer_bytes } = count;
            write!(
                f,
                "\n{objects:>10} {object_bytes:>13} {buffer_bytes:>13}  {}",
                short_name(type_name)
            )
        })
    }
}
