//! Random numbers simple enough for `boehm.c` to reproduce exactly.

/// A linear congruential generator with Knuth's MMIX constants and a fixed seed.
#[derive(Default)]
pub struct Random(u64);

impl Random {
    /// A number below `bound`, which must fit in 32 bits.
    #[inline]
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        // Only the high bits are good, and a division would show in the timings.
        (((self.0 >> 32) * bound as u64) >> 32) as usize
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for len in (2..=items.len()).rev() {
            items.swap(len - 1, self.below(len));
        }
    }
}
