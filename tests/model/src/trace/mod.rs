//! Traces, and how they are written.

mod parse;
mod shape;

use std::fmt::{self, Display};

pub use parse::{MAX_TEXT_BYTES, ParseError};
pub use shape::{Kind, MAX_LEN, Shape};

use crate::Model;

/// The first line of a trace is these two words.
const MAGIC: &str = "lma-trace";
const VERSION: &str = "1";

/// A name in a trace: a letter and a number.
trait Name: From<u32> {
    const LETTER: char;
    const NOUN: &str;
}

macro_rules! name {
    ($name:ident, $letter:literal, $noun:literal) => {
        #[doc = concat!("The name of ", $noun, ", such as `", $letter, "1`.")]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub struct $name(pub u32);

        impl Name for $name {
            const LETTER: char = $letter;
            const NOUN: &str = $noun;
        }

        impl From<u32> for $name {
            fn from(number: u32) -> Self {
                Self(number)
            }
        }

        impl Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}{}", $letter, self.0)
            }
        }
    };
}

name!(ObjectId, 'o', "an object");
name!(RootId, 'r', "a root");
name!(LoanId, 'l', "a loan");

/// One line of a trace.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each variant explains its fields")]
pub enum Op {
    /// Allocates `object`, with `targets` in its first fields and null in the rest.
    New { object: ObjectId, shape: Shape, targets: Vec<Option<ObjectId>> },
    /// Makes `root`, for `object`.
    Root { root: RootId, object: ObjectId },
    /// Makes `root`, for whatever `source` holds.
    Copy { root: RootId, source: RootId },
    /// Ends `root`.
    Unroot { root: RootId },
    /// Makes `root`, for whatever `field` of `object` holds, which may be null.
    Load { root: RootId, object: ObjectId, field: usize },
    /// Writes `target` to `field` of `object`.
    Store { object: ObjectId, field: usize, target: Option<ObjectId> },
    /// Has `object` hold `key` weakly, and `value` for as long as both of them live.
    Tie { object: ObjectId, key: ObjectId, value: Option<ObjectId> },
    /// Takes the tie of `key` out of `object`, if it has one.
    Untie { object: ObjectId, key: ObjectId },
    /// Gives `object` one more finalizer.
    Watch { object: ObjectId },
    /// Runs the finalizers that are queued.
    Finalize,
    /// Makes `loan`, for all of `objects`.
    Loan { loan: LoanId, objects: Vec<ObjectId> },
    /// Ends `loan`.
    Unloan { loan: LoanId },
    /// Makes a `call` that can collect, with `extra` as further roots.
    Pause { call: Pause, extra: Vec<ObjectId> },
}

/// The calls that can collect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pause {
    /// May free any of the garbage.
    Safepoint,
    /// Must free all of it, except what a finalizer may yet read.
    Collect,
    /// A full collection that also moves what it can.
    Compact,
    /// Up to this many of the smallest slices of a full collection.
    Slices(u32),
    /// A collection of the young objects, which may leave any of the garbage.
    CollectYoung,
    /// A safepoint that asks whether this many bytes fit.
    Reserve(usize),
}

/// A sequence of operations, each of whose preconditions holds whenever the heap collects.
///
/// It is read with [`str::parse`] and written with [`Display`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trace(Vec<Op>);

impl Trace {
    /// Keeps each operation whose preconditions hold after those that were kept before it.
    pub fn repaired(ops: impl IntoIterator<Item = Op>) -> Self {
        let mut model = Model::default();
        Self(ops.into_iter().filter(|op| model.apply(op).is_ok()).collect())
    }

    /// The operations, in order.
    pub fn ops(&self) -> &[Op] {
        &self.0
    }
}

impl Display for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{MAGIC} {VERSION}")?;
        self.0.iter().try_for_each(|op| writeln!(f, "{op}"))
    }
}

impl Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::New { object, shape, targets } => {
                write!(f, "new {object} {shape}")?;
                write_each(f, targets.iter().copied().map(Target))
            }
            Self::Root { root, object } => write!(f, "root {root} {object}"),
            Self::Copy { root, source } => write!(f, "copy {root} {source}"),
            Self::Unroot { root } => write!(f, "unroot {root}"),
            Self::Load { root, object, field } => write!(f, "load {root} {object} {field}"),
            Self::Store { object, field, target } => {
                write!(f, "store {object} {field} {}", Target(*target))
            }
            Self::Tie { object, key, value } => write!(f, "tie {object} {key} {}", Target(*value)),
            Self::Untie { object, key } => write!(f, "untie {object} {key}"),
            Self::Watch { object } => write!(f, "watch {object}"),
            Self::Finalize => f.write_str("finalize"),
            Self::Loan { loan, objects } => {
                write!(f, "loan {loan}")?;
                write_each(f, objects)
            }
            Self::Unloan { loan } => write!(f, "unloan {loan}"),
            Self::Pause { call, extra } => {
                match call {
                    Pause::Safepoint => f.write_str("safepoint"),
                    Pause::Collect => f.write_str("collect"),
                    Pause::Compact => f.write_str("compact"),
                    Pause::Slices(count) => write!(f, "slices {count}"),
                    Pause::CollectYoung => f.write_str("collect-young"),
                    Pause::Reserve(bytes) => write!(f, "reserve {bytes}"),
                }?;
                write_each(f, extra)
            }
        }
    }
}

fn write_each(f: &mut fmt::Formatter<'_>, words: impl IntoIterator<Item: Display>) -> fmt::Result {
    words.into_iter().try_for_each(|word| write!(f, " {word}"))
}

pub(crate) struct Target(pub Option<ObjectId>);

impl Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Some(object) => object.fmt(f),
            None => f.write_str("null"),
        }
    }
}
