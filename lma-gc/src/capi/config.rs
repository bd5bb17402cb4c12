//! The settings of a heap, as C writes them.

use core::alloc::Layout;
use core::ffi::{c_int, c_void};
use core::ptr::NonNull;
use core::time::Duration;

use super::fault::{Outcome, fault, require};
use crate::{Config, Evacuation, Mode, Pacing, RegionPort};

pub const LMA_GC_MODE_GENERATIONAL: u32 = 0;
pub const LMA_GC_MODE_STOP_THE_WORLD: u32 = 1;
pub const LMA_GC_MODE_INCREMENTAL: u32 = 2;
pub const LMA_GC_EVACUATION_AUTOMATIC: u32 = 0;
pub const LMA_GC_EVACUATION_ON_REQUEST: u32 = 1;
pub const LMA_GC_EVACUATION_NEVER: u32 = 2;
pub const LMA_GC_CONFIG_STRESS: u32 = 1;

const DEFAULT_PAUSE: Duration = Duration::from_millis(1);

/// `lma_gc_port_t`.
#[repr(C)]
pub struct Port {
    context: *mut c_void,
    acquire: Option<unsafe extern "C" fn(*mut c_void, usize, usize) -> *mut c_void>,
    release: Option<unsafe extern "C" fn(*mut c_void, *mut c_void, usize, usize)>,
    remaining: Option<unsafe extern "C" fn(*mut c_void) -> usize>,
}

// SAFETY: the header says that any thread may call a port.
unsafe impl Sync for Port {}

// SAFETY: the header asks of the callbacks what the trait does.
unsafe impl RegionPort for Port {
    fn acquire(&self, layout: Layout) -> Option<NonNull<u8>> {
        // SAFETY: C's promise.
        unsafe {
            let region = self.acquire?(self.context, layout.size(), layout.align());
            let region = NonNull::new(region.cast::<u8>())?;
            // A port that forwards to `malloc` gets this wrong, and is better refused than trusted.
            if !region.addr().get().is_multiple_of(layout.align()) {
                self.release(region, layout);
                return None;
            }
            Some(region)
        }
    }

    unsafe fn release(&self, region: NonNull<u8>, layout: Layout) {
        if let Some(release) = self.release {
            // SAFETY: C's promise.
            unsafe { release(self.context, region.as_ptr().cast(), layout.size(), layout.align()) };
        }
    }

    fn remaining(&self) -> Option<usize> {
        // SAFETY: C's promise.
        self.remaining.map(|remaining| unsafe { remaining(self.context) })
    }
}

/// `lma_gc_device_t`.
#[repr(C)]
pub struct Device {
    pub(super) context: *mut c_void,
    pub(super) map:
        Option<unsafe extern "C" fn(*mut c_void, *mut c_void, usize, *mut u64) -> c_int>,
    pub(super) unmap: Option<unsafe extern "C" fn(*mut c_void, u64, usize)>,
}

/// `lma_gc_config_t`.
#[repr(C)]
pub struct Settings {
    size: usize,
    mode: u32,
    evacuation: u32,
    flags: u32,
    markers: u32,
    generation_bits: u32,
    reserved: u32,
    pause_ns: u64,
    handshake_timeout_ns: u64,
    quota: usize,
    soft_limit: usize,
    fixed_pacing: usize,
    port: Option<&'static Port>,
    device: Option<&'static Device>,
}

impl Settings {
    /// # Safety
    ///
    /// `settings` must be null, or point to as many bytes as its `size` says.
    pub(super) unsafe fn read(settings: *const Self) -> Outcome<(Config, Option<&'static Device>)> {
        if settings.is_null() {
            return Ok((Config::new(), None));
        }
        // SAFETY: the caller's promise. Every version starts with its size.
        let size = unsafe { (*settings).size };
        require!(
            size == size_of::<Self>(),
            LMA_EINVAL,
            "the config's size is {size}, not {}: start from LMA_GC_CONFIG_INIT",
            size_of::<Self>()
        );
        // SAFETY: the caller's promise.
        let settings = unsafe { &*settings };
        require!(
            settings.port.is_none_or(|port| port.acquire.is_some() && port.release.is_some()),
            LMA_EINVAL,
            "the port lacks a callback"
        );
        require!(
            settings.device.is_none_or(|device| device.map.is_some() && device.unmap.is_some()),
            LMA_EINVAL,
            "the device lacks a callback"
        );
        Ok((settings.config()?, settings.device))
    }

    fn config(&self) -> Outcome<Config> {
        let duration = |nanos| (nanos != 0).then(|| Duration::from_nanos(nanos));
        let limit = |bytes| if bytes == 0 { usize::MAX } else { bytes };
        let mode = match self.mode {
            LMA_GC_MODE_GENERATIONAL => Mode::Generational,
            LMA_GC_MODE_STOP_THE_WORLD => Mode::StopTheWorld,
            LMA_GC_MODE_INCREMENTAL => {
                Mode::Incremental { pause: duration(self.pause_ns).unwrap_or(DEFAULT_PAUSE) }
            }
            other => return Err(fault!(LMA_ENOTSUP, "there is no mode {other}")),
        };
        let evacuation = match self.evacuation {
            LMA_GC_EVACUATION_AUTOMATIC => Evacuation::Automatic,
            LMA_GC_EVACUATION_ON_REQUEST => Evacuation::OnRequest,
            LMA_GC_EVACUATION_NEVER => Evacuation::Never,
            other => return Err(fault!(LMA_ENOTSUP, "there is no evacuation {other}")),
        };
        let unknown = self.flags & !LMA_GC_CONFIG_STRESS | self.reserved;
        require!(unknown == 0, LMA_ENOTSUP, "the config has the unknown flags {unknown:#x}");
        require!(self.generation_bits <= 30, LMA_EINVAL, "a generation has at most 30 bits");

        let mut config = Config::new()
            .mode(mode)
            .evacuation(evacuation)
            .stress(self.flags & LMA_GC_CONFIG_STRESS != 0)
            .markers(self.markers.max(1) as usize)
            .quota(limit(self.quota))
            .soft_limit(limit(self.soft_limit));
        config.handshake_timeout = duration(self.handshake_timeout_ns);
        if self.generation_bits != 0 {
            config = config.generation_bits(self.generation_bits);
        }
        if self.fixed_pacing != 0 {
            config = config.pacing(Pacing::Fixed(self.fixed_pacing));
        }
        Ok(self.port.map_or(config, |port| config.port(port)))
    }
}
