//! Types that hold no handles.

use core::marker::{PhantomData, PhantomPinned};
use core::num::NonZero;
use core::sync::atomic;

use lma_layout::{Descriptor, Scalar, Shape, Struct};

use super::{Contents, Managed};
use crate::{Trace, Tracer};

const FIELDLESS: Shape = Shape::Struct(Struct { fields: &[], split: false });

macro_rules! leaf {
    ([$($generics:tt)*] $ty:ty => $shape:expr) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Trace for $ty {
            #[inline]
            fn trace(&self, _: &mut Tracer<'_>) {}
            made_of!();
        }

        #[diagnostic::do_not_recommend]
        // SAFETY: the shape has no parts, and `Descriptor::of` takes the rest from the compiler.
        unsafe impl<$($generics)*> Managed for $ty where Self: 'static {
            const DESCRIPTOR: &'static Descriptor = &Descriptor::of::<Self>($shape);
            holds!(only Contents::NOTHING);
        }
    };
    ($shape:expr => $($ty:ty),* $(,)?) => {
        $(leaf!([] $ty => $shape);)*
    };
}

macro_rules! integers {
    ($scalar:ident => $($ty:ty),*) => {
        leaf!(Shape::Scalar(Scalar::$scalar) => $($ty, NonZero<$ty>, core::num::Wrapping<$ty>, core::num::Saturating<$ty>),*);
    };
}

integers!(Signed => i8, i16, i32, i64, i128, isize);
integers!(Unsigned => u8, u16, u32, u64, u128, usize);
leaf!(Shape::Scalar(Scalar::Float) => f32, f64);
leaf!(Shape::Scalar(Scalar::Bool) => bool);
leaf!(Shape::Scalar(Scalar::Char) => char);
leaf!([T] *const T => Shape::Scalar(Scalar::Pointer));
leaf!([T] *mut T => Shape::Scalar(Scalar::Pointer));
leaf!([T] core::ptr::NonNull<T> => Shape::Scalar(Scalar::Pointer));

leaf!(FIELDLESS => ());

impl Trace for PhantomPinned {
    #[inline]
    fn trace(&self, _: &mut Tracer<'_>) {}
    made_of!();
}

// SAFETY: it has no parts.
unsafe impl Managed for PhantomPinned {
    const DESCRIPTOR: &'static Descriptor = &Descriptor::of::<Self>(FIELDLESS).stable(true);
    holds!(only Contents::STABLE);
}

leaf!([T: ?Sized] PhantomData<T> => FIELDLESS);

leaf!(Shape::Opaque =>
    atomic::AtomicBool, atomic::AtomicIsize, atomic::AtomicUsize,
    atomic::AtomicI8, atomic::AtomicI16, atomic::AtomicI32,
    atomic::AtomicU8, atomic::AtomicU16, atomic::AtomicU32,
    core::any::TypeId, core::cmp::Ordering, core::convert::Infallible, core::time::Duration,
    core::net::IpAddr, core::net::Ipv4Addr, core::net::Ipv6Addr, core::net::SocketAddr,
    core::net::SocketAddrV4, core::net::SocketAddrV6, core::ops::RangeFull,
    core::alloc::Layout, core::panic::Location<'static>, core::str::Utf8Error,
    core::num::ParseFloatError, core::num::ParseIntError, core::num::TryFromIntError,
);
#[cfg(target_has_atomic = "64")]
leaf!(Shape::Opaque => atomic::AtomicI64, atomic::AtomicU64);
leaf!([T] atomic::AtomicPtr<T> => Shape::Opaque);
leaf!([T] core::mem::Discriminant<T> => Shape::Opaque);
leaf!([H] core::hash::BuildHasherDefault<H> => Shape::Opaque);

// A weak pointer does not own its target, so the handles there are for its owners to report.
#[cfg(feature = "alloc")]
leaf!([T: ?Sized] alloc::rc::Weak<T> => Shape::Opaque);
#[cfg(feature = "alloc")]
leaf!([T: ?Sized] alloc::sync::Weak<T> => Shape::Opaque);

#[cfg(feature = "std")]
leaf!(Shape::Opaque =>
    std::fs::File, std::io::ErrorKind, std::io::Stderr, std::io::Stdin, std::io::Stdout,
    std::net::TcpListener, std::net::TcpStream, std::net::UdpSocket,
    std::process::Child, std::process::ExitStatus,
    std::hash::DefaultHasher, std::hash::RandomState,
    std::sync::Condvar, std::sync::Once, std::thread::Thread, std::thread::ThreadId,
    std::time::Instant, std::time::SystemTime,
);
#[cfg(feature = "hashbrown")]
leaf!(Shape::Opaque => hashbrown::DefaultHashBuilder);

/// `fn(&A)` is not `fn(A)` for any `A`, so each way of passing each argument needs its own impl.
#[expect(coherence_leak_check, reason = "the language has kept such impls distinct since 1.0")]
mod function_pointers {
    use super::*;

    macro_rules! by_value {
        ($($arg:ident)*) => {
            leaf!([R, $($arg),*] fn($($arg),*) -> R => Shape::Opaque);
            unsafe_or_foreign!($($arg)*);
        };
    }

    macro_rules! unsafe_or_foreign {
        ($($arg:ident)*) => {
            leaf!([R, $($arg),*] unsafe fn($($arg),*) -> R => Shape::Opaque);
            leaf!([R, $($arg),*] extern "C" fn($($arg),*) -> R => Shape::Opaque);
            leaf!([R, $($arg),*] unsafe extern "C" fn($($arg),*) -> R => Shape::Opaque);
        };
    }

    macro_rules! by_any_means {
        ([$($generics:tt)*] [$($done:tt)*]) => {
            leaf!([R, $($generics)*] fn($($done)*) -> R => Shape::Opaque);
        };
        ([$($generics:tt)*] [$($done:tt)*] $arg:ident $($rest:ident)*) => {
            by_any_means!([$($generics)* $arg,] [$($done)* $arg,] $($rest)*);
            by_any_means!([$($generics)* $arg: ?Sized,] [$($done)* &$arg,] $($rest)*);
            by_any_means!([$($generics)* $arg: ?Sized,] [$($done)* &mut $arg,] $($rest)*);
        };
    }

    by_value!();
    by_any_means!([] [] A);
    by_any_means!([] [] A B);
    by_any_means!([] [] A B C);
    unsafe_or_foreign!(A);
    unsafe_or_foreign!(A B);
    unsafe_or_foreign!(A B C);
    by_value!(A B C D);
    by_value!(A B C D E);
    by_value!(A B C D E F);
}

/// Text and paths, which only ever lie behind a pointer.
macro_rules! unsized_leaf {
    ($($ty:ty),*) => {$(
        impl Trace for $ty {
            #[inline]
            fn trace(&self, _: &mut Tracer<'_>) {}

            #[inline]
            fn is_leaf(&self) -> bool {
                true
            }
        }

        opaque!(Contents::NOTHING => &'static $ty);
        #[cfg(feature = "alloc")]
        opaque!(Contents::BUFFERS =>
            alloc::boxed::Box<$ty>, alloc::rc::Rc<$ty>, alloc::sync::Arc<$ty>,
            alloc::borrow::Cow<'static, $ty>
        );
    )*};
}

/// `Managed` for types that have their `Trace` from elsewhere.
macro_rules! opaque {
    ($contents:expr => $($ty:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        // SAFETY: an opaque shape claims only that the type holds no handles.
        unsafe impl Managed for $ty {
            const DESCRIPTOR: &'static Descriptor = &Descriptor::of::<Self>(Shape::Opaque);
            holds!(only $contents);
        }
    )*};
}

unsized_leaf!(str, core::ffi::CStr);
#[cfg(feature = "std")]
unsized_leaf!(std::ffi::OsStr, std::path::Path);

#[cfg(feature = "alloc")]
macro_rules! buffer {
    ($($ty:ty => $bytes:expr),*) => {$(
        impl Trace for $ty {
            #[inline]
            fn trace(&self, tracer: &mut Tracer<'_>) {
                tracer.report_buffer($bytes(self));
            }
            made_of!(buffers);
        }

        opaque!(Contents::BUFFERS => $ty);
    )*};
}

#[cfg(feature = "alloc")]
buffer!(
    alloc::string::String => Self::capacity,
    alloc::ffi::CString => |text: &Self| text.count_bytes() + 1
);
#[cfg(feature = "std")]
buffer!(std::ffi::OsString => Self::capacity, std::path::PathBuf => Self::capacity);
