//! The way from a value to one of its slots.

use core::fmt::{self, Display};

/// How many steps are shown at each end of a long path.
const SHOWN: usize = 16;

/// One move from a value to something that it holds.
#[derive(Clone, Copy)]
pub(super) enum Step {
    Field(&'static str),
    Element(usize),
    Variant { variant: &'static str, field: &'static str },
    Entry { index: usize, part: &'static str },
}

impl Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Field(name) => write!(f, ".{name}"),
            Self::Element(index) => write!(f, "[{index}]"),
            Self::Variant { variant, field } => write!(f, ".{variant}.{field}"),
            Self::Entry { index, part } => write!(f, "[{index}].{part}"),
        }
    }
}

/// Displays steps in bounded time and space, however many there are.
pub(super) struct Path<'a>(pub(super) &'a [Step]);

impl Display for Path<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let steps = self.0;
        if steps.len() <= 3 * SHOWN {
            return steps.iter().try_for_each(|step| step.fmt(f));
        }
        let (head, tail) = (Path(&steps[..SHOWN]), Path(&steps[steps.len() - SHOWN..]));
        write!(f, "{head}<{} more>{tail}", steps.len() - 2 * SHOWN)
    }
}
