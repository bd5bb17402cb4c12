//! Weak tables, and the function that explains why a value is alive.

use lma_gc::layout::oracle::short_name;
use lma_gc::{Heap, Hop};

use crate::error::Result;
use crate::natives::{exactly, list};
use crate::value::{Entry, Frame, Table, Value};
use crate::vm::Vm;

pub fn table(vm: &mut Vm, arguments: &[Value]) -> Result<Value> {
    let [] = exactly(arguments)?;
    vm.reserve(size_of::<Table>())?;
    Ok(Value::Table(vm.heap.alloc(Table::new())))
}

pub fn get(vm: &mut Vm, arguments: &[Value]) -> Result<Value> {
    let [table, key] = exactly(arguments)?;
    Ok(vm.heap[table.table()?].get(key.object()?).map_or(Value::Nil, |entry| entry.value))
}

pub fn set(vm: &mut Vm, arguments: &[Value]) -> Result<Value> {
    let [table, key, value] = exactly(arguments)?;
    vm.reserve(size_of::<Entry>())?;
    if vm.heap[table.table()?].insert(key.object()?, Entry { key, value }).is_none() {
        vm.heap.charge(size_of::<Entry>());
    }
    Ok(Value::Nil)
}

/// A list of the keys that no collection has found dead, in no particular order.
pub fn keys(vm: &mut Vm, arguments: &[Value]) -> Result<Value> {
    let [table] = exactly(arguments)?;
    let entries = vm.heap[table.table()?].to_vec();
    // Making the list may collect, and the table does not keep its keys.
    let keys: Vec<_> = entries.into_iter().map(|(_, entry)| vm.hold(entry.key)).collect();
    list(vm, &keys)
}

pub fn why_alive(vm: &mut Vm, arguments: &[Value]) -> Result<Value> {
    let [value] = exactly(arguments)?;
    let retention = vm.why_alive(value)?;
    let hops = retention.hops();
    match hops.first() {
        Some(first) => writeln!(vm.output, "the program -> {}", short_name(first.type_name))?,
        None => writeln!(vm.output, "nothing else leads to it")?,
    }
    for [holder, hop] in hops.array_windows() {
        let place = place(&vm.heap, holder, hop);
        writeln!(vm.output, "  {place} -> {}", short_name(hop.type_name))?;
    }
    Ok(Value::Nil)
}

/// Where a reference lies, in the script's terms if it has any.
fn place(heap: &Heap, holder: &Hop, hop: &Hop) -> String {
    let variable = heap.downcast::<Frame>(holder.object).ok().and_then(|frame| {
        heap[frame]
            .variables
            .iter()
            .find(|(_, value)| value.object().is_ok_and(|gc| gc == hop.object))
    });
    match (variable, hop.key) {
        (Some((name, _)), _) => format!("variable `{name}`"),
        (None, Some(_)) => "the entry of a live key".into(),
        (None, None) => hop.field.clone(),
    }
}
