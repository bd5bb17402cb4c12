const _: () = {
    use runtime::gc::__private as __lma;
    #[automatically_derived]
    unsafe impl<T, R> __lma::Managed for Task<T, R>
    where
        T: 'static,
        R: 'static,
        T: __lma::Managed,
        Box<dyn Callable<R>>: __lma::Trace,
    {
        const DESCRIPTOR: &'static __lma::Descriptor = {
            &__lma::Descriptor::of::<
                Self,
            >(
                __lma::Shape::Struct(__lma::Struct {
                    fields: &[
                        __lma::Field {
                            name: "0",
                            offset: __lma::offset_of!(Self, 0),
                            ..<Vec<T> as __lma::ManagedField>::FIELD
                        },
                        __lma::Field {
                            name: "1",
                            offset: __lma::offset_of!(Self, 1),
                            ..<Box<dyn Callable<R>> as __lma::TracedField>::FIELD
                        },
                        __lma::Field {
                            name: "2",
                            offset: __lma::offset_of!(Self, 2),
                            ..<Waker as __lma::SkippedField>::FIELD
                        },
                    ],
                    split: true,
                }),
            )
        };
        type Storage = __lma::Split;
        const OUTLINE: __lma::Contents = __lma::Contents::UNKNOWN;
        const INLINE: __lma::Contents = __lma::Contents::all(
            &[
                <Vec<T> as __lma::ManagedField>::INLINE,
                <Box<dyn Callable<R>> as __lma::TracedField>::INLINE,
                <Waker as __lma::SkippedField>::INLINE,
            ],
        );
        const CONTENTS: __lma::Contents = <Self as __lma::Managed>::INLINE;
        fn check_shape(&mut self) {
            use __lma::ProbeDefaults as _;
            __lma::refuse_drop(__lma::Probe::<Self>::DROP);
            match *self {
                Self {
                    0: ref mut __field0,
                    1: ref mut __field1,
                    2: ref mut __field2,
                } => {
                    __lma::type_of(__field0).must_be::<Vec<T>>();
                    __lma::type_of(__field1).must_be::<Box<dyn Callable<R>>>();
                    __lma::type_of(__field2).must_be::<Waker>();
                }
            }
        }
    }
    #[automatically_derived]
    impl<T, R> __lma::Trace for Task<T, R>
    where
        T: 'static,
        R: 'static,
        T: __lma::Managed,
        Box<dyn Callable<R>>: __lma::Trace,
    {
        #[inline]
        fn trace(&self, __tracer: &mut __lma::Tracer<'_>) {
            __lma::Tracer::visit(__tracer, self);
        }
        #[inline(always)]
        unsafe fn scan(&self, __tracer: &mut __lma::Tracer<'_>) {
            unsafe {
                match *self {
                    Self { 0: ref __field0, 1: ref __field1, 2: ref __field2 } => {
                        <Vec<
                            T,
                        > as __lma::ManagedField>::scan_field(
                            __lma::address(__field0),
                            __tracer,
                        );
                        <Box<
                            dyn Callable<R>,
                        > as __lma::TracedField>::scan_field(
                            __lma::address(__field1),
                            __tracer,
                        );
                        <Waker as __lma::SkippedField>::scan_field(
                            __lma::address(__field2),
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
    struct __TaskFields<'__h, T, R>(
        &'__h Vec<T>,
        &'__h Box<dyn Callable<R>>,
        &'__h Waker,
    )
    where
        T: 'static,
        R: 'static,
        T: __lma::Managed,
        Box<dyn Callable<R>>: __lma::Trace;
    struct __TaskView<'__h, T, R>
    where
        T: 'static,
        R: 'static,
        T: __lma::Managed,
        Box<dyn Callable<R>>: __lma::Trace,
    {
        __raw: __lma::RawView<'__h, Task<T, R>>,
    }
    impl<'__h, T, R> __TaskView<'__h, T, R>
    where
        T: 'static,
        R: 'static,
        T: __lma::Managed,
        Box<dyn Callable<R>>: __lma::Trace,
    {
        #[inline(always)]
        fn r#_0(self) -> &'__h Vec<T> {
            unsafe { __lma::RawView::get::<_, 0usize>(self.__raw) }
        }
        #[inline(always)]
        fn r#_1(self) -> &'__h Box<dyn Callable<R>> {
            unsafe { __lma::RawView::get::<_, 1usize>(self.__raw) }
        }
        #[inline(always)]
        fn r#_2(self) -> &'__h Waker {
            unsafe { __lma::RawView::get::<_, 2usize>(self.__raw) }
        }
        #[inline(always)]
        fn into_fields(self) -> __TaskFields<'__h, T, R> {
            unsafe {
                __TaskFields {
                    0: __lma::RawView::get::<_, 0usize>(self.__raw),
                    1: __lma::RawView::get::<_, 1usize>(self.__raw),
                    2: __lma::RawView::get::<_, 2usize>(self.__raw),
                }
            }
        }
    }
    struct __TaskFieldsMut<'__h, T, R>(
        &'__h mut Vec<T>,
        &'__h mut Box<dyn Callable<R>>,
        &'__h mut Waker,
    )
    where
        T: 'static,
        R: 'static,
        T: __lma::Managed,
        Box<dyn Callable<R>>: __lma::Trace;
    struct __TaskViewMut<'__h, T, R>
    where
        T: 'static,
        R: 'static,
        T: __lma::Managed,
        Box<dyn Callable<R>>: __lma::Trace,
    {
        __raw: __lma::RawViewMut<'__h, Task<T, R>>,
    }
    impl<'__h, T, R> __TaskViewMut<'__h, T, R>
    where
        T: 'static,
        R: 'static,
        T: __lma::Managed,
        Box<dyn Callable<R>>: __lma::Trace,
    {
        #[inline(always)]
        fn r#_0(&self) -> &Vec<T> {
            unsafe { __lma::RawViewMut::get::<_, 0usize>(&self.__raw) }
        }
        #[inline(always)]
        fn _0_mut(&mut self) -> &mut Vec<T> {
            unsafe { __lma::RawViewMut::get_mut::<_, 0usize>(&self.__raw) }
        }
        #[inline(always)]
        #[track_caller]
        fn set_0(&mut self, __value: Vec<T>) {
            unsafe {
                <Vec<
                    T,
                > as __lma::ManagedField>::check_field(
                    __lma::address(&__value),
                    __lma::RawViewMut::targets(&self.__raw),
                );
                *__lma::RawViewMut::get_mut::<Vec<T>, 0usize>(&self.__raw) = __value;
            }
        }
        #[inline(always)]
        fn r#_1(&self) -> &Box<dyn Callable<R>> {
            unsafe { __lma::RawViewMut::get::<_, 1usize>(&self.__raw) }
        }
        #[inline(always)]
        fn _1_mut(&mut self) -> &mut Box<dyn Callable<R>> {
            unsafe { __lma::RawViewMut::get_mut::<_, 1usize>(&self.__raw) }
        }
        #[inline(always)]
        #[track_caller]
        fn set_1(&mut self, __value: Box<dyn Callable<R>>) {
            unsafe {
                <Box<
                    dyn Callable<R>,
                > as __lma::TracedField>::check_field(
                    __lma::address(&__value),
                    __lma::RawViewMut::targets(&self.__raw),
                );
                *__lma::RawViewMut::get_mut::<
                    Box<dyn Callable<R>>,
                    1usize,
                >(&self.__raw) = __value;
            }
        }
        #[inline(always)]
        fn r#_2(&self) -> &Waker {
            unsafe { __lma::RawViewMut::get::<_, 2usize>(&self.__raw) }
        }
        #[inline(always)]
        fn _2_mut(&mut self) -> &mut Waker {
            unsafe { __lma::RawViewMut::get_mut::<_, 2usize>(&self.__raw) }
        }
        #[inline(always)]
        #[track_caller]
        fn set_2(&mut self, __value: Waker) {
            unsafe {
                <Waker as __lma::SkippedField>::check_field(
                    __lma::address(&__value),
                    __lma::RawViewMut::targets(&self.__raw),
                );
                *__lma::RawViewMut::get_mut::<Waker, 2usize>(&self.__raw) = __value;
            }
        }
        #[inline(always)]
        fn into_fields(self) -> __TaskFieldsMut<'__h, T, R> {
            unsafe {
                __TaskFieldsMut {
                    0: __lma::RawViewMut::get_mut::<_, 0usize>(&self.__raw),
                    1: __lma::RawViewMut::get_mut::<_, 1usize>(&self.__raw),
                    2: __lma::RawViewMut::get_mut::<_, 2usize>(&self.__raw),
                }
            }
        }
    }
    #[automatically_derived]
    impl<'__h, T, R> __lma::Clone for __TaskView<'__h, T, R>
    where
        T: 'static,
        R: 'static,
        T: __lma::Managed,
        Box<dyn Callable<R>>: __lma::Trace,
    {
        #[inline(always)]
        fn clone(&self) -> Self {
            *self
        }
    }
    #[automatically_derived]
    impl<'__h, T, R> __lma::Copy for __TaskView<'__h, T, R>
    where
        T: 'static,
        R: 'static,
        T: __lma::Managed,
        Box<dyn Callable<R>>: __lma::Trace,
    {}
    #[automatically_derived]
    unsafe impl<T, R> __lma::Record for Task<T, R>
    where
        T: 'static,
        R: 'static,
        T: __lma::Managed,
        Box<dyn Callable<R>>: __lma::Trace,
    {
        type View<'__h> = __TaskView<'__h, T, R>;
        type ViewMut<'__h> = __TaskViewMut<'__h, T, R>;
        type Fields<'__h> = __TaskFields<'__h, T, R>;
        type FieldsMut<'__h> = __TaskFieldsMut<'__h, T, R>;
        #[inline(always)]
        fn view<'__h>(__raw: __lma::RawView<'__h, Self>) -> __TaskView<'__h, T, R> {
            __TaskView { __raw }
        }
        #[inline(always)]
        fn view_mut<'__h>(
            __raw: __lma::RawViewMut<'__h, Self>,
        ) -> __TaskViewMut<'__h, T, R> {
            __TaskViewMut { __raw }
        }
        #[inline(always)]
        unsafe fn visit_fields(__visitor: &mut impl __lma::FieldVisitor) {
            unsafe {
                <Vec<T> as __lma::ManagedField>::visit_field::<0usize>(__visitor);
                <Box<
                    dyn Callable<R>,
                > as __lma::TracedField>::visit_field::<1usize>(__visitor);
                <Waker as __lma::SkippedField>::visit_field::<2usize>(__visitor);
            }
        }
    }
    const _: () = {
        use __lma::ProbeDefaults as _;
        if __lma::Probe::<Waker>::HOLDS_HANDLES {
            __lma::panic!(
                "the field `2` holds `Gc` handles, and skipping it would let their objects be freed: remove `#[managed(skip)]`"
            )
        }
    };
};
