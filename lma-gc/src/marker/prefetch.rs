//! A hint that memory is about to be read.

#[inline(always)]
pub(super) fn prefetch(address: *const u8) {
    core::cfg_select! {
        all(target_arch = "x86_64", target_feature = "sse") => {
            use core::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            // SAFETY: the target has SSE, and a prefetch cannot fault.
            unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
        }
        all(target_arch = "aarch64", not(miri)) => {
            // SAFETY: a prefetch changes no state and cannot fault.
            unsafe {
                core::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
            }
        }
        _ => { let _ = address; }
    }
}
