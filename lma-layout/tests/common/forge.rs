//! Descriptors put together at run time, which need not be true of any type.

use std::alloc::Layout;
use std::any::TypeId;

use lma_layout::{Column, Descriptor, Enum, Field, Shape, Struct, Variant};

use super::Described;

/// `T`'s descriptor after `change`.
pub fn altered<T: Described>(change: impl FnOnce(&mut Descriptor)) -> &'static Descriptor {
    let mut ty = *T::DESCRIPTOR;
    change(&mut ty);
    Box::leak(Box::new(ty))
}

/// The descriptor of the struct `T` after `change` to its fields.
pub fn with_fields<T: Described>(change: impl FnOnce(&mut [Field])) -> &'static Descriptor {
    altered::<T>(|ty| {
        let Shape::Struct(record) = &mut ty.shape else { panic!("not a struct") };
        record.fields = changed(record.fields, change);
    })
}

/// The descriptor of the enum `T` after `change`.
pub fn with_enum<T: Described>(change: impl FnOnce(&mut Enum)) -> &'static Descriptor {
    altered::<T>(|ty| {
        let Shape::Enum(choice) = &mut ty.shape else { panic!("not an enum") };
        change(choice);
    })
}

/// The descriptor of the enum `T` after `change` to its variants.
pub fn with_variants<T: Described>(change: impl FnOnce(&mut [Variant])) -> &'static Descriptor {
    with_enum::<T>(|choice| choice.variants = changed(choice.variants, change))
}

/// A struct with a byte for each name. `T` gives it an identity.
pub fn bytes_named<T: 'static>(
    name: fn() -> &'static str,
    fields: &[&'static str],
) -> &'static Descriptor {
    let field =
        |(offset, name): (usize, &&'static str)| super::field::<u8>(name, offset, Column::Topology);
    let fields = Vec::leak(fields.iter().enumerate().map(field).collect());
    Box::leak(Box::new(Descriptor {
        stable: false,
        name,
        id: TypeId::of::<T>(),
        layout: layout(fields.len(), 1),
        shape: Shape::Struct(Struct { fields, split: false }),
    }))
}

pub fn layout(size: usize, align: usize) -> Layout {
    Layout::from_size_align(size, align).unwrap()
}

fn changed<T: Copy>(items: &[T], change: impl FnOnce(&mut [T])) -> &'static [T] {
    let items = items.to_vec().leak();
    change(items);
    items
}
