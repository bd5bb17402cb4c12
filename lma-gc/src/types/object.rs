//! What a handle can point to: a managed type, a slice of one, a string, or any of those.

use core::alloc::Layout;
use core::any::{Any, TypeId, type_name};
use core::mem::needs_drop;
use core::ops::Range;
use core::ptr::{self, NonNull};

use lma_layout::{Column, Descriptor, Link, Shape};

use super::{Contents, Managed, Storage, Whole, link};
use crate::Tracer;
use crate::directory::{Address, Entry, Strides};

/// A type that a [`Gc`](crate::Gc) can point to: any [`Managed`] type, a slice of one, `str`, or
/// the `dyn Any` of an [`AnyGc`](crate::AnyGc).
#[diagnostic::on_unimplemented(
    message = "a `Gc` cannot point to `{Self}`",
    label = "the heap cannot hold such an object",
    note = "a handle points to a type that derives `Managed`, to a slice of one, or to `str`",
    note = "keep a trait object in a field instead: `#[managed(trace)] inner: Box<dyn YourTrait>`"
)]
pub trait Object: Sealed + 'static {
    /// The link to the descriptor of such objects, unless they may have any type.
    #[doc(hidden)]
    const TARGET: Option<Link>;

    /// Whether this stands for objects of every type.
    #[doc(hidden)]
    const IS_ANY: bool = false;

    /// Whether the buffers in the payloads of such objects are measured page by page.
    #[doc(hidden)]
    const HAS_PAYLOAD_BUFFERS: bool = false;

    /// What such an object may hold.
    #[doc(hidden)]
    const HOLDS: Contents;

    /// The length of the object at `topology` if it is a slice or string, and otherwise zero.
    ///
    /// # Safety
    ///
    /// A live object of this type must lie there.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn len_at(_topology: NonNull<u8>) -> usize {
        0
    }

    /// The strides of such objects, if the type alone decides them.
    #[doc(hidden)]
    const STRIDES: Option<Strides> = None;
}

pub trait Sealed {}

impl<T: Managed> Sealed for T {}
impl<T: Managed> Sealed for [T] {}
impl Sealed for str {}
impl Sealed for dyn Any {}

/// An object that lies in one piece, so that `heap[gc]` can give a reference to it: anything but a
/// `#[managed(split)]` struct or the target of an [`AnyGc`](crate::AnyGc).
///
/// # Safety
///
/// Only this crate can implement it.
#[diagnostic::on_unimplemented(
    message = "the heap cannot give a reference to a whole `{Self}`",
    label = "this needs an object that lies in one piece",
    note = "a `#[managed(split)]` struct lies in two columns: use `heap.view(gc).field()` or \
            `heap.view_mut(gc).set_field(value)`",
    note = "for an `AnyGc`, call `heap.downcast` first; for a type parameter, add the bound `Unsplit`"
)]
pub unsafe trait Unsplit: Object {
    /// The pointer to the value of the object at `topology`, whose `len_at` is `len`.
    #[doc(hidden)]
    fn value_at(topology: NonNull<u8>, len: usize) -> *mut Self;
}

type Scan = unsafe fn(&[NonNull<u8>], &mut Tracer<'_>, SlotType);

type ScanElements = unsafe fn(NonNull<u8>, Range<usize>, &mut Tracer<'_>, SlotType);

/// The type of an object, with the type erased: what a page needs in order to look after it.
pub(crate) struct Kind {
    pub descriptor: &'static Descriptor,
    /// Scans the topology of several objects, if they can have anything to report. The conditions
    /// of `Trace::scan` must hold for each.
    pub scan: Option<Scan>,
    /// Likewise for payloads, which can report only buffers.
    pub measure_payloads: Option<Scan>,
    /// Drops an object, if that does anything.
    pub destroy: Option<unsafe fn(Address)>,
    /// Where in the topology the marker should prefetch: at the first field that it will read.
    pub first_edge: usize,
    /// Whether an object may own memory outside the heap.
    pub owns_buffers: bool,
    /// Whether shared access passes the barrier too.
    pub records_reads: bool,
    pub relocatable: bool,
    /// For a slice that may hold handles: scans those of its elements that are in a range.
    pub scan_elements: Option<ScanElements>,
    pub element_size: usize,
    /// All about a type that C has described. Its descriptor is only a stand-in.
    #[cfg(feature = "capi")]
    pub schema: Option<NonNull<super::Schema>>,
}

/// Tells the types of one heap apart: Rust's by their id, and C's by a number other than zero.
pub(crate) type Identity = (TypeId, u32);

impl Kind {
    #[cfg(feature = "capi")]
    #[inline(always)]
    pub fn schema(&self) -> Option<&super::Schema> {
        // SAFETY: a kind with a schema lies within it.
        self.schema.map(|schema| unsafe { schema.as_ref() })
    }

    #[cfg(feature = "alloc")]
    pub fn identity(&self) -> Identity {
        #[cfg(feature = "capi")]
        if let Some(schema) = self.schema() {
            return schema.identity;
        }
        (self.descriptor.id, 0)
    }

    pub fn name(&self) -> &'static str {
        #[cfg(feature = "capi")]
        if let Some(schema) = self.schema() {
            return schema.lasting_name();
        }
        (self.descriptor.name)()
    }

    pub fn align(&self, column: Column) -> usize {
        #[cfg(feature = "capi")]
        if let Some(schema) = self.schema() {
            return schema.columns[column as usize].align();
        }
        self.descriptor.column(column).align()
    }

    pub fn is_relocatable(&self) -> bool {
        #[cfg(feature = "capi")]
        if let Some(schema) = self.schema() {
            return schema.relocatable.load(core::sync::atomic::Ordering::Relaxed);
        }
        self.relocatable
    }
}

/// What a scanner is told of its objects. Only those of C's types need it.
#[derive(Clone, Copy)]
pub(crate) struct SlotType {
    pub kind: &'static Kind,
    /// The bytes of a slot in the topology column.
    pub stride: usize,
}

impl PartialEq for SlotType {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        ptr::eq(self.kind, other.kind) && self.stride == other.stride
    }
}

impl SlotType {
    /// Scans both columns of one object, for the sake of its buffers.
    ///
    /// # Safety
    ///
    /// An object of this kind must lie there, for which the conditions of `Trace::scan` hold.
    #[inline]
    pub unsafe fn measure(self, address: Address, tracer: &mut Tracer<'_>) {
        for (scan, part) in
            [(self.kind.scan, address.topology), (self.kind.measure_payloads, address.payload)]
        {
            // SAFETY: the caller's promise, for that part of the object.
            scan.inspect(|scan| unsafe { scan(&[part], tracer, self) });
        }
    }
}

/// A type that objects really have.
pub(crate) trait Stored: Object {
    const KIND: &'static Kind;
}

impl Entry {
    /// The address of the object in `slot`. For `dyn Any`, only the topology is right.
    ///
    /// # Safety
    ///
    /// The page must hold objects of type `T`, and have such a slot.
    #[inline(always)]
    pub unsafe fn address<T: Object + ?Sized>(&self, slot: usize) -> Address {
        let strides = T::STRIDES.unwrap_or(Strides { topology: self.stride as usize, payload: 0 });
        // SAFETY: these are the page's strides, and the caller vouches for the slot.
        unsafe { self.first.step(slot, strides) }
    }
}

#[diagnostic::do_not_recommend]
impl Object for dyn Any {
    const TARGET: Option<Link> = None;
    const IS_ANY: bool = true;
    const HOLDS: Contents = Contents::UNKNOWN;
}

#[diagnostic::do_not_recommend]
impl<T: Managed> Object for T {
    const TARGET: Option<Link> = Some(link::<T>);
    const HOLDS: Contents = T::CONTENTS;
    const HAS_PAYLOAD_BUFFERS: bool = T::DESCRIPTOR.is_split() && T::CONTENTS.may_own_buffers();
    const STRIDES: Option<Strides> = Some(Strides {
        topology: T::DESCRIPTOR.column(Column::Topology).size(),
        payload: T::DESCRIPTOR.column(Column::Payload).size(),
    });
}

pub trait IsWhole {}

impl IsWhole for Whole {}

#[diagnostic::do_not_recommend]
// SAFETY: `Whole` keeps the value at the start of the topology.
unsafe impl<T: Managed<Storage: IsWhole>> Unsplit for T {
    #[inline(always)]
    fn value_at(topology: NonNull<u8>, _: usize) -> *mut T {
        topology.cast().as_ptr()
    }
}

impl<T: Managed> Stored for T {
    const KIND: &'static Kind = &{
        let (contents, split) = (T::CONTENTS, T::DESCRIPTOR.is_split());
        let scanned = contents.may_hold_handles() || (contents.may_own_buffers() && !split);
        let measured = T::HAS_PAYLOAD_BUFFERS;
        Kind {
            descriptor: T::DESCRIPTOR,
            scan: if scanned { Some(scan_parts::<T, true>) } else { None },
            measure_payloads: if measured { Some(scan_parts::<T, false>) } else { None },
            destroy: if needs_drop::<T>() { Some(T::Storage::destroy) } else { None },
            first_edge: first_edge(T::DESCRIPTOR),
            owns_buffers: contents.may_own_buffers(),
            records_reads: contents.has_cells(),
            relocatable: contents.is_relocatable(),
            scan_elements: None,
            element_size: 0,
            #[cfg(feature = "capi")]
            schema: None,
        }
    };
}

unsafe fn scan_parts<T: Managed, const TOPOLOGY: bool>(
    parts: &[NonNull<u8>],
    tracer: &mut Tracer<'_>,
    _: SlotType,
) {
    let column = if TOPOLOGY { Column::Topology } else { Column::Payload };
    tracer.rule_out_checking();
    for &part in parts {
        // SAFETY: the conditions are those that `Kind` states.
        unsafe { T::Storage::scan(part, column, tracer) };
    }
}

const fn first_edge(descriptor: &Descriptor) -> usize {
    let Shape::Struct(record) = &descriptor.shape else { return 0 };
    let (mut first, mut index) = (usize::MAX, 0);
    while index < record.fields.len() && !record.split {
        let field = &record.fields[index];
        if field.column.is(Column::Topology) && field.offset < first {
            first = field.offset;
        }
        index += 1;
    }
    if first == usize::MAX { 0 } else { first }
}

/// The start of a slice object. Its elements follow directly.
#[repr(C)]
struct SliceHeader<T> {
    len: usize,
    align: [T; 0],
}

macro_rules! slice_object {
    ([$($generics:tt)*] $ty:ty, $element:ty) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Object for $ty {
            const TARGET: Option<Link> = Some(|| Self::KIND.descriptor);
            const HOLDS: Contents = <$element as Managed>::CONTENTS;

            #[inline(always)]
            unsafe fn len_at(topology: NonNull<u8>) -> usize {
                // SAFETY: a live slice object starts with its header.
                unsafe { topology.cast::<SliceHeader<$element>>().as_ref().len }
            }
        }

        #[diagnostic::do_not_recommend]
        // SAFETY: the elements follow the header, and those of a `str` are UTF-8.
        unsafe impl<$($generics)*> Unsplit for $ty {
            #[inline(always)]
            fn value_at(topology: NonNull<u8>, len: usize) -> *mut Self {
                let first = topology.cast::<SliceHeader<$element>>().as_ptr().wrapping_add(1);
                ptr::slice_from_raw_parts_mut(first.cast::<$element>(), len) as *mut Self
            }
        }

        impl<$($generics)*> Stored for $ty {
            const KIND: &'static Kind = &Kind {
                descriptor: &Descriptor {
                    name: type_name::<Self>,
                    id: TypeId::of::<Self>(),
                    layout: Layout::new::<SliceHeader<$element>>(),
                    stable: false,
                    shape: Shape::Slice { element: link::<$element> },
                },
                scan: if <$element as Managed>::CONTENTS.is_empty() { None } else { Some(scan_slices::<$element>) },
                measure_payloads: None,
                destroy: if needs_drop::<$element>() { Some(destroy_slice::<$element>) } else { None },
                first_edge: 0,
                owns_buffers: <$element as Managed>::CONTENTS.may_own_buffers(),
                records_reads: <$element as Managed>::CONTENTS.has_cells(),
                relocatable: <$element as Managed>::CONTENTS.is_relocatable(),
                scan_elements: if Self::HOLDS.may_hold_handles() { Some(scan_elements::<$element>) } else { None },
                element_size: size_of::<$element>(),
                #[cfg(feature = "capi")]
                schema: None,
            };
        }
    };
}

slice_object!([T: Managed] [T], T);
slice_object!([] str, u8);

/// # Safety
///
/// A live `[T]` object must lie at `topology`.
unsafe fn elements<T: Managed>(topology: NonNull<u8>) -> *mut [T] {
    // SAFETY: the caller's promise.
    <[T]>::value_at(topology, unsafe { <[T]>::len_at(topology) })
}

unsafe fn scan_slices<T: Managed>(slices: &[NonNull<u8>], tracer: &mut Tracer<'_>, ty: SlotType) {
    for &slice in slices {
        // SAFETY: the conditions are those that `Kind` states.
        unsafe { scan_elements::<T>(slice, 0..usize::MAX, tracer, ty) };
    }
}

#[inline]
unsafe fn scan_elements<T: Managed>(
    slice: NonNull<u8>,
    range: Range<usize>,
    tracer: &mut Tracer<'_>,
    _: SlotType,
) {
    tracer.rule_out_checking();
    // SAFETY: the conditions are those that `Kind` states, and they pass on to the elements.
    unsafe {
        let elements = &*elements::<T>(slice);
        let part = elements.get(range.start..range.end.min(elements.len())).unwrap_or_default();
        if const { T::CONTENTS.may_hold_handles() } {
            T::scan_slice(part, tracer);
        } else {
            part.iter().for_each(|element| T::scan_field(super::address(element), tracer));
        }
    }
}

unsafe fn destroy_slice<T: Managed>(slot: Address) {
    // SAFETY: the caller gives up the slice there.
    unsafe { elements::<T>(slot.topology).drop_in_place() }
}
