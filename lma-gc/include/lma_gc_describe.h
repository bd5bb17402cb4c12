/*
 * Macros that describe C types to the collector.
 *
 *      LMA_GC_DECLARE(nodeTable);
 *      LMA_GC_RECORD(nodeTable, node_t,
 *                    LMA_GC_FIELD(node_t, next, STRONG, nodeTable),
 *                    LMA_GC_FIELDS(node_t, children, STRONG, NULL));
 *
 * Each definition makes a function, whose result LMA_gcTypeRegister takes. The
 * C type's name is the table's, so it must be unique within a heap.
 */
#if !defined(LMA_GC_DESCRIBE_H)
#define LMA_GC_DESCRIBE_H

#include "lma_gc_table.h"

/* Lets a slot name a table ahead of its definition. */
#define LMA_GC_DECLARE(function) \
        static inline const lma_gc_table_t *function(void)

/*
 * A member that is a slot. `kind` is STRONG, WEAK or ATOMIC for an
 * lma_gc_ref_t, and then `table` is that of its target, or NULL for any. It is
 * INLINE for a struct or union with slots, and then `table` describes that.
 */
#define LMA_GC_FIELD(type, member, kind, table) \
        LMA_GC_RUN_(#member, LMA_GC_SLOT_##kind, offsetof(type, member), 1, \
                    sizeof(((type *)0)->member), table)

/* A member that is an array of such slots. */
#define LMA_GC_FIELDS(type, member, kind, table) \
        LMA_GC_RUN_(#member, LMA_GC_SLOT_##kind, offsetof(type, member), \
                    LMA_GC_COUNT_(((type *)0)->member), \
                    sizeof(((type *)0)->member[0]), table)

/* A type with these slots. */
#define LMA_GC_RECORD(function, type, ...) \
        LMA_GC_DECLARE(function) \
        { \
                static const lma_gc_slot_t slots_[] = {__VA_ARGS__}; \
                LMA_GC_RETURN_(RECORD, 0, #type, sizeof(type), \
                               LMA_GC_ALIGNOF(type), 0, 0, 0, \
                               LMA_GC_COUNT_(slots_), slots_, 0, 0, 0, NULL) \
        } \
        LMA_GC_DECLARE(function)

/* A type without slots. */
#define LMA_GC_DATA(function, type) \
        LMA_GC_DECLARE(function) \
        { \
                LMA_GC_RETURN_(RECORD, 0, #type, sizeof(type), \
                               LMA_GC_ALIGNOF(type), 0, 0, 0, 0, NULL, 0, 0, \
                               0, NULL) \
        } \
        LMA_GC_DECLARE(function)

/* A type in two parts: `type` with these slots, and `payload` without any. */
#define LMA_GC_SPLIT(function, type, payload, ...) \
        LMA_GC_DECLARE(function) \
        { \
                static const lma_gc_slot_t slots_[] = {__VA_ARGS__}; \
                LMA_GC_RETURN_(RECORD, LMA_GC_TABLE_SPLIT, #type, \
                               sizeof(type), LMA_GC_ALIGNOF(type), \
                               sizeof(payload), LMA_GC_ALIGNOF(payload), 0, \
                               LMA_GC_COUNT_(slots_), slots_, 0, 0, 0, NULL) \
        } \
        LMA_GC_DECLARE(function)

/* Names the slots of one variant, for LMA_GC_CASE. */
#define LMA_GC_SLOTS(name, ...) \
        static const lma_gc_slot_t name[] = {__VA_ARGS__}

/* A variant with slots, and one without. */
#define LMA_GC_CASE(tag, slots) {#tag, tag, LMA_GC_COUNT_(slots), slots}
#define LMA_GC_DATA_CASE(tag) {#tag, tag, 0, NULL}

/* A type whose integer member `tag` selects one of these cases. */
#define LMA_GC_UNION(function, type, tag, ...) \
        LMA_GC_DECLARE(function) \
        { \
                static const lma_gc_variant_t cases_[] = {__VA_ARGS__}; \
                LMA_GC_RETURN_(UNION, 0, #type, sizeof(type), \
                               LMA_GC_ALIGNOF(type), 0, 0, 0, 0, NULL, \
                               offsetof(type, tag), sizeof(((type *)0)->tag), \
                               LMA_GC_COUNT_(cases_), cases_) \
        } \
        LMA_GC_DECLARE(function)

/*
 * An array type with the name of `function`: an lma_size_t length, and then
 * elements that are each a slot as for LMA_GC_FIELD.
 */
#define LMA_GC_ARRAY(function, element, kind, table) \
        LMA_GC_DECLARE(function) \
        { \
                static const lma_gc_slot_t slots_[] = \
                        {LMA_GC_RUN_("", LMA_GC_SLOT_##kind, 0, 1, \
                                     sizeof(element), table)}; \
                LMA_GC_RETURN_(SLICE, 0, #function, LMA_GC_OFFSET(element, 0), \
                               LMA_GC_OFFSET(element, 0), 0, 0, \
                               sizeof(element), 1, slots_, 0, 0, 0, NULL) \
        } \
        LMA_GC_DECLARE(function)

/* The same for elements without slots. */
#define LMA_GC_DATA_ARRAY(function, element) \
        LMA_GC_DECLARE(function) \
        { \
                LMA_GC_RETURN_(SLICE, 0, #function, LMA_GC_OFFSET(element, 0), \
                               LMA_GC_OFFSET(element, 0), 0, 0, \
                               sizeof(element), 0, NULL, 0, 0, 0, NULL) \
        } \
        LMA_GC_DECLARE(function)

/* The offset of an element from the start of its array object. */
#define LMA_GC_OFFSET(element, index) \
        ((LMA_GC_ALIGNOF(element) > sizeof(lma_size_t) ? \
                  LMA_GC_ALIGNOF(element) : sizeof(lma_size_t)) + \
         (lma_size_t)(index) * sizeof(element))

/* Only for the macros above. */
#define LMA_GC_COUNT_(array) (sizeof(array) / sizeof((array)[0]))
#define LMA_GC_RUN_(name, kind, offset, count, stride, table) \
        {name, kind, LMA_GC_SLOT_NULLABLE, offset, count, stride, table}
#define LMA_GC_RETURN_(shape, flags, name, ...) \
        static const lma_gc_table_t table_ = \
                {LMA_GC_TABLE_VERSION, LMA_GC_SHAPE_##shape, flags, 0, 0, \
                 name, __VA_ARGS__}; \
        return &table_;

#endif /* LMA_GC_DESCRIBE_H */
