/* Ports, limits, and running out of memory. */
#include "harness.h"

#define QUOTA (1 << 20)

/* A port that keeps accounts, and refuses the requests in a span. */
static struct Accounts
{
        size_t bytes;
        size_t requests;
        size_t refuseFrom;
        size_t refuseUntil;
} accounts;

/* It lies before each region, to check what comes back. */
typedef struct Label
{
        _Alignas(64) size_t size;
        size_t alignment;
} label_t;

static void *lma_acquire(void *context, lma_size_t size, lma_size_t alignment)
{
        size_t request = accounts.requests++;
        void *block;
        label_t *label;

        CHECK(context == &accounts && size > 0 && alignment <= 64);
        if (request >= accounts.refuseFrom && request < accounts.refuseUntil)
                return NULL;
        EQUAL(posix_memalign(&block, 64, sizeof(label_t) + size), 0);
        label = block;
        *label = (label_t){size, alignment};
        accounts.bytes += size;
        return memset(label + 1, 0xcd, size);
}

static void lma_release(void *context, void *region, lma_size_t size,
                        lma_size_t alignment)
{
        label_t *label = (label_t *)region - 1;

        CHECK(context == &accounts);
        CHECK(label->size == size && label->alignment == alignment);
        accounts.bytes -= size;
        free(label);
}

static const lma_gc_port_t port = {&accounts, lma_acquire, lma_release, NULL};

static void lma_restartOnPort(void)
{
        EQUAL(accounts.bytes, 0);
        accounts = (struct Accounts){0};
        config.port = &port;
        lma_restart();
}

/* The call may fail for want of memory once, and must then succeed. */
#define RETRIED(call) \
        OK((status = (call)) == LMA_ENOMEM ? (failures++, (call)) : status)

static int status, failures;

/* The whole life of a heap, with each call that needs memory. */
static void lma_liveALife(void)
{
        lma_gc_ref_t node, words[1] = {0};
        lma_gc_range_t range = {words, 1};
        const lma_gc_type_t *nodes, *list, *bytes;
        lma_gc_root_t *own, *shared;
        lma_gc_range_root_t *rangeRoot;
        lma_gc_thread_t *self;
        lma_gc_borrow_t *borrow;
        lma_gc_ticket_t *ticket;
        lma_gc_stats_t stats;
        lma_gc_t *heap;
        lma_size_t size;
        void *address;

        RETRIED(LMA_gcCreate(&config, &heap));
        RETRIED(LMA_gcThreadAttach(heap, &self));
        RETRIED(LMA_gcTypeRegister(self, listTable(), 0, &list));
        RETRIED(LMA_gcTypeRegister(self, nodeTable(), LMA_GC_TYPE_RELOCATABLE,
                                   &nodes));
        RETRIED(LMA_gcTypeRegister(self, bytesTable(), 0, &bytes));
        RETRIED(LMA_gcRootCreate(self, &own));
        RETRIED(LMA_gcRootCreateShared(self, &shared));
        RETRIED(LMA_gcRangeRegister(self, &range, &rangeRoot));
        for (int count = 0; count < 3000; count++)
        {
                RETRIED(LMA_gcAlloc(self, nodes, NULL, &node));
        }
        words[0] = node;
        RETRIED(LMA_gcNewArrayInto(self, list, 20000, shared));
        RETRIED(LMA_gcNewInto(self, nodes, own));
        OK(LMA_gcStore(shared, AT(19999), own));
        RETRIED(LMA_gcFinalizerAdd(own, lma_neverRuns, NULL));
        RETRIED(LMA_gcBorrowBegin(shared, &borrow, &address));
        RETRIED(LMA_gcEphemeronNewInto(self, own, shared, own));
        RETRIED(LMA_gcAllocArray(self, bytes, 10, NULL, &node));
        lma_hold(own, node);
        RETRIED(LMA_gcTicketBegin(own, &ticket, &address, &size));
        OK(LMA_gcCompact(self));
        OK(LMA_gcVerify(self));

        OK(LMA_gcStats(self, sizeof(stats), &stats));
        CHECK(stats.live_objects == 4 && stats.watching_finalizers == 1);
        CHECK(stats.roots == 3 && stats.loans == 2);
        EQUAL(stats.object_bytes + stats.metadata_bytes + stats.reserve_bytes,
              accounts.bytes);
        LMA_gcBorrowEnd(borrow);
        OK(LMA_gcTicketComplete(ticket));
        OK(LMA_gcThreadDetach(self));
        OK(LMA_gcDestroy(heap));
        EQUAL(accounts.bytes, 0);
}

TEST(a_port_gets_back_all_that_the_statistics_count)
{
        config.port = &port;
        accounts = (struct Accounts){0};
        lma_liveALife();
        CHECK(accounts.requests > 0);
        EQUAL(failures, 0);
}

TEST(each_refused_request_fails_at_most_one_call_and_leaks_nothing)
{
        size_t refused = 0;

        config.port = &port;
        failures = 0;
        do
        {
                accounts = (struct Accounts){0, 0, refused, refused + 1};
                lma_liveALife();
        } while (accounts.requests > refused++);
        CHECK(failures > 0);
}

/* Makes the call until it fails, which must be for want of memory. */
#define EXHAUST(output, call) \
        do \
        { \
                while ((call) == LMA_OK) \
                { \
                } \
                CLEARS(output, LMA_ENOMEM, call); \
        } while (0)

static void *lma_attachInVain(void *unused)
{
        lma_gc_thread_t *self;

        CLEARS(self, LMA_ENOMEM, LMA_gcThreadAttach(gc, &self));
        return unused;
}

TEST(without_memory_calls_fail_cleanly_and_collection_works)
{
        static const lma_gc_range_t range = {NULL, 0};
        lma_gc_table_t table = *nodeTable();
        lma_gc_range_root_t *rangeRoot;
        const lma_gc_type_t *type;
        lma_gc_ref_t object;
        lma_gc_root_t *root;

        lma_restartOnPort();
        lma_hold(first, lma_chain(1000));
        accounts.refuseUntil = SIZE_MAX;
        EXHAUST(object, LMA_gcAlloc(thread, nodeType, NULL, &object));
        EXHAUST(object, LMA_gcAllocArray(thread, listType, 9, NULL, &object));
        EXHAUST(root, LMA_gcRootCreate(thread, &root));
        EXHAUST(root, LMA_gcRootCreateShared(thread, &root));
        EXHAUST(rangeRoot, LMA_gcRangeRegister(thread, &range, &rangeRoot));
        while (LMA_gcFinalizerAdd(first, lma_neverRuns, NULL) == LMA_OK)
        {
        }
        FAILS(LMA_ENOMEM, LMA_gcFinalizerAdd(first, lma_neverRuns, NULL));
        table.name = "one too many";
        CLEARS(type, LMA_ENOMEM, LMA_gcTypeRegister(thread, &table, 0, &type));
        lma_onUnattachedThread(lma_attachInVain, NULL);
        FAILS(LMA_ENOMEM, LMA_gcNewArrayInto(thread, listType, QUOTA, first));
        OK(LMA_gcCompact(thread));
        EQUAL(lma_survivors(), 1000);
        CHECK(lma_isChain(lma_get(first), 1000));
}

TEST(a_borrow_without_memory_clears_both_outputs_and_ends_without_any)
{
        static lma_gc_borrow_t *borrows[100000];
        size_t count = 1, requests;
        lma_gc_ticket_t *ticket;
        lma_size_t size;
        void *address;

        lma_restartOnPort();
        OK(LMA_gcNewArrayInto(thread, bytesType, 1, first));
        OK(LMA_gcBorrowBegin(first, &borrows[0], &address));
        accounts.refuseUntil = SIZE_MAX;
        while (LMA_gcBorrowBegin(first, &borrows[count], &address) == LMA_OK)
        {
                CHECK(++count < COUNT(borrows));
        }
        SOIL(address);
        CLEARS(borrows[count], LMA_ENOMEM,
               LMA_gcBorrowBegin(first, &borrows[count], &address));
        CHECK(address == NULL);
        CLEARS(ticket, LMA_ENOMEM,
               LMA_gcTicketBegin(first, &ticket, &address, &size));
        requests = accounts.requests;
        while (count > 0)
        {
                LMA_gcBorrowEnd(borrows[--count]);
        }
        EQUAL(accounts.requests, requests);
        EQUAL(lma_stats().loans, 0);
}

TEST(new_into_collects_before_it_gives_up_and_alloc_does_not)
{
        node_t node = {0};
        lma_gc_ref_t made;

        config.quota = QUOTA;
        config.flags = 0;
        lma_restartOnPort();
        while (LMA_gcAlloc(thread, nodeType, &node, &made) == LMA_OK)
        {
                node.next = made;
        }
        EQUAL(lma_stats().collections, 0);
        CHECK(accounts.bytes <= QUOTA && accounts.bytes > QUOTA / 2);

        /* The destination alone holds all that fills the heap. */
        lma_hold(first, node.next);
        FAILS(LMA_ENOMEM, LMA_gcNewInto(thread, nodeType, first));
        FAILS(LMA_ENOMEM, LMA_gcNewArrayInto(thread, listType, 9999, first));
        FAILS(LMA_ENOMEM, LMA_gcReserve(thread, QUOTA / 2));
        EQUAL(lma_stats().freed_objects, 0);

        /* The garbage is old by now, so only a full collection finds it. */
        lma_hold(first, LMA_GC_NULL_REF);
        OK(LMA_gcNewInto(thread, nodeType, first));
        for (int round = 0; round < 20; round++)
        {
                OK(LMA_gcNewArrayInto(thread, bytesType, QUOTA / 4, first));
                OK(LMA_gcCollectYoung(thread));
        }
}

TEST(an_ephemeron_without_room_leaves_its_destination)
{
        config.quota = QUOTA / 8;
        lma_restartUnstressed();
        lma_hold(first, lma_node(1, 0));
        while (LMA_gcEphemeronNewInto(thread, first, second, second) == LMA_OK)
        {
        }
        FAILS(LMA_ENOMEM,
              LMA_gcEphemeronNewInto(thread, first, second, second));
        lma_hold(second, LMA_GC_NULL_REF);
        OK(LMA_gcEphemeronNewInto(thread, first, second, second));
}

TEST(new_into_alone_keeps_garbage_within_bounds)
{
        lma_restartUnstressed();
        for (int count = 0; count < 400000; count++)
        {
                OK(LMA_gcNewInto(thread, bodyType, first));
        }
        CHECK(lma_stats().live_objects < 200000);
}

TEST(a_charge_makes_a_collection_due)
{
        uint64_t before = lma_stats().collections;

        OK(LMA_gcCharge(thread, 1 << 30));
        EQUAL(lma_stats().buffer_bytes, 1 << 30);
        OK(LMA_gcSafepoint(thread));
        while (lma_stats().collections == before &&
               config.mode == LMA_GC_MODE_INCREMENTAL)
        {
                OK(LMA_gcCharge(thread, 1 << 30));
                OK(LMA_gcSafepoint(thread));
        }
        EQUAL(lma_stats().collections, before + 1);
}

TEST(a_charge_outlasts_young_collections)
{
        uint64_t young;

        OK(LMA_gcCollect(thread));
        OK(LMA_gcCharge(thread, 1000));
        young = lma_stats().young_collections;
        OK(LMA_gcCollectYoung(thread));
        young = lma_stats().young_collections - young;
        EQUAL(lma_stats().buffer_bytes, young ? 1000 : 0);
        OK(LMA_gcCollect(thread));
        EQUAL(lma_stats().buffer_bytes, 0);
}

TEST(only_reserve_enforces_the_soft_limit)
{
        config.soft_limit = QUOTA;
        lma_restart();
        OK(LMA_gcNewArrayInto(thread, bytesType, 2 * QUOTA, first));
        FAILS(LMA_ENOMEM, LMA_gcReserve(thread, 1));
        lma_hold(first, LMA_GC_NULL_REF);
        OK(LMA_gcReserve(thread, QUOTA / 2));
        FAILS(LMA_ENOMEM, LMA_gcReserve(thread, SIZE_MAX));
}

TEST(new_into_moves_objects_for_room_only_if_that_is_automatic)
{
        lma_gc_ref_t made;

        config.quota = 4 * QUOTA;
        for (uint32_t choice = 0; choice <= LMA_GC_EVACUATION_NEVER; choice++)
        {
                bool mayMove = choice == LMA_GC_EVACUATION_AUTOMATIC;

                config.evacuation = choice;
                lma_restartUnstressed();
                for (int count = 0; count < 90000; count++)
                {
                        made = lma_node(0, lma_get(first));
                        if (count % 100 == 0)
                                lma_hold(first, made);
                }
                EQUAL(LMA_gcNewArrayInto(thread, bytesType, 2 * QUOTA, second),
                      mayMove ? LMA_OK : LMA_ENOMEM);
                EQUAL(lma_stats().moved_objects > 0, mayMove);
        }
}

static void *lma_acquireAskew(void *context, lma_size_t size,
                              lma_size_t alignment)
{
        return (char *)lma_acquire(context, size + 8, alignment) + 8;
}

static void lma_releaseAskew(void *context, void *region, lma_size_t size,
                             lma_size_t alignment)
{
        lma_release(context, (char *)region - 8, size + 8, alignment);
}

TEST(a_misaligned_region_is_given_back)
{
        lma_gc_port_t askew = {&accounts, lma_acquireAskew, lma_releaseAskew,
                               NULL};
        lma_gc_t *heap;

        config.port = &askew;
        CLEARS(heap, LMA_ENOMEM, LMA_gcCreate(&config, &heap));
        CHECK(accounts.requests > 0 && accounts.bytes == 0);
}
