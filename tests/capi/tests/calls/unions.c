/* Tagged unions, whose slots depend on the tag. */
#include "harness.h"

typedef struct Frame
{
        uint64_t depth;
        value_t locals[3];
} frame_t;

LMA_GC_RECORD(frameTable, frame_t,
              LMA_GC_FIELDS(frame_t, locals, INLINE, valueTable));

/* The tag comes last, is signed, and has no variant for 0. */
typedef struct Late
{
        lma_gc_ref_t node;
        int32_t tag;
} late_t;

LMA_GC_SLOTS(lateSlots, LMA_GC_FIELD(late_t, node, STRONG, nodeTable));
LMA_GC_UNION(lateTable, late_t, tag, LMA_GC_DATA_CASE(1),
             LMA_GC_CASE(UINT32_MAX, lateSlots));

static const value_t *lma_viewValue(const lma_gc_root_t *root)
{
        return lma_view(valueType, lma_get(root));
}

TEST(only_the_slots_of_the_present_variant_count)
{
        value_t value = {NUMBER, {.number = lma_node(1, 0)}};
        lma_gc_ref_t made;

        OK(LMA_gcAlloc(thread, valueType, &value, &made));
        lma_hold(first, made);
        FAILS(LMA_EINVAL, LMA_gcLoadInto(first, AS, second));
        FAILS(LMA_EINVAL, LMA_gcStore(first, AS, NULL));
        EQUAL(lma_survivors(), 1);

        /* The number is now a stale reference. */
        value.tag = NODE;
        CLEARS(made, LMA_EINVAL, LMA_gcAlloc(thread, valueType, &value, &made));
        lma_hold(second, lma_chain(2));
        OK(LMA_gcStoreVariant(first, 0, NODE, AS, second));
        FAILS(LMA_EINVAL, LMA_gcStore(first, AS + 8, second));
        lma_hold(second, LMA_GC_NULL_REF);
        OK(LMA_gcCollectYoung(thread));
        CHECK(lma_isChain(lma_viewValue(first)->as.node, 2));
        OK(LMA_gcStoreVariant(first, 0, NUMBER, LMA_GC_NO_FIELD, NULL));
        EQUAL(lma_survivors(), 1);
}

TEST(a_new_variant_starts_with_null_in_its_other_slots)
{
        value_t *value;

        OK(LMA_gcNewInto(thread, valueType, first));
        value = lma_edit(valueType, lma_get(first));
        value->as.pair[0] = value->as.pair[1] = UINT64_MAX;
        OK(LMA_gcStoreVariant(first, 0, PAIR, AS + 8, first));
        EQUAL(value->tag, PAIR);
        EQUAL(value->as.pair[0], LMA_GC_NULL_REF);
        EQUAL(value->as.pair[1], lma_get(first));
        OK(LMA_gcStoreVariant(first, 0, PAIR, LMA_GC_NO_FIELD, NULL));
        CHECK(IS_ZERO(value->as));
}

TEST(a_refused_variant_changes_neither_tag_nor_slots)
{
        value_t before;

        OK(LMA_gcNewInto(thread, valueType, first));
        OK(LMA_gcNewInto(thread, nodeType, second));
        OK(LMA_gcStoreVariant(first, 0, PAIR, AS, second));
        memcpy(&before, lma_viewValue(first), sizeof(before));
        FAILS(LMA_EINVAL, LMA_gcStoreVariant(first, 0, 2, AS, second));
        FAILS(LMA_EINVAL, LMA_gcStoreVariant(first, 0, 256 + NODE, AS, second));
        FAILS(LMA_EINVAL, LMA_gcStoreVariant(first, 1, NODE, AS, second));
        FAILS(LMA_EINVAL,
              LMA_gcStoreVariant(first, SIZE_MAX, NODE, AS, second));
        FAILS(LMA_EINVAL, LMA_gcStoreVariant(first, 0, NUMBER, AS, second));
        FAILS(LMA_EINVAL, LMA_gcStoreVariant(first, 0, NODE, AS + 8, second));
        FAILS(LMA_EINVAL, LMA_gcStoreVariant(first, 0, NODE, AS, first));
        FAILS(LMA_EINVAL, LMA_gcStoreVariant(second, 0, 0, NEXT, second));
        FAILS(LMA_EINVAL,
              LMA_gcStoreVariant(first, 0, NODE, LMA_GC_NO_FIELD, second));
        CHECK(memcmp(&before, lma_viewValue(first), sizeof(before)) == 0);
}

TEST(a_union_within_a_record_changes_alone)
{
        const lma_gc_type_t *type = lma_register(frameTable());
        lma_size_t one = offsetof(frame_t, locals[1]);
        lma_size_t two = offsetof(frame_t, locals[2]);
        const frame_t *frame;

        OK(LMA_gcNewInto(thread, type, first));
        OK(LMA_gcNewInto(thread, nodeType, second));
        OK(LMA_gcStoreVariant(first, two, NODE, two + AS, second));
        FAILS(LMA_EINVAL,
              LMA_gcStoreVariant(first, one, NODE, two + AS, second));
        OK(LMA_gcStoreVariant(first, one, PAIR, LMA_GC_NO_FIELD, NULL));
        lma_hold(second, LMA_GC_NULL_REF);
        EQUAL(lma_survivors(), 2);
        frame = lma_view(type, lma_get(first));
        CHECK(frame->locals[0].tag == NUMBER && frame->locals[1].tag == PAIR);
}

TEST(a_wide_tag_may_lie_anywhere)
{
        const lma_gc_type_t *type = lma_register(lateTable());
        lma_gc_ref_t late;

        OK(LMA_gcAlloc(thread, type, &(late_t){lma_chain(2), -1}, &late));
        lma_hold(first, late);
        EQUAL(lma_survivors(), 3);
        OK(LMA_gcStoreVariant(first, offsetof(late_t, tag), 1, LMA_GC_NO_FIELD,
                              NULL));
        EQUAL(((const late_t *)lma_view(type, late))->tag, 1);
        EQUAL(lma_survivors(), 1);
}

TEST(a_corrupt_tag_selects_no_slots)
{
        value_t *value;

        lma_restartUnstressed();
        OK(LMA_gcNewInto(thread, valueType, first));
        value = lma_edit(valueType, lma_get(first));
        value->as.node = lma_node(1, 0);
        value->tag = 77;
        FAILS(LMA_EINVAL, LMA_gcLoadInto(first, AS, second));
        FAILS(LMA_EINVAL, LMA_gcStore(first, AS, NULL));
        EQUAL(lma_survivors(), 1);
        OK(LMA_gcStoreVariant(first, 0, NODE, LMA_GC_NO_FIELD, NULL));
}
