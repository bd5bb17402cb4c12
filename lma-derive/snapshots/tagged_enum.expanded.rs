const _: () = {
    use ::lma_gc::__private as __lma;
    #[automatically_derived]
    unsafe impl __lma::Managed for Value {
        const DESCRIPTOR: &'static __lma::Descriptor = {
            &__lma::Descriptor::of::<
                Self,
            >(
                __lma::Shape::Enum(__lma::Enum {
                    variants: &[
                        __lma::Variant {
                            name: "Nil",
                            discriminant: const { __lma::identity::<__lma::u8>(1) }
                                as __lma::i128 + 0,
                            fields: &[],
                        },
                        __lma::Variant {
                            name: "Int",
                            discriminant: const { __lma::identity::<__lma::u8>(1) }
                                as __lma::i128 + 1,
                            fields: &[
                                __lma::Member {
                                    name: "0",
                                    ty: <i64 as __lma::ManagedField>::FIELD.ty,
                                },
                            ],
                        },
                        __lma::Variant {
                            name: "Closure",
                            discriminant: const { __lma::identity::<__lma::u8>(8) }
                                as __lma::i128 + 0,
                            fields: &[
                                __lma::Member {
                                    name: "code",
                                    ty: <u32 as __lma::ManagedField>::FIELD.ty,
                                },
                                __lma::Member {
                                    name: "env",
                                    ty: <Gc<Frame> as __lma::ManagedField>::FIELD.ty,
                                },
                            ],
                        },
                    ],
                    tag: __lma::Some(__lma::Tag {
                        ty: <__lma::u8 as __lma::Managed>::FIELD.ty,
                        before_union: false,
                    }),
                    variant_of: |__value| match *unsafe { &*__value.cast::<Self>() } {
                        Self::Nil { .. } => 0usize,
                        Self::Int { .. } => 1usize,
                        Self::Closure { .. } => 2usize,
                    },
                    field_of: |__value, __index| match *unsafe {
                        &*__value.cast::<Self>()
                    } {
                        Self::Nil {} => __lma::nth(&[], __index),
                        Self::Int { 0: ref __field0 } => {
                            __lma::nth(&[__lma::address(__field0)], __index)
                        }
                        Self::Closure { code: ref __field0, env: ref __field1 } => {
                            __lma::nth(
                                &[__lma::address(__field0), __lma::address(__field1)],
                                __index,
                            )
                        }
                    },
                }),
            )
        };
        type Storage = __lma::Whole;
        const OUTLINE: __lma::Contents = __lma::Contents::UNKNOWN;
        const INLINE: __lma::Contents = __lma::Contents::all(
            &[
                <i64 as __lma::ManagedField>::INLINE,
                <u32 as __lma::ManagedField>::INLINE,
                <Gc<Frame> as __lma::ManagedField>::INLINE,
            ],
        );
        const CONTENTS: __lma::Contents = <Self as __lma::Managed>::INLINE;
        fn check_shape(&mut self) {
            match *self {
                Self::Nil {} => {}
                Self::Int { 0: ref mut __field0 } => {
                    __lma::type_of(__field0).must_be::<i64>();
                }
                Self::Closure { code: ref mut __field0, env: ref mut __field1 } => {
                    __lma::type_of(__field0).must_be::<u32>();
                    __lma::type_of(__field1).must_be::<Gc<Frame>>();
                }
            }
        }
    }
    #[automatically_derived]
    impl __lma::Trace for Value {
        #[inline]
        fn trace(&self, __tracer: &mut __lma::Tracer<'_>) {
            __lma::Tracer::visit(__tracer, self);
        }
        #[inline(always)]
        unsafe fn scan(&self, __tracer: &mut __lma::Tracer<'_>) {
            unsafe {
                match *self {
                    Self::Nil {} => {}
                    Self::Int { 0: ref __field0 } => {
                        <i64 as __lma::ManagedField>::scan_field(
                            __lma::address(__field0),
                            __tracer,
                        );
                    }
                    Self::Closure { code: ref __field0, env: ref __field1 } => {
                        <u32 as __lma::ManagedField>::scan_field(
                            __lma::address(__field0),
                            __tracer,
                        );
                        <Gc<
                            Frame,
                        > as __lma::ManagedField>::scan_field(
                            __lma::address(__field1),
                            __tracer,
                        );
                    }
                }
            }
        }
        #[inline]
        fn type_lacks_handles() -> __lma::bool {
            !<Self as __lma::Managed>::CONTENTS.may_hold_handles()
        }
        #[inline]
        fn type_is_leaf() -> __lma::bool {
            <Self as __lma::Managed>::CONTENTS.is_empty()
        }
    }
};
