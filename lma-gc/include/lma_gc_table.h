/* Format 1 of the tables that tell the lma collector where a type keeps its references.
 *
 * Every generated header carries a copy of this file, and any copy can stand in for any other, so
 * nothing here ever changes. A later format will have its own names and its own guard. */
#if !defined(LMA_GC_TABLE_H)
#define LMA_GC_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__cplusplus)
#define LMA_GC_ALIGNAS(alignment) alignas(alignment)
#define LMA_GC_ALIGNOF(type) alignof(type)
#define LMA_GC_STATIC_ASSERT(condition, message) static_assert(condition, message)
extern "C"
{
#else
#define LMA_GC_ALIGNAS(alignment) _Alignas(alignment)
#define LMA_GC_ALIGNOF(type) _Alignof(type)
#define LMA_GC_STATIC_ASSERT(condition, message) _Static_assert(condition, message)
#endif

#define LMA_GC_ASSERT_LAYOUT(type, size, alignment) \
    LMA_GC_STATIC_ASSERT(sizeof(type) == (size) && LMA_GC_ALIGNOF(type) == (alignment), \
                         #type " has another size or alignment than its table says")
#define LMA_GC_ASSERT_MEMBER(type, member, offset, size) \
    LMA_GC_STATIC_ASSERT(offsetof(type, member) == (offset) && sizeof(((type *)0)->member) == (size), \
                         #type "." #member " has another offset or size than its table says")

#define LMA_GC_TABLE_VERSION 1u

/* Shapes. */
#define LMA_GC_SHAPE_RECORD 1u /* The slots lie at fixed offsets. */
#define LMA_GC_SHAPE_UNION 2u  /* So do those of the one variant that the tag selects. */
#define LMA_GC_SHAPE_SLICE 3u  /* An lma_size_t length, then the elements from offset `size`. */
#define LMA_GC_SHAPE_OPAQUE 4u /* Only Rust can look inside. C may hold references to it. */

/* Table flags. */
#define LMA_GC_TABLE_SPLIT 1u /* An object has a part in the payload column too, even if empty. */

/* Slot kinds. */
#define LMA_GC_SLOT_STRONG 1u /* A reference that keeps its target alive. */
#define LMA_GC_SLOT_WEAK 2u   /* One that does not. */
#define LMA_GC_SLOT_ATOMIC 3u /* A strong one that is only ever accessed atomically. */
#define LMA_GC_SLOT_INLINE 4u /* A record or union that has slots of its own. */

/* Slot flags. */
#define LMA_GC_SLOT_NULLABLE 1u /* The null reference, 0, is a valid value. */

typedef size_t lma_size_t;
typedef uint64_t lma_gc_ref_t;

/* 128-bit integers, in the target's byte order. Each member of these types states its alignment. */
typedef struct LmaGcInt128
{
    uint64_t words[2];
} lma_gc_int128_t;

typedef struct LmaGcUint128
{
    uint64_t words[2];
} lma_gc_uint128_t;

typedef struct LmaGcTable lma_gc_table_t;

/* Leads to a table. It is a function because types are recursive, and C++ cannot declare a static
 * constant ahead of its definition. */
typedef const lma_gc_table_t *(*lma_gc_table_link_t)(void);

/* A run of `count` like slots, `stride` bytes apart. */
typedef struct LmaGcSlot
{
    const char *name; /* The field, for diagnostics. */
    uint32_t kind;
    uint32_t flags;
    lma_size_t offset; /* From the start of the record, the union or the slice's element. */
    lma_size_t count;
    lma_size_t stride;
    lma_gc_table_link_t table; /* The inline value's type, or the target's: null if it may be any. */
} lma_gc_slot_t;

typedef struct LmaGcVariant
{
    const char *name;
    uint64_t tag; /* The bits of the tag, zero-extended. */
    lma_size_t slot_count;
    const lma_gc_slot_t *slots;
} lma_gc_variant_t;

/* What a shape does not use is 0 or null. */
struct LmaGcTable
{
    uint32_t version; /* Comes first in every format. */
    uint32_t shape;
    uint32_t flags;
    uint32_t reserved;    /* 0. */
    uint64_t fingerprint; /* That of the Rust type, or 0 if there is none. */
    const char *name;     /* In UTF-8. */
    lma_size_t size;      /* Of the part in the topology column: all of an object that is not split. */
    lma_size_t alignment;
    lma_size_t payload_size;
    lma_size_t payload_alignment;
    lma_size_t element_size;
    lma_size_t slot_count;
    const lma_gc_slot_t *slots; /* For a slice, those of each element. */
    lma_size_t tag_offset;
    lma_size_t tag_size; /* 1, 2, 4 or 8. */
    lma_size_t variant_count;
    const lma_gc_variant_t *variants;
};

#if defined(__cplusplus)
}
#endif

#endif /* LMA_GC_TABLE_H */
