//! What goes wrong in a script.

use std::{fmt, io};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug)]
pub struct Error {
    pub message: String,
    line: Option<usize>,
    /// The text ended inside a form or string, so more input could mend it.
    pub unfinished: bool,
}

impl Error {
    pub fn new(message: impl fmt::Display) -> Self {
        Self { message: message.to_string(), line: None, unfinished: false }
    }

    pub fn unfinished(message: &str) -> Self {
        Self { unfinished: true, ..Self::new(message) }
    }

    /// Places the error, unless an inner expression already has.
    pub fn at(mut self, line: usize) -> Self {
        self.line.get_or_insert(line);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(line) = self.line {
            write!(f, "line {line}: ")?;
        }
        f.write_str(&self.message)
    }
}

impl From<lma_gc::Error> for Error {
    fn from(error: lma_gc::Error) -> Self {
        match error {
            lma_gc::Error::SoftLimitExceeded { limit, .. } => {
                Self::new(format!("out of memory: the limit is {limit} bytes"))
            }
            other => Self::new(other),
        }
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::new(error)
    }
}
