//! `General` is a subtype of `Specific`. If views were covariant, a function for `'static` strings
//! only could be stored in an object that others call with any string.

use lma_gc::{FieldsMut, Gc, Managed, View, ViewMut};

type General = fn(&str);
type Specific = fn(&'static str);

#[derive(Managed)]
struct Holder<T>(#[managed(skip)] T);

fn handle(gc: Gc<Holder<General>>) -> Gc<Holder<Specific>> {
    gc
}

fn shared(view: View<'_, Holder<General>>) -> View<'_, Holder<Specific>> {
    view
}

fn exclusive(view: ViewMut<'_, Holder<General>>) -> ViewMut<'_, Holder<Specific>> {
    view
}

fn fields(fields: FieldsMut<'_, Holder<General>>) -> FieldsMut<'_, Holder<Specific>> {
    fields
}

fn main() {}
