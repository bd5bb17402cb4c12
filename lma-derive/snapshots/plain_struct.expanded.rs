const _: () = {
    use ::lma_gc::__private as __lma;
    #[automatically_derived]
    unsafe impl __lma::Managed for Node {
        const DESCRIPTOR: &'static __lma::Descriptor = {
            &__lma::Descriptor::of::<
                Self,
            >(
                __lma::Shape::Struct(__lma::Struct {
                    fields: &[
                        __lma::Field {
                            name: "next",
                            offset: __lma::offset_of!(Self, next),
                            ..<Option<Gc<Node>> as __lma::ManagedField>::FIELD
                        },
                        __lma::Field {
                            name: "label",
                            offset: __lma::offset_of!(Self, label),
                            ..<String as __lma::ManagedField>::FIELD
                        },
                    ],
                    split: false,
                }),
            )
        };
        type Storage = __lma::Whole;
        const OUTLINE: __lma::Contents = __lma::Contents::UNKNOWN;
        const INLINE: __lma::Contents = __lma::Contents::all(
            &[
                <Option<Gc<Node>> as __lma::ManagedField>::INLINE,
                <String as __lma::ManagedField>::INLINE,
            ],
        );
        const CONTENTS: __lma::Contents = <Self as __lma::Managed>::INLINE;
        fn check_shape(&mut self) {
            match *self {
                Self { next: ref mut __field0, label: ref mut __field1 } => {
                    __lma::type_of(__field0).must_be::<Option<Gc<Node>>>();
                    __lma::type_of(__field1).must_be::<String>();
                }
            }
        }
    }
    #[automatically_derived]
    impl __lma::Trace for Node {
        #[inline]
        fn trace(&self, __tracer: &mut __lma::Tracer<'_>) {
            __lma::Tracer::visit(__tracer, self);
        }
        #[inline(always)]
        unsafe fn scan(&self, __tracer: &mut __lma::Tracer<'_>) {
            unsafe {
                match *self {
                    Self { next: ref __field0, label: ref __field1 } => {
                        <Option<
                            Gc<Node>,
                        > as __lma::ManagedField>::scan_field(
                            __lma::address(__field0),
                            __tracer,
                        );
                        <String as __lma::ManagedField>::scan_field(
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
    pub struct __NodeFields<'__h> {
        pub r#next: &'__h Option<Gc<Node>>,
        r#label: &'__h String,
    }
    pub struct __NodeView<'__h> {
        __raw: __lma::RawView<'__h, Node>,
    }
    impl<'__h> __NodeView<'__h> {
        #[inline(always)]
        pub fn r#next(self) -> &'__h Option<Gc<Node>> {
            unsafe { __lma::RawView::get::<_, 0usize>(self.__raw) }
        }
        #[inline(always)]
        fn r#label(self) -> &'__h String {
            unsafe { __lma::RawView::get::<_, 1usize>(self.__raw) }
        }
        #[inline(always)]
        pub fn into_fields(self) -> __NodeFields<'__h> {
            unsafe {
                __NodeFields {
                    next: __lma::RawView::get::<_, 0usize>(self.__raw),
                    label: __lma::RawView::get::<_, 1usize>(self.__raw),
                }
            }
        }
    }
    pub struct __NodeFieldsMut<'__h> {
        pub r#next: &'__h mut Option<Gc<Node>>,
        r#label: &'__h mut String,
    }
    pub struct __NodeViewMut<'__h> {
        __raw: __lma::RawViewMut<'__h, Node>,
    }
    impl<'__h> __NodeViewMut<'__h> {
        #[inline(always)]
        pub fn r#next(&self) -> &Option<Gc<Node>> {
            unsafe { __lma::RawViewMut::get::<_, 0usize>(&self.__raw) }
        }
        #[inline(always)]
        pub fn next_mut(&mut self) -> &mut Option<Gc<Node>> {
            unsafe { __lma::RawViewMut::get_mut::<_, 0usize>(&self.__raw) }
        }
        #[inline(always)]
        #[track_caller]
        pub fn set_next(&mut self, __value: Option<Gc<Node>>) {
            unsafe {
                <Option<
                    Gc<Node>,
                > as __lma::ManagedField>::check_field(
                    __lma::address(&__value),
                    __lma::RawViewMut::targets(&self.__raw),
                );
                *__lma::RawViewMut::get_mut::<Option<Gc<Node>>, 0usize>(&self.__raw) = __value;
            }
        }
        #[inline(always)]
        fn r#label(&self) -> &String {
            unsafe { __lma::RawViewMut::get::<_, 1usize>(&self.__raw) }
        }
        #[inline(always)]
        fn label_mut(&mut self) -> &mut String {
            unsafe { __lma::RawViewMut::get_mut::<_, 1usize>(&self.__raw) }
        }
        #[inline(always)]
        #[track_caller]
        fn set_label(&mut self, __value: String) {
            unsafe {
                <String as __lma::ManagedField>::check_field(
                    __lma::address(&__value),
                    __lma::RawViewMut::targets(&self.__raw),
                );
                *__lma::RawViewMut::get_mut::<String, 1usize>(&self.__raw) = __value;
            }
        }
        #[inline(always)]
        pub fn into_fields(self) -> __NodeFieldsMut<'__h> {
            unsafe {
                __NodeFieldsMut {
                    next: __lma::RawViewMut::get_mut::<_, 0usize>(&self.__raw),
                    label: __lma::RawViewMut::get_mut::<_, 1usize>(&self.__raw),
                }
            }
        }
    }
    #[automatically_derived]
    impl<'__h> __lma::Clone for __NodeView<'__h> {
        #[inline(always)]
        fn clone(&self) -> Self {
            *self
        }
    }
    #[automatically_derived]
    impl<'__h> __lma::Copy for __NodeView<'__h> {}
    #[automatically_derived]
    unsafe impl __lma::Record for Node {
        type View<'__h> = __NodeView<'__h>;
        type ViewMut<'__h> = __NodeViewMut<'__h>;
        type Fields<'__h> = __NodeFields<'__h>;
        type FieldsMut<'__h> = __NodeFieldsMut<'__h>;
        #[inline(always)]
        fn view<'__h>(__raw: __lma::RawView<'__h, Self>) -> __NodeView<'__h> {
            __NodeView { __raw }
        }
        #[inline(always)]
        fn view_mut<'__h>(__raw: __lma::RawViewMut<'__h, Self>) -> __NodeViewMut<'__h> {
            __NodeViewMut { __raw }
        }
    }
};
