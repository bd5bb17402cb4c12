#include "shapes.h"

#include <string.h>

#include "errors.h"
#include "lma_gc_describe.h"

/* Defines the tables of a struct in both layouts. */
#define LMA_STRUCT(name, slot_count, slot_kind, byte_count, alignment) \
        typedef struct \
        { \
                _Alignas(alignment) lma_gc_ref_t slots[slot_count]; \
                unsigned char bytes[byte_count]; \
        } name##_t; \
        typedef struct \
        { \
                lma_gc_ref_t slots[slot_count]; \
        } name##_links_t; \
        typedef struct \
        { \
                _Alignas(alignment) unsigned char bytes[byte_count]; \
        } name##_bytes_t; \
        LMA_GC_RECORD(name##Table, name##_t, \
                      LMA_GC_FIELDS(name##_t, slots, slot_kind, NULL)); \
        LMA_GC_SPLIT(name##SplitTable, name##_links_t, name##_bytes_t, \
                     LMA_GC_FIELDS(name##_links_t, slots, slot_kind, NULL))

LMA_STRUCT(lma_node, 2, STRONG, 8, 8);
LMA_STRUCT(lma_guard, 2, STRONG, 8, 8); /* C has no destructors. */
LMA_STRUCT(lma_cell, 2, ATOMIC, 8, 8);
LMA_STRUCT(lma_aligned, 2, STRONG, 8, 256);
LMA_STRUCT(lma_large, 2, STRONG, 40000, 8);
LMA_STRUCT(lma_weaks, 3, STRONG, 8, 8);
LMA_STRUCT(lma_ephemerons, 3, STRONG, 8, 8);
LMA_STRUCT(lma_table, 3, STRONG, 8, 8);
LMA_STRUCT(lma_vec, 2, STRONG, 8, 8);

LMA_GC_DATA(lma_leafTable, uint64_t);
LMA_GC_ARRAY(lma_sliceTable, lma_gc_ref_t, STRONG, NULL);
LMA_GC_DATA_ARRAY(lma_textTable, unsigned char);

LMA_GC_DECLARE(lma_tieTable);
LMA_GC_RECORD(lma_tieTable, lma_tie_t,
              LMA_GC_FIELD(lma_tie_t, next, STRONG, lma_tieTable),
              LMA_GC_FIELD(lma_tie_t, key, WEAK, NULL),
              LMA_GC_FIELD(lma_tie_t, ephemeron, STRONG, NULL));

/* All of it is payload, and C has no empty struct for LMA_GC_SPLIT. */
static const lma_gc_table_t *lma_leafSplitTable(void)
{
        static const lma_gc_table_t table = {
                .version = LMA_GC_TABLE_VERSION,
                .shape = LMA_GC_SHAPE_RECORD,
                .flags = LMA_GC_TABLE_SPLIT,
                .name = "split-leaf",
                .alignment = 1,
                .payload_size = sizeof(uint64_t),
                .payload_alignment = _Alignof(uint64_t)};

        return &table;
}

#define LMA_BOTH(word, form, slots, name) \
        {word, LMA_FORM_##form, slots, name##Table, NULL}, \
        {"split-" word, LMA_FORM_##form, slots, name##SplitTable, NULL}

static lma_kind_t lma_kinds[] = {
        LMA_BOTH("leaf", STRUCT, 0, lma_leaf),
        LMA_BOTH("node", STRUCT, 2, lma_node),
        LMA_BOTH("guard", STRUCT, 2, lma_guard),
        LMA_BOTH("cell", STRUCT, 2, lma_cell),
        LMA_BOTH("aligned", STRUCT, 2, lma_aligned),
        LMA_BOTH("large", STRUCT, 2, lma_large),
        LMA_BOTH("weaks", WEAKS, 3, lma_weaks),
        LMA_BOTH("ephemerons", EPHEMERONS, 3, lma_ephemerons),
        LMA_BOTH("map", EPHEMERONS, 3, lma_table),
        LMA_BOTH("vec", VEC, 2, lma_vec),
        {"slice", LMA_FORM_SLICE, 0, lma_sliceTable, NULL},
        {"text", LMA_FORM_TEXT, 0, lma_textTable, NULL},
        {NULL, LMA_FORM_STRUCT, 0, NULL, NULL}};

const lma_gc_type_t *lma_tieType;

int lma_registerKind(lma_gc_thread_t *thread, const lma_kind_t *kind)
{
        return LMA_gcTypeRegister(thread, kind->table(),
                                  LMA_GC_TYPE_RELOCATABLE,
                                  &lma_kinds[kind - lma_kinds].type);
}

int lma_registerTie(lma_gc_thread_t *thread)
{
        return LMA_gcTypeRegister(thread, lma_tieTable(),
                                  LMA_GC_TYPE_RELOCATABLE, &lma_tieType);
}

const lma_kind_t *lma_kindNamed(const char *word)
{
        for (const lma_kind_t *kind = lma_kinds; kind->word != NULL; kind++)
        {
                if (strcmp(kind->word, word) == 0)
                        return kind;
        }
        return NULL;
}

const lma_kind_t *lma_kindOf(const lma_gc_type_t *type)
{
        for (const lma_kind_t *kind = lma_kinds; kind->word != NULL; kind++)
        {
                if (kind->type == type)
                        return kind;
        }
        return NULL;
}

bool lma_isSplit(const lma_kind_t *kind)
{
        return (kind->table()->flags & LMA_GC_TABLE_SPLIT) != 0;
}

bool lma_isStruct(const lma_kind_t *kind)
{
        return kind->table()->shape == LMA_GC_SHAPE_RECORD;
}

bool lma_hasLength(const lma_kind_t *kind)
{
        return kind->form == LMA_FORM_VEC || !lma_isStruct(kind);
}

bool lma_hasTies(const lma_kind_t *kind)
{
        return kind->form == LMA_FORM_WEAKS ||
               kind->form == LMA_FORM_EPHEMERONS;
}

lma_size_t lma_fieldCount(lma_shape_t shape)
{
        lma_form_t form = shape.kind->form;

        if (form == LMA_FORM_VEC || form == LMA_FORM_SLICE)
                return shape.length;
        return lma_hasTies(shape.kind) ? LMA_FIRST_TIE : shape.kind->slots;
}
