//! Which objects can share a page.

use core::any::{TypeId, type_name};

use lma_layout::Column;

use crate::directory::{Stamp, Strides, Token};
use crate::types::{Kind, Stored};
use crate::{Error, MAX_ALIGN, MAX_OBJECT_BYTES, Managed};

/// A longer slice has a page to itself.
const LARGEST_CLASS: usize = 32 << 10;

/// The type and the slot size of a page.
#[derive(Clone, Copy)]
pub(crate) struct Format {
    pub kind: &'static Kind,
    pub key: Key,
    pub token: Token,
    pub strides: Strides,
}

/// Tells formats apart, except that all large slices of one type share a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Key {
    pub type_id: TypeId,
    /// For a slice, the size of its slots or [`Key::LARGE`].
    pub class: u32,
}

impl Key {
    pub const SIZED: u32 = 0;
    pub const LARGE: u32 = u32::MAX;
}

impl Format {
    pub const fn of<T: Managed>() -> Self {
        let strides = Strides {
            topology: T::DESCRIPTOR.column(Column::Topology).size(),
            payload: T::DESCRIPTOR.column(Column::Payload).size(),
        };
        Self {
            kind: T::KIND,
            key: Key { type_id: TypeId::of::<T>(), class: Key::SIZED },
            token: Token::of::<T>(),
            strides,
        }
    }

    /// The format for a slice or string `S` of `len` elements `T`.
    #[inline(always)]
    pub fn of_slice<S: Stored + ?Sized, T>(len: usize) -> Result<Self, Error> {
        let header = S::KIND.descriptor.layout;
        if len > MAX_OBJECT_BYTES / size_of::<T>().max(1) {
            return Err(Error::TooLarge { type_name: type_name::<S>() });
        }
        let bytes = header.size() + len * size_of::<T>();
        let (stride, class) = if bytes > LARGEST_CLASS {
            (bytes, Key::LARGE)
        } else {
            // Four classes per doubling waste less than a fifth of a slot.
            let step = ((1 << bytes.ilog2()) / 4).max(header.align());
            let stride = (bytes + step - 1) & step.wrapping_neg();
            (stride, stride as u32)
        };
        let key = Key { type_id: TypeId::of::<S>(), class };
        Ok(Self {
            kind: S::KIND,
            key,
            token: Token::of::<S>(),
            strides: Strides { topology: stride, payload: 0 },
        })
    }

    pub fn check_limits(&self) -> Result<(), Error> {
        let descriptor = self.kind.descriptor;
        if descriptor.layout.size() > MAX_OBJECT_BYTES || descriptor.layout.align() > MAX_ALIGN {
            return Err(Error::TooLarge { type_name: (descriptor.name)() });
        }
        Ok(())
    }

    /// The summary of a page without pending objects. One with nothing to scan looks queued
    /// already, so it never is.
    pub fn idle_pending(&self) -> u64 {
        if self.kind.scan.is_some() { 0 } else { u64::MAX }
    }

    /// The bytes of one slot in both columns.
    #[inline]
    pub fn slot_bytes(&self) -> usize {
        self.strides.topology + self.strides.payload
    }

    /// What one object costs: its slot and its stamp.
    #[inline]
    pub fn footprint(&self) -> usize {
        self.slot_bytes() + size_of::<Stamp>()
    }
}
