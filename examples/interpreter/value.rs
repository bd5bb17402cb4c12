//! Values, and the heap objects behind them.

use std::any::Any;
use std::rc::Rc;

use lma_gc::{AnyGc, Gc, Managed, Trace, WeakMap};

use crate::error::{Error, Result};
use crate::reader::Name;
use crate::syntax::Lambda;
use crate::vm::Vm;

#[derive(Managed, Clone, Copy, PartialEq)]
pub enum Value {
    Nil,
    Bool(bool),
    Int(i64),
    Str(Gc<str>),
    List(Gc<List>),
    Table(Gc<Table>),
    Closure(Gc<Closure>),
    Native(Gc<Native>),
}

pub type List = Vec<Value>;

/// A weak table. An entry keeps its own key, so that keys can be listed, and still goes with that
/// key.
pub type Table = WeakMap<dyn Any, Entry>;

#[derive(Managed, Clone, Copy)]
pub struct Entry {
    pub key: Value,
    pub value: Value,
}

/// The variables of one call, and the frame in which its function was written.
#[derive(Managed)]
pub struct Frame {
    pub parent: Option<Gc<Frame>>,
    pub variables: Vec<(Name, Value)>,
}

impl Frame {
    pub fn position(&self, name: &str) -> Option<usize> {
        self.variables.iter().position(|(known, _)| **known == *name)
    }
}

#[derive(Managed)]
pub struct Closure {
    pub env: Gc<Frame>,
    #[managed(skip)]
    pub code: Rc<Lambda>,
}

/// A function written in Rust.
#[derive(Managed)]
pub struct Native(#[managed(trace)] pub Box<dyn Callable>);

/// With `Trace` as a supertrait, the collector finds the handles that a function has captured.
pub trait Callable: Trace {
    fn call(&self, vm: &mut Vm, arguments: &[Value]) -> Result<Value>;

    /// A call may collect, so it cannot borrow from the heap. It runs on a copy, whose captures the
    /// original keeps alive.
    fn copy(&self) -> Box<dyn Callable>;
}

impl Value {
    pub fn is_true(self) -> bool {
        !matches!(self, Self::Nil | Self::Bool(false))
    }

    pub fn int(self) -> Result<i64> {
        if let Self::Int(number) = self { Ok(number) } else { Err(self.is_not("an integer")) }
    }

    pub fn str(self) -> Result<Gc<str>> {
        if let Self::Str(text) = self { Ok(text) } else { Err(self.is_not("a string")) }
    }

    pub fn list(self) -> Result<Gc<List>> {
        if let Self::List(list) = self { Ok(list) } else { Err(self.is_not("a list")) }
    }

    pub fn table(self) -> Result<Gc<Table>> {
        if let Self::Table(table) = self { Ok(table) } else { Err(self.is_not("a weak table")) }
    }

    /// The identity of a value that lives in the heap.
    pub fn object(self) -> Result<AnyGc> {
        match self {
            Self::Nil | Self::Bool(_) | Self::Int(_) => Err(self.is_not("an object")),
            Self::Str(text) => Ok(text.erase()),
            Self::List(list) => Ok(list.erase()),
            Self::Table(table) => Ok(table.erase()),
            Self::Closure(closure) => Ok(closure.erase()),
            Self::Native(native) => Ok(native.erase()),
        }
    }

    pub fn is_not(self, expected: &str) -> Error {
        let found = match self {
            Self::Nil => "nil",
            Self::Bool(_) => "a boolean",
            Self::Int(_) => "an integer",
            Self::Str(_) => "a string",
            Self::List(_) => "a list",
            Self::Table(_) => "a weak table",
            Self::Closure(_) | Self::Native(_) => "a function",
        };
        Error::new(format!("expected {expected}, found {found}"))
    }
}
