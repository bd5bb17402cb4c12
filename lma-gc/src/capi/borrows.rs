//! Borrows and tickets: loans that C holds by one pointer, and may end on any thread.

use core::any::Any;
use core::cell::{Cell, UnsafeCell};
use core::ffi::{c_int, c_void};
use core::ptr::{self, NonNull};
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicPtr};
use std::sync::Mutex;

use super::coordinator::Coordinator;
use super::fault::{Fault, LMA_OK, Out, Outcome, fault, given, require, status};
use super::fields::open;
use super::object::Object;
use super::roots::Root;
use super::thread::Door;
use crate::collector::State;
use crate::roots::Lent;
use crate::sync::locked;
use crate::types::{Rights, Schema};
use crate::{Error, Loan};

/// `lma_gc_borrow_t` and `lma_gc_ticket_t`. Its heap reuses it and never frees it, so a pointer to
/// an ended one can be refused.
pub struct Borrow {
    /// `None` once it has ended.
    loan: UnsafeCell<Option<Loan<dyn Any>>>,
    coordinator: NonNull<Coordinator>,
    ty: &'static Schema,
    /// What a ticket lends.
    data: NonNull<[u8]>,
    is_cancelled: AtomicBool,
    device_address: Mutex<Option<u64>>,
    next_ended: Cell<*mut Borrow>,
}

/// The records that can be used again.
#[derive(Default)]
pub(super) struct Borrows {
    /// Any thread pushes, and whoever has the heap's lock takes all at once.
    ended: AtomicPtr<Borrow>,
    /// What has been taken. It is behind the heap's lock.
    spare: Cell<*mut Borrow>,
}

impl Borrows {
    /// `state` must be that of their heap.
    fn take(&self, state: &mut State) -> Result<NonNull<Borrow>, Error> {
        if self.spare.get().is_null() {
            self.spare.set(self.ended.swap(ptr::null_mut(), Acquire));
        }
        // SAFETY: a spare record has been written. The arena and the memory live and die together.
        unsafe {
            let Some(spare) = NonNull::new(self.spare.get()) else {
                return state.foreign.arena.reserve(1, &mut state.pool.memory);
            };
            self.spare.set(spare.as_ref().next_ended.get());
            Ok(spare)
        }
    }
}

impl Borrow {
    fn begin(
        door: Door<'_>,
        object: Object<'_>,
        ty: &'static Schema,
        data: NonNull<[u8]>,
    ) -> Outcome<*mut Self> {
        object.record::<false>(None)?;
        let (lent, coordinator) = (Lent::new(object.gc(), object.address(), 0), door.coordinator());
        let (loan, record) = door.collector.acquire(|state| {
            let loan = Loan::new(lent, &mut state.loans, &mut state.pool.memory)?;
            Ok((loan, coordinator.borrows.take(state)?))
        })?;
        let borrow = Self {
            loan: Some(loan).into(),
            coordinator: coordinator.into(),
            ty,
            data,
            is_cancelled: false.into(),
            device_address: None.into(),
            next_ended: Cell::default(),
        };
        // SAFETY: the record is on no list, and holds no loan.
        unsafe { record.write(borrow) };
        Ok(record.as_ptr())
    }

    /// A record that has not ended, with its loan.
    ///
    /// # Safety
    ///
    /// C's promise, and nobody may end it meanwhile.
    unsafe fn open<'a>(borrow: *const Self) -> Outcome<(&'a Self, &'a Loan<dyn Any>)> {
        // SAFETY: the caller's promise.
        unsafe {
            let borrow = given::<false, _>(borrow.as_ref(), "the borrow or ticket")?;
            let loan = (*borrow.loan.get()).as_ref();
            Ok((borrow, loan.ok_or_else(|| fault!(LMA_EINVAL, "the borrow or ticket has ended"))?))
        }
    }

    fn coordinator(&self) -> &Coordinator {
        // SAFETY: both lie in the heap's memory.
        unsafe { self.coordinator.as_ref() }
    }

    /// # Safety
    ///
    /// C's promise, and nobody else may use the record from now on.
    unsafe fn end(record: *mut Self) {
        // SAFETY: the caller's promise. Once the record is on the list it is not touched, and the
        // loan, which goes last, keeps the heap from being destroyed until then.
        unsafe {
            let Some(_loan) = (*(*record).loan.get()).take() else { return };
            let ended = &(*record).coordinator.as_ref().borrows.ended;
            ended.update(Release, Relaxed, |next| {
                (*record).next_ended.set(next);
                record
            });
        }
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LMA_gcBorrowBegin(
    root: Root,
    out_borrow: Out<*mut Borrow>,
    out_address: Out<*mut c_void>,
) -> c_int {
    let mut address = ptr::null_mut();
    let status = out_borrow.answer(|| {
        require!(out_address.is_given(), LMA_EINVAL, "an output is null");
        let (door, object, ty) = open::<false>(root, Rights::Borrow)?;
        let borrow = Borrow::begin(door, object, ty, NonNull::from(&[][..]))?;
        address = object.topology.as_ptr().cast();
        Ok(borrow)
    });
    out_address.set(address);
    status
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LMA_gcBorrowPayload(
    borrow: *const Borrow,
    out_address: Out<*mut c_void>,
) -> c_int {
    out_address.answer(|| {
        // SAFETY: C's promise.
        let (borrow, loan) = unsafe { Borrow::open(borrow) }?;
        borrow.ty.expect_split::<false>().map(|()| loan.payload_ptr().as_ptr().cast())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LMA_gcBorrowEnd(borrow: *mut Borrow) {
    if !borrow.is_null() {
        // SAFETY: C's promise.
        unsafe { Borrow::end(borrow) };
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LMA_gcTicketBegin(
    root: Root,
    out_ticket: Out<*mut Borrow>,
    out_address: Out<*mut c_void>,
    out_size: Out<usize>,
) -> c_int {
    let (mut address, mut size) = (ptr::null_mut(), 0);
    let status = out_ticket.answer(|| {
        require!(out_address.is_given() && out_size.is_given(), LMA_EINVAL, "an output is null");
        let (door, object, ty) = open::<false>(root, Rights::Write)?;
        // The operation writes when it likes, and the collector must not be reading then.
        require!(ty.is_split || ty.slots.is_empty(), LMA_ENOTSUP, "`{}` has slots", ty.name);
        let (first, len) = if ty.is_split {
            (object.payload(), ty.columns[1].size())
        } else if ty.is_array {
            // SAFETY: the elements follow the header, in the same slot.
            (unsafe { object.topology.add(ty.offset_of(0)) }, object.length(ty) * ty.slots.size)
        } else {
            (object.topology, ty.columns[0].size())
        };
        let ticket = Borrow::begin(door, object, ty, NonNull::slice_from_raw_parts(first, len))?;
        (address, size) = (first.as_ptr().cast(), len);
        Ok(ticket)
    });
    out_address.set(address);
    out_size.set(size);
    status
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LMA_gcTicketMap(
    ticket: *mut Borrow,
    out_device_address: Out<u64>,
) -> c_int {
    out_device_address.answer(|| {
        // SAFETY: C's promise.
        let (ticket, _) = unsafe { Borrow::open(ticket) }?;
        let device =
            ticket.coordinator().device.and_then(|device| Some((device.context, device.map?)));
        let (context, map) = device.ok_or_else(|| fault!(LMA_ENOTSUP, "the heap has no device"))?;
        let mut mapped = locked(ticket.device_address.lock());
        if let Some(address) = *mapped {
            return Ok(address);
        }
        let mut address = 0;
        // SAFETY: C's promise, made of the device.
        match unsafe { map(context, ticket.data.as_ptr().cast(), ticket.data.len(), &mut address) }
        {
            LMA_OK => Ok(*mapped.insert(address)),
            status => Err(Fault::new(status, &"the device has refused to map the data")),
        }
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LMA_gcTicketCancel(ticket: *mut Borrow) -> c_int {
    status(|| {
        // SAFETY: C's promise.
        unsafe { Borrow::open(ticket) }?.0.is_cancelled.store(true, Release);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LMA_gcTicketPoll(ticket: *const Borrow) -> c_int {
    status(|| {
        // SAFETY: C's promise.
        let is_cancelled = unsafe { Borrow::open(ticket) }?.0.is_cancelled.load(Acquire);
        require!(!is_cancelled, LMA_EINTR, "the operation has been asked to stop");
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LMA_gcTicketComplete(ticket: *mut Borrow) -> c_int {
    status(|| {
        // SAFETY: C's promise, made of the ticket and of the device.
        unsafe {
            let (open, _) = Borrow::open(ticket)?;
            let mapped = locked(open.device_address.lock()).take();
            if let (Some(address), Some(device)) = (mapped, open.coordinator().device) {
                device.unmap.inspect(|unmap| unmap(device.context, address, open.data.len()));
            }
            Borrow::end(ticket);
        }
        Ok(())
    })
}
