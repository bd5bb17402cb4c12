/* The scalar types of lma's C interface. */
#if !defined(LMA_BASE_TYPES_H)
#define LMA_BASE_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Cast it to the pointer type that is wanted: (lma_gc_root_t *)LMA_NULL. */
#define LMA_NULL 0

typedef size_t lma_size_t;

/*
 * The identity of an object within one heap. It is not an address and not a
 * root. Once its object has been freed, it never names another.
 */
typedef uint64_t lma_gc_ref_t;

#define LMA_GC_NULL_REF ((lma_gc_ref_t)0)

#endif /* LMA_BASE_TYPES_H */
