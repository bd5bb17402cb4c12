//! The derive macro of `lma-gc`, which re-exports it.
//!
//! The stages are `attr` and `ast` (parse), `valid` (refuse), `bounds` (infer) and `expand` (emit).
//! None of them knows a size or an offset: the emitted code asks the compiler.

mod ast;
mod attr;
mod bounds;
mod errors;
mod expand;
#[cfg(test)]
mod snapshots;
mod tokens;
mod valid;

use proc_macro2::TokenStream;
use syn::{DeriveInput, parse_macro_input};

/// Lets a struct or enum be a heap object, or a field of one.
///
/// It implements `Managed`, which describes the type's layout, and `Trace`, which finds its
/// handles. For a struct it implements `Record` too, which gives it accessors. Each field must be
/// `Managed` itself, unless an option says otherwise. `Gc`, `AtomicGc`, `Weak`, `Ephemeron`,
/// `WeakMap`, the primitives and the standard containers all are.
///
/// ```
/// use std::sync::mpsc::Sender;
///
/// use lma_gc::{Gc, Heap, Managed};
///
/// #[derive(Managed)]
/// #[managed(split)]
/// struct Body {
///     orbits: Option<Gc<Body>>,
///     mass: f64,
///     #[managed(skip)]
///     log: Option<Sender<String>>,
/// }
///
/// let mut heap = Heap::new();
/// let sun = heap.alloc(Body { orbits: None, mass: 333_000.0, log: None });
/// let earth = heap.alloc(Body { orbits: None, mass: 1.0, log: None });
/// heap.view_mut(earth).set_orbits(Some(sun));
///
/// heap.collect_with(&earth);
/// assert_eq!(*heap.view(sun).mass(), 333_000.0);
/// ```
///
/// # Options
///
/// | `#[managed(..)]` | On | Effect |
/// |---|---|---|
/// | `split` | A struct | Keeps the fields that may hold handles in one column and the rest in another, which marking does not read. Objects are reached through views only, and the struct may not implement `Drop`. |
/// | `stable` | A struct or enum | Keeps its objects, and any that hold it inline, from being moved by compaction. It keeps nothing alive. |
/// | `bound = "T: Managed"` | A struct or enum | Replaces the inferred bounds. |
/// | `crate = path` | A struct or enum | Names `lma_gc` where it is renamed or re-exported. The generated `unsafe` code trusts what it finds there, so a module that only imitates the crate voids every guarantee. |
/// | `skip` | A field | Any `'static` type that holds no handles. It is not scanned. |
/// | `trace` | A field | Any `'static` type with a `Trace`, such as a hand-written one or a trait object's. |
///
/// # Accessors
///
/// For a field `f`, `heap.view(gc)` has `f()`, and `heap.view_mut(gc)` has `f()`, `f_mut()` and
/// `set_f(value)`. For a field `0` they are `_0()`, `_0_mut()` and `set_0(value)`. They have the
/// field's visibility, and are the same with and without `split`. Both views have `into_fields()`,
/// which borrows all fields at once. A getter always has its field's name; any other name that is
/// taken gains a `_` at its end.
///
/// # Bounds
///
/// Every type parameter must be `'static`. One that an ordinary field holds must be `Managed`, and
/// the type of a `trace` field must be `Trace`.
///
/// # Refusals
///
/// Unions, packed and unsized types, and fields that borrow or that hold a `Root` or `Loan` do not
/// compile. An attribute macro that changes the item's fields must stand above the derive.
#[proc_macro_derive(Managed, attributes(managed))]
pub fn derive_managed(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    derive(&parse_macro_input!(input as DeriveInput)).into()
}

fn derive(input: &DeriveInput) -> TokenStream {
    let mut errors = errors::Errors::default();
    let mut item = ast::Item::parse(input, &mut errors);
    // The impls come out even after an error, so that no use of the type sets off another.
    let impls = valid::check(&mut item, &mut errors).then(|| expand::item(&item));
    errors.into_tokens().into_iter().chain(impls.unwrap_or_default()).collect()
}
