/* Weak slots, ephemerons and finalizers. */
#include "harness.h"

TEST(a_weak_slot_gives_null_once_its_target_has_died)
{
        lma_gc_ref_t target = lma_hold(second, lma_node(2, 0));

        lma_hold(first, lma_node(1, 0));
        OK(LMA_gcStore(first, WEAK_SLOT, second));
        EQUAL(lma_survivors(), 2);
        OK(LMA_gcLoadInto(first, WEAK_SLOT, third));
        EQUAL(lma_get(third), target);
        lma_hold(second, lma_hold(third, lma_get(first)));
        EQUAL(lma_survivors(), 1);
        OK(LMA_gcLoadInto(first, WEAK_SLOT, third));
        EQUAL(lma_get(third), LMA_GC_NULL_REF);
}

/* Drops a chain that a weak slot leads to, and loads that after some slices. */
static bool lma_rescueAfter(int slices)
{
        bool ended = false;

        lma_hold(first, lma_node(0, lma_chain(30)));
        lma_hold(second, lma_chain(3));
        OK(LMA_gcStore(first, WEAK_SLOT, second));
        OK(LMA_gcCollect(thread));
        lma_hold(second, LMA_GC_NULL_REF);
        while (slices-- > 0 && !ended)
        {
                ended = lma_slice();
        }
        OK(LMA_gcLoadInto(first, WEAK_SLOT, second));
        while (!ended)
        {
                ended = lma_slice();
        }
        return lma_get(second) != LMA_GC_NULL_REF;
}

TEST(a_weak_load_between_any_two_slices_saves_all_or_gives_null)
{
        int slices = 0;

        lma_restartUnstressed();
        for (; lma_rescueAfter(slices); slices++)
        {
                CHECK(lma_isChain(lma_get(second), 3));
        }
        CHECK(slices > 1);
}

TEST(an_upgrade_gives_a_root_or_null)
{
        lma_gc_ref_t dead[] = {lma_stale(), LMA_GC_NULL_REF, UINT64_MAX};
        lma_gc_ref_t weak = lma_chain(2);

        for (size_t index = 0; index < COUNT(dead); index++)
        {
                OK(LMA_gcUpgradeInto(weak, first));
                EQUAL(lma_survivors(), 2);
                OK(LMA_gcUpgradeInto(dead[index], first));
                EQUAL(lma_get(first), LMA_GC_NULL_REF);
        }
}

TEST(an_ephemeron_holds_its_value_while_its_key_lives)
{
        lma_gc_ref_t key = lma_hold(first, lma_node(1, 0)), gotKey, gotValue;
        lma_gc_ref_t value = lma_hold(second, lma_node(2, key));

        OK(LMA_gcEphemeronNewInto(thread, first, second, second));
        EQUAL(lma_survivors(), 3);
        OK(LMA_gcEphemeronGet(thread, lma_get(second), &gotKey, &gotValue));
        CHECK(gotKey == key && gotValue == value);
        lma_hold(first, LMA_GC_NULL_REF);
        EQUAL(lma_survivors(), 1);
        OK(LMA_gcEphemeronGet(thread, lma_get(second), &gotKey, &gotValue));
        CHECK(gotKey == LMA_GC_NULL_REF && gotValue == LMA_GC_NULL_REF);
}

TEST(an_ephemeron_needs_no_value_and_has_no_table)
{
        lma_gc_ref_t node = lma_hold(first, lma_node(1, 0)), key, value;
        const lma_gc_type_t *type;
        lma_gc_borrow_t *borrow;
        void *address;

        OK(LMA_gcEphemeronNewInto(thread, first, NULL, second));
        OK(LMA_gcEphemeronGet(thread, lma_get(second), &key, &value));
        CHECK(key == node && value == LMA_GC_NULL_REF);
        CLEARS(key, LMA_EINVAL, LMA_gcEphemeronGet(thread, node, &key, &value));
        CLEARS(key, LMA_EINVAL, LMA_gcEphemeronGet(thread, 0, &key, &value));
        CLEARS(type, LMA_ENOTSUP, LMA_gcTypeOf(thread, lma_get(second), &type));
        FAILS(LMA_ENOTSUP, LMA_gcStore(second, 0, first));
        CLEARS(borrow, LMA_ENOTSUP,
               LMA_gcBorrowBegin(second, &borrow, &address));
        OK(LMA_gcStore(first, ANY, second));
}

static void lma_countChain(lma_gc_thread_t *self, lma_gc_ref_t object,
                           void *calls)
{
        CHECK(self == thread && lma_isChain(object, 3));
        ++*(int *)calls;
}

/* Queues a finalizer for a chain of three, and gives that. */
static lma_gc_ref_t lma_queue(lma_gc_finalizer_t finalizer, void *context)
{
        lma_gc_ref_t ret = lma_hold(first, lma_chain(3));

        OK(LMA_gcFinalizerAdd(first, finalizer, context));
        OK(LMA_gcCollect(thread));
        EQUAL(lma_stats().watching_finalizers, 1);
        lma_hold(first, LMA_GC_NULL_REF);
        OK(LMA_gcCollect(thread));
        return ret;
}

static lma_size_t lma_runFinalizers(void)
{
        lma_size_t ret;

        OK(LMA_gcFinalizersRun(thread, &ret));
        return ret;
}

TEST(a_finalizer_runs_once_on_request_and_reads_the_dead)
{
        int calls = 0;
        lma_gc_ref_t dead = lma_queue(lma_countChain, &calls);
        const void *view;

        OK(LMA_gcCompact(thread));
        EQUAL(lma_stats().queued_finalizers, 1);
        CLEARS(view, LMA_EINVAL, LMA_gcView(thread, nodeType, dead, &view));
        EQUAL(calls, 0);
        EQUAL(lma_runFinalizers(), 1);
        CLEARS(view, LMA_EINVAL, LMA_gcView(thread, nodeType, dead, &view));
        EQUAL(lma_survivors(), 0);
        EQUAL(lma_runFinalizers(), 0);
        EQUAL(calls, 1);
}

TEST(destroying_a_heap_runs_no_finalizer)
{
        int calls = 0;

        lma_queue(lma_countChain, &calls);
        lma_hold(first, lma_chain(3));
        OK(LMA_gcFinalizerAdd(first, lma_countChain, &calls));
        lma_restart();
        EQUAL(calls, 0);
}

static void lma_tryToRevive(lma_gc_thread_t *self, lma_gc_ref_t object,
                            void *context)
{
        node_t holder = {.next = lma_viewNode(object)->next};
        lma_gc_ref_t made;
        void *edit;

        (void)context;
        FAILS(LMA_EINVAL, LMA_gcRootSet(first, object));
        FAILS(LMA_EINVAL, LMA_gcRootSet(first, holder.next));
        CLEARS(edit, LMA_EINVAL, LMA_gcEdit(self, nodeType, object, &edit));
        CLEARS(made, LMA_EINVAL, LMA_gcAlloc(self, nodeType, &holder, &made));
        OK(LMA_gcUpgradeInto(object, first));
        EQUAL(lma_get(first), LMA_GC_NULL_REF);
}

TEST(a_finalizer_can_neither_change_nor_root_the_dead)
{
        lma_queue(lma_tryToRevive, NULL);
        EQUAL(lma_runFinalizers(), 1);
        EQUAL(lma_survivors(), 0);
}

TEST(a_range_does_not_keep_the_dead)
{
        int calls = 0;
        lma_gc_ref_t dead = lma_queue(lma_countChain, &calls);
        lma_gc_range_t range = {&dead, 1};
        lma_gc_range_root_t *root;

        OK(LMA_gcRangeRegister(thread, &range, &root));
        EQUAL(lma_runFinalizers(), 1);
        EQUAL(lma_survivors(), 0);
        OK(LMA_gcRangeUnregister(root));
}

static void lma_tryToCollect(lma_gc_thread_t *self, lma_gc_ref_t object,
                             void *context)
{
        lma_gc_ref_t unrooted = lma_node(0, 0);
        bool ended;

        (void)context;
        OK(LMA_gcSafepoint(self));
        OK(LMA_gcNewInto(self, nodeType, second));
        OK(LMA_gcEphemeronNewInto(self, second, NULL, third));
        FAILS(LMA_EBUSY, LMA_gcCollect(self));
        FAILS(LMA_EBUSY, LMA_gcCollectYoung(self));
        CLEARS(ended, LMA_EBUSY, LMA_gcCollectFor(self, 1, &ended));
        FAILS(LMA_EBUSY, LMA_gcCompact(self));
        FAILS(LMA_EBUSY, LMA_gcVerify(self));
        FAILS(LMA_EBUSY, LMA_gcForeignBegin(self));
        FAILS(LMA_EBUSY, LMA_gcThreadDetach(self));
        FAILS(LMA_EBUSY, LMA_gcDestroy(gc));
        CHECK(lma_isAlive(unrooted) && lma_isChain(object, 3));
}

TEST(a_finalizer_can_allocate_but_not_collect_or_leave)
{
        lma_queue(lma_tryToCollect, NULL);
        EQUAL(lma_runFinalizers(), 1);
        EQUAL(lma_survivors(), 2);
}

static void lma_runTheOthers(lma_gc_thread_t *self, lma_gc_ref_t object,
                             void *calls)
{
        int status = LMA_gcFinalizersRun(self, NULL);

        CHECK(status == LMA_OK || status == LMA_EBUSY);
        FAILS(LMA_EBUSY, LMA_gcCollect(self));
        lma_countChain(self, object, calls);
}

TEST(a_finalizer_that_runs_finalizers_is_still_one_afterwards)
{
        int calls = 0;

        lma_queue(lma_runTheOthers, &calls);
        lma_queue(lma_runTheOthers, &calls);
        lma_runFinalizers();
        EQUAL(calls, 2);
}

static void lma_readEachPart(lma_gc_thread_t *self, lma_gc_ref_t object,
                             void *context)
{
        const value_t *value = lma_view(valueType, object);
        const lma_gc_type_t *type;
        const void *part;

        (void)context;
        OK(LMA_gcViewPayload(self, bodyType, value->as.pair[0], &part));
        OK(LMA_gcViewElement(self, listType, value->as.pair[1], 1, &part));
        OK(LMA_gcTypeOf(self, value->as.pair[0], &type));
        CHECK(type == bodyType);
}

TEST(a_finalizer_views_payloads_elements_and_types)
{
        value_t value = {.tag = PAIR};
        lma_gc_ref_t made;

        OK(LMA_gcAlloc(thread, bodyType, NULL, &value.as.pair[0]));
        OK(LMA_gcAllocArray(thread, listType, 2, NULL, &value.as.pair[1]));
        OK(LMA_gcAlloc(thread, valueType, &value, &made));
        lma_hold(first, made);
        OK(LMA_gcFinalizerAdd(first, lma_readEachPart, NULL));
        lma_hold(first, LMA_GC_NULL_REF);
        OK(LMA_gcCollect(thread));
        EQUAL(lma_runFinalizers(), 1);
}

static void lma_makeRoots(lma_gc_thread_t *self, lma_gc_ref_t object,
                          void *context)
{
        lma_gc_root_t *own, *shared;

        (void)object, (void)context;
        OK(LMA_gcRootCreate(self, &own));
        OK(LMA_gcRootCreateShared(self, &shared));
        lma_hold(own, lma_chain(1));
        lma_hold(shared, lma_chain(2));
}

TEST(only_the_shared_roots_that_a_finalizer_makes_outlast_it)
{
        lma_queue(lma_makeRoots, NULL);
        EQUAL(lma_runFinalizers(), 1);
        EQUAL(lma_survivors(), 2);
}
