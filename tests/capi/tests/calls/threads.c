/* Many threads on one heap. */
#include "harness.h"

#define WORKERS 3
#define PUSHES 150

static lma_gc_root_t *shared;
static atomic_int stage;

static void lma_awaitStage(int wanted)
{
        while (stage != wanted)
        {
                sched_yield();
        }
}

static lma_gc_thread_t *owner;

/* These calls also tell one running thread from another. */
static void lma_checkForbiddenToOthers(void)
{
        const lma_gc_type_t *type;
        lma_gc_stats_t stats;
        lma_gc_root_t *root;
        lma_gc_t *heap;
        bool ended;

        FAILS(LMA_EPERM, LMA_gcCollect(owner));
        FAILS(LMA_EPERM, LMA_gcCollectYoung(owner));
        CLEARS(ended, LMA_EPERM, LMA_gcCollectFor(owner, 1, &ended));
        FAILS(LMA_EPERM, LMA_gcCompact(owner));
        FAILS(LMA_EPERM, LMA_gcReserve(owner, 1));
        FAILS(LMA_EPERM, LMA_gcCharge(owner, 1));
        FAILS(LMA_EPERM, LMA_gcVerify(owner));
        FAILS(LMA_EPERM, LMA_gcForeignBegin(owner));
        FAILS(LMA_EPERM, LMA_gcThreadDetach(owner));
        FAILS(LMA_EPERM, LMA_gcFinalizersRun(owner, NULL));
        CLEARS(heap, LMA_EPERM, LMA_gcThreadHeap(owner, &heap));
        CLEARS(stats, LMA_EPERM, LMA_gcStats(owner, sizeof(stats), &stats));
        CLEARS(root, LMA_EPERM, LMA_gcRootCreateShared(owner, &root));
        CLEARS(type, LMA_EPERM,
               LMA_gcTypeRegister(owner, nodeTable(), 0, &type));
}

static void lma_checkRootForbidden(lma_gc_root_t *root)
{
        lma_gc_borrow_t *borrow;
        lma_gc_ticket_t *ticket;
        lma_gc_ref_t object;
        lma_size_t size;
        void *address;

        CLEARS(object, LMA_EPERM, LMA_gcRootGet(root, &object));
        FAILS(LMA_EPERM, LMA_gcRootSet(root, 0));
        FAILS(LMA_EPERM, LMA_gcRootCopyInto(root, root));
        FAILS(LMA_EPERM, LMA_gcTypeCheck(root, nodeType));
        FAILS(LMA_EPERM, LMA_gcLoadInto(root, NEXT, root));
        FAILS(LMA_EPERM, LMA_gcStore(root, NEXT, NULL));
        FAILS(LMA_EPERM, LMA_gcStoreVariant(root, 0, NODE, AS, root));
        FAILS(LMA_EPERM, LMA_gcCompareExchange(root, 0, root, root));
        FAILS(LMA_EPERM, LMA_gcUpgradeInto(0, root));
        FAILS(LMA_EPERM, LMA_gcFinalizerAdd(root, lma_neverRuns, NULL));
        FAILS(LMA_EPERM, LMA_gcRootDestroy(root));
        CLEARS(borrow, LMA_EPERM, LMA_gcBorrowBegin(root, &borrow, &address));
        CLEARS(ticket, LMA_EPERM,
               LMA_gcTicketBegin(root, &ticket, &address, &size));
}

static void lma_share(void)
{
        owner = thread;
        OK(LMA_gcRootCreateShared(thread, &shared));
        lma_hold(shared, lma_chain(2));
}

static void *lma_trespassUnattached(void *unused)
{
        lma_checkForbiddenToOthers();
        FAILS(LMA_EPERM, LMA_gcForeignEnd(owner));
        lma_checkRootForbidden(shared);
        return unused;
}

TEST(an_unattached_thread_may_neither_collect_nor_use_a_shared_root)
{
        lma_share();
        lma_onUnattachedThread(lma_trespassUnattached, NULL);
        OK(LMA_gcForeignBegin(thread));
        lma_onUnattachedThread(lma_trespassUnattached, NULL);
        OK(LMA_gcForeignEnd(thread));
        CHECK(lma_isChain(lma_get(shared), 2));
}

TEST(a_thread_may_not_collect_or_leave_in_the_name_of_another)
{
        owner = thread;
        lma_join(lma_spawn(lma_checkForbiddenToOthers));
}

TEST(a_thread_in_foreign_code_may_only_end_it)
{
        const lma_gc_range_t range = {NULL, 0};
        lma_gc_ref_t node = lma_hold(first, lma_chain(2)), made;
        lma_gc_range_root_t *rangeRoot, *further;
        const lma_gc_type_t *type;
        lma_gc_root_t *root;
        lma_gc_mark_t mark;
        const void *view;
        void *edit;

        lma_share();
        OK(LMA_gcRangeRegister(thread, &range, &rangeRoot));
        FAILS(LMA_EPERM, LMA_gcForeignEnd(thread));
        OK(LMA_gcForeignBegin(thread));
        lma_checkForbiddenToOthers();
        lma_checkRootForbidden(shared);
        lma_checkRootForbidden(first);
        FAILS(LMA_EPERM, LMA_gcSafepoint(thread));
        FAILS(LMA_EPERM, LMA_gcRootUnwind(thread, 0));
        FAILS(LMA_EPERM, LMA_gcRangeUnregister(rangeRoot));
        FAILS(LMA_EPERM, LMA_gcNewInto(thread, nodeType, first));
        FAILS(LMA_EPERM, LMA_gcNewArrayInto(thread, listType, 1, first));
        FAILS(LMA_EPERM, LMA_gcEphemeronNewInto(thread, first, NULL, first));
        CLEARS(mark, LMA_EPERM, LMA_gcRootMark(thread, &mark));
        CLEARS(root, LMA_EPERM, LMA_gcRootCreate(thread, &root));
        CLEARS(further, LMA_EPERM,
               LMA_gcRangeRegister(thread, &range, &further));
        CLEARS(type, LMA_EPERM, LMA_gcTypeOf(thread, node, &type));
        CLEARS(made, LMA_EPERM, LMA_gcAlloc(thread, nodeType, NULL, &made));
        CLEARS(view, LMA_EPERM, LMA_gcView(thread, nodeType, node, &view));
        CLEARS(edit, LMA_EPERM, LMA_gcEdit(thread, nodeType, node, &edit));
        OK(LMA_gcForeignEnd(thread));
        OK(LMA_gcRangeUnregister(rangeRoot));
        CHECK(lma_isChain(lma_get(first), 2));
}

TEST(a_thread_attaches_again_only_from_foreign_code)
{
        lma_gc_thread_t *inner;

        lma_hold(first, lma_chain(3));
        lma_share();
        CLEARS(inner, LMA_EBUSY, LMA_gcThreadAttach(gc, &inner));
        OK(LMA_gcForeignBegin(thread));
        OK(LMA_gcThreadAttach(gc, &inner));
        OK(LMA_gcNewInto(inner, nodeType, shared));
        OK(LMA_gcCollect(inner));
        FAILS(LMA_EPERM, LMA_gcRootDestroy(first));

        /* With both running, a collection would wait for itself. */
        OK(LMA_gcForeignEnd(thread));
        FAILS(LMA_EBUSY, LMA_gcCollect(thread));
        FAILS(LMA_EBUSY, LMA_gcCollect(inner));
        OK(LMA_gcThreadDetach(inner));
        EQUAL(lma_survivors(), 4);
}

static void lma_expectFourSurvivors(void)
{
        OK(LMA_gcCompact(thread));
        EQUAL(lma_survivors(), 4);
}

TEST(others_collect_without_a_thread_in_foreign_code_and_keep_its_roots)
{
        lma_gc_ref_t local = lma_chain(2);
        lma_gc_range_t range = {&local, 1};
        lma_gc_range_root_t *root;

        OK(LMA_gcRangeRegister(thread, &range, &root));
        lma_hold(first, lma_chain(2));
        lma_chain(10);
        lma_join(lma_spawn(lma_expectFourSurvivors));
        CHECK(lma_isChain(local, 2) && lma_isChain(lma_get(first), 2));
        OK(LMA_gcRangeUnregister(root));
}

static void lma_collectOnce(void)
{
        stage = 1;
        OK(LMA_gcCollect(thread));
        stage = 2;
}

TEST(a_collection_waits_for_the_safepoint_of_a_running_thread)
{
        lma_gc_ref_t unrooted = lma_chain(2);
        pthread_t collector;

        stage = 0;
        collector = lma_spawn(lma_collectOnce);
        lma_awaitStage(1);
        for (int round = 0; round < 200; round++)
        {
                sched_yield();
                CHECK(stage == 1 && lma_isChain(unrooted, 2));
        }
        while (stage != 2)
        {
                OK(LMA_gcSafepoint(thread));
        }
        lma_join(collector);
        CHECK(!lma_isAlive(unrooted));
}

static void lma_timeOut(void)
{
        lma_gc_ref_t garbage = lma_node(0, 0);
        bool ended;

        FAILS(LMA_ETIMEDOUT, LMA_gcCollect(thread));
        FAILS(LMA_ETIMEDOUT, LMA_gcCollectYoung(thread));
        FAILS(LMA_ETIMEDOUT, LMA_gcCompact(thread));
        FAILS(LMA_ETIMEDOUT, LMA_gcVerify(thread));
        CHECK(strstr(LMA_errorText(), "LMA_gcForeignBegin") != NULL);
        LMA_gcCollectFor(thread, UINT64_MAX, &ended);
        CHECK(!ended);
        OK(LMA_gcSafepoint(thread));
        OK(LMA_gcNewInto(thread, nodeType, first));
        CHECK(lma_isAlive(garbage));
        stage = 1;
}

TEST(a_timeout_frees_nothing)
{
        pthread_t collector;

        config.handshake_timeout_ns = 1000000;
        lma_restart();
        stage = 0;
        collector = lma_spawn(lma_timeOut);
        lma_awaitStage(1);
        lma_join(collector);
        EQUAL(lma_stats().freed_objects, 0);
        CHECK(lma_stats().postponed_collections >= 3);
        EQUAL(lma_survivors(), 0);
}

static void lma_takeOver(void)
{
        OK(LMA_gcRootCopyInto(shared, first));
        OK(LMA_gcRootDestroy(shared));
        EQUAL(lma_survivors(), 3);
        OK(LMA_gcRootCreateShared(thread, &shared));
        OK(LMA_gcLoadInto(first, NEXT, shared));
}

TEST(a_shared_root_carries_an_object_between_threads)
{
        OK(LMA_gcRootCreateShared(thread, &shared));
        lma_hold(shared, lma_chain(3));
        lma_join(lma_spawn(lma_takeOver));
        EQUAL(lma_survivors(), 2);
        CHECK(lma_isChain(lma_get(shared), 2));
}

static void *lma_endBorrow(void *borrow)
{
        LMA_gcBorrowEnd(borrow);
        return NULL;
}

TEST(any_thread_ends_a_borrow)
{
        lma_gc_borrow_t *borrow;
        void *address;

        lma_hold(first, lma_node(1, 0));
        OK(LMA_gcBorrowBegin(first, &borrow, &address));
        lma_hold(first, LMA_GC_NULL_REF);
        lma_onUnattachedThread(lma_endBorrow, borrow);
        EQUAL(lma_survivors(), 0);
}

TEST(an_exchange_that_misses_reports_what_it_found)
{
        lma_gc_ref_t node = lma_hold(second, lma_node(1, 0));

        OK(LMA_gcNewInto(thread, cellType, first));
        OK(LMA_gcCollect(thread));
        FAILS(LMA_EINVAL, LMA_gcCompareExchange(second, NEXT, third, second));
        FAILS(LMA_EINVAL, LMA_gcCompareExchange(first, 0, third, first));
        OK(LMA_gcCompareExchange(first, 0, third, second));
        lma_hold(second, lma_chain(2));
        EQUAL(LMA_gcCompareExchange(first, 0, third, second), LMA_EAGAIN);
        EQUAL(lma_get(third), node);
        OK(LMA_gcCompareExchange(first, 0, third, second));
        lma_hold(second, LMA_GC_NULL_REF);
        OK(LMA_gcCollectYoung(thread));
        OK(LMA_gcLoadInto(first, 0, third));
        CHECK(lma_isChain(lma_get(third), 2));
        OK(LMA_gcCompareExchange(first, 0, third, NULL));
        lma_hold(third, LMA_GC_NULL_REF);
        EQUAL(lma_survivors(), 1);
}

TEST(an_atomic_slot_takes_a_plain_store_with_its_barrier)
{
        OK(LMA_gcNewInto(thread, cellType, first));
        OK(LMA_gcCollect(thread));
        FAILS(LMA_EINVAL, LMA_gcStore(first, 0, first));
        lma_hold(second, lma_chain(2));
        OK(LMA_gcStore(first, 0, second));
        lma_hold(second, LMA_GC_NULL_REF);
        OK(LMA_gcCollectYoung(thread));
        OK(LMA_gcLoadInto(first, 0, first));
        CHECK(lma_isChain(lma_get(first), 2));
}

static void lma_runWorkers(void (*work)(void))
{
        pthread_t workers[WORKERS];

        for (int index = 0; index < WORKERS; index++)
        {
                workers[index] = lma_spawn(work);
        }
        for (int index = 0; index < WORKERS; index++)
        {
                lma_join(workers[index]);
        }
}

/* Each node's value is one more than that of the node below it. */
static void lma_pushSome(void)
{
        for (int pushed = 0; pushed < PUSHES;)
        {
                lma_gc_ref_t top = lma_get(second);
                int status;

                lma_hold(first,
                         lma_node(top ? lma_viewNode(top)->value + 1 : 1, top));
                OK(pushed % 8 ? LMA_gcSafepoint(thread) :
                                LMA_gcCollectYoung(thread));
                status = LMA_gcCompareExchange(shared, 0, second, first);
                CHECK(status == LMA_OK || status == LMA_EAGAIN);
                if (status == LMA_OK)
                {
                        OK(LMA_gcRootCopyInto(first, second));
                        pushed++;
                }
        }
}

TEST(no_exchange_is_lost_among_threads_and_collections)
{
        OK(LMA_gcRootCreateShared(thread, &shared));
        OK(LMA_gcNewInto(thread, cellType, shared));
        lma_runWorkers(lma_pushSome);
        OK(LMA_gcLoadInto(shared, 0, first));
        CHECK(lma_isChain(lma_get(first), WORKERS * PUSHES));
        EQUAL(lma_survivors(), WORKERS * PUSHES + 1);
}

static void lma_comeAndGo(void)
{
        lma_gc_table_t table = *nodeTable();
        const lma_gc_type_t *type;

        table.name = "registered at once";
        type = lma_register(&table);
        for (int round = 0; round < 40; round++)
        {
                lma_gc_thread_t *inner;

                lma_hold(shared, lma_chain(5));
                OK(LMA_gcForeignBegin(thread));
                OK(LMA_gcThreadAttach(gc, &inner));
                OK(round % 2 ? LMA_gcCompact(inner) : LMA_gcSafepoint(inner));
                OK(LMA_gcThreadDetach(inner));
                OK(LMA_gcForeignEnd(thread));
                OK(LMA_gcRootCopyInto(shared, first));
                CHECK(lma_isChain(lma_get(first), 5));
                CHECK(lma_register(&table) == type);
        }
}

TEST(threads_come_and_go_and_share_a_root_during_pauses)
{
        OK(LMA_gcRootCreateShared(thread, &shared));
        lma_runWorkers(lma_comeAndGo);
        EQUAL(lma_survivors(), 5);
}

TEST(several_markers_scan_the_types_of_c)
{
        config.markers = 4;
        lma_restartUnstressed();
        OK(LMA_gcNewArrayInto(thread, listType, 2000, first));
        for (int index = 0; index < 2000; index++)
        {
                lma_hold(second, lma_chain(100));
                OK(LMA_gcStore(first, AT(index), second));
                lma_node(0, 0);
        }
        EQUAL(lma_survivors(), 200001);
}
