/* Making and destroying heaps, statistics, and texts. */
#include "harness.h"

/* Creation refuses the defaults with that one member changed. */
#define REFUSES(status, member, value) \
        (wrong = (lma_gc_config_t)LMA_GC_CONFIG_INIT, wrong.member = (value), \
         CLEARS(heap, status, LMA_gcCreate(&wrong, &heap)))

TEST(a_null_config_means_the_defaults)
{
        lma_gc_thread_t *attached;
        lma_gc_t *heap, *found;

        OK(LMA_gcCreate(NULL, &heap));
        OK(LMA_gcThreadAttach(heap, &attached));
        OK(LMA_gcThreadHeap(attached, &found));
        CHECK(found == heap && heap != gc);
        OK(LMA_gcThreadDetach(attached));
        OK(LMA_gcDestroy(heap));
}

TEST(a_thread_leaves_its_heaps_in_any_order)
{
        lma_gc_thread_t *attached, *gone = thread;
        lma_gc_t *heap;

        OK(LMA_gcCreate(&config, &heap));
        OK(LMA_gcThreadAttach(heap, &attached));
        lma_detach();
        FAILS(LMA_EPERM, LMA_gcThreadDetach(gone));
        OK(LMA_gcCollect(attached));
        lma_attach();
        OK(LMA_gcThreadDetach(attached));
        OK(LMA_gcDestroy(heap));
}

TEST(a_config_that_cannot_be_honoured_is_refused)
{
        const lma_gc_device_t noDevice = {NULL, NULL, NULL};
        const lma_gc_port_t noPort = {NULL, NULL, NULL, NULL};
        lma_gc_config_t wrong;
        lma_gc_t *heap;

        REFUSES(LMA_ENOTSUP, mode, 3);
        REFUSES(LMA_ENOTSUP, evacuation, 3);
        REFUSES(LMA_ENOTSUP, flags, 2);
        REFUSES(LMA_EINVAL, size, 0);
        REFUSES(LMA_ENOTSUP, reserved, 1);
        REFUSES(LMA_EINVAL, port, &noPort);
        REFUSES(LMA_EINVAL, device, &noDevice);
        REFUSES(LMA_ENOMEM, quota, 1);
        wrong.quota = 0;
        wrong.generation_bits = 31;
        EQUAL(LMA_gcCreate(&wrong, &heap), LMA_EINVAL);
}

TEST(the_largest_settings_work)
{
        config.markers = UINT32_MAX;
        config.generation_bits = 30;
        config.pause_ns = config.handshake_timeout_ns = UINT64_MAX;
        config.quota = config.soft_limit = config.fixed_pacing = SIZE_MAX;
        lma_restart();
        lma_hold(first, lma_chain(10));
        OK(LMA_gcNewInto(thread, nodeType, second));
        EQUAL(lma_survivors(), 11);
}

TEST(destroy_is_busy_while_a_thread_borrow_or_ticket_remains)
{
        lma_gc_borrow_t *borrow;
        lma_gc_ticket_t *ticket;
        lma_size_t size;
        void *node, *bytes;

        FAILS(LMA_EBUSY, LMA_gcDestroy(gc));
        OK(LMA_gcForeignBegin(thread));
        FAILS(LMA_EBUSY, LMA_gcDestroy(gc));
        OK(LMA_gcForeignEnd(thread));

        lma_hold(first, lma_node(7, 0));
        OK(LMA_gcBorrowBegin(first, &borrow, &node));
        lma_detach();
        FAILS(LMA_EBUSY, LMA_gcDestroy(gc));
        EQUAL(((node_t *)node)->value, 7);
        LMA_gcBorrowEnd(borrow);

        lma_attach();
        OK(LMA_gcNewArrayInto(thread, bytesType, 4, first));
        OK(LMA_gcTicketBegin(first, &ticket, &bytes, &size));
        lma_detach();
        OK(LMA_gcTicketCancel(ticket));
        FAILS(LMA_EBUSY, LMA_gcDestroy(gc));
        OK(LMA_gcTicketComplete(ticket));
        lma_attach();
}

TEST(a_refused_destroy_leaves_shared_roots_and_types)
{
        const lma_gc_type_t *type = nodeType;
        lma_gc_borrow_t *borrow;
        lma_gc_root_t *shared;
        void *address;

        OK(LMA_gcRootCreateShared(thread, &shared));
        lma_hold(shared, lma_chain(3));
        OK(LMA_gcBorrowBegin(shared, &borrow, &address));
        lma_detach();
        FAILS(LMA_EBUSY, LMA_gcDestroy(gc));
        LMA_gcBorrowEnd(borrow);
        lma_attach();
        CHECK(nodeType == type);
        EQUAL(lma_survivors(), 3);
}

TEST(stats_fill_no_more_than_the_size)
{
        struct
        {
                lma_gc_stats_t stats;
                uint64_t later;
        } out;

        lma_hold(first, lma_chain(3));
        memset(&out, 0xff, sizeof(out));
        OK(LMA_gcStats(thread, sizeof(uint64_t), &out.stats));
        EQUAL(out.stats.live_objects, 3);
        EQUAL(out.stats.freed_objects, UINT64_MAX);
        OK(LMA_gcStats(thread, sizeof(out), &out.stats));
        EQUAL(out.stats.roots, 3);
        EQUAL(out.later, 0);
}

TEST(stats_count_collections_by_kind)
{
        lma_restartUnstressed();
        OK(LMA_gcCollect(thread));
        OK(LMA_gcCollectYoung(thread));
        EQUAL(lma_stats().collections, 2);
        EQUAL(lma_stats().young_collections, 1);
}

TEST(fixed_pacing_makes_a_safepoint_collect)
{
        config.fixed_pacing = 1 << 20;
        config.pause_ns = UINT64_MAX;
        lma_restartUnstressed();
        lma_chain(10);
        OK(LMA_gcSafepoint(thread));
        EQUAL(lma_stats().live_objects, 10);
        lma_chain(50000);
        OK(LMA_gcSafepoint(thread));
        EQUAL(lma_stats().live_objects, 0);
}

TEST(each_status_has_a_text_of_its_own)
{
        /* 1 stands for those that are unknown. */
        for (int status = LMA_EPERM; status <= 1; status++)
        {
                CHECK(*LMA_statusText(status) != '\0');
                for (int other = LMA_EPERM; other < status; other++)
                {
                        CHECK(strcmp(LMA_statusText(status),
                                     LMA_statusText(other)) != 0);
                }
        }
        CHECK(strcmp(LMA_statusText(INT32_MIN), LMA_statusText(1)) == 0);
}

static void *lma_failAfresh(void *unused)
{
        CHECK(*LMA_errorText() == '\0');
        EQUAL(LMA_gcCollect(NULL), LMA_EINVAL);
        return unused;
}

TEST(a_reason_belongs_to_its_thread_and_outlasts_successes)
{
        lma_hold(first, lma_node(1, 0));
        EQUAL(LMA_gcTypeCheck(first, valueType), LMA_EINVAL);
        lma_onUnattachedThread(lma_failAfresh, NULL);
        OK(LMA_gcCollect(thread));
        CHECK(strstr(LMA_errorText(), "value_t") != NULL);
}
