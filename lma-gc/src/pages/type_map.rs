//! A hash table keyed by format. For a known type the hash folds to a constant.

use core::any::TypeId;
use core::hash::{Hash, Hasher};
use core::ptr::NonNull;

use super::format::Key;
use crate::Error;
use crate::regions::{Memory, Table};

/// Open addressing, in a table that is at most half full and whose length is a power of two.
///
/// The first sized type to hash to each of `FRONT` buckets gets that instead. They lie within the
/// map itself, at constant offsets, where a processor can forward one allocation's store to the
/// next for free.
#[repr(C)]
pub(super) struct TypeMap<V, const FRONT: usize> {
    front: [Bucket<V>; FRONT],
    /// The first bucket, and the offset of the last in bytes. An empty map has a constant one.
    first: NonNull<Bucket<V>>,
    last_offset: usize,
    buckets: Table<Bucket<V>>,
    len: usize,
}

#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct Bucket<V> {
    value: V,
    key: Key,
}

/// The value in a bucket that is not in use, and the first in one that is.
pub(super) trait Vacant: Copy + 'static {
    const VACANT: Self;
}

const VACANT: Key = Key { type_id: TypeId::of::<Key>(), number: 0, class: 1 };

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

#[inline(always)]
fn hash(key: Key) -> usize {
    let mut hasher = Identity(u64::from(key.class).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40);
    key.type_id.hash(&mut hasher);
    (hasher.finish() as u32 ^ key.number) as u16 as usize
}

impl<V: Vacant, const FRONT: usize> TypeMap<V, FRONT> {
    pub const UNUSED: Bucket<V> = Bucket { value: V::VACANT, key: VACANT };

    /// An empty map. `unused` is for `guess` to find.
    pub const fn new(unused: &'static Bucket<V>) -> Self {
        const { assert!(size_of::<Bucket<V>>().is_power_of_two()) };
        Self {
            front: [Self::UNUSED; _],
            first: NonNull::from_ref(unused),
            last_offset: 0,
            buckets: Table::EMPTY,
            len: 0,
        }
    }

    #[inline(always)]
    fn front_index(key: Key) -> Option<usize> {
        hash(key).checked_rem(FRONT).filter(|_| key.class == Key::SIZED)
    }

    /// The value in the front bucket that `key` could have. It may be another key's, or a vacant
    /// one.
    #[inline(always)]
    pub fn guess_in_front(&mut self, key: Key) -> Option<NonNull<V>> {
        Self::front_index(key).map(|index| NonNull::from(&mut self.front[index].value))
    }

    #[inline]
    fn in_front(&self, key: Key) -> Option<usize> {
        Self::front_index(key).filter(|&index| self.front[index].key == key)
    }

    /// The value in the first bucket of the table in which `key` is looked for. It may be another
    /// key's, or a vacant one, which must not be written.
    #[inline(always)]
    pub fn guess(&self, key: Key) -> NonNull<V> {
        let offset = (hash(key) * size_of::<Bucket<V>>()) & self.last_offset;
        // SAFETY: the offset is that of a bucket, which starts with its value.
        unsafe { self.first.byte_add(offset).cast() }
    }

    fn home(&self, key: Key) -> usize {
        hash(key) & self.buckets.len().wrapping_sub(1)
    }

    /// The bucket that has `key`, or else the one that would.
    #[inline]
    fn probe(&self, key: Key) -> Result<usize, usize> {
        let mut index = self.home(key);
        while let Some(bucket) =
            self.buckets.get(index).filter(|bucket| bucket.key.class != VACANT.class)
        {
            if bucket.key == key {
                return Ok(index);
            }
            index = (index + 1) & (self.buckets.len() - 1);
        }
        Err(index)
    }

    #[inline]
    pub fn get(&mut self, key: Key) -> Option<&mut V> {
        if let Some(index) = self.in_front(key) {
            return Some(&mut self.front[index].value);
        }
        let index = self.probe(key).ok()?;
        Some(&mut self.buckets[index].value)
    }

    /// Like `get`, and makes the next `guess` right.
    #[inline]
    pub fn promote(&mut self, key: Key) -> Option<&mut V> {
        let (Ok(index), home) = (self.probe(key), self.home(key)) else { return self.get(key) };
        if index != home {
            // The other key moves on over buckets that are all in use, so it is still found.
            self.buckets.swap(index, home);
        }
        Some(&mut self.buckets[home].value)
    }

    /// # Safety
    ///
    /// `memory` must be the same on each call, and outlive every use of the map.
    pub unsafe fn get_or_insert(&mut self, key: Key, memory: &mut Memory) -> Result<&mut V, Error> {
        if let Some(index) =
            Self::front_index(key).filter(|&index| [key, VACANT].contains(&self.front[index].key))
        {
            self.front[index].key = key;
            return Ok(&mut self.front[index].value);
        }
        let index = self.probe(key);
        // The table grows to keep each key at home, if memory is plentiful.
        let crowded = index.is_err_and(|index| index != self.home(key))
            && self.buckets.len() < (4 * self.len).max(128);
        if index.is_err()
            && (2 * self.len >= self.buckets.len()
                || crowded && memory.room() / 256 > size_of_val(&*self.buckets))
        {
            let len = (2 * self.buckets.len()).max(4);
            // SAFETY: the caller vouches for `memory`, from which the old table came too.
            unsafe {
                let buckets = Table::from_fn(memory, len, |_| Self::UNUSED)?;
                (self.first, self.last_offset, self.len) =
                    (buckets.first_item(), (len - 1) * size_of::<Bucket<V>>(), 0);
                let old = core::mem::replace(&mut self.buckets, buckets);
                old.iter()
                    .filter(|bucket| bucket.key != VACANT)
                    .for_each(|bucket| *self.claim(bucket.key) = bucket.value);
                old.free(memory);
            }
        }
        Ok(self.claim(key))
    }

    /// # Safety
    ///
    /// `memory` must be that of the map.
    #[cfg(feature = "threads")]
    pub unsafe fn free(self, memory: &mut Memory) {
        // SAFETY: the caller's promise.
        unsafe { self.buckets.free(memory) };
    }

    fn claim(&mut self, key: Key) -> &mut V {
        let index = self.probe(key).unwrap_or_else(|vacant| {
            self.buckets[vacant].key = key;
            self.len += 1;
            vacant
        });
        &mut self.buckets[index].value
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn iter(&self) -> impl Iterator<Item = (Key, &V)> {
        self.front
            .iter()
            .chain(self.buckets.iter())
            .filter(|bucket| bucket.key != VACANT)
            .map(|bucket| (bucket.key, &bucket.value))
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut V> {
        self.front
            .iter_mut()
            .chain(self.buckets.iter_mut())
            .filter(|bucket| bucket.key != VACANT)
            .map(|bucket| &mut bucket.value)
    }

    #[cfg(feature = "alloc")]
    pub fn block(&self) -> Option<crate::regions::Block> {
        self.buckets.block()
    }
}
