/* What registration accepts, and what it refuses. */
#include "harness.h"

#include <stdio.h>

#include "format_1.h"

/* A good table to spoil. */
static lma_gc_table_t table;
static lma_gc_slot_t slots[2];
static lma_gc_variant_t variants[2];

static const lma_gc_table_t *lma_itself(void)
{
        return &table;
}

static const lma_gc_table_t *lma_nowhere(void)
{
        return NULL;
}

/* 64 bytes, with slots at 8 and at 16. */
static void lma_record(void)
{
        slots[0] = (lma_gc_slot_t){"one", LMA_GC_SLOT_STRONG,
                                   LMA_GC_SLOT_NULLABLE, 8, 1, 8, NULL};
        slots[1] = slots[0];
        slots[1].name = "two";
        slots[1].offset = 16;
        table = (lma_gc_table_t){.version = LMA_GC_TABLE_VERSION,
                                 .shape = LMA_GC_SHAPE_RECORD,
                                 .name = "sample",
                                 .size = 64,
                                 .alignment = 8,
                                 .slot_count = 2,
                                 .slots = slots};
}

/* The first slot is common, and the second is that of variant 1. */
static void lma_union(void)
{
        lma_record();
        variants[0] = (lma_gc_variant_t){"none", 0, 0, NULL};
        variants[1] = (lma_gc_variant_t){"some", 1, 1, &slots[1]};
        table.shape = LMA_GC_SHAPE_UNION;
        table.slot_count = 1;
        table.tag_size = 2;
        table.variant_count = 2;
        table.variants = variants;
}

static void lma_array(void)
{
        lma_record();
        table.shape = LMA_GC_SHAPE_SLICE;
        table.size = 8;
        table.element_size = 64;
}

/* The second slot is a value of 24 bytes. */
static void lma_nested(void)
{
        lma_record();
        slots[1] = (lma_gc_slot_t){"value", LMA_GC_SLOT_INLINE, 0, 16, 1, 24,
                                   valueTable};
}

static const lma_gc_type_t *type;

#define REFUSED_AS(status, good, ...) \
        (good(), __VA_ARGS__, \
         CLEARS(type, status, LMA_gcTypeRegister(thread, &table, 0, &type)))
#define REFUSED(good, ...) REFUSED_AS(LMA_EINVAL, good, __VA_ARGS__)

TEST(the_unspoilt_tables_register)
{
        void (*const good[])(void) = {lma_record, lma_union, lma_array,
                                      lma_nested};

        for (size_t index = 0; index < COUNT(good); index++)
        {
                good[index]();
                lma_register(&table);
                lma_restart();
        }
}

TEST(an_unknown_version_shape_kind_or_flag_is_refused)
{
        REFUSED(lma_record, table.version = 0);
        REFUSED(lma_record, table.version = 2);
        REFUSED(lma_record, table.shape = 0);
        REFUSED(lma_record, table.shape = 5);
        REFUSED(lma_record, table.flags = 2);
        REFUSED(lma_record, table.reserved = 1);
        REFUSED(lma_record, slots[1].kind = 0);
        REFUSED(lma_record, slots[1].kind = 5);
        REFUSED(lma_record, slots[1].flags = 2);
        CLEARS(type, LMA_EINVAL,
               LMA_gcTypeRegister(thread, nodeTable(), 2, &type));
}

TEST(a_later_format_is_read_no_further_than_its_version)
{
        uint32_t *later = malloc(sizeof(*later));

        *later = 2;
        CLEARS(type, LMA_EINVAL,
               LMA_gcTypeRegister(thread, (const void *)later, 0, &type));
        free(later);
}

TEST(a_missing_part_is_refused)
{
        REFUSED(lma_record, table.name = NULL);
        REFUSED(lma_record, table.name = "");
        REFUSED(lma_record, table.slots = NULL);
        REFUSED(lma_record, slots[1].table = lma_nowhere);
        REFUSED(lma_union, table.variants = NULL);
        REFUSED(lma_union, variants[1].slots = NULL);
        REFUSED(lma_nested, slots[1].table = NULL);
}

TEST(a_part_that_the_shape_does_not_have_is_refused)
{
        REFUSED(lma_record, table.tag_size = 1);
        REFUSED(lma_record, table.element_size = 8);
        REFUSED(lma_record, table.payload_size = 8);
        REFUSED(lma_record, table.shape = LMA_GC_SHAPE_OPAQUE);
        REFUSED(lma_array, table.flags = LMA_GC_TABLE_SPLIT,
                table.payload_alignment = 1);
}

TEST(a_misaligned_table_is_refused)
{
        REFUSED(lma_record, table.alignment = 0);
        REFUSED(lma_record, table.alignment = 24, table.size = 48);
        REFUSED(lma_record, table.alignment = 4);
        REFUSED(lma_record, slots[1].offset = 20);
        REFUSED(lma_record, slots[1].count = 2, slots[1].stride = 12);
        REFUSED(lma_record, table.flags = LMA_GC_TABLE_SPLIT,
                table.payload_size = 6, table.payload_alignment = 3);
        REFUSED(lma_nested, slots[1].offset = 20);
        REFUSED(lma_union, table.tag_offset = 1);
        REFUSED(lma_union, table.tag_size = 3);
        REFUSED(lma_union, table.tag_size = 0);
        REFUSED(lma_array, table.element_size = 28);
        REFUSED(lma_array, table.size = 12);
}

TEST(overlapping_and_duplicate_slots_are_refused)
{
        REFUSED(lma_record, slots[1].offset = 8);
        REFUSED(lma_record, slots[1] = slots[0]);
        REFUSED(lma_record, slots[0].count = 2);
        REFUSED(lma_record, slots[1].count = 2, slots[1].stride = 0);
        REFUSED(lma_record, slots[0].count = 3, slots[0].stride = 16,
                slots[1].offset = 40);
        REFUSED(lma_nested, slots[0].offset = 32);
        REFUSED(lma_nested, slots[0].offset = 16);
        REFUSED(lma_nested, slots[1].count = 2, slots[1].stride = 16);
        REFUSED(lma_union, table.tag_offset = 14);
        REFUSED(lma_union, table.tag_offset = 16);
        REFUSED(lma_union, slots[1].offset = 8);
        REFUSED(lma_union, variants[1].tag = 0);
        REFUSED(lma_array, table.size = 0);
}

TEST(runs_of_slots_may_interleave)
{
        lma_record();
        slots[0].count = slots[1].count = 3;
        slots[0].stride = slots[1].stride = 16;
        OK(LMA_gcNewInto(thread, lma_register(&table), first));
        for (lma_size_t offset = 8; offset < 56; offset += 8)
        {
                OK(LMA_gcNewInto(thread, nodeType, second));
                OK(LMA_gcStore(first, offset, second));
        }
        FAILS(LMA_EINVAL, LMA_gcStore(first, 56, second));
        EQUAL(lma_survivors(), 7);
}

TEST(a_slot_or_tag_out_of_range_is_refused)
{
        REFUSED(lma_record, slots[1].offset = 64);
        REFUSED(lma_record, slots[1].count = 7);
        REFUSED(lma_record, table.size = 16);
        REFUSED(lma_nested, slots[1].offset = 48);
        REFUSED(lma_union, slots[1].offset = 64);
        REFUSED(lma_union, table.tag_offset = 64);
        REFUSED(lma_union, variants[1].tag = 1 << 16);
        REFUSED(lma_array, table.element_size = 16);
        REFUSED(lma_array, table.element_size = 0);
        REFUSED(lma_record, table.slot_count = SIZE_MAX);
}

TEST(sums_that_wrap_round_are_refused)
{
        REFUSED(lma_record, slots[1].offset = SIZE_MAX - 7);
        REFUSED(lma_record, slots[1].count = SIZE_MAX / 8 + 2);
        REFUSED(lma_record, slots[1].count = 2,
                slots[1].stride = SIZE_MAX - 15);
        REFUSED(lma_record, slots[1].count = 3,
                slots[1].stride = SIZE_MAX / 2 + 1);
        REFUSED(lma_union, table.tag_offset = SIZE_MAX - 1);
}

TEST(a_type_beyond_the_limits_overflows)
{
        REFUSED_AS(LMA_EOVERFLOW, lma_record, table.size = SIZE_MAX - 7);
        REFUSED_AS(LMA_EOVERFLOW, lma_record,
                   table.size = table.alignment = 1 << 22);
        REFUSED_AS(LMA_EOVERFLOW, lma_record, table.flags = LMA_GC_TABLE_SPLIT,
                   table.payload_size = SIZE_MAX - 7,
                   table.payload_alignment = 8);
        REFUSED_AS(LMA_EOVERFLOW, lma_record, table.size = 1 << 28,
                   slots[1].count = 1 << 23, slots[1].stride = 16);
}

#define MAX_TYPES (1 << 16)

static struct Link
{
        lma_gc_table_t table;
        char name[8];
} links[MAX_TYPES];
static unsigned linkCount;

/* Gives a copy of the table under a new name. */
static const lma_gc_table_t *lma_yetAnother(void)
{
        struct Link *link = &links[linkCount++];

        snprintf(link->name, sizeof(link->name), "%hu", (uint16_t)linkCount);
        link->table = table;
        link->table.name = link->name;
        return &link->table;
}

TEST(too_many_types_overflow)
{
        linkCount = 0;
        REFUSED_AS(LMA_EOVERFLOW, lma_record, slots[0].table = lma_yetAnother);
}

TEST(a_table_may_refer_to_itself_but_not_contain_itself)
{
        REFUSED(lma_nested, table.slot_count = 1, table.slots = &slots[1],
                slots[1].offset = 0, slots[1].stride = 64,
                slots[1].table = lma_itself);
        REFUSED(lma_nested, slots[1].table = listTable);
        lma_record();
        slots[0].table = lma_itself;
        OK(LMA_gcNewInto(thread, lma_register(&table), first));
        OK(LMA_gcStore(first, 8, first));
}

TEST(a_name_stands_for_one_table)
{
        CHECK(lma_register(nodeTable()) == nodeType);
        lma_union();
        lma_register(&table);
        REFUSED(lma_union, table.fingerprint = 1);
        REFUSED(lma_union, table.size = 72);
        REFUSED(lma_union, slots[1].offset = 24);
        REFUSED(lma_union, slots[1].kind = LMA_GC_SLOT_WEAK);
        REFUSED(lma_union, slots[1].flags = 0);
        REFUSED(lma_union, slots[1].table = nodeTable);
        REFUSED(lma_union, variants[1].tag = 2);
        REFUSED(lma_record, table.name = "node_t");
}

LMA_GC_RECORD(outerTable, cell_t,
              LMA_GC_FIELD(cell_t, node, STRONG, lma_itself));

TEST(a_bad_target_refuses_its_holder_and_leaves_no_trace)
{
        lma_gc_table_t outer = *outerTable();

        outer.name = "outer";
        lma_record();
        slots[1].offset = 64;
        CLEARS(type, LMA_EINVAL, LMA_gcTypeRegister(thread, &outer, 0, &type));
        EQUAL(LMA_gcTypeRegister(thread, &outer, 0, &type), LMA_EINVAL);
        CHECK(strstr(LMA_errorText(), "sample") != NULL);
        CHECK(strstr(LMA_errorText(), "two") != NULL);

        /* Both names are still free. */
        lma_record();
        outer.size = 16;
        lma_register(&outer);
}

TEST(a_known_table_is_refused_if_its_target_differs)
{
        lma_gc_table_t outer = *outerTable();

        outer.name = "outer";
        lma_record();
        lma_register(&outer);
        table.size = 72;
        CLEARS(type, LMA_EINVAL, LMA_gcTypeRegister(thread, &outer, 0, &type));
}

TEST(a_table_is_copied)
{
        char *name = strdup("fleeting");

        lma_union();
        table.name = slots[1].name = variants[1].name = name;
        type = lma_register(&table);
        free(name);
        SOIL(table), SOIL(slots), SOIL(variants);
        OK(LMA_gcNewInto(thread, type, first));
        OK(LMA_gcNewInto(thread, nodeType, second));
        OK(LMA_gcStoreVariant(first, 0, 1, 16, second));
        EQUAL(LMA_gcTypeCheck(second, type), LMA_EINVAL);
        CHECK(strstr(LMA_errorText(), "fleeting") != NULL);
        lma_hold(second, LMA_GC_NULL_REF);
        EQUAL(lma_survivors(), 2);
}

TEST(a_slot_that_forbids_null_refuses_it)
{
        lma_union();
        slots[1].flags = 0;
        OK(LMA_gcNewInto(thread, lma_register(&table), first));
        FAILS(LMA_EINVAL, LMA_gcStoreVariant(first, 0, 1, 16, NULL));
        OK(LMA_gcStore(first, 8, first));
        OK(LMA_gcStoreVariant(first, 0, 1, 16, first));
        FAILS(LMA_EINVAL, LMA_gcStore(first, 16, NULL));
        FAILS(LMA_EINVAL, LMA_gcStore(first, 16, second));
        OK(LMA_gcLoadInto(first, 8, second));
        EQUAL(lma_get(second), lma_get(first));
}

TEST(objects_have_any_size_and_alignment)
{
        const lma_size_t shapes[][2] = {
                {0, 1}, {1, 1}, {6, 2}, {4096, 4096}, {1 << 20, 8}, {0, 128}};

        for (size_t index = 0; index < COUNT(shapes); index++)
        {
                char name[] = {(char)('a' + index), '\0'};
                lma_gc_table_t data = {.version = LMA_GC_TABLE_VERSION,
                                       .shape = LMA_GC_SHAPE_RECORD,
                                       .name = name,
                                       .size = shapes[index][0],
                                       .alignment = shapes[index][1]};
                void *address;

                type = lma_register(&data);
                OK(LMA_gcNewInto(thread, type, first));
                OK(LMA_gcNewInto(thread, type, second));
                memset(lma_edit(type, lma_get(first)), 0xff, data.size);
                OK(LMA_gcCompact(thread));
                address = lma_edit(type, lma_get(second));
                EQUAL((uintptr_t)address % data.alignment, 0);
                CHECK(lma_isZero(address, data.size));
                EQUAL(lma_survivors(), 2);
        }
}

TEST(an_opaque_type_cannot_be_made)
{
        lma_gc_table_t opaque = {.version = LMA_GC_TABLE_VERSION,
                                 .shape = LMA_GC_SHAPE_OPAQUE,
                                 .fingerprint = 1,
                                 .name = "opaque"};

        FAILS(LMA_ENOTSUP, LMA_gcNewInto(thread, lma_register(&opaque), first));
}

TEST(the_stored_header_of_format_1_registers_as_it_is)
{
        const lma_gc_type_t *frameType = lma_register(LMA_storedFrameTable());
        const lma_gc_type_t *textType = lma_register(LMA_storedStrTable());
        lma_size_t value = offsetof(stored_frame_topology_t, values[2]);
        const stored_frame_topology_t *frame;
        lma_gc_ref_t text;

        OK(LMA_gcNewInto(thread, frameType, first));
        OK(LMA_gcNewInto(thread, frameType, second));
        OK(LMA_gcStoreVariant(first, value, STORED_VALUE_TAG_ENV,
                              value + STORED_VALUE_ENV_OFFSET_FRAME, second));
        OK(LMA_gcAllocArray(thread, textType, 4, "main", &text));
        lma_hold(third, text);
        OK(LMA_gcStore(second, STORED_FRAME_TOPOLOGY_OFFSET_NAME, third));
        lma_hold(second, lma_hold(third, LMA_GC_NULL_REF));
        EQUAL(lma_survivors(), 3);
        frame = lma_view(frameType, lma_get(first));
        frame = lma_view(frameType, frame->values[2].as.env.frame);
        CHECK(memcmp(LMA_storedStrElements(lma_edit(textType, frame->name)),
                     "main", 4) == 0);

        table = *LMA_storedFrameTable();
        table.fingerprint ^= 1;
        CLEARS(type, LMA_EINVAL, LMA_gcTypeRegister(thread, &table, 0, &type));
}

typedef struct Mistaken
{
        _Alignas(8) uint32_t narrow;
        uint32_t data;
} mistaken_t;

LMA_GC_RECORD(mistakenTable, mistaken_t,
              LMA_GC_FIELD(mistaken_t, narrow, STRONG, NULL));

TEST(a_member_too_small_for_its_slot_is_refused)
{
        CLEARS(type, LMA_EINVAL,
               LMA_gcTypeRegister(thread, mistakenTable(), 0, &type));
}
