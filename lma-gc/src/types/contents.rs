//! What values of a type may hold, as far as constant evaluation can tell.

use lma_layout::Column;

/// A cautious summary of a type: it may claim handles and buffers that are not there.
#[derive(Clone, Copy, Debug)]
pub struct Contents {
    may_hold_handles: bool,
    has_handle_slots: bool,
    may_own_buffers: bool,
    has_cells: bool,
    is_stable: bool,
}

impl Contents {
    /// Plain data.
    pub const NOTHING: Self = Self {
        may_hold_handles: false,
        has_handle_slots: false,
        may_own_buffers: false,
        has_cells: false,
        is_stable: false,
    };
    /// A handle.
    pub const HANDLE: Self =
        Self { may_hold_handles: true, has_handle_slots: true, ..Self::NOTHING };
    /// A handle that scanners do not report. Like any other, it belongs in the topology.
    pub const WEAK_HANDLE: Self = Self { may_hold_handles: true, ..Self::NOTHING };
    /// Something that must keep its address.
    pub const STABLE: Self = Self { is_stable: true, ..Self::NOTHING };
    /// Memory outside the heap.
    pub const BUFFERS: Self = Self { may_own_buffers: true, ..Self::NOTHING };
    /// Anything.
    pub const UNKNOWN: Self = Self { may_hold_handles: true, ..Self::BUFFERS };

    /// The summary of a type with both parts.
    pub const fn and(self, other: Self) -> Self {
        Self {
            may_hold_handles: self.may_hold_handles || other.may_hold_handles,
            has_handle_slots: self.has_handle_slots || other.has_handle_slots,
            may_own_buffers: self.may_own_buffers || other.may_own_buffers,
            has_cells: self.has_cells || other.has_cells,
            is_stable: self.is_stable || other.is_stable,
        }
    }

    /// The summary of these contents behind a pointer, where moving their holder leaves them in
    /// place.
    pub const fn elsewhere(self) -> Self {
        Self { is_stable: false, ..self }
    }

    /// Whether a value may be moved while it is in the heap.
    pub const fn is_relocatable(self) -> bool {
        !self.is_stable
    }

    /// The summary of a cell or lock with these contents.
    pub const fn in_cell(self) -> Self {
        Self { has_cells: self.may_hold_handles, ..self }
    }

    /// The summary of a type with all of these parts.
    pub const fn all(mut parts: &[Self]) -> Self {
        let mut all = Self::NOTHING;
        while let [first, rest @ ..] = parts {
            (all, parts) = (all.and(*first), rest);
        }
        all
    }

    /// False only if no value holds a handle.
    pub const fn may_hold_handles(self) -> bool {
        self.may_hold_handles
    }

    /// True only if the type has a place for a handle.
    pub const fn has_handle_slots(self) -> bool {
        self.has_handle_slots
    }

    /// False only if no value owns memory outside the heap.
    pub const fn may_own_buffers(self) -> bool {
        self.may_own_buffers
    }

    /// Whether the type is known to have a cell or lock that may hold handles.
    pub const fn has_cells(self) -> bool {
        self.has_cells
    }

    /// Whether a scanner would have nothing to report.
    pub const fn is_empty(self) -> bool {
        !self.may_hold_handles && !self.may_own_buffers
    }

    /// Where a field with these contents goes in a split struct.
    pub const fn column(self) -> Column {
        if self.may_hold_handles { Column::Topology } else { Column::Payload }
    }
}
