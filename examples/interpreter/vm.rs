//! The heap, its roots and the safepoints.
//!
//! # Rooting temporaries
//!
//! A safepoint sees the roots that it is given, and not the local variables of its callers. In
//! `(list (make-a) (make-b))`, the first result waits in a Rust frame far above the safepoints that
//! `make-b` comes to. So there is one rule:
//!
//! **A value that is needed after a call that may collect goes to [`Vm::hold`] first.**
//!
//! The calls that may collect are [`Vm::reserve`], [`Vm::collect`] and whatever leads to them, such
//! as [`Vm::eval`] and [`Vm::call`]. Allocation never does, so a result on its way back to a caller
//! needs no root. Break the rule, and `--stress` ends in a panic that names the safepoint.

use std::io::Write;
use std::{mem, panic, thread};

use lma_gc::{Config, Gc, Heap, Managed, Retention};

use crate::error::{Error, Result};
use crate::reader::Name;
use crate::value::{Frame, Value};

/// How many expressions and calls may be under way at once.
pub const MAX_DEPTH: usize = 10_000;

/// Calls `task` with enough stack for [`MAX_DEPTH`], even in a build without optimisation.
pub fn on_large_stack<T: Send>(task: impl FnOnce() -> T + Send) -> T {
    thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(MAX_DEPTH * (16 << 10));
        let running = thread.spawn_scoped(scope, task).expect("a thread for the interpreter");
        running.join().unwrap_or_else(|payload| panic::resume_unwind(payload))
    })
}

/// What the program has in hand. An object is alive exactly if these lead to it.
#[derive(Managed)]
struct Roots {
    env: Gc<Frame>,
    stack: Vec<Pending>,
}

/// What an unfinished evaluation will come back to.
#[derive(Managed)]
enum Pending {
    Temporary(Value),
    /// A new frame leads to where its function was written, and not to its caller.
    Caller(Gc<Frame>),
}

pub struct Vm<'a> {
    pub heap: Heap,
    pub output: &'a mut dyn Write,
    roots: Roots,
    depth: usize,
}

impl<'a> Vm<'a> {
    pub fn new(config: Config, output: &'a mut dyn Write) -> Self {
        let heap = Heap::with_config(config);
        let env = heap.alloc(Frame { parent: None, variables: Vec::new() });
        Self { heap, output, roots: Roots { env, stack: Vec::new() }, depth: 0 }
    }

    /// The safepoint: collects if it is time to, and fails if `bytes` more would pass the limit.
    ///
    /// Loops, calls and the natives that build values come here. What is allocated in between is
    /// bounded by the script's text and is never refused, so a handler can run in a full heap.
    #[track_caller]
    pub fn reserve(&mut self, bytes: usize) -> Result<()> {
        Ok(self.heap.reserve_with(bytes, &self.roots)?)
    }

    #[track_caller]
    pub fn collect(&mut self) {
        self.heap.collect_with(&self.roots);
    }

    /// What leads to `value`, other than the temporaries that hold it in order to ask.
    pub fn why_alive(&mut self, value: Value) -> Result<Retention> {
        let is_other =
            |pending: &&Pending| !matches!(pending, Pending::Temporary(held) if *held == value);
        let stack: Vec<_> = self.roots.stack.iter().filter(is_other).collect();
        Ok(self.heap.why_alive_with(value.object()?, &(self.roots.env, stack))?)
    }

    /// Keeps `value` alive until the innermost [`scope`](Self::scope) ends.
    pub fn hold(&mut self, value: Value) -> Value {
        self.roots.stack.push(Pending::Temporary(value));
        value
    }

    /// Runs one level of evaluation, and lets go of what it held, whether or not it succeeds.
    pub fn scope(&mut self, body: impl FnOnce(&mut Self) -> Result<Value>) -> Result<Value> {
        if self.depth == MAX_DEPTH {
            return Err(Error::new(format!("evaluation nests more than {MAX_DEPTH} deep")));
        }
        let (env, height) = (self.roots.env, self.roots.stack.len());
        self.depth += 1;
        let result = body(self);
        self.depth -= 1;
        self.roots.env = env;
        self.roots.stack.truncate(height);
        result
    }

    /// Makes a new frame the environment until the innermost [`scope`](Self::scope) ends.
    pub fn enter(&mut self, parent: Gc<Frame>, variables: Vec<(Name, Value)>) {
        let frame = self.heap.alloc(Frame { parent: Some(parent), variables });
        let caller = mem::replace(&mut self.roots.env, frame);
        self.roots.stack.push(Pending::Caller(caller));
    }

    pub fn env(&self) -> Gc<Frame> {
        self.roots.env
    }

    /// Sets a variable of the current frame, which gains it if need be.
    pub fn define(&mut self, name: &Name, value: Value) {
        let frame = &mut self.heap[self.roots.env];
        match frame.position(name) {
            Some(index) => frame.variables[index].1 = value,
            None => frame.variables.push((name.clone(), value)),
        }
    }

    /// The innermost variable of that name.
    pub fn variable(&mut self, name: &str) -> Result<&mut Value> {
        let (frame, index) = std::iter::successors(Some(self.env()), |&at| self.heap[at].parent)
            .find_map(|frame| Some((frame, self.heap[frame].position(name)?)))
            .ok_or_else(|| Error::new(format!("`{name}` is not defined")))?;
        Ok(&mut self.heap[frame].variables[index].1)
    }
}
