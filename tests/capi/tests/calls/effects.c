/* What each call protects, and whether it is a safepoint. */
#include "harness.h"

static void lma_restartStressed(void)
{
        config.flags = LMA_GC_CONFIG_STRESS;
        lma_restart();
}

/* Whether a new object without a root outlasts the call, which must succeed. */
#define SPARES_GARBAGE(call) \
        (garbage = lma_node(0, 0), OK(call), lma_isAlive(garbage))

static lma_gc_ref_t garbage;

TEST(new_into_roots_a_zeroed_object)
{
        node_t used = {.value = UINT64_MAX};
        lma_gc_ref_t old = lma_hold(first, lma_node(1, 0));

        /* Leaves slots behind that are not zero. */
        for (int count = 0; count < 5000; count++)
        {
                used.next = used.any = used.weak = old;
                OK(LMA_gcAlloc(thread, nodeType, &used, &garbage));
        }
        EQUAL(lma_survivors(), 1);
        for (int count = 0; count < 100; count++)
        {
                OK(LMA_gcNewInto(thread, nodeType, first));
                CHECK(IS_ZERO(*lma_viewNode(lma_get(first))));
        }
        EQUAL(lma_survivors(), 1);
        CHECK(lma_isAlive(lma_get(first)) && !lma_isAlive(old));
}

TEST(each_safepoint_collects_under_stress)
{
        bool ended;

        lma_restartStressed();
        CHECK(!SPARES_GARBAGE(LMA_gcNewInto(thread, nodeType, first)));
        CHECK(!SPARES_GARBAGE(LMA_gcNewArrayInto(thread, listType, 3, second)));
        CHECK(!SPARES_GARBAGE(
                LMA_gcEphemeronNewInto(thread, first, second, third)));
        CHECK(!SPARES_GARBAGE(LMA_gcSafepoint(thread)));
        CHECK(!SPARES_GARBAGE(LMA_gcCollect(thread)));
        CHECK(!SPARES_GARBAGE(LMA_gcCollectYoung(thread)));
        CHECK(!SPARES_GARBAGE(LMA_gcCollectFor(thread, UINT64_MAX, &ended)));
        CHECK(ended);
        CHECK(!SPARES_GARBAGE(LMA_gcCompact(thread)));
        CHECK(!SPARES_GARBAGE(LMA_gcReserve(thread, 1)));
        EQUAL(lma_survivors(), 3);
}

TEST(transfers_between_roots_and_slots_never_collect)
{
        lma_restartStressed();
        OK(LMA_gcNewInto(thread, cellType, third));
        lma_hold(first, lma_chain(2));
        CHECK(SPARES_GARBAGE(LMA_gcCompareExchange(third, 0, second, first)));
        CHECK(SPARES_GARBAGE(LMA_gcRootCopyInto(first, second)));
        CHECK(SPARES_GARBAGE(LMA_gcLoadInto(first, NEXT, second)));
        CHECK(SPARES_GARBAGE(LMA_gcStore(first, ANY, second)));
        CHECK(SPARES_GARBAGE(LMA_gcStore(first, ANY, NULL)));
        OK(LMA_gcNewInto(thread, valueType, third));
        CHECK(SPARES_GARBAGE(LMA_gcStoreVariant(third, 0, NODE, AS, first)));
        CHECK(SPARES_GARBAGE(LMA_gcUpgradeInto(lma_get(first), second)));
}

TEST(no_other_call_collects_or_moves)
{
        lma_gc_range_t range = {NULL, 0};
        lma_gc_range_root_t *rangeRoot;
        lma_gc_borrow_t *borrow;
        lma_gc_ticket_t *ticket;
        lma_gc_root_t *root;
        lma_gc_ref_t node, made;
        lma_gc_mark_t mark;
        const node_t *view;
        lma_size_t size;
        void *address;

        lma_restartStressed();
        lma_hold(first, lma_node(1, 0));
        OK(LMA_gcBorrowBegin(first, &borrow, &address));
        OK(LMA_gcNewArrayInto(thread, bytesType, 8, second));
        node = lma_node(7, 0);
        view = lma_viewNode(node);

        LMA_gcBorrowEnd(borrow);
        OK(LMA_gcTicketBegin(second, &ticket, &address, &size));
        OK(LMA_gcTicketCancel(ticket));
        OK(LMA_gcTicketComplete(ticket));
        OK(LMA_gcRootMark(thread, &mark));
        OK(LMA_gcRootCreate(thread, &root));
        OK(LMA_gcRootUnwind(thread, mark));
        OK(LMA_gcRootCreateShared(thread, &root));
        OK(LMA_gcRootDestroy(root));
        OK(LMA_gcRangeRegister(thread, &range, &rangeRoot));
        OK(LMA_gcRangeUnregister(rangeRoot));
        OK(LMA_gcAllocArray(thread, listType, 1 << 20, NULL, &made));
        OK(LMA_gcEditElement(thread, listType, made, 5, &address));
        OK(LMA_gcFinalizerAdd(first, lma_neverRuns, NULL));
        OK(LMA_gcFinalizersRun(thread, NULL));
        lma_register(nodeTable());
        lma_edit(nodeType, lma_chain(10000));
        lma_stats();

        CHECK(lma_viewNode(node) == view && view->value == 7);
}

TEST(a_copy_protects_once_its_source_lets_go)
{
        lma_gc_ref_t node = lma_hold(first, lma_node(7, 0));

        lma_hold(second, lma_node(8, 0));
        OK(LMA_gcRootCopyInto(first, first));
        OK(LMA_gcRootCopyInto(first, second));
        EQUAL(lma_get(first), node);
        OK(LMA_gcRootCopyInto(third, first));
        EQUAL(lma_get(first), LMA_GC_NULL_REF);
        EQUAL(lma_survivors(), 1);
        EQUAL(lma_viewNode(lma_get(second))->value, 7);
}

TEST(a_load_protects_the_target_once_its_owner_has_died)
{
        lma_hold(first, lma_chain(20));
        for (uint64_t length = 19; length > 0; length--)
        {
                OK(LMA_gcLoadInto(first, NEXT, first));
                EQUAL(lma_survivors(), length);
                CHECK(lma_isChain(lma_get(first), length));
        }
        OK(LMA_gcLoadInto(first, NEXT, first));
        EQUAL(lma_get(first), LMA_GC_NULL_REF);
}

TEST(a_store_protects_until_null_replaces_it)
{
        lma_gc_ref_t owner = lma_hold(first, lma_node(1, 0));

        OK(LMA_gcCollect(thread));
        for (int emptyRoot = 0; emptyRoot < 2; emptyRoot++)
        {
                lma_hold(second, lma_chain(3));
                OK(LMA_gcStore(first, NEXT, second));
                lma_hold(second, LMA_GC_NULL_REF);
                OK(LMA_gcCollectYoung(thread));
                CHECK(lma_isChain(lma_viewNode(owner)->next, 3));
                OK(LMA_gcStore(first, NEXT, emptyRoot ? second : NULL));
                EQUAL(lma_survivors(), 1);
        }
}

TEST(a_borrow_keeps_its_object_alive_and_in_place)
{
        lma_gc_ref_t node = lma_hold(first, lma_node(7, lma_chain(5000)));
        lma_gc_borrow_t *outer, *inner;
        void *address, *again;

        OK(LMA_gcBorrowBegin(first, &outer, &address));
        OK(LMA_gcBorrowBegin(first, &inner, &again));
        CHECK(again == address);
        EQUAL(lma_stats().loans, 2);
        OK(LMA_gcStore(first, NEXT, NULL));
        lma_hold(first, LMA_GC_NULL_REF);
        LMA_gcBorrowEnd(outer);
        OK(LMA_gcCompact(thread));
        EQUAL(lma_survivors(), 1);
        CHECK(lma_viewNode(node) == address);
        EQUAL(((node_t *)address)->value, 7);
        LMA_gcBorrowEnd(inner);
        LMA_gcBorrowEnd(NULL);
        EQUAL(lma_survivors(), 0);
        EQUAL(lma_stats().loans, 0);
}

TEST(a_store_through_a_borrow_is_seen_during_and_after_it)
{
        lma_gc_ref_t owner = lma_hold(first, lma_node(1, 0));
        lma_gc_borrow_t *borrow;
        void *address;

        OK(LMA_gcBorrowBegin(first, &borrow, &address));
        OK(LMA_gcCollect(thread));
        ((node_t *)address)->next = lma_chain(2);
        OK(LMA_gcCollectYoung(thread));
        ((node_t *)address)->any = lma_chain(3);
        LMA_gcBorrowEnd(borrow);
        OK(LMA_gcCollectYoung(thread));
        CHECK(lma_isChain(lma_viewNode(owner)->next, 2));
        CHECK(lma_isChain(lma_viewNode(owner)->any, 3));
}

TEST(collect_frees_exactly_the_unreachable)
{
        lma_gc_ref_t cycle = lma_node(0, 0);
        lma_gc_ref_t other = lma_node(0, cycle);

        ((node_t *)lma_edit(nodeType, cycle))->next = other;
        lma_hold(first, lma_chain(100000));
        EQUAL(lma_survivors(), 100000);
        EQUAL(lma_stats().freed_objects, 2);
        CHECK(lma_isChain(lma_get(first), 100000));
}
