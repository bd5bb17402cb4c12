//! Evaluation, by recursion over expressions. The `vm` module says when a value has to be held.

use crate::error::{Error, Result};
use crate::syntax::{Expr, Kind};
use crate::value::{Closure, Value};
use crate::vm::Vm;

impl Vm<'_> {
    /// Evaluates each expression, and gives the last value.
    pub fn run(&mut self, body: &[Expr]) -> Result<Value> {
        body.iter().try_fold(Value::Nil, |_, expr| self.eval(expr))
    }

    pub fn eval(&mut self, expr: &Expr) -> Result<Value> {
        self.scope(|vm| vm.eval_kind(&expr.kind)).map_err(|error| error.at(expr.line))
    }

    fn eval_kind(&mut self, kind: &Kind) -> Result<Value> {
        match kind {
            Kind::Nil => Ok(Value::Nil),
            Kind::Bool(truth) => Ok(Value::Bool(*truth)),
            Kind::Int(number) => Ok(Value::Int(*number)),
            Kind::Str(text) => Ok(Value::Str(self.heap.alloc_str(text))),
            Kind::Variable(name) => self.variable(name).copied(),
            Kind::Def(name, value) => {
                let value = self.eval(value)?;
                self.define(name, value);
                Ok(Value::Nil)
            }
            Kind::Set(name, value) => {
                *self.variable(name)? = self.eval(value)?;
                Ok(Value::Nil)
            }
            Kind::Fn(code) => {
                Ok(Value::Closure(self.heap.alloc(Closure { env: self.env(), code: code.clone() })))
            }
            Kind::If { test, then, otherwise } => {
                let branch = if self.eval(test)?.is_true() { then } else { otherwise };
                self.eval(branch)
            }
            Kind::While { test, body } => {
                while self.eval(test)?.is_true() {
                    self.run(body)?;
                    self.reserve(0)?;
                }
                Ok(Value::Nil)
            }
            Kind::Do(body) => self.run(body),
            Kind::Try { attempt, error_name, handler } => self.eval(attempt).or_else(|error| {
                // Allocation goes on past the soft limit, so even that error gets its message.
                let message = Value::Str(self.heap.try_alloc_str(&error.message)?);
                self.enter(self.env(), vec![(error_name.clone(), message)]);
                self.run(handler)
            }),
            Kind::Call { callee, arguments } => {
                let callee = self.eval_and_hold(callee)?;
                let arguments = arguments.iter().map(|argument| self.eval_and_hold(argument));
                let arguments: Vec<Value> = arguments.collect::<Result<_>>()?;
                self.call(callee, &arguments)
            }
        }
    }

    /// Evaluates an operand, which has to survive the evaluation of those after it.
    fn eval_and_hold(&mut self, expr: &Expr) -> Result<Value> {
        let value = self.eval(expr)?;
        Ok(self.hold(value))
    }

    /// Calls a function. It and its arguments are held meanwhile, so natives need not hold them.
    pub fn call(&mut self, callee: Value, arguments: &[Value]) -> Result<Value> {
        self.scope(|vm| {
            vm.hold(callee);
            for &argument in arguments {
                vm.hold(argument);
            }
            match callee {
                Value::Native(native) => vm.heap[native].0.copy().call(vm, arguments),
                Value::Closure(closure) => {
                    let (env, code) = (vm.heap[closure].env, vm.heap[closure].code.clone());
                    if arguments.len() != code.parameters.len() {
                        return Err(wrong_count(code.parameters.len(), arguments));
                    }
                    vm.enter(
                        env,
                        code.parameters.iter().cloned().zip(arguments.to_vec()).collect(),
                    );
                    vm.reserve(0)?;
                    vm.run(&code.body)
                }
                other => Err(other.is_not("a function")),
            }
        })
    }
}

pub fn wrong_count(expected: usize, arguments: &[Value]) -> Error {
    let plural = if expected == 1 { "" } else { "s" };
    Error::new(format!("expected {expected} argument{plural}, found {}", arguments.len()))
}
