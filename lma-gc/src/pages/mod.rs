//! Pages of slots, and allocation from them.
//!
//! A page holds objects of one type and size, so they need no header. The [`Pool`] owns the pages.
//! An [`Allocator`] borrows one page per format and hands out its free slots, a run at a time.

mod allocator;
mod format;
mod geometry;
mod lookup;
mod page;
mod pool;
mod type_map;

pub(crate) use allocator::{Allocator, Tally, Vacancy};
pub(crate) use format::Format;
pub(crate) use geometry::Geometry;
pub(crate) use lookup::Found;
pub(crate) use page::{PageList, PageRef};
pub(crate) use pool::{Pool, Scope};
