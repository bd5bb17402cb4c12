/* Records and split types: their slots, their addresses, and moving them. */
#include "harness.h"

TEST(only_the_offset_of_a_slot_is_a_field)
{
        const lma_size_t offsets[] = {1, 4, offsetof(node_t, value),
                                      sizeof(node_t), SIZE_MAX - 7, SIZE_MAX};

        lma_hold(first, lma_node(7, 0));
        lma_hold(second, lma_node(8, 0));
        for (size_t index = 0; index < COUNT(offsets); index++)
        {
                FAILS(LMA_EINVAL, LMA_gcStore(first, offsets[index], second));
                FAILS(LMA_EINVAL,
                      LMA_gcLoadInto(first, offsets[index], second));
        }
        CHECK(lma_isZero(lma_viewNode(lma_get(first)),
                         offsetof(node_t, value)));
        EQUAL(lma_viewNode(lma_get(first))->value, 7);
}

TEST(a_slot_takes_only_the_type_that_its_table_names)
{
        lma_gc_ref_t owner = lma_hold(first, lma_chain(2));

        OK(LMA_gcNewInto(thread, valueType, second));
        FAILS(LMA_EINVAL, LMA_gcStore(first, NEXT, second));
        FAILS(LMA_EINVAL, LMA_gcStore(first, WEAK_SLOT, second));
        CHECK(lma_isChain(owner, 2));
        OK(LMA_gcStore(first, ANY, second));
        EQUAL(lma_viewNode(owner)->any, lma_get(second));
}

TEST(an_object_knows_its_type)
{
        lma_gc_ref_t stale = lma_stale();
        const lma_gc_type_t *type;

        OK(LMA_gcNewInto(thread, valueType, first));
        OK(LMA_gcTypeOf(thread, lma_get(first), &type));
        CHECK(type == valueType);
        OK(LMA_gcTypeCheck(first, valueType));
        FAILS(LMA_EINVAL, LMA_gcTypeCheck(first, nodeType));
        CLEARS(type, LMA_EINVAL, LMA_gcTypeOf(thread, 0, &type));
        CLEARS(type, LMA_EINVAL, LMA_gcTypeOf(thread, stale, &type));
}

TEST(an_initial_value_may_be_stale_only_in_a_weak_slot)
{
        lma_gc_ref_t stale = lma_stale(), made;
        node_t node = {.next = stale};

        CLEARS(made, LMA_EINVAL, LMA_gcAlloc(thread, nodeType, &node, &made));
        node = (node_t){.any = UINT64_MAX};
        CLEARS(made, LMA_EINVAL, LMA_gcAlloc(thread, nodeType, &node, &made));
        CLEARS(made, LMA_EINVAL,
               LMA_gcAlloc(thread, cellType, &(cell_t){stale}, &made));
        EQUAL(lma_stats().live_objects, 0);
        node = (node_t){.weak = stale, .value = stale};
        OK(LMA_gcAlloc(thread, nodeType, &node, &made));
        CHECK(memcmp(lma_viewNode(made), &node, sizeof(node)) == 0);
}

TEST(an_initial_value_of_any_size_is_copied_whole_and_no_further)
{
        lma_gc_table_t table = {.version = LMA_GC_TABLE_VERSION,
                                .shape = LMA_GC_SHAPE_RECORD,
                                .alignment = 1};

        for (uint8_t size = 1; size < 80; size++)
        {
                void *initial = memset(malloc(size), size, size);
                char name[] = {(char)size, '\0'};
                const lma_gc_type_t *type;
                lma_gc_ref_t record, array;
                const void *elements;

                table.name = name;
                table.size = size;
                type = lma_register(&table);
                OK(LMA_gcAlloc(thread, type, initial, &record));
                EQUAL(memcmp(lma_view(type, record), initial, size), 0);
                OK(LMA_gcAllocArray(thread, bytesType, size, initial, &array));
                OK(LMA_gcViewElement(thread, bytesType, array, 0, &elements));
                EQUAL(memcmp(elements, initial, size), 0);
                free(initial);
        }
}

typedef struct Table
{
        lma_gc_ref_t slots[100];
} table_t;

LMA_GC_RECORD(tableTable, table_t,
              LMA_GC_FIELDS(table_t, slots, STRONG, nodeTable));

TEST(each_slot_of_a_long_record_is_checked_and_scanned)
{
        const lma_gc_type_t *type = lma_register(tableTable());
        lma_gc_ref_t stale = lma_stale(), made;

        OK(LMA_gcNewInto(thread, type, first));
        for (size_t index = 0; index < 100; index++)
        {
                lma_size_t offset = index * sizeof(lma_gc_ref_t);
                table_t initial = {{0}};

                initial.slots[index] = stale;
                CLEARS(made, LMA_EINVAL,
                       LMA_gcAlloc(thread, type, &initial, &made));
                FAILS(LMA_EINVAL, LMA_gcStore(first, offset, first));
                OK(LMA_gcNewInto(thread, nodeType, second));
                OK(LMA_gcStore(first, offset, second));
        }
        EQUAL(lma_survivors(), 101);
}

TEST(a_young_collection_sees_an_edit_of_an_old_object)
{
        lma_gc_ref_t old = lma_hold(first, lma_node(1, 0));

        OK(LMA_gcCollect(thread));
        for (uint64_t length = 1; length < 4; length++)
        {
                node_t *node = lma_edit(nodeType, old);

                node->next = lma_chain(length);
                OK(LMA_gcCollectYoung(thread));
                CHECK(lma_isChain(lma_viewNode(old)->next, length));
        }
}

TEST(a_stale_reference_in_a_slot_is_reported_and_never_followed)
{
        lma_gc_ref_t stale = lma_stale();
        lma_gc_ref_t owner = lma_hold(first, lma_node(1, 0));

        lma_hold(second, owner);
        ((node_t *)lma_edit(nodeType, owner))->next = stale;
        OK(LMA_gcLoadInto(first, NEXT, third));
        FAILS(LMA_EINVAL, LMA_gcLoadInto(third, NEXT, second));
        FAILS(LMA_EINVAL, LMA_gcStore(first, NEXT, third));
        FAILS(LMA_ECORRUPT, LMA_gcVerify(thread));
        EQUAL(LMA_gcVerify(thread), LMA_ECORRUPT);
        CHECK(strstr(LMA_errorText(), "node_t") != NULL);
        CHECK(strstr(LMA_errorText(), "next") != NULL);
        if (config.flags == LMA_GC_CONFIG_STRESS)
                FAILS(LMA_ECORRUPT, LMA_gcNewInto(thread, nodeType, second));
        else
                EQUAL(lma_survivors(), 1);
        OK(LMA_gcStore(first, NEXT, NULL));
        EQUAL(lma_survivors(), 1);
}

TEST(a_split_type_has_a_payload_that_is_never_scanned)
{
        body_t initial = {lma_chain(2)};
        lma_gc_borrow_t *borrow;
        const void *view;
        lma_gc_ref_t body;
        void *edit, *topology;

        OK(LMA_gcAlloc(thread, bodyType, &initial, &body));
        lma_hold(first, body);
        OK(LMA_gcEditPayload(thread, bodyType, body, &edit));
        EQUAL((uintptr_t)edit % _Alignof(samples_t), 0);
        CHECK(lma_isZero(edit, sizeof(samples_t)));
        ((samples_t *)edit)->at[0] = lma_node(0, 0);
        ((samples_t *)edit)->at[11] = 7;
        OK(LMA_gcCompact(thread));
        EQUAL(lma_survivors(), 3);
        OK(LMA_gcLoadInto(first, 0, second));
        CHECK(lma_isChain(lma_get(second), 2));

        OK(LMA_gcBorrowBegin(first, &borrow, &topology));
        OK(LMA_gcBorrowPayload(borrow, &edit));
        FAILS(LMA_EINVAL, LMA_gcBorrowPayload(borrow, NULL));
        OK(LMA_gcCompact(thread));
        OK(LMA_gcViewPayload(thread, bodyType, body, &view));
        CHECK(view == edit && topology == lma_view(bodyType, body));
        EQUAL(((const samples_t *)view)->at[11], 7);
        LMA_gcBorrowEnd(borrow);
        CLEARS(edit, LMA_EINVAL, LMA_gcBorrowPayload(borrow, &edit));
}

TEST(a_payload_starts_as_zeroes_in_a_slot_that_was_used)
{
        lma_gc_ref_t body;
        void *payload;

        OK(LMA_gcNewInto(thread, bodyType, first));
        for (int count = 0; count < 2000; count++)
        {
                OK(LMA_gcAlloc(thread, bodyType,
                               count % 2 ? &(body_t){0} : NULL, &body));
                OK(LMA_gcEditPayload(thread, bodyType, body, &payload));
                CHECK(lma_isZero(payload, sizeof(samples_t)));
                memset(payload, 0xff, sizeof(samples_t));
                if (count % 500 == 0)
                        OK(LMA_gcCollect(thread));
        }
}

TEST(a_type_that_is_not_split_has_no_payload)
{
        lma_gc_ref_t node = lma_hold(first, lma_node(1, 0));
        lma_gc_borrow_t *borrow;
        const void *view;
        void *edit;

        CLEARS(view, LMA_EINVAL,
               LMA_gcViewPayload(thread, nodeType, node, &view));
        CLEARS(edit, LMA_EINVAL,
               LMA_gcEditPayload(thread, nodeType, node, &edit));
        OK(LMA_gcBorrowBegin(first, &borrow, &edit));
        CLEARS(edit, LMA_EINVAL, LMA_gcBorrowPayload(borrow, &edit));
        LMA_gcBorrowEnd(borrow);
}

#define SPARSE 200

/* Compacts a heap of sparse pages, and counts the objects that have moved. */
static int lma_movedByCompaction(const lma_gc_type_t *type)
{
        lma_gc_ref_t kept[SPARSE];
        lma_gc_range_t range = {kept, SPARSE};
        lma_gc_range_root_t *root;
        const void *before[SPARSE];
        int ret = 0;

        for (int count = 0; count < SPARSE * 100; count++)
        {
                node_t node = {.value = (uint64_t)count / 100};

                OK(LMA_gcAlloc(thread, type, &node, &kept[node.value]));
                before[node.value] = lma_view(type, kept[node.value]);
        }
        OK(LMA_gcRangeRegister(thread, &range, &root));
        OK(LMA_gcCompact(thread));
        for (int index = 0; index < SPARSE; index++)
        {
                const node_t *node = lma_view(type, kept[index]);

                EQUAL(node->value, index);
                ret += node != before[index];
        }
        OK(LMA_gcRangeUnregister(root));
        return ret;
}

TEST(only_relocatable_types_move)
{
        lma_gc_table_t table = *nodeTable();
        const lma_gc_type_t *type;

        table.name = "pinned";
        OK(LMA_gcTypeRegister(thread, &table, 0, &type));
        EQUAL(lma_movedByCompaction(type), 0);
        EQUAL(lma_stats().moved_objects, 0);
        CHECK(lma_movedByCompaction(nodeType) > SPARSE / 2);
        CHECK(lma_stats().moved_objects > SPARSE / 2);
}

TEST(a_flag_holds_from_the_first_call_that_passes_it)
{
        lma_gc_table_t table = *nodeTable();
        const lma_gc_type_t *type;

        table.name = "freed later";
        OK(LMA_gcTypeRegister(thread, &table, 0, &type));
        EQUAL(lma_movedByCompaction(type), 0);
        CHECK(lma_register(&table) == type);
        OK(LMA_gcTypeRegister(thread, &table, 0, &type));
        CHECK(lma_movedByCompaction(type) > SPARSE / 2);
}

TEST(a_heap_that_never_moves_refuses_to_compact)
{
        const node_t *address;

        config.evacuation = LMA_GC_EVACUATION_NEVER;
        lma_restart();
        address = lma_viewNode(lma_hold(first, lma_node(1, 0)));
        lma_chain(5000);
        FAILS(LMA_ENOTSUP, LMA_gcCompact(thread));
        OK(LMA_gcSafepoint(thread));
        EQUAL(lma_survivors(), 1);
        CHECK(lma_viewNode(lma_get(first)) == address);
}
