//! The functions that are written in Rust.

use lma_gc::{Gc, Managed};

use crate::error::{Error, Result};
use crate::eval::wrong_count;
use crate::leaks;
use crate::show::show;
use crate::value::{Callable, Closure, Frame, List, Native, Value};
use crate::vm::Vm;

pub type Function = fn(&mut Vm, &[Value]) -> Result<Value>;

pub const BUILTINS: &[(&str, Function)] = &[
    ("+", |_, arguments| arithmetic(arguments, i64::checked_add)),
    ("-", |_, arguments| arithmetic(arguments, i64::checked_sub)),
    ("*", |_, arguments| arithmetic(arguments, i64::checked_mul)),
    ("/", divide),
    ("<", less),
    ("=", equal),
    ("list", list),
    ("len", len),
    ("get", get),
    ("push", push),
    ("concat", concat),
    ("map", map),
    ("compose", compose),
    ("print", print),
    ("raise", raise),
    ("collect", collect),
    ("weak-table", leaks::table),
    ("weak-get", leaks::get),
    ("weak-set", leaks::set),
    ("weak-keys", leaks::keys),
    ("why-alive", leaks::why_alive),
    ("live-frames", live::<Frame>),
    ("live-closures", live::<Closure>),
];

/// Makes `function` a variable of the current frame.
pub fn define(vm: &mut Vm, name: &str, function: Function) {
    let native = vm.heap.alloc(Native(Box::new(Builtin(function))));
    vm.define(&name.into(), Value::Native(native));
}

/// A function without captures.
#[derive(Managed, Clone, Copy)]
struct Builtin(#[managed(skip)] Function);

impl Callable for Builtin {
    fn call(&self, vm: &mut Vm, arguments: &[Value]) -> Result<Value> {
        self.0(vm, arguments)
    }

    fn copy(&self) -> Box<dyn Callable> {
        Box::new(*self)
    }
}

/// What `compose` makes: a native function whose captures may be all that leads to two others.
#[derive(Managed, Clone, Copy)]
struct Composition {
    outer: Value,
    inner: Value,
}

impl Callable for Composition {
    fn call(&self, vm: &mut Vm, arguments: &[Value]) -> Result<Value> {
        let between = vm.call(self.inner, arguments)?;
        vm.call(self.outer, &[between])
    }

    fn copy(&self) -> Box<dyn Callable> {
        Box::new(*self)
    }
}

fn compose(vm: &mut Vm, arguments: &[Value]) -> Result<Value> {
    let [outer, inner] = exactly(arguments)?;
    vm.reserve(size_of::<Composition>())?;
    Ok(Value::Native(vm.heap.alloc(Native(Box::new(Composition { outer, inner })))))
}

fn map(vm: &mut Vm, arguments: &[Value]) -> Result<Value> {
    let [function, items] = exactly(arguments)?;
    let (items, results) = (items.list()?, vm.heap.alloc(List::new()));
    // Only this Rust frame knows of the new list, and each call may collect.
    vm.hold(Value::List(results));
    // A list never shrinks. It may grow during a call, so no borrow of it lasts across one.
    for index in 0..vm.heap[items].len() {
        make_room(vm, results)?;
        let result = vm.call(function, &[vm.heap[items][index]])?;
        vm.heap[results].push(result);
    }
    Ok(Value::List(results))
}

pub fn list(vm: &mut Vm, arguments: &[Value]) -> Result<Value> {
    vm.reserve(size_of_val(arguments))?;
    Ok(Value::List(vm.heap.alloc(arguments.to_vec())))
}

fn push(vm: &mut Vm, arguments: &[Value]) -> Result<Value> {
    let [list, item] = exactly(arguments)?;
    let list = list.list()?;
    make_room(vm, list)?;
    vm.heap[list].push(item);
    Ok(Value::Nil)
}

/// Doubles a full list. Its buffer is outside the heap, so the heap is asked first and told after.
fn make_room(vm: &mut Vm, list: Gc<List>) -> Result<()> {
    let len = vm.heap[list].len();
    if len == vm.heap[list].capacity() {
        let more = len.max(4);
        let bytes = more * size_of::<Value>();
        vm.reserve(bytes)?;
        vm.heap[list].try_reserve_exact(more).map_err(Error::new)?;
        vm.heap.charge(bytes);
    }
    Ok(())
}

fn get(vm: &mut Vm, arguments: &[Value]) -> Result<Value> {
    let [list, index] = exactly(arguments)?;
    let (items, index) = (&vm.heap[list.list()?], index.int()?);
    let item = usize::try_from(index).ok().and_then(|index| items.get(index).copied());
    item.ok_or_else(|| Error::new(format!("no index {index} in a list of {}", items.len())))
}

fn len(vm: &mut Vm, arguments: &[Value]) -> Result<Value> {
    match exactly(arguments)? {
        [Value::List(list)] => count(vm.heap[list].len()),
        [Value::Str(text)] => count(vm.heap[text].chars().count()),
        [Value::Table(table)] => count(vm.heap[table].len()),
        [other] => Err(other.is_not("a list, a string or a weak table")),
    }
}

fn concat(vm: &mut Vm, arguments: &[Value]) -> Result<Value> {
    let parts = arguments.iter().map(|part| part.str()).collect::<Result<Vec<_>>>()?;
    vm.reserve(parts.iter().map(|&part| vm.heap[part].len()).fold(0, usize::saturating_add))?;
    let text: String = parts.iter().map(|&part| &vm.heap[part]).collect();
    Ok(Value::Str(vm.heap.try_alloc_str(&text)?))
}

fn arithmetic(arguments: &[Value], operation: fn(i64, i64) -> Option<i64>) -> Result<Value> {
    let [a, b] = exactly(arguments)?;
    operation(a.int()?, b.int()?).map(Value::Int).ok_or_else(|| Error::new("integer overflow"))
}

fn divide(_: &mut Vm, arguments: &[Value]) -> Result<Value> {
    match arguments {
        [_, Value::Int(0)] => Err(Error::new("division by zero")),
        _ => arithmetic(arguments, i64::checked_div),
    }
}

fn less(_: &mut Vm, arguments: &[Value]) -> Result<Value> {
    let [a, b] = exactly(arguments)?;
    Ok(Value::Bool(a.int()? < b.int()?))
}

/// Strings are equal by their text, and other objects by identity.
fn equal(vm: &mut Vm, arguments: &[Value]) -> Result<Value> {
    Ok(Value::Bool(match exactly(arguments)? {
        [Value::Str(a), Value::Str(b)] => vm.heap[a] == vm.heap[b],
        [a, b] => a == b,
    }))
}

fn print(vm: &mut Vm, arguments: &[Value]) -> Result<Value> {
    for (index, &value) in arguments.iter().enumerate() {
        let gap = if index == 0 { "" } else { " " };
        match value {
            Value::Str(text) => write!(vm.output, "{gap}{}", &vm.heap[text])?,
            other => write!(vm.output, "{gap}{}", show(&vm.heap, other))?,
        }
    }
    writeln!(vm.output)?;
    Ok(Value::Nil)
}

fn raise(vm: &mut Vm, arguments: &[Value]) -> Result<Value> {
    let [message] = exactly(arguments)?;
    let message = message.str()?;
    // For the handler's copy.
    vm.reserve(vm.heap[message].len())?;
    Err(Error::new(&vm.heap[message]))
}

fn collect(vm: &mut Vm, arguments: &[Value]) -> Result<Value> {
    let [] = exactly(arguments)?;
    vm.collect();
    Ok(Value::Nil)
}

/// How many objects of a type have not been freed.
fn live<T: Managed>(vm: &mut Vm, arguments: &[Value]) -> Result<Value> {
    let [] = exactly(arguments)?;
    count(vm.heap.iter::<T>().count())
}

fn count(count: usize) -> Result<Value> {
    count.try_into().map(Value::Int).map_err(Error::new)
}

pub fn exactly<const N: usize>(arguments: &[Value]) -> Result<[Value; N]> {
    arguments.try_into().map_err(|_| wrong_count(N, arguments))
}
