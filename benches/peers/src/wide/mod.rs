//! Inputs that lma has not been tuned to.
//!
//! Each is a [`Store`] that is filled, has random entries replaced, and is read once. All of that
//! is timed. `boehm_wide.c` mirrors this module.

pub mod splay;

use std::cell::Cell;
use std::hash::BuildHasherDefault;

use crate::random::Random;
use crate::workloads::{batches, leak};
use crate::{Run, Workload};

/// One collector's version of each store. Each owns a fresh heap.
pub trait Collector {
    /// A vector of [`text`]s.
    type Strings: Store;
    /// A vector of slices of [`slice_len`] handles, all to one leaf that holds the value.
    type Slices: Store;
    /// A vector of objects that each own the bytes of a [`text`] and call [`count_drop`].
    type Buffers: Store;
    /// A vector of objects that hold their values, each of the type that [`pick_type`] says.
    type Types: Store;
    /// A vector of roots. Each entry also makes that many leaves which die at once.
    type Roots<const TEMPORARIES: usize>: Store;
    /// Puts each value at the front, whatever its key.
    type List: Store;
    /// A [`splay`] tree whose nodes each point to a leaf that holds the value.
    type Splay: Store;
    /// A vector of hash maps from keys to leaves. Map `i` has the keys from `i * KEYS` up.
    type Maps<const KEYS: usize>: Store;
}

/// Maps keys to objects that are made from values.
pub trait Store: Default {
    /// Stores each key and value, and offers to collect. New keys arrive in order, from zero.
    fn batch(&mut self, entries: impl Iterator<Item = (usize, u64)>);
    /// The sum of the values, or for texts of their [`digest`]s, or for a tree its [`splay::sum`].
    fn sum(&mut self) -> u64;
}

fn run<S: Store>(keys: usize, replacements: usize) -> Run {
    let mut store = leak(S::default());
    let mut random = Random::default();
    Run::time(|| {
        for batch in batches(keys + replacements) {
            store.batch(batch.map(|step| {
                let key = if step < keys { step } else { random.below(keys) };
                (key, random.below(1 << 32) as u64)
            }));
        }
        store.sum()
    })
}

/// Runs the job that the command line names on `C`.
pub fn serve<C: Collector>() -> anyhow::Result<()> {
    crate::serve_with(|workload, sizes| {
        let &[keys, replacements] = sizes else { return None };
        let run = match workload {
            Workload::Strings => run::<C::Strings>,
            Workload::Slices => run::<C::Slices>,
            Workload::Buffers => run::<C::Buffers>,
            Workload::Types => run::<C::Types>,
            Workload::ManyRoots => run::<C::Roots<8>>,
            Workload::RootChurn => run::<C::Roots<0>>,
            Workload::List => run::<C::List>,
            Workload::Splay => run::<C::Splay>,
            Workload::BigMap => run::<C::Maps<{ usize::MAX }>>,
            Workload::SmallMaps => run::<C::Maps<16>>,
            _ => return None,
        };
        Some(run(keys, replacements))
    })
}

/// Replaces the item at `key`, or adds it if that is the next one.
#[inline]
pub fn put<T>(items: &mut Vec<T>, key: usize, item: T) {
    match items.get_mut(key) {
        Some(place) => *place = item,
        None => items.push(item),
    }
}

/// A length of 1 to `bits` bits, each as likely as the others.
#[inline]
fn mixed_len(value: u64, bits: u64) -> usize {
    let least = 1 << (value % bits);
    least + (value >> 8) as usize % least
}

#[inline]
pub fn slice_len(value: u64) -> usize {
    mixed_len(value, 7)
}

#[inline]
pub fn text(value: u64) -> &'static str {
    const LETTERS: &str = match str::from_utf8(&[b'x'; 1024]) {
        Ok(letters) => letters,
        Err(_) => unreachable!(),
    };
    &LETTERS[..mixed_len(value, 10)]
}

/// Reads only the two ends, since a loop over the bytes would hide the collector.
pub fn digest(bytes: &[u8]) -> u64 {
    bytes.len() as u64 * (u64::from(bytes[0]) + u64::from(bytes[bytes.len() - 1]))
}

thread_local!(static DROPS: Cell<u64> = const { Cell::new(0) });

/// The work of a destructor.
#[inline]
pub fn count_drop() {
    DROPS.set(std::hint::black_box(DROPS.get() + 1));
}

/// With the default hasher, hashing would hide the collector.
pub type HashMap<K, V> = std::collections::HashMap<K, V, BuildHasherDefault<rustc_hash::FxHasher>>;

/// An item for each of the 500 types, which are told apart by a row and a column.
pub type PerType<T> = [[T; 25]; 20];

/// Makes a [`PerType`] of the instances of a function that has two const parameters.
#[macro_export]
macro_rules! per_type {
    ($function:ident) => {
        $crate::per_type!(
            $function
            rows [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19]
            [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24]
        )
    };
    ($function:ident rows [$($row:tt)*] $columns:tt) => {
        [$($crate::per_type!($function row $row $columns)),*]
    };
    ($function:ident row $row:tt [$($column:tt)*]) => {
        [$($function::<$row, $column>),*]
    };
}

/// The item for the type of the object that holds `value`.
#[inline]
pub fn pick_type<T: Copy>(items: &PerType<T>, value: u64) -> T {
    let items = items.as_flattened();
    items[value as usize % items.len()]
}
