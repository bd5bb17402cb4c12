/* Finds the references in an object from its table alone, to hold against the Rust scanners. */
#if !defined(LMA_WALK_TABLES_H)
#define LMA_WALK_TABLES_H

/* Any generated header brings the format along. */
#if !defined(LMA_GC_TABLE_H)
#include "lma_gc_table.h"
#endif

#include <string.h>

/* Is given a reference that is not null, and the run of slots that holds it. */
typedef void (*lma_walk_visit_t)(void *context, lma_gc_ref_t reference, const lma_gc_slot_t *slot);

/* Calls `visit` with each reference of any kind in the object whose part of the topology column is
 * at `topology`: depth first and in declaration order, as the oracle does. Nobody may be writing to
 * the object, and the length of a slice is trusted.
 *
 * Stops and returns false at an opaque table, a tag that selects no variant, or a version, shape or
 * kind of slot that it does not know. */
static inline bool LMA_walkObject(const lma_gc_table_t *table, const void *topology,
                                  lma_walk_visit_t visit, void *context);

static inline bool LMA_walkSlot(const lma_gc_slot_t *slot, const unsigned char *address,
                                lma_walk_visit_t visit, void *context)
{
    lma_gc_ref_t reference;

    switch (slot->kind)
    {
    case LMA_GC_SLOT_INLINE:
        return LMA_walkObject(slot->table(), address, visit, context);
    case LMA_GC_SLOT_STRONG:
    case LMA_GC_SLOT_WEAK:
    case LMA_GC_SLOT_ATOMIC:
        memcpy(&reference, address, sizeof reference);
        if (reference != 0)
        {
            visit(context, reference, slot);
        }
        return true;
    default:
        return false;
    }
}

static inline bool LMA_walkRuns(const lma_gc_slot_t *slots, lma_size_t slot_count,
                                const unsigned char *base, lma_walk_visit_t visit, void *context)
{
    for (lma_size_t run = 0; run < slot_count; run++)
    {
        const lma_gc_slot_t *slot = &slots[run];

        for (lma_size_t index = 0; index < slot->count; index++)
        {
            if (!LMA_walkSlot(slot, base + slot->offset + index * slot->stride, visit, context))
            {
                return false;
            }
        }
    }
    return true;
}

/* The variant that the tag of the union at `base` selects, or null. */
static inline const lma_gc_variant_t *LMA_walkFindVariant(const lma_gc_table_t *table,
                                                          const unsigned char *base)
{
    const unsigned char *address = base + table->tag_offset;
    uint16_t tag16;
    uint32_t tag32;
    uint64_t tag;

    switch (table->tag_size)
    {
    case 1:
        tag = *address;
        break;
    case 2:
        memcpy(&tag16, address, sizeof tag16);
        tag = tag16;
        break;
    case 4:
        memcpy(&tag32, address, sizeof tag32);
        tag = tag32;
        break;
    case 8:
        memcpy(&tag, address, sizeof tag);
        break;
    default:
        return NULL;
    }
    for (lma_size_t index = 0; index < table->variant_count; index++)
    {
        if (table->variants[index].tag == tag)
        {
            return &table->variants[index];
        }
    }
    return NULL;
}

static inline bool LMA_walkElements(const lma_gc_table_t *table, const unsigned char *base,
                                    lma_walk_visit_t visit, void *context)
{
    lma_size_t length;

    memcpy(&length, base, sizeof length);
    for (lma_size_t index = 0; table->slot_count != 0 && index < length; index++)
    {
        const unsigned char *element = base + table->size + index * table->element_size;

        if (!LMA_walkRuns(table->slots, table->slot_count, element, visit, context))
        {
            return false;
        }
    }
    return true;
}

static inline bool LMA_walkObject(const lma_gc_table_t *table, const void *topology,
                                  lma_walk_visit_t visit, void *context)
{
    const unsigned char *base = (const unsigned char *)topology;
    const lma_gc_variant_t *variant;

    if (table->version != LMA_GC_TABLE_VERSION)
    {
        return false;
    }
    switch (table->shape)
    {
    case LMA_GC_SHAPE_RECORD:
        return LMA_walkRuns(table->slots, table->slot_count, base, visit, context);
    case LMA_GC_SHAPE_UNION:
        variant = LMA_walkFindVariant(table, base);
        return variant != NULL &&
               LMA_walkRuns(table->slots, table->slot_count, base, visit, context) &&
               LMA_walkRuns(variant->slots, variant->slot_count, base, visit, context);
    case LMA_GC_SHAPE_SLICE:
        return LMA_walkElements(table, base, visit, context);
    default:
        return false;
    }
}

#endif /* LMA_WALK_TABLES_H */
