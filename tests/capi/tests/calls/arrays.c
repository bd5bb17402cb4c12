/* Arrays: their lengths, their elements, and stores into large ones. */
#include "harness.h"

#define LARGE 100000

typedef struct Wide
{
        _Alignas(128) lma_gc_ref_t node;
} wide_t;

LMA_GC_RECORD(wideTable, wide_t, LMA_GC_FIELD(wide_t, node, STRONG, NULL));
LMA_GC_ARRAY(widesTable, wide_t, INLINE, wideTable);
LMA_GC_ARRAY(valuesTable, value_t, INLINE, valueTable);

static lma_gc_ref_t lma_element(lma_gc_ref_t list, lma_size_t index)
{
        const void *address;

        OK(LMA_gcViewElement(thread, listType, list, index, &address));
        return *(const lma_gc_ref_t *)address;
}

TEST(an_array_of_any_length_starts_as_its_length_and_zeroes)
{
        for (lma_size_t length = 0; length < 1 << 19; length += length / 3 + 1)
        {
                for (int round = 0; round < 2; round++)
                {
                        lma_size_t *array;

                        OK(LMA_gcNewArrayInto(thread, bytesType, length,
                                              first));
                        array = lma_edit(bytesType, lma_get(first));
                        EQUAL(*array, length);
                        CHECK(lma_isZero(array + 1, length));
                        memset(array + 1, 0xff, length);
                        lma_hold(first, LMA_GC_NULL_REF);
                        OK(LMA_gcCollectYoung(thread));
                }
        }
}

TEST(an_array_ends_at_its_length)
{
        lma_gc_ref_t nodes[] = {lma_node(0, 0), 0, lma_node(2, 0)}, list;
        const void *view;
        void *edit;

        OK(LMA_gcAllocArray(thread, listType, 3, nodes, &list));
        lma_hold(first, list);
        EQUAL(lma_survivors(), 3);
        OK(LMA_gcLoadInto(first, AT(2), second));
        EQUAL(lma_get(second), nodes[2]);
        EQUAL(lma_element(list, 0), nodes[0]);
        FAILS(LMA_EINVAL, LMA_gcLoadInto(first, AT(3), second));
        FAILS(LMA_EINVAL, LMA_gcStore(first, AT(3), second));
        FAILS(LMA_EINVAL, LMA_gcStore(first, AT(1) + 4, second));
        FAILS(LMA_EINVAL, LMA_gcStore(first, 0, second));
        FAILS(LMA_EINVAL, LMA_gcStore(first, SIZE_MAX - 7, second));
        CLEARS(view, LMA_EINVAL,
               LMA_gcViewElement(thread, listType, list, 3, &view));
        CLEARS(edit, LMA_EINVAL,
               LMA_gcEditElement(thread, listType, list, 3, &edit));
        CLEARS(edit, LMA_EINVAL,
               LMA_gcEditElement(thread, listType, list, SIZE_MAX, &edit));
}

TEST(arrays_and_records_are_not_taken_for_each_other)
{
        lma_gc_ref_t node = lma_hold(first, lma_node(1, 0)), made;
        const void *view;
        void *edit;

        FAILS(LMA_EINVAL, LMA_gcNewArrayInto(thread, nodeType, 1, first));
        FAILS(LMA_EINVAL, LMA_gcNewInto(thread, listType, first));
        CLEARS(made, LMA_EINVAL, LMA_gcAlloc(thread, listType, NULL, &made));
        CLEARS(made, LMA_EINVAL,
               LMA_gcAllocArray(thread, nodeType, 1, NULL, &made));
        CLEARS(view, LMA_EINVAL,
               LMA_gcViewElement(thread, nodeType, node, 0, &view));
        CLEARS(edit, LMA_EINVAL,
               LMA_gcEditElement(thread, nodeType, node, 0, &edit));
}

TEST(a_length_beyond_the_limit_overflows)
{
        const lma_size_t lengths[] = {SIZE_MAX, SIZE_MAX / 8, SIZE_MAX / 8 + 2,
                                      SIZE_MAX / 64};
        lma_gc_ref_t made;

        lma_hold(first, lma_node(1, 0));
        for (size_t index = 0; index < COUNT(lengths); index++)
        {
                lma_size_t length = lengths[index];

                FAILS(LMA_EOVERFLOW,
                      LMA_gcNewArrayInto(thread, listType, length, first));
                CLEARS(made, LMA_EOVERFLOW,
                       LMA_gcAllocArray(thread, listType, length, NULL, &made));
        }
}

TEST(a_stale_element_fails_the_allocation)
{
        lma_gc_ref_t nodes[] = {0, 0, lma_stale()}, made;

        CLEARS(made, LMA_EINVAL,
               LMA_gcAllocArray(thread, listType, 3, nodes, &made));
        EQUAL(lma_stats().live_objects, 0);
}

TEST(elements_keep_their_alignment)
{
        const lma_gc_type_t *type = lma_register(widesTable());
        const void *element;

        OK(LMA_gcNewArrayInto(thread, type, 3, first));
        OK(LMA_gcNewInto(thread, nodeType, second));
        OK(LMA_gcStore(first, LMA_GC_OFFSET(wide_t, 2), second));
        OK(LMA_gcCompact(thread));
        OK(LMA_gcViewElement(thread, type, lma_get(first), 2, &element));
        EQUAL((uintptr_t)element % _Alignof(wide_t), 0);
        EQUAL(((const wide_t *)element)->node, lma_get(second));
}

TEST(each_element_has_a_variant_of_its_own)
{
        const lma_gc_type_t *type = lma_register(valuesTable());
        lma_size_t last = LMA_GC_OFFSET(value_t, LARGE - 1);

        OK(LMA_gcNewArrayInto(thread, type, LARGE, first));
        OK(LMA_gcCollect(thread));
        lma_hold(second, lma_chain(2));
        OK(LMA_gcStoreVariant(first, last, NODE, last + AS, second));
        FAILS(LMA_EINVAL,
              LMA_gcStore(first, LMA_GC_OFFSET(value_t, 0) + AS, second));
        FAILS(LMA_EINVAL, LMA_gcStoreVariant(first, last + sizeof(value_t),
                                             NODE, LMA_GC_NO_FIELD, NULL));
        FAILS(LMA_EINVAL, LMA_gcStoreVariant(first, LMA_GC_OFFSET(value_t, 0),
                                             NODE, last + AS, second));
        lma_hold(second, LMA_GC_NULL_REF);
        OK(LMA_gcCollectYoung(thread));
        OK(LMA_gcLoadInto(first, last + AS, second));
        CHECK(lma_isChain(lma_get(second), 2));
}

/* Stores a new chain of two into the list in `first`, each time another way. */
static void lma_storeChain(lma_size_t index, size_t turn)
{
        lma_gc_ref_t list = lma_get(first), chain = lma_chain(2);
        void *address;

        if (turn % 3 == 0)
        {
                lma_hold(second, chain);
                OK(LMA_gcStore(first, AT(index), second));
                lma_hold(second, LMA_GC_NULL_REF);
                return;
        }
        if (turn % 3 == 1)
                OK(LMA_gcEditElement(thread, listType, list, index, &address));
        else
                address = (char *)lma_edit(listType, list) + AT(index);
        *(lma_gc_ref_t *)address = chain;
}

TEST(a_young_collection_sees_each_store_into_a_large_array)
{
        /* Either side of every power of two, where a card may end. */
        OK(LMA_gcNewArrayInto(thread, listType, LARGE, first));
        OK(LMA_gcCollect(thread));
        for (size_t turn = 0; turn < 64; turn++)
        {
                lma_size_t index = ((lma_size_t)2 << turn / 4) + turn % 4 - 2;

                lma_storeChain(index, turn);
                OK(LMA_gcCollectYoung(thread));
                CHECK(lma_isChain(lma_element(lma_get(first), index), 2));
        }
}

TEST(a_sliced_collection_sees_each_store_into_a_large_array)
{
        size_t turns = 0;

        lma_restartUnstressed();
        OK(LMA_gcNewArrayInto(thread, listType, LARGE, first));
        lma_hold(third, lma_chain(20000));
        OK(LMA_gcCollect(thread));
        while (!lma_slice() && turns < 3000)
        {
                lma_storeChain(turns * 7919 % LARGE, turns);
                turns++;
        }
        CHECK(turns >= 3);
        EQUAL(lma_survivors(), 20001 + 2 * turns);
}

TEST(a_corrupt_length_never_leads_outside_its_array)
{
        const lma_size_t lengths[] = {0, 3, LARGE};

        for (size_t index = 0; index < COUNT(lengths); index++)
        {
                lma_size_t length = lengths[index];
                lma_gc_ref_t list;
                const void *view;

                OK(LMA_gcAllocArray(thread, listType, length, NULL, &list));
                lma_hold(first, list);
                *(lma_size_t *)lma_edit(listType, list) = SIZE_MAX / 16;
                CHECK(LMA_gcViewElement(thread, listType, list, 2 * length + 8,
                                        &view) != LMA_OK);
                CHECK(LMA_gcStore(first, AT(2 * length + 8), NULL) != LMA_OK);
                /* These may report it, and must not crash. */
                LMA_gcCollectYoung(thread);
                LMA_gcCompact(thread);
                LMA_gcVerify(thread);
                *(lma_size_t *)lma_edit(listType, list) = length;
                EQUAL(lma_survivors(), 1);
        }
}

TEST(a_store_into_a_large_array_does_not_hide_a_later_one)
{
        OK(LMA_gcNewArrayInto(thread, listType, LARGE, first));
        OK(LMA_gcCollect(thread));
        for (size_t turn = 0; turn < 9; turn++)
        {
                lma_storeChain(turn, turn / 3);
                lma_storeChain(LARGE - 1 - turn, turn % 3);
                OK(LMA_gcCollectYoung(thread));
                EQUAL(lma_stats().live_objects, 1 + 4 * (turn + 1));
        }
}

TEST(every_collection_sees_stores_through_the_borrow_of_a_large_array)
{
        lma_gc_borrow_t *borrow;
        lma_gc_ref_t *words;
        size_t stores = 0;
        void *address;

        lma_restartUnstressed();
        OK(LMA_gcNewArrayInto(thread, listType, LARGE, first));
        OK(LMA_gcBorrowBegin(first, &borrow, &address));
        words = (lma_gc_ref_t *)address + 1;
        lma_hold(third, lma_chain(20000));
        OK(LMA_gcCollect(thread));
        while (stores < 5)
        {
                words[stores++ * 7919] = lma_node(0, 0);
                OK(LMA_gcCollectYoung(thread));
        }
        while (!lma_slice() && stores < 3000)
        {
                words[stores++ * 7919 % LARGE] = lma_node(0, 0);
        }
        words[stores++ * 7919 % LARGE] = lma_node(0, 0);
        LMA_gcBorrowEnd(borrow);
        OK(LMA_gcCollectYoung(thread));
        EQUAL(lma_survivors(), 20001 + stores);
}

TEST(elements_may_have_no_size)
{
        lma_gc_table_t units = *bytesTable();
        const lma_gc_type_t *type;
        const void *view;

        units.name = "units";
        units.element_size = 0;
        type = lma_register(&units);
        OK(LMA_gcNewArrayInto(thread, type, LARGE, first));
        OK(LMA_gcViewElement(thread, type, lma_get(first), LARGE - 1, &view));
        FAILS(LMA_EINVAL, LMA_gcStore(first, AT(0), NULL));
        FAILS(LMA_EOVERFLOW, LMA_gcNewArrayInto(thread, type, SIZE_MAX, first));
        EQUAL(lma_survivors(), 1);
}
