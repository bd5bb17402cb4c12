//! The objects of the Lisp. C sees them through `lisp_types.h`.
//!
//! `repr(C)` keeps the header the same for every Rust compiler. C makes an object from zeroes, so a
//! struct's references are optional, and the first variant of an enum has none.

#![allow(dead_code, reason = "only C makes these")]

use lma_gc::{Gc, Managed};

#[derive(Managed)]
#[repr(C, u8)]
pub enum Value {
    Nil,
    Integer(i64),
    /// A position in the table of functions that are written in C.
    Builtin(u32),
    /// A position in the table of special forms.
    Form(u32),
    Text(Gc<str>),
    Symbol(Gc<Symbol>),
    Pair(Gc<Pair>),
    Vector(Gc<[Value]>),
    Closure(Gc<Closure>),
}

#[derive(Managed)]
#[repr(C)]
pub struct Symbol {
    name: Option<Gc<str>>,
    /// The symbol that was made before this one.
    next: Option<Gc<Symbol>>,
    global: Value,
    defined: bool,
}

#[derive(Managed)]
#[repr(C)]
pub struct Pair {
    car: Value,
    cdr: Value,
}

#[derive(Managed)]
#[repr(C)]
pub struct Closure {
    parameters: Value,
    body: Value,
    /// A list of pairs, each a symbol and its value.
    scope: Value,
}
