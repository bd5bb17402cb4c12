/* The six calls whose signatures the collector's specification fixes. */
#include "lma_gc.h"

#define HAS_TYPE(function, ...) \
        _Static_assert(_Generic(&function, __VA_ARGS__: 1, default: 0), \
                       #function)

HAS_TYPE(LMA_gcNewInto,
         int (*)(lma_gc_thread_t *, const lma_gc_type_t *, lma_gc_root_t *));
HAS_TYPE(LMA_gcRootCopyInto, int (*)(const lma_gc_root_t *, lma_gc_root_t *));
HAS_TYPE(LMA_gcLoadInto,
         int (*)(const lma_gc_root_t *, lma_size_t, lma_gc_root_t *));
HAS_TYPE(LMA_gcStore,
         int (*)(const lma_gc_root_t *, lma_size_t, const lma_gc_root_t *));
HAS_TYPE(LMA_gcBorrowBegin,
         int (*)(const lma_gc_root_t *, lma_gc_borrow_t **, void **));
HAS_TYPE(LMA_gcBorrowEnd, void (*)(lma_gc_borrow_t *));
