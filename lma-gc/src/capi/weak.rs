//! Weak references, ephemerons and finalizers.

use core::any::Any;
use core::ffi::{c_int, c_void};

use super::fault::{Out, given, require, status};
use super::object::Object;
use super::roots::Root;
use super::thread::{Door, Thread};
use crate::gc::RawHandle;
use crate::pages::{Format, Found};
use crate::{AnyGc, Ephemeron, Gc};

/// The object behind `LMA_gcEphemeronNewInto`.
type Tie = Ephemeron<dyn Any, Option<AnyGc>>;

/// A C function and its context.
pub(super) struct Finalizer(unsafe extern "C" fn(*mut Thread, u64, *mut c_void), *mut c_void);

impl Finalizer {
    pub fn call(self, thread: *mut Thread, object: AnyGc) {
        // SAFETY: C's promise, made when it added the finalizer.
        unsafe { self.0(thread, object.to_bits(), self.1) }
    }
}

/// The handle of the live object that a root holds.
fn held(door: Door<'_>, root: Root) -> super::fault::Outcome<AnyGc> {
    Ok(Object::live::<false>(door, door.admit::<false>(root)?.get())?.gc())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LMA_gcUpgradeInto(weak: u64, destination: Root) -> c_int {
    status(|| {
        let (door, destination) = Door::of::<false>(destination)?;
        let is_alive = Found::live(RawHandle(weak), &door.collector.directory).is_some();
        destination.set(RawHandle(if is_alive { weak } else { 0 }));
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LMA_gcEphemeronNewInto(
    thread: *mut Thread,
    key: Root,
    value: Root,
    destination: Root,
) -> c_int {
    status(|| {
        let (thread, door) = Thread::running(thread)?;
        let destination = door.admit::<false>(destination)?;
        let value = value.map(|_| door.admit::<false>(value)).transpose()?;
        let key = held(door, key)?;
        thread.poll::<false>(door.collector)?;
        let vacancy = thread.insist_on_vacancy(door, &const { Format::of::<Tie>() })?;
        let tie = Tie::new(key, value.and_then(|value| Gc::from_bits(value.get().0)));
        // SAFETY: the slot is vacant and for a `Tie`, which is not split.
        unsafe {
            vacancy.address.topology.cast().write(tie);
            vacancy.publish(true);
        }
        destination.set(vacancy.handle);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LMA_gcEphemeronGet(
    thread: *const Thread,
    ephemeron: u64,
    out_key: Out<u64>,
    out_value: Out<u64>,
) -> c_int {
    let mut value = 0;
    let status = out_key.answer(|| {
        require!(out_value.is_given(), LMA_EINVAL, "an output is null");
        let entered @ (_, door) = Thread::running(thread)?;
        let object = Object::readable::<false>(entered, RawHandle(ephemeron))?;
        require!(object.is::<Tie>(), LMA_EINVAL, "the object is not an ephemeron");
        // SAFETY: a `Tie` lies there, and nothing ever changes one.
        let tie = unsafe { object.topology.cast::<Tie>().as_ref() };
        if Found::live(tie.key.0.raw(), &door.collector.directory).is_none() {
            return Ok(0);
        }
        value = tie.value.map_or(0, Gc::to_bits);
        Ok(tie.key.0.to_bits())
    });
    out_value.set(value);
    status
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LMA_gcFinalizerAdd(
    root: Root,
    finalizer: Option<unsafe extern "C" fn(*mut Thread, u64, *mut c_void)>,
    context: *mut c_void,
) -> c_int {
    status(|| {
        let finalizer = Finalizer(given::<false, _>(finalizer, "the finalizer")?, context);
        let (thread, door) = Thread::running_on(Door::of::<false>(root)?.0.coordinator())?;
        Ok(thread.host().add_finalizer(held(door, root)?, finalizer)?)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LMA_gcFinalizersRun(thread: *mut Thread, out_count: Out<usize>) -> c_int {
    let mut count = 0;
    let status = status(|| {
        let (thread, _) = Thread::running(thread)?;
        count = thread.finalizing(|| thread.host().run_finalizers());
        Ok(())
    });
    out_count.set(count);
    status
}
