use lma_gc::{Managed, ViewMut};

#[derive(Managed)]
struct Number(u64);

#[derive(Managed)]
struct Text(String);

fn swap<'h>(number: &mut ViewMut<'h, Number>, text: ViewMut<'h, Text>) {
    // The field is private to this module, so this module can reach it.
    number.__raw = text.__raw;
}

fn main() {}
