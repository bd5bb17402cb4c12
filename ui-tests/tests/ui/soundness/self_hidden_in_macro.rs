//! The accessors repeat a field's type where `Self` is a view. If they took this one on trust, the
//! getter would hand out a number as a reference.

use lma_gc::{Fields, FieldsMut, Managed, View, ViewMut};

macro_rules! this {
    () => {
        Self
    };
}

trait Pick {
    type Field;
}

macro_rules! pick {
    ($($owner:ty => $field:ty),*) => {$(
        impl Pick for $owner {
            type Field = $field;
        }
    )*};
}

pick! {
    Number => usize,
    View<'_, Number> => &'static u64,
    ViewMut<'_, Number> => usize,
    Fields<'_, Number> => usize,
    FieldsMut<'_, Number> => usize
}

#[derive(Managed)]
struct Number(<this!() as Pick>::Field);

fn main() {}
