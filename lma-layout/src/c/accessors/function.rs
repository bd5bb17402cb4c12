//! A C function, put together a line at a time.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::c::text::Source;

/// The definition of a `static inline` function.
#[must_use]
pub(super) struct Function {
    head: String,
    parameters: Vec<String>,
    locals: Vec<String>,
    statements: Vec<String>,
    /// Whether `ret` holds a status yet.
    attempted: bool,
}

impl Function {
    /// `result` ends in a space or a `*`.
    #[inline]
    pub(super) fn returning(result: &str, name: &str) -> Self {
        Self {
            head: format!("static inline {result}{name}"),
            parameters: Vec::new(),
            locals: Vec::new(),
            statements: Vec::new(),
            attempted: false,
        }
    }

    /// One that returns the status of its [attempts](Self::attempt).
    #[inline]
    pub(super) fn fallible(name: &str) -> Self {
        Self::returning("int ", name).local("int ret")
    }

    #[inline]
    pub(super) fn parameter(self, declaration: impl Into<String>) -> Self {
        self.parameters([declaration])
    }

    #[inline]
    pub(super) fn parameters(mut self, all: impl IntoIterator<Item: Into<String>>) -> Self {
        self.parameters.extend(all.into_iter().map(Into::into));
        self
    }

    #[inline]
    pub(super) fn local(mut self, declaration: impl Into<String>) -> Self {
        self.locals.push(declaration.into());
        self
    }

    #[inline]
    pub(super) fn statement(mut self, statement: impl Into<String>) -> Self {
        self.statements.push(statement.into());
        self
    }

    /// Makes a call that returns a status, unless an earlier one has failed.
    #[inline]
    pub(super) fn attempt(mut self, call: impl AsRef<str>) -> Self {
        let statement = format!("ret = {};", call.as_ref());
        let first = !core::mem::replace(&mut self.attempted, true);
        if first { self.statement(statement) } else { self.when("ret == LMA_OK", &statement) }
    }

    /// Sets what the parameter `name` points to, unless that is null.
    #[inline]
    pub(super) fn output(self, name: &str, value: &str) -> Self {
        self.when(&format!("{name} != NULL"), &format!("*{name} = {value};"))
    }

    #[inline]
    fn when(self, condition: &str, statement: &str) -> Self {
        self.statement(format!("if ({condition})")).statement(format!("    {statement}"))
    }

    /// Writes a function that returns `ret`.
    #[inline]
    pub(super) fn write(self, out: &mut Source) {
        self.finish("ret", out);
    }

    /// Writes a function that returns `result`.
    #[inline]
    pub(super) fn finish(self, result: &str, out: &mut Source) {
        writeln!(out, "\n{}({})\n{{", self.head, self.parameters.join(", "));
        self.locals.iter().for_each(|local| writeln!(out, "    {local};"));
        if !self.locals.is_empty() {
            writeln!(out);
        }
        self.statements.iter().for_each(|statement| writeln!(out, "    {statement}"));
        writeln!(out, "    return {result};\n}}");
    }
}
