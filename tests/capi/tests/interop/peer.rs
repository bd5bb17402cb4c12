//! Compiles `peer.c` against a generated header, and loads it into this process.

use std::ffi::{CString, c_char, c_int, c_void};
use std::fs;
use std::sync::LazyLock;

use libloading::Library;
use lma_capi_tests::{cc, run, scratch, workspace};
use lma_gc::capi::Thread;
use lma_gc::layout::c_header;
use lma_gc::{AnyGc, Heap, Sharing};

pub const OK: c_int = 0;
pub const EINVAL: c_int = -1;
pub const EBUSY: c_int = -4;
pub const ENOTSUP: c_int = -5;
pub const ECORRUPT: c_int = -7;
pub const EPERM: c_int = -11;

static PEER: LazyLock<Library> = LazyLock::new(|| {
    let directory = scratch("interop");
    let library = directory.join("peer.so");
    fs::write(directory.join("tables.h"), c_header("app", crate::types::LISTED).unwrap()).unwrap();
    // This process has no sanitizer's runtime.
    run(cc()
        .args(["-shared", "-fPIC", "-fexceptions", "-fno-sanitize=all", "-I"])
        .args([&directory, &workspace().join("tests/capi/tests/interop/peer.c")])
        .arg("-o")
        .arg(&library));
    // SAFETY: it runs nothing as it loads.
    unsafe { Library::new(library) }.unwrap()
});

/// # Safety
///
/// `F` must be a pointer to that function of `peer.c`.
unsafe fn function<F: Copy>(name: &str) -> F {
    // SAFETY: the caller's promise, and the library is never unloaded.
    *unsafe { PEER.get(name.as_bytes()) }.unwrap()
}

/// Has C register `table` and run `step` on `object`. Gives the object that the step ends with.
pub fn perform<S: Sharing>(
    heap: &mut Heap<S>,
    step: &str,
    table: &str,
    mut object: Option<AnyGc>,
) -> Result<Option<AnyGc>, c_int> {
    type Perform = unsafe extern "C" fn(
        *mut Thread,
        *const c_void,
        *const c_char,
        &mut Option<AnyGc>,
    ) -> c_int;
    let table = CString::new(table).unwrap();
    // SAFETY: that is the signature of `perform`, and the thread is this one's.
    let status = heap.with_c(|thread| unsafe {
        function::<Perform>("perform")(thread, function(step), table.as_ptr(), &mut object)
    });
    let status = status.unwrap();
    if status == OK { Ok(object) } else { Err(status) }
}

type Closure<'a> = &'a mut dyn FnMut(*mut Thread);
/// A test that fails in one unwinds through C, and does not take the others with it.
type Callback = extern "C-unwind" fn(*mut Thread, &mut Closure<'_>);

extern "C-unwind" fn call(thread: *mut Thread, closure: &mut Closure<'_>) {
    closure(thread);
}

/// Runs `body` from C, which holds the first object in a root and the second in a range.
pub fn while_holding<S: Sharing>(
    heap: &mut Heap<S>,
    objects: [AnyGc; 2],
    mut body: impl FnMut(&mut Heap<S>),
) {
    type Hold =
        unsafe extern "C-unwind" fn(*mut Thread, &[AnyGc; 2], Callback, &mut Closure<'_>) -> c_int;
    // SAFETY: C passes on the thread of `heap`, and waits meanwhile.
    let mut closure: Closure<'_> = &mut |thread| body(unsafe { Thread::heap(thread) }.unwrap());
    // SAFETY: that is the signature of `whileHolding`, and the thread is this one's.
    let status = heap.with_c(|thread| unsafe {
        function::<Hold>("whileHolding")(thread, &objects, call, &mut closure)
    });
    assert_eq!(status, Ok(OK));
}

/// Runs `body` on a heap that C makes, and gives the status of destroying that.
pub fn on_heap_of_c(mut body: impl FnMut(&mut lma_gc::Mutator)) -> c_int {
    type Host = unsafe extern "C-unwind" fn(Callback, &mut Closure<'_>) -> c_int;
    // SAFETY: C passes a thread that it has attached, and waits meanwhile.
    let mut closure: Closure<'_> = &mut |thread| body(unsafe { Thread::heap(thread) }.unwrap());
    // SAFETY: that is the signature of `onNewHeap`.
    unsafe { function::<Host>("onNewHeap")(call, &mut closure) }
}
