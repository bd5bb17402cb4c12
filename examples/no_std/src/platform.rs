//! Start-up, output, threads and exit, from the C library of a Unix. All of the unsafe code is
//! here.

use core::ffi::{c_char, c_int, c_void};
use core::fmt::{self, Write};
use core::panic::PanicInfo;

use crate::BUFFER_BYTES;

// SAFETY: these are the signatures that POSIX gives, and `_exit` has no precondition.
#[link(name = "c")]
unsafe extern "C" {
    fn write(descriptor: c_int, bytes: *const c_void, len: usize) -> isize;
    safe fn _exit(status: c_int) -> !;
}

/// Runs `theirs` on a new thread while this one runs `ours`, and waits for it.
#[cfg(feature = "threads")]
pub fn in_parallel(theirs: &(dyn Fn() + Sync), ours: impl FnOnce()) {
    use core::ptr::{null, null_mut};

    type Start = extern "C" fn(&&(dyn Fn() + Sync)) -> *mut c_void;

    // SAFETY: these are the signatures that POSIX gives, where a `pthread_t` is one word.
    unsafe extern "C" {
        fn pthread_create(id: &mut usize, _: *const c_void, _: Start, _: *const c_void) -> c_int;
        fn pthread_join(id: usize, result: *mut *mut c_void) -> c_int;
    }

    extern "C" fn start(work: &&(dyn Fn() + Sync)) -> *mut c_void {
        work();
        null_mut()
    }

    let mut id = 0;
    // SAFETY: the argument is what `start` takes. It outlives the thread, because nothing unwinds.
    unsafe {
        assert_eq!(pthread_create(&mut id, null(), start, (&raw const theirs).cast()), 0);
        ours();
        assert_eq!(pthread_join(id, null_mut()), 0);
    }
}

const STDOUT: Stream = Stream(1);
const STDERR: Stream = Stream(2);

struct Stream(c_int);

impl Write for Stream {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let mut rest = text.as_bytes();
        while !rest.is_empty() {
            // SAFETY: the pointer and the length are those of one slice.
            match unsafe { write(self.0, rest.as_ptr().cast(), rest.len()) } {
                written @ 1.. => rest = &rest[written.unsigned_abs()..],
                _ => return Err(fmt::Error),
            }
        }
        Ok(())
    }
}

// SAFETY: under `no_main`, nothing else has this name.
#[unsafe(no_mangle)]
extern "C" fn main(_argc: c_int, _argv: *const *const c_char) -> c_int {
    static mut BUFFER: [u8; BUFFER_BYTES] = [0; BUFFER_BYTES];
    let buffer = &raw mut BUFFER;
    // SAFETY: only this function can name the buffer, and the C runtime calls it once.
    let buffer = unsafe { &mut *buffer };
    crate::run(buffer, &mut { STDOUT }).is_err().into()
}

#[panic_handler]
fn panic(info: &PanicInfo<'_>) -> ! {
    // The status reports the failure even if the message cannot.
    let _ = writeln!({ STDERR }, "{info}");
    _exit(101)
}

/// The prebuilt `core` of a hosted target links to this. Nothing unwinds, so it is never called.
// SAFETY: only `std`, which is absent, has another symbol of this name.
#[unsafe(no_mangle)]
extern "C" fn rust_eh_personality() {}
