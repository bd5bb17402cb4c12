//! A hash table keyed by format. For a known type the hash folds to a constant.

use core::any::TypeId;
use core::hash::{Hash, Hasher};

use super::format::Key;
use crate::Error;
use crate::regions::{Memory, Table};

/// Open addressing, in a table that is at most half full and whose length is a power of two.
pub(super) struct TypeMap<V> {
    buckets: Table<(Key, V)>,
    len: usize,
}

const VACANT: Key = Key { type_id: TypeId::of::<Key>(), class: 1 };

/// A `TypeId` is a hash already.
struct Identity(u64);

impl Hasher for Identity {
    #[inline(always)]
    fn write_u64(&mut self, bits: u64) {
        self.0 ^= bits;
    }

    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.iter().fold(self.0, |hash, &byte| hash.rotate_left(8) ^ u64::from(byte));
    }

    #[inline(always)]
    fn finish(&self) -> u64 {
        self.0
    }
}

impl<V: Copy + Default> TypeMap<V> {
    pub const EMPTY: Self = Self { buckets: Table::EMPTY, len: 0 };

    /// The bucket that has `key`, or else the one that would.
    #[inline(always)]
    fn probe(&self, key: Key) -> Result<usize, usize> {
        let mut hasher = Identity(u64::from(key.class).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40);
        key.type_id.hash(&mut hasher);
        let mask = self.buckets.len().wrapping_sub(1);
        let mut index = hasher.finish() as usize & mask;
        while let Some((found, _)) = self.buckets.get(index) {
            if found.type_id == key.type_id && (key.class == Key::SIZED || found.class == key.class)
            {
                return Ok(index);
            }
            core::hint::cold_path();
            if found.class == VACANT.class {
                break;
            }
            index = (index + 1) & mask;
        }
        Err(index)
    }

    #[inline(always)]
    pub fn get(&mut self, key: Key) -> Option<&mut V> {
        let index = self.probe(key).ok()?;
        Some(&mut self.buckets[index].1)
    }

    /// # Safety
    ///
    /// `memory` must be the same on each call, and outlive every use of the map.
    pub unsafe fn get_or_insert(&mut self, key: Key, memory: &mut Memory) -> Result<&mut V, Error> {
        if self.probe(key).is_err() && 2 * self.len >= self.buckets.len() {
            let len = (2 * self.buckets.len()).max(4);
            // SAFETY: the caller vouches for `memory`, from which the old table came too.
            unsafe {
                let buckets = Table::from_fn(memory, len, |_| (VACANT, V::default()))?;
                let old = core::mem::replace(self, Self { buckets, len: 0 });
                old.iter().for_each(|(key, value)| *self.claim(key) = *value);
                old.buckets.free(memory);
            }
        }
        Ok(self.claim(key))
    }

    fn claim(&mut self, key: Key) -> &mut V {
        let index = self.probe(key).unwrap_or_else(|vacant| {
            self.buckets[vacant].0 = key;
            self.len += 1;
            vacant
        });
        &mut self.buckets[index].1
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn iter(&self) -> impl Iterator<Item = (Key, &V)> {
        self.buckets.iter().filter(|(key, _)| *key != VACANT).map(|(key, value)| (*key, value))
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut V> {
        self.buckets.iter_mut().filter(|(key, _)| *key != VACANT).map(|(_, value)| value)
    }

    #[cfg(feature = "alloc")]
    pub fn block(&self) -> Option<crate::regions::Block> {
        self.buckets.block()
    }
}
