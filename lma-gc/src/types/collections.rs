//! Sequences, sets and maps.

use alloc::collections::{BTreeMap, BTreeSet, BinaryHeap, LinkedList, VecDeque};
use alloc::vec::Vec;

use lma_layout::{Descriptor, Holding};

use super::{Managed, address};
use crate::Trace;
use crate::trace::scan_each;

/// Implements both traits for a collection, given the size of its buffers and an iterator over each
/// kind of part, or a slice with its own scanner. For a tree or a hash table the size is an
/// estimate.
macro_rules! collection {
    (@scanner) => { scan_each };
    (@scanner $scan:path) => { $scan };
    (<$($rest:tt)*) => {
        collection!(indirectly <$($rest)*);
    };
    (
        $holds:ident <$($param:ident),* $(; const $len:ident)?> $ty:ty, |$this:ident| $bytes:expr,
        $($index:literal $name:literal $part:ident: $parts:expr $(=> $scan:path)?),*
    ) => {
        impl<$($param: Trace,)* $(const $len: usize)?> Trace for $ty {
            scanner!(|$this, tracer| {
                tracer.report_buffer($bytes);
                if !($($part::type_is_leaf())&&*) {
                    tracer.descend(move |tracer| { $(collection!(@scanner $($scan)?)($parts, tracer);)* });
                }
            });
            made_of!(buffers $(, $part)*);
        }

        // SAFETY: the projection gives every part, and they stay put while the collection is
        // borrowed.
        unsafe impl<$($param: Managed,)* $(const $len: usize)?> Managed for $ty {
            const DESCRIPTOR: &'static Descriptor =
                sequence!(Holding::Owned, [$($name: $part),*], |$this, _, each| {
                    $(for part in $parts {
                        each($index, address::<$part>(part));
                    })*
                    Ok(())
                });
            holds!($holds $($part),*);
        }
    };
}

macro_rules! list {
    ($($list:ident => |$this:ident| $bytes:expr),* $(,)?) => {
        $(collection!(<T> $list<T>, |$this| $bytes, 0 "element" T: $this);)*
    };
}

collection!(<T> Vec<T>, |list| list.capacity() * size_of::<T>(),
    0 "element" T: list => T::scan_slice);

list! {
    VecDeque => |list| list.capacity() * size_of::<T>(),
    BinaryHeap => |list| list.capacity() * size_of::<T>(),
    LinkedList => |list| list.len() * size_of::<(T, [usize; 2])>(),
    BTreeSet => |set| tree_bytes::<T>(set.len()),
}

collection!(<K, V> BTreeMap<K, V>, |map| tree_bytes::<(K, V)>(map.len()),
    0 "key" K: map.keys(), 1 "value" V: map.values());

/// A B-tree's nodes have room for 11 entries, and are about two thirds full.
fn tree_bytes<Entry>(len: usize) -> usize {
    len.div_ceil(7).saturating_mul(11 * size_of::<Entry>() + 16)
}

/// A hash map and set whose tables take `$extra` bytes for each entry, beside the entry itself.
#[cfg(any(feature = "std", feature = "hashbrown", feature = "indexmap"))]
macro_rules! hashed {
    ($($path:ident)::+: $map:ident, $set:ident, $extra:literal) => {
        collection!(<K, V, S> $($path)::+::$map<K, V, S>,
            |map| map.capacity() * (size_of::<(K, V)>() + $extra),
            0 "key" K: map.keys(), 1 "value" V: map.values(), 2 "hasher" S: [map.hasher()]);
        collection!(<T, S> $($path)::+::$set<T, S>,
            |set| set.capacity() * (size_of::<T>() + $extra),
            0 "element" T: set, 1 "hasher" S: [set.hasher()]);
    };
}

#[cfg(feature = "std")]
hashed!(std::collections: HashMap, HashSet, 1);
#[cfg(feature = "hashbrown")]
hashed!(hashbrown: HashMap, HashSet, 1);
#[cfg(feature = "hashbrown")]
collection!(<T> hashbrown::HashTable<T>, |table| table.allocation_size(), 0 "element" T: table);
#[cfg(feature = "indexmap")]
hashed!(indexmap: IndexMap, IndexSet, 17);

#[cfg(feature = "smallvec")]
collection!(spilling <T; const N> smallvec::SmallVec<[T; N]>,
    |list| if list.spilled() { list.capacity() * size_of::<T>() } else { 0 },
    0 "element" T: list => T::scan_slice);
