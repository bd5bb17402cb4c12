//! Values as text.

use std::fmt::{self, Display, Formatter};

use lma_gc::{Gc, Heap};

use crate::value::{List, Value};

/// How many items are shown, in all lists together. A few shared lists can have a vast expansion.
pub const MAX_SHOWN: usize = 1000;

pub fn show(heap: &Heap, value: Value) -> impl Display {
    fmt::from_fn(move |f| Printer { heap, open: Vec::new(), shown: 0 }.value(value, f))
}

struct Printer<'a> {
    heap: &'a Heap,
    /// The lists that are being printed. To meet one again is to have gone round a cycle.
    open: Vec<Gc<List>>,
    shown: usize,
}

impl Printer<'_> {
    fn value(&mut self, value: Value, f: &mut Formatter<'_>) -> fmt::Result {
        match value {
            Value::Nil => f.write_str("nil"),
            Value::Bool(truth) => write!(f, "{truth}"),
            Value::Int(number) => write!(f, "{number}"),
            Value::Str(text) => write!(f, "{:?}", &self.heap[text]),
            Value::List(list) if self.open.contains(&list) => f.write_str("<cycle>"),
            Value::List(list) => self.list(list, f),
            Value::Table(_) => f.write_str("<weak table>"),
            Value::Closure(_) | Value::Native(_) => f.write_str("<function>"),
        }
    }

    fn list(&mut self, list: Gc<List>, f: &mut Formatter<'_>) -> fmt::Result {
        self.open.push(list);
        f.write_str("[")?;
        for (index, &item) in self.heap[list].iter().enumerate() {
            if index > 0 {
                f.write_str(" ")?;
            }
            if self.shown == MAX_SHOWN {
                f.write_str("...")?;
                break;
            }
            self.shown += 1;
            self.value(item, f)?;
        }
        self.open.pop();
        f.write_str("]")
    }
}
