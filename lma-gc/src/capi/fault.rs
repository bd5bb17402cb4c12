//! Statuses and their reasons, and the frame that every exported function has.

use core::any::Any;
use core::cell::Cell;
use core::ffi::{c_char, c_int};
use core::fmt::{self, Display};
use core::panic::AssertUnwindSafe;
use std::io::Write;
use std::string::String;

use crate::Error;

pub const LMA_OK: c_int = 0;
pub const LMA_EINVAL: c_int = -1;
pub const LMA_EOVERFLOW: c_int = -2;
pub const LMA_ENOMEM: c_int = -3;
pub const LMA_EBUSY: c_int = -4;
pub const LMA_ENOTSUP: c_int = -5;
pub const LMA_EAGAIN: c_int = -6;
pub const LMA_ECORRUPT: c_int = -7;
pub const LMA_EIO: c_int = -8;
pub const LMA_EINTR: c_int = -9;
pub const LMA_ETIMEDOUT: c_int = -10;
pub const LMA_EPERM: c_int = -11;

/// The bytes of a reason, with its terminator.
const REASON_BYTES: usize = 512;

std::thread_local! {
    static REASON: Cell<[u8; REASON_BYTES]> = const { Cell::new([0; _]) };
}

/// The status of a failure whose reason has been recorded.
pub(super) struct Fault(c_int);

pub(super) type Outcome<T = ()> = Result<T, Fault>;

impl Fault {
    /// Stands for any failure of a quick attempt.
    pub const RETRY: Self = Self(LMA_EAGAIN);

    #[cold]
    #[inline(never)]
    pub fn new(status: c_int, reason: &dyn Display) -> Self {
        let mut text = [0; REASON_BYTES];
        // A reason that is too long ends with its last whole character.
        _ = write!(&mut text[..REASON_BYTES - 1], "{reason}");
        let whole = text.utf8_chunks().next().map_or(0, |chunk| chunk.valid().len());
        text[whole..].fill(0);
        REASON.set(text);
        Self(status)
    }

    #[cold]
    fn of_panic(payload: &dyn Any) -> Self {
        let owned = payload.downcast_ref::<String>().map(String::as_str);
        let message = owned.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Self::new(LMA_ECORRUPT, &format_args!("Rust code panicked: {message}"))
    }
}

/// A [`Fault`] with a formatted reason. After `quick =>`, a quick attempt leaves the reason out.
macro_rules! fault {
    ($quick:expr => $($rest:tt)*) => {{
        core::hint::cold_path();
        if $quick { $crate::capi::fault::Fault::RETRY } else { $crate::capi::fault::fault!($($rest)*) }
    }};
    ($status:ident, $($reason:tt)*) => {
        $crate::capi::fault::Fault::new($crate::capi::fault::$status, &format_args!($($reason)*))
    };
}

/// Returns a [`fault`] unless the condition holds.
macro_rules! require {
    ($condition:expr, $($fault:tt)*) => {
        if !$condition {
            return Err($crate::capi::fault::fault!($($fault)*));
        }
    };
}

pub(super) use {fault, require};

impl From<Error> for Fault {
    #[cold]
    fn from(error: Error) -> Self {
        let status = match error {
            Error::Stale { .. }
            | Error::StaleTarget { .. }
            | Error::Unborn { .. }
            | Error::Finalizing { .. }
            | Error::WrongType { .. }
            | Error::WrongHeap { .. }
            | Error::SameObject { .. }
            | Error::OutOfRange { .. } => LMA_EINVAL,
            Error::TooLarge { .. } => LMA_EOVERFLOW,
            Error::QuotaExceeded { .. }
            | Error::SoftLimitExceeded { .. }
            | Error::OutOfMemory { .. }
            | Error::OutOfHandles => LMA_ENOMEM,
            Error::Unreadable { .. } => LMA_EAGAIN,
            // The texts of these two advise calls that only Rust has.
            Error::Postponed { thread } => {
                return fault!(
                    LMA_ETIMEDOUT,
                    "the thread {thread:?} did not call a safepoint or LMA_gcForeignBegin in time"
                );
            }
            Error::AlreadyAttached => {
                return fault!(LMA_EBUSY, "the caller has another running thread of this heap");
            }
            Error::NotSupported(_) => LMA_ENOTSUP,
        };
        Self::new(status, &error)
    }
}

/// Ends a quick attempt, ahead of what is too rare for one.
#[inline(always)]
pub(super) fn only_carefully<const QUICK: bool>() -> Outcome {
    core::hint::cold_path();
    if QUICK { Err(Fault::RETRY) } else { Ok(()) }
}

/// An argument that must not be null.
#[inline(always)]
pub(super) fn given<const QUICK: bool, T>(argument: Option<T>, name: impl Display) -> Outcome<T> {
    argument.ok_or_else(|| fault!(QUICK => LMA_EINVAL, "{name} is null"))
}

/// Runs the body of an exported function, and lets no panic out.
#[inline(always)]
pub(super) fn status(body: impl FnOnce() -> Outcome) -> c_int {
    let outcome = std::panic::catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|payload| {
        let fault = Fault::of_panic(&*payload);
        // Dropping the payload is foreign code too.
        core::mem::forget(std::panic::catch_unwind(AssertUnwindSafe(|| drop(payload))));
        Err(fault)
    });
    outcome.map_or_else(|Fault(status)| status, |()| LMA_OK)
}

/// Where C wants a result. It may lie within an argument, so it is written last.
#[repr(transparent)]
pub struct Out<T>(*mut T);

impl<T> Clone for Out<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Out<T> {}

impl<T: Default> Out<T> {
    #[inline(always)]
    pub(super) fn is_given(self) -> bool {
        !self.0.is_null()
    }

    /// Writes the result, unless C has passed null.
    #[inline(always)]
    pub(super) fn set(self, value: T) {
        if self.is_given() {
            // SAFETY: C's promise. Nothing else makes an `Out`.
            unsafe { self.0.write(value) };
        }
    }

    /// Like [`status`], for a body with a result.
    #[inline(always)]
    pub(super) fn answer(self, body: impl FnOnce() -> Outcome<T>) -> c_int {
        let mut value = T::default();
        let status = status(|| {
            require!(self.is_given(), LMA_EINVAL, "an output is null");
            body().map(|result| value = result)
        });
        self.set(value);
        status
    }
}

/// The body of a hot export: `$body::<QUICK>` with these arguments, and then if need be the other
/// copy of it. A quick attempt must not panic.
macro_rules! quickly {
    ($body:ident($($argument:ident: $ty:ty),*) $(=> $out:ident: $result:ty)?) => {{
        // It cannot unwind, so the call below can be a jump.
        #[inline(never)]
        unsafe extern "C" fn carefully($($argument: $ty,)* $($out: Out<$result>)?) -> c_int {
            // SAFETY: C's promise.
            quickly!(@frame $($out)?)(|| unsafe { $body::<false>($($argument),*) })
        }

        // SAFETY: C's promise.
        if $($out.is_given() &&)? let Ok(_result) = unsafe { $body::<true>($($argument),*) } {
            $($out.set(_result);)?
            return $crate::capi::fault::LMA_OK;
        }
        core::hint::cold_path();
        // SAFETY: C's promise.
        unsafe { carefully($($argument,)* $($out)?) }
    }};
    (@frame) => { $crate::capi::fault::status };
    (@frame $out:ident) => { (|body| $out.answer(body)) };
}

pub(super) use quickly;

/// Text that C has passed, for a reason.
pub(super) struct Lossy<'a>(pub &'a core::ffi::CStr);

impl Display for Lossy<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.to_string_lossy().fmt(f)
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn LMA_statusText(status: c_int) -> *const c_char {
    let text = match status {
        LMA_OK => c"success",
        LMA_EINVAL => c"invalid argument",
        LMA_EOVERFLOW => c"size beyond a limit",
        LMA_ENOMEM => c"out of memory",
        LMA_EBUSY => c"still in use",
        LMA_ENOTSUP => c"not supported",
        LMA_EAGAIN => c"try again",
        LMA_ECORRUPT => c"corrupt heap or panic",
        LMA_EIO => c"input or output failed",
        LMA_EINTR => c"asked to stop",
        LMA_ETIMEDOUT => c"timed out",
        LMA_EPERM => c"not permitted now",
        _ => c"unknown status",
    };
    text.as_ptr()
}

#[unsafe(no_mangle)]
pub extern "C" fn LMA_errorText() -> *const c_char {
    REASON.with(|reason| reason.as_ptr().cast_const().cast())
}
