//! Types without handles: they are `Managed`, and a split struct keeps them out of its topology.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ffi::{CStr, CString, OsStr, OsString};
use std::marker::{PhantomData, PhantomPinned};
use std::num::{NonZero, Saturating, Wrapping};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicPtr, AtomicU64, AtomicUsize};
use std::sync::{Arc, Condvar, Mutex};
use std::time::{Duration, Instant, SystemTime};

use lma_gc::layout::Column;
use lma_gc::{Heap, Managed};

use crate::Edge;
use crate::holder::split::Holder;

macro_rules! leaves {
    ($($name:ident: $($ty:ty),*;)*) => {$(
        #[test]
        fn $name() {$(
            <Holder<$ty>>::DESCRIPTOR.validate().unwrap();
            assert_eq!(<Holder<$ty>>::DESCRIPTOR.place(1).column, Column::Payload, stringify!($ty));
        )*}
    )*};
}

leaves! {
    numbers: i8, u16, i64, u128, isize, f32, bool, char, NonZero<u32>, Wrapping<u8>, Saturating<i32>;
    atomics: AtomicBool, AtomicI32, AtomicU64, AtomicUsize, AtomicPtr<Edge>;
    markers: (), PhantomData<Edge>, PhantomData<str>, PhantomPinned, std::mem::Discriminant<Option<Edge>>;
    text: String, &'static str, Box<str>, Rc<str>, Arc<str>, Cow<'static, str>, CString, &'static CStr;
    paths: PathBuf, &'static Path, Box<Path>, OsString, Arc<OsStr>;
    time: Duration, Instant, SystemTime;
    resources: std::fs::File, std::net::TcpStream, std::process::Child, std::io::Stdout, Condvar;
    diagnostics: std::any::TypeId, std::io::ErrorKind, &'static std::panic::Location<'static>;
    raw_pointers: *const Edge, *mut u8, std::ptr::NonNull<Edge>;
    function_pointers: fn(), fn(Edge) -> Edge, fn(&mut Heap, &[Edge]) -> Option<Edge>,
        fn(&str, u8, &mut Heap), fn(u8, u8, u8, u8, u8, u8), Option<unsafe fn(u8)>,
        extern "C" fn(i32) -> i32, unsafe extern "C" fn(*mut u8, usize);
    containers_of_leaves: Vec<String>, HashMap<String, Vec<u8>>, Arc<Mutex<[f64; 3]>>, Cow<'static, [u8]>;
}

/// What an object with just this value is found to own outside the heap, at birth and by a
/// collection.
fn buffer_bytes(value: impl Managed) -> usize {
    let mut heap = Heap::new();
    let gc = heap.alloc(value);
    let at_birth = heap.stats().buffer_bytes;
    heap.collect_with(&gc);
    assert_eq!(heap.stats().buffer_bytes, at_birth);
    at_birth
}

#[test]
fn owned_buffers_are_counted_by_capacity() {
    let text = || "x".repeat(1000);
    assert_eq!(buffer_bytes(String::with_capacity(1000)), 1000);
    assert_eq!(buffer_bytes(text().into_boxed_str()), 1000);
    assert_eq!(buffer_bytes(Cow::<str>::Owned(text())), 1000);
    assert_eq!(buffer_bytes(PathBuf::from(text())), 1000);
    assert_eq!(buffer_bytes(CString::new(text()).unwrap()), 1001);
    assert_eq!(buffer_bytes(Vec::<u32>::with_capacity(250)), 1000);
    assert_eq!(buffer_bytes(vec![text(), text()]), 2 * (1000 + size_of::<String>()));
    assert_eq!(buffer_bytes(Mutex::new(Some(text()))), 1000);
    assert!(buffer_bytes(HashMap::<u32, u32>::with_capacity(125)) >= 1000);
}

#[test]
fn borrowed_and_inline_data_are_not_counted() {
    assert_eq!(buffer_bytes("borrowed"), 0);
    assert_eq!(buffer_bytes(Cow::Borrowed("borrowed")), 0);
    assert_eq!(buffer_bytes(smallvec::SmallVec::from_buf([0u8; 16])), 0);
    assert_eq!(buffer_bytes(vec![(); 1000]), 0);
}

#[test]
fn a_shared_buffer_is_counted_once_among_its_owners() {
    let shared = Arc::<[u8]>::from(vec![0; 4000]);
    let bytes = buffer_bytes([shared.clone(), shared.clone(), shared.clone(), shared]);
    assert!((4000..4100).contains(&bytes), "{bytes}");
}
