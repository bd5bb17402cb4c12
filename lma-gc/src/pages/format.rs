//! Which objects can share a page.

use core::alloc::Layout;
use core::any::{TypeId, type_name};

use lma_layout::Column;

use crate::directory::{Stamp, Strides, Token};
use crate::types::{Identity, Kind, SlotType, Stored};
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
    /// Tells C's types apart, which share an id. Zero for Rust's.
    pub number: u32,
    /// For a slice, the size of its slots or [`Key::LARGE`].
    pub class: u32,
}

impl Key {
    pub const SIZED: u32 = 0;
    pub const LARGE: u32 = u32::MAX;

    pub const fn sized((type_id, number): Identity) -> Self {
        Self { type_id, number, class: Self::SIZED }
    }
}

impl Format {
    pub const fn of<T: Managed>() -> Self {
        let strides = Strides {
            topology: T::DESCRIPTOR.column(Column::Topology).size(),
            payload: T::DESCRIPTOR.column(Column::Payload).size(),
        };
        Self {
            kind: T::KIND,
            key: Key::sized((TypeId::of::<T>(), 0)),
            token: Token::of::<T>(),
            strides,
        }
    }

    /// The format for a slice or string `S` of `len` elements `T`.
    #[inline(always)]
    pub fn of_slice<S: Stored + ?Sized, T>(len: usize) -> Result<Self, Error> {
        let (key, header) = (Key::sized((TypeId::of::<S>(), 0)), S::KIND.descriptor.layout);
        let strides = Strides { topology: header.size(), payload: 0 };
        Self { kind: S::KIND, key, token: Token::of::<S>(), strides }
            .with_elements(header, size_of::<T>(), len)
            .ok_or_else(|| Error::TooLarge { type_name: type_name::<S>() })
    }

    /// That of a registered type, or for an array that of its header.
    #[cfg(feature = "capi")]
    #[inline(always)]
    pub fn of_schema(schema: &'static crate::types::Schema) -> Self {
        let [topology, payload] = schema.columns.map(|column| column.size());
        let (key, strides) = (Key::sized(schema.identity), Strides { topology, payload });
        Self { kind: schema.kind(), key, token: schema.token, strides }
    }

    /// The format for this type's `header` with `len` elements of `size` bytes after it,
    /// unless that is too large.
    #[inline(always)]
    pub fn with_elements(self, header: Layout, size: usize, len: usize) -> Option<Self> {
        len.checked_mul(size.max(1)).filter(|&bytes| bytes <= MAX_OBJECT_BYTES)?;
        let bytes = header.size() + len * size;
        let (stride, class) = if bytes > LARGEST_CLASS {
            (bytes, Key::LARGE)
        } else {
            // Four classes per doubling waste less than a fifth of a slot.
            let step = ((1 << bytes.ilog2()) / 4).max(header.align());
            let stride = (bytes + step - 1) & step.wrapping_neg();
            (stride, stride as u32)
        };
        let strides = Strides { topology: stride, payload: 0 };
        Some(Self { key: Key { class, ..self.key }, strides, ..self })
    }

    #[inline(always)]
    pub fn slot_type(&self) -> SlotType {
        SlotType { kind: self.kind, stride: self.strides.topology }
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
