//! Bit-twiddling that bitmaps of granules and of slots share.

/// Bits in one word of a bitmap.
pub(crate) const WORD: usize = u64::BITS as usize;

/// The positions of the set bits of `word`, lowest first.
#[inline(always)]
pub(crate) fn ones(mut word: u64) -> impl Iterator<Item = usize> {
    core::iter::from_fn(move || {
        let position = (word != 0).then(|| word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        position
    })
}

/// A word with the lowest `count` bits set, or all of them if it has fewer.
#[inline]
pub(crate) fn lowest(count: usize) -> u64 {
    if count < WORD { (1 << count) - 1 } else { u64::MAX }
}

/// The number of set bits. Most words are empty or full, and the target may have no instruction for
/// the rest.
#[inline]
pub(crate) fn count(word: u64) -> usize {
    if word.wrapping_add(1) <= 1 { word as usize & WORD } else { word.count_ones() as usize }
}
