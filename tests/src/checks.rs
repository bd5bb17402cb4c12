//! What must hold of every managed type. Each check gives the number of handles that its values
//! held, so that a test can tell that it was not idle.

use std::alloc::Layout;
use std::any::{Any, TypeId, type_name};
use std::fmt::Debug;
use std::ops::Range;
use std::ptr;

use lma_gc::layout::{Column, Descriptor, Shape};
use lma_gc::{AnyGc, Loan, Managed, Record, View, ViewMut};

use crate::{Sample, Sampler};

const ROUNDS: usize = 6;

/// Where `memoffset` finds a field.
pub struct Witness {
    /// As it is written, with any `r#`.
    pub name: &'static str,
    /// Where it starts.
    pub offset: usize,
    /// The bytes that it covers.
    pub span: Range<usize>,
}

/// A struct's fields, in declaration order, by each way to them. [`record!`](crate::record)
/// implements it.
pub trait Inspect: Record + Sample {
    /// As `memoffset` finds them.
    fn witnesses() -> Vec<Witness>;

    /// Shows the fields of a plain value.
    fn fields(&self, each: &mut dyn FnMut(&[&dyn Debug]));

    /// Shows the fields once for each kind of accessor of a shared view.
    fn read(view: View<'_, Self>, each: &mut dyn FnMut(&[&dyn Debug]));

    /// Shows their addresses once for each kind of accessor of an exclusive view.
    fn reach(view: ViewMut<'_, Self>, each: &mut dyn FnMut(&[*const u8]));

    /// Passes each field to its setter.
    fn write(self, view: ViewMut<'_, Self>);
}

/// Checks that both scanners find the handles of random values, and that as objects they keep
/// exactly their targets alive.
pub fn check<T: Sample + Managed>() -> usize {
    assert_eq!((T::DESCRIPTOR.id, T::DESCRIPTOR.layout), (TypeId::of::<T>(), Layout::new::<T>()));
    assert_eq!((T::DESCRIPTOR.name)(), type_name::<T>());
    check_objects(T::DESCRIPTOR, |sampler| sampler.object::<T>().erase())
}

// Not generic, because it would be compiled for hundreds of types.
fn check_objects(descriptor: &'static Descriptor, make: fn(&mut Sampler) -> AnyGc) -> usize {
    descriptor.validate().unwrap();
    let (mut sampler, mut older, mut handles) = (Sampler::default(), None, 0);
    for _ in 0..ROUNDS {
        // Survivors and garbage share pages, and later rounds fill the gaps.
        let [first, _, third] = [(); 3].map(|()| make(&mut sampler));
        handles += sampler.edges(first).len() + sampler.edges(third).len();
        sampler.collect(&[first, third, older.unwrap_or(first)]);
        older = Some(first);
    }
    sampler.collect(&[]);
    handles
}

/// Like [`check`], and also that the descriptor tells the variant and the tag of each value.
pub fn check_enum<T: Sample + Managed + Debug>() -> usize {
    let mut sampler = Sampler::default();
    for _ in 0..3 * ROUNDS {
        // SAFETY: this is the value's own descriptor.
        unsafe { assert_variant(T::DESCRIPTOR, &sampler.value::<T>().0) };
    }
    check::<T>()
}

/// # Safety
///
/// The descriptor must be that of the value.
unsafe fn assert_variant(descriptor: &Descriptor, value: &dyn Debug) {
    let Shape::Enum(choice) = descriptor.shape else { panic!("{value:?} is not an enum") };
    let (address, text) = (ptr::from_ref(value).cast(), format!("{value:?}"));
    // SAFETY: the caller's promise.
    let variant = choice.variants[unsafe { (choice.variant_of)(address) }];
    assert_eq!(text.split([' ', '(']).next(), Some(variant.name));
    if let Some(tag) = choice.tag {
        let size = (tag.ty)().layout.size();
        let low = if cfg!(target_endian = "big") { 16 - size..16 } else { 0..size };
        // SAFETY: an enum with a tag starts with it.
        let stored = unsafe { std::slice::from_raw_parts(address, size) };
        assert_eq!(stored, &variant.discriminant.to_ne_bytes()[low], "the tag of {text}");
    }
}

/// Like [`check`], and also that the descriptor, `memoffset` and every accessor agree on where the
/// fields lie and what they hold.
pub fn check_record<T: Inspect>() -> usize {
    assert_offsets(T::DESCRIPTOR, &T::witnesses());
    let mut sampler = Sampler::default();
    let (mut objects, mut texts) = (Vec::new(), Vec::new());
    // The first objects stay as they were born, and the others get new fields from their setters.
    for index in 0..ROUNDS {
        let (value, handles) = sampler.value::<T>();
        value.fields(&mut |fields| texts.push(format!("{fields:?}")));
        let gc = if index < ROUNDS / 2 {
            sampler.heap.alloc(value)
        } else {
            let gc = sampler.object();
            value.write(sampler.heap.view_mut(gc));
            gc
        };
        sampler.record(gc.erase(), handles);
        objects.push(gc.erase());
    }
    sampler.collect(&objects);
    for (object, text) in objects.into_iter().zip(texts) {
        let gc = sampler.heap.downcast::<T>(object).unwrap();
        let places = places(T::DESCRIPTOR, &sampler.heap.loan(object));
        T::read(sampler.heap.view(gc), &mut |fields| assert_fields(fields, &places, &text));
        T::reach(sampler.heap.view_mut(gc), &mut |addresses| assert_eq!(addresses, places));
    }
    check::<T>()
}

fn fields_of(descriptor: &Descriptor) -> &'static [lma_gc::layout::Field] {
    let Shape::Struct(record) = descriptor.shape else { panic!("a record is a struct") };
    record.fields
}

fn assert_offsets(descriptor: &Descriptor, witnesses: &[Witness]) {
    let described = fields_of(descriptor).iter().map(|field| {
        assert_eq!(field.layout, (field.ty)().layout);
        (field.name, field.offset, field.offset..field.offset + field.layout.size())
    });
    let witnessed =
        witnesses.iter().map(|it| (it.name.trim_start_matches("r#"), it.offset, it.span.clone()));
    assert_eq!(Vec::from_iter(described), Vec::from_iter(witnessed), "{}", (descriptor.name)());
}

/// Where the descriptor says that the fields of an object lie.
fn places(descriptor: &Descriptor, loan: &Loan<dyn Any>) -> Vec<*const u8> {
    let place = |index| {
        let place = descriptor.place(index);
        let column = match place.column {
            Column::Topology => loan.topology_ptr(),
            Column::Payload => loan.payload_ptr(),
        };
        column.as_ptr().cast_const().wrapping_add(place.offset)
    };
    (0..fields_of(descriptor).len()).map(place).collect()
}

fn assert_fields(fields: &[&dyn Debug], places: &[*const u8], text: &str) {
    for (&field, &place) in fields.iter().zip(places) {
        assert_eq!(ptr::from_ref(field).cast(), place);
        assert!(place.addr().is_multiple_of(align_of_val(field)), "a field is misaligned");
    }
    assert_eq!(format!("{fields:?}"), text);
}
