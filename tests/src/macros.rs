//! Macros that put a type under test. They are told its fields, so they owe nothing to the derive.

/// Implements [`Sample`](crate::Sample) and [`Inspect`](crate::Inspect) for a derived struct:
/// `record!([T: Bounds] Pair<T> { left, right })`, or `record!([] Tuple { 0, 1 })`.
#[macro_export]
macro_rules! record {
    ([$($generics:tt)*] $ty:ty { $($field:ident),* }) => {
        $crate::record!(@with_getters [$($generics)*] $ty { $($field $field [<$field _mut>]),* });
    };
    ([$($generics:tt)*] $ty:ty { $($field:tt),* }) => {
        $crate::record!(@with_getters [$($generics)*] $ty { $($field [<_ $field>] [<_ $field _mut>]),* });
    };
    (@with_getters [$($generics:tt)*] $ty:ty {
        $($field:tt $getter:tt $mutator:tt),*
    }) => { $crate::pastey::paste! {
        #[allow(unused_variables, clippy::init_numbered_fields, reason = "any fields, or none")]
        impl<$($generics)*> $crate::Sample for $ty {
            fn sample(sampler: &mut $crate::Sampler) -> Self {
                Self { $($field: sampler.part()),* }
            }
        }

        #[allow(unused_variables, unused_mut, reason = "there may be no fields")]
        impl<$($generics)*> $crate::Inspect for $ty {
            fn witnesses() -> Vec<$crate::Witness> {
                Vec::from([$($crate::Witness {
                    name: stringify!($field),
                    offset: $crate::memoffset::offset_of!(Self, $field),
                    span: $crate::memoffset::span_of!(Self, $field),
                }),*])
            }

            fn fields(&self, each: &mut dyn FnMut(&[&dyn std::fmt::Debug])) {
                each(&[$(&self.$field),*]);
            }

            fn read(view: lma_gc::View<'_, Self>, each: &mut dyn FnMut(&[&dyn std::fmt::Debug])) {
                each(&[$(view.$getter()),*]);
                let fields = view.into_fields();
                each(&[$(fields.$field),*]);
            }

            fn reach(mut view: lma_gc::ViewMut<'_, Self>, each: &mut dyn FnMut(&[*const u8])) {
                each(&[$(&raw const *view.$getter() as _),*]);
                each(&[$(&raw const *view.$mutator() as _),*]);
                let fields = view.into_fields();
                each(&[$(&raw const *fields.$field as _),*]);
            }

            fn write(self, mut view: lma_gc::ViewMut<'_, Self>) {
                $(view.[<set_ $field>](self.$field);)*
            }
        }
    }};
}

/// Implements [`Sample`](crate::Sample) for an enum, whose first variant must not lead back to it:
/// `variants!([] List { Nil {}, Cons { 0, 1 }, Named { name } })`.
#[macro_export]
macro_rules! variants {
    ([$($generics:tt)*] $ty:ty { $($variant:ident { $($field:tt),* }),* }) => {
        #[allow(unused_variables, clippy::init_numbered_fields, reason = "any fields, or none")]
        impl<$($generics)*> $crate::Sample for $ty {
            fn sample(sampler: &mut $crate::Sampler) -> Self {
                let makers: &[fn(&mut $crate::Sampler) -> Self] =
                    &[$(|sampler| Self::$variant { $($field: sampler.part()),* }),*];
                makers[sampler.choose(makers.len())](sampler)
            }
        }
    };
}

/// Makes the modules `$name::whole` and `$name::split`. Each derives `Managed` and `Debug` for the
/// structs in brackets, in its own layout, and has the remaining items as they are.
#[macro_export]
macro_rules! both_layouts {
    ($name:ident [$($structs:item)*] $($items:item)*) => {
        mod $name {
            pub mod whole {
                use super::super::*;
                $(#[derive(lma_gc::Managed, Debug)] $structs)*
                $($items)*
            }

            pub mod split {
                use super::super::*;
                $(#[derive(lma_gc::Managed, Debug)] #[managed(split)] $structs)*
                $($items)*
            }
        }
    };
}
