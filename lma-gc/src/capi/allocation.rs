//! Making objects.

use core::ffi::{c_int, c_void};
use core::mem::MaybeUninit;
use core::ptr::NonNull;

use super::fault::{Fault, Out, Outcome, fault, only_carefully, quickly};
use super::object::Type;
use super::roots::Root;
use super::thread::{Door, Thread};
use crate::collector::Request;
use crate::gc::RawHandle;
use crate::pages::{Format, Found, Scope, Vacancy};
use crate::trace::Targets;
use crate::types::{Rights, Schema};
use crate::{Error, Evacuation, MAX_OBJECT_BYTES};

impl Thread {
    /// A slot, which must be filled before the next safepoint. Like `request`, it is for a running
    /// thread.
    #[inline(always)]
    fn vacancy(&self, door: Door<'_>, format: &Format) -> Result<Vacancy, Error> {
        self.allocator().refill_quickly(format);
        // SAFETY: the allocator serves this collector, and Rust has lent it with no mutable borrow.
        unsafe { door.collector.vacancy(self.allocator(), format) }
    }

    /// Like `vacancy`, for a safepoint: it does all that it can to make room.
    pub(super) fn insist_on_vacancy(&self, door: Door<'_>, format: &Format) -> Outcome<Vacancy> {
        let mut vacancy = self.vacancy(door, format);
        let may_move = door.collector.config.evacuation == Evacuation::Automatic;
        let compact = may_move.then_some(Request::Compact);
        for remedy in [Request::Collect(Scope::Full)].into_iter().chain(compact) {
            if vacancy.is_ok() || self.is_finalizing() {
                break;
            }
            // If it cannot be done, the lack of room is still the cause.
            if self.request(remedy).is_ok() {
                vacancy = self.vacancy(door, format);
            }
        }
        Ok(vacancy?)
    }
}

/// An object that is to be made.
struct Order<'a> {
    thread: &'a Thread,
    door: Door<'a>,
    ty: &'static Schema,
    format: Format,
    /// `None` for a record.
    length: Option<usize>,
}

impl<'a> Order<'a> {
    #[inline(always)]
    unsafe fn new<const QUICK: bool>(
        thread: *const Thread,
        ty: Type,
        length: Option<usize>,
    ) -> Outcome<Self> {
        // SAFETY: C's promise.
        let (thread, door) = unsafe { Thread::enter::<QUICK>(thread) }?;
        let ty = door.admit_type::<QUICK>(ty)?;
        if QUICK && length.is_none() {
            // One test stands for those below, and for all that `fill` needs to know.
            ty.is_small_record.then_some(()).ok_or(Fault::RETRY)?;
        } else {
            ty.allow::<QUICK>(Rights::Write)?;
            ty.expect_array::<QUICK>(length.is_some())?;
        }
        let mut format = Format::of_schema(ty);
        if let Some(length) = length {
            format =
                format.with_elements(ty.columns[0], ty.slots.size, length).ok_or_else(|| {
                    fault!(
                        QUICK => LMA_EOVERFLOW,
                        "a `{}` of length {length} is beyond {MAX_OBJECT_BYTES} bytes",
                        ty.name
                    )
                })?;
        }
        Ok(Self { thread, door, ty, format, length })
    }

    /// Checks the references in the record or the elements that the object is to start with.
    ///
    /// # Safety
    ///
    /// Those must lie at `initial`.
    #[inline(always)]
    unsafe fn check<const QUICK: bool>(&self, initial: NonNull<u8>) -> Outcome {
        let (ty, directory) = (self.ty, &self.door.collector.directory);
        let values = self.length.map_or(1, |length| if ty.slots.is_empty() { 0 } else { length });
        // SAFETY: C's heap may be shared.
        let targets = unsafe {
            Targets::new(directory, true, |target, directory| {
                !QUICK && Found::is_admissible(target, directory)
            })
        };
        let is_stale = |target: &RawHandle| !targets.admits(*target);
        for index in 0..values {
            let mut stale = None;
            // SAFETY: the caller's promise.
            unsafe {
                let value = initial.add(index * ty.slots.size);
                if ty.shortcuts.is_complete {
                    stale = ty.shortcuts.targets(value).find(is_stale);
                } else {
                    only_carefully::<QUICK>()?;
                    ty.each_target(value, |target| stale = stale.or(Some(target).filter(is_stale)));
                }
            }
            if let (Some(stale), name) = (stale, ty.name) {
                return Err(fault!(QUICK => LMA_EINVAL, "a new `{name}` holds the stale {stale}"));
            }
        }
        Ok(())
    }

    /// Makes the object. At a `safepoint`, it collects if there is no room.
    ///
    /// # Safety
    ///
    /// `initial` must be as for [`check`](Self::check).
    #[inline(always)]
    unsafe fn fill<const QUICK: bool>(
        self,
        initial: Option<NonNull<u8>>,
        safepoint: bool,
    ) -> Outcome<RawHandle> {
        let Self { thread, door, ty, format, length } = self;
        let size = format.strides.topology;
        let vacancy = match (QUICK, safepoint) {
            (true, _) => thread.allocator().take_quickly(&format).ok_or(Fault::RETRY),
            (false, true) => thread.insist_on_vacancy(door, &format),
            (false, false) => thread.vacancy(door, &format).map_err(Fault::from),
        }?;
        let topology = vacancy.address.topology;
        // SAFETY: the slot is vacant and has the format's strides, which hold the record or the
        // length and the elements. Zeroes are valid in every type that C may make.
        unsafe {
            if let Some(length) = length {
                // What lies past the elements counts as some if C overwrites the length.
                let (start, end) = (ty.offset_of(0), ty.offset_of(initial.map_or(0, |_| length)));
                if start > size_of::<usize>() {
                    topology.write_bytes(0, start);
                }
                topology.cast().write(length);
                topology
                    .add(start)
                    .copy_from_nonoverlapping(initial.unwrap_or(topology), end - start);
                topology.add(end).write_bytes(0, size - end);
            } else if QUICK {
                fill_words(topology, initial, size);
            } else {
                match initial {
                    Some(initial) => topology.copy_from_nonoverlapping(initial, size),
                    None => topology.write_bytes(0, size),
                }
                vacancy.address.payload.write_bytes(0, format.strides.payload);
            }
            vacancy.publish(true);
        }
        Ok(vacancy.handle)
    }
}

/// Copies or zeroes the whole words of up to [`Schema::SMALL`] bytes. C has as a rule just stored
/// them one by one, and a wider load would have to wait for those stores.
///
/// # Safety
///
/// Both must have that many bytes.
#[inline(always)]
unsafe fn fill_words(to: NonNull<u8>, from: Option<NonNull<u8>>, size: usize) {
    type Word = MaybeUninit<u64>;
    for word in 0..Schema::SMALL / size_of::<Word>() {
        if (word + 1) * size_of::<Word>() > size {
            break;
        }
        // SAFETY: the caller's promise.
        unsafe {
            let value =
                from.map_or(Word::new(0), |from| from.cast::<Word>().add(word).read_unaligned());
            to.cast::<Word>().add(word).write_unaligned(value);
        }
    }
}

#[inline(always)]
unsafe fn make_into<const QUICK: bool>(
    thread: *const Thread,
    ty: Type,
    length: Option<usize>,
    destination: Root,
) -> Outcome {
    // SAFETY: C's promise.
    let order = unsafe { Order::new::<QUICK>(thread, ty, length) }?;
    let destination = order.door.admit::<QUICK>(destination)?;
    order.thread.poll::<QUICK>(order.door.collector)?;
    // SAFETY: there is nothing to copy.
    destination.set(unsafe { order.fill::<QUICK>(None, true) }?);
    Ok(())
}

#[inline(always)]
unsafe fn make<const QUICK: bool>(
    thread: *const Thread,
    ty: Type,
    length: Option<usize>,
    initial: *const c_void,
) -> Outcome<u64> {
    let initial = NonNull::new(initial.cast_mut().cast());
    // SAFETY: C's promise.
    unsafe {
        let order = Order::new::<QUICK>(thread, ty, length)?;
        if let Some(initial) = initial {
            order.check::<QUICK>(initial)?;
        }
        Ok(order.fill::<QUICK>(initial, false)?.0)
    }
}

#[inline(always)]
unsafe fn new<const QUICK: bool>(thread: *const Thread, ty: Type, destination: Root) -> Outcome {
    // SAFETY: C's promise.
    unsafe { make_into::<QUICK>(thread, ty, None, destination) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LMA_gcNewInto(thread: *mut Thread, ty: Type, destination: Root) -> c_int {
    quickly!(new(thread: *mut Thread, ty: Type, destination: Root))
}

#[inline(always)]
unsafe fn new_array<const QUICK: bool>(
    thread: *const Thread,
    ty: Type,
    length: usize,
    destination: Root,
) -> Outcome {
    // SAFETY: C's promise.
    unsafe { make_into::<QUICK>(thread, ty, Some(length), destination) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LMA_gcNewArrayInto(
    thread: *mut Thread,
    ty: Type,
    length: usize,
    destination: Root,
) -> c_int {
    quickly!(new_array(thread: *mut Thread, ty: Type, length: usize, destination: Root))
}

#[inline(always)]
unsafe fn alloc<const QUICK: bool>(
    thread: *const Thread,
    ty: Type,
    initial: *const c_void,
) -> Outcome<u64> {
    // SAFETY: C's promise.
    unsafe { make::<QUICK>(thread, ty, None, initial) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LMA_gcAlloc(
    thread: *mut Thread,
    ty: Type,
    initial: *const c_void,
    out_object: Out<u64>,
) -> c_int {
    quickly!(alloc(thread: *mut Thread, ty: Type, initial: *const c_void) => out_object: u64)
}

#[inline(always)]
unsafe fn alloc_array<const QUICK: bool>(
    thread: *const Thread,
    ty: Type,
    length: usize,
    elements: *const c_void,
) -> Outcome<u64> {
    // SAFETY: C's promise.
    unsafe { make::<QUICK>(thread, ty, Some(length), elements) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LMA_gcAllocArray(
    thread: *mut Thread,
    ty: Type,
    length: usize,
    elements: *const c_void,
    out_object: Out<u64>,
) -> c_int {
    quickly!(
        alloc_array(thread: *mut Thread, ty: Type, length: usize, elements: *const c_void)
            => out_object: u64
    )
}
