/* Null arguments, empty roots, and the things of another heap. */
#include "harness.h"

#define INVALID(call) FAILS(LMA_EINVAL, call)
#define INVALID_OUT(output, call) CLEARS(output, LMA_EINVAL, call)

TEST(a_null_heap_or_thread_is_invalid)
{
        lma_gc_ref_t node = lma_hold(first, lma_node(1, 0)), key, value;
        lma_gc_range_t range = {NULL, 0};
        lma_gc_range_root_t *rangeRoot;
        const lma_gc_type_t *type;
        lma_gc_thread_t *attached;
        lma_gc_stats_t stats;
        lma_gc_root_t *root;
        lma_gc_mark_t mark;
        lma_size_t count;
        lma_gc_t *heap;
        bool ended;

        INVALID(LMA_gcDestroy(NULL));
        INVALID_OUT(attached, LMA_gcThreadAttach(NULL, &attached));
        INVALID(LMA_gcThreadDetach(NULL));
        INVALID_OUT(heap, LMA_gcThreadHeap(NULL, &heap));
        INVALID_OUT(stats, LMA_gcStats(NULL, sizeof(stats), &stats));
        INVALID(LMA_gcForeignBegin(NULL));
        INVALID(LMA_gcForeignEnd(NULL));
        INVALID(LMA_gcSafepoint(NULL));
        INVALID(LMA_gcCollect(NULL));
        INVALID(LMA_gcCollectYoung(NULL));
        INVALID_OUT(ended, LMA_gcCollectFor(NULL, 1, &ended));
        INVALID(LMA_gcCompact(NULL));
        INVALID(LMA_gcReserve(NULL, 1));
        INVALID(LMA_gcCharge(NULL, 1));
        INVALID(LMA_gcVerify(NULL));
        INVALID_OUT(type, LMA_gcTypeRegister(NULL, nodeTable(), 0, &type));
        INVALID_OUT(type, LMA_gcTypeOf(NULL, node, &type));
        INVALID_OUT(root, LMA_gcRootCreate(NULL, &root));
        INVALID_OUT(root, LMA_gcRootCreateShared(NULL, &root));
        INVALID_OUT(mark, LMA_gcRootMark(NULL, &mark));
        INVALID(LMA_gcRootUnwind(NULL, 0));
        INVALID_OUT(rangeRoot, LMA_gcRangeRegister(NULL, &range, &rangeRoot));
        INVALID(LMA_gcNewInto(NULL, nodeType, first));
        INVALID(LMA_gcNewArrayInto(NULL, listType, 1, first));
        INVALID_OUT(key, LMA_gcAlloc(NULL, nodeType, NULL, &key));
        INVALID_OUT(key, LMA_gcAllocArray(NULL, listType, 1, NULL, &key));
        INVALID(LMA_gcEphemeronNewInto(NULL, first, NULL, first));
        SOIL(value);
        INVALID_OUT(key, LMA_gcEphemeronGet(NULL, node, &key, &value));
        CHECK(IS_ZERO(value));
        INVALID_OUT(count, LMA_gcFinalizersRun(NULL, &count));
}

TEST(a_null_output_is_invalid_and_makes_nothing)
{
        lma_gc_ref_t node = lma_hold(first, lma_node(1, 0)), reference;
        lma_gc_range_t range = {NULL, 0};
        lma_gc_stats_t before;
        lma_gc_borrow_t *borrow;
        lma_gc_ticket_t *ticket;
        lma_size_t size;
        void *address;

        OK(LMA_gcNewArrayInto(thread, bytesType, 1, second));
        OK(LMA_gcEphemeronNewInto(thread, first, second, third));
        before = lma_stats();
        INVALID(LMA_gcCreate(NULL, NULL));
        INVALID(LMA_gcThreadHeap(thread, NULL));
        INVALID(LMA_gcStats(thread, sizeof(before), NULL));
        INVALID(LMA_gcCollectFor(thread, 1, NULL));
        INVALID(LMA_gcTypeRegister(thread, nodeTable(), 0, NULL));
        INVALID(LMA_gcTypeOf(thread, node, NULL));
        INVALID(LMA_gcRootCreate(thread, NULL));
        INVALID(LMA_gcRootCreateShared(thread, NULL));
        INVALID(LMA_gcRootGet(first, NULL));
        INVALID(LMA_gcRootMark(thread, NULL));
        INVALID(LMA_gcRangeRegister(thread, &range, NULL));
        INVALID(LMA_gcAlloc(thread, nodeType, NULL, NULL));
        INVALID(LMA_gcAllocArray(thread, listType, 1, NULL, NULL));
        INVALID_OUT(address, LMA_gcBorrowBegin(first, NULL, &address));
        INVALID_OUT(borrow, LMA_gcBorrowBegin(first, &borrow, NULL));
        INVALID_OUT(size, LMA_gcTicketBegin(second, NULL, &address, &size));
        INVALID_OUT(ticket, LMA_gcTicketBegin(second, &ticket, NULL, &size));
        INVALID_OUT(address,
                    LMA_gcTicketBegin(second, &ticket, &address, NULL));
        INVALID_OUT(reference, LMA_gcEphemeronGet(thread, lma_get(third), NULL,
                                                  &reference));
        INVALID_OUT(reference, LMA_gcEphemeronGet(thread, lma_get(third),
                                                  &reference, NULL));
        EQUAL(lma_stats().live_objects, before.live_objects);
        EQUAL(lma_stats().roots, before.roots);
        EQUAL(lma_stats().loans, 0);

        lma_detach();
        INVALID(LMA_gcThreadAttach(gc, NULL));
        lma_attach();
}

/* Each of these calls needs an object in `root`. */
static void lma_checkHoldsNothing(lma_gc_root_t *root)
{
        lma_gc_borrow_t *borrow;
        lma_gc_ticket_t *ticket;
        lma_size_t size;
        void *address;

        lma_hold(first, lma_node(1, 0));
        INVALID(LMA_gcTypeCheck(root, nodeType));
        INVALID(LMA_gcLoadInto(root, NEXT, first));
        INVALID(LMA_gcStore(root, NEXT, first));
        INVALID(LMA_gcStoreVariant(root, 0, NODE, AS, first));
        INVALID(LMA_gcCompareExchange(root, 0, first, first));
        INVALID(LMA_gcEphemeronNewInto(thread, root, first, first));
        INVALID(LMA_gcFinalizerAdd(root, lma_neverRuns, NULL));
        SOIL(address);
        INVALID_OUT(borrow, LMA_gcBorrowBegin(root, &borrow, &address));
        CHECK(IS_ZERO(address));
        SOIL(address), SOIL(size);
        INVALID_OUT(ticket, LMA_gcTicketBegin(root, &ticket, &address, &size));
        CHECK(IS_ZERO(address) && IS_ZERO(size));
}

TEST(an_empty_root_is_no_owner)
{
        lma_checkHoldsNothing(third);
}

TEST(a_null_root_is_invalid)
{
        lma_gc_ref_t object;

        lma_checkHoldsNothing(NULL);
        OK(LMA_gcNewInto(thread, cellType, second));
        INVALID_OUT(object, LMA_gcRootGet(NULL, &object));
        INVALID(LMA_gcRootSet(NULL, lma_get(first)));
        INVALID(LMA_gcRootCopyInto(NULL, first));
        INVALID(LMA_gcRootCopyInto(first, NULL));
        INVALID(LMA_gcNewInto(thread, nodeType, NULL));
        INVALID(LMA_gcNewArrayInto(thread, listType, 1, NULL));
        INVALID(LMA_gcLoadInto(first, NEXT, NULL));
        INVALID(LMA_gcCompareExchange(second, 0, NULL, first));
        INVALID(LMA_gcUpgradeInto(lma_get(first), NULL));
        INVALID(LMA_gcEphemeronNewInto(thread, first, first, NULL));
        OK(LMA_gcRootDestroy(NULL));
        OK(LMA_gcRangeUnregister(NULL));
}

TEST(other_null_arguments_are_invalid)
{
        lma_gc_range_root_t *rangeRoot;
        const lma_gc_type_t *type;
        lma_gc_ref_t object;
        uint64_t device;
        void *address;

        lma_hold(first, lma_node(1, 0));
        INVALID_OUT(type, LMA_gcTypeRegister(thread, NULL, 0, &type));
        INVALID(LMA_gcTypeCheck(first, NULL));
        INVALID(LMA_gcNewInto(thread, NULL, first));
        INVALID(LMA_gcNewArrayInto(thread, NULL, 1, first));
        INVALID_OUT(object, LMA_gcAlloc(thread, NULL, NULL, &object));
        INVALID_OUT(object, LMA_gcAllocArray(thread, NULL, 1, NULL, &object));
        INVALID_OUT(rangeRoot, LMA_gcRangeRegister(thread, NULL, &rangeRoot));
        INVALID(LMA_gcFinalizerAdd(first, NULL, NULL));
        INVALID_OUT(address, LMA_gcBorrowPayload(NULL, &address));
        INVALID_OUT(device, LMA_gcTicketMap(NULL, &device));
        INVALID(LMA_gcTicketCancel(NULL));
        INVALID(LMA_gcTicketPoll(NULL));
        INVALID(LMA_gcTicketComplete(NULL));
}

/* Every way to an address refuses these. */
static void lma_checkNoAddress(lma_gc_thread_t *self, const lma_gc_type_t *body,
                               lma_gc_ref_t split, const lma_gc_type_t *list,
                               lma_gc_ref_t array)
{
        const void *view;
        void *edit;

        INVALID_OUT(view, LMA_gcView(self, body, split, &view));
        INVALID_OUT(edit, LMA_gcEdit(self, body, split, &edit));
        INVALID_OUT(view, LMA_gcViewPayload(self, body, split, &view));
        INVALID_OUT(edit, LMA_gcEditPayload(self, body, split, &edit));
        INVALID_OUT(view, LMA_gcView(self, list, array, &view));
        INVALID_OUT(view, LMA_gcViewElement(self, list, array, 0, &view));
        INVALID_OUT(edit, LMA_gcEditElement(self, list, array, 0, &edit));
}

TEST(an_address_needs_a_live_object_of_the_type)
{
        lma_gc_ref_t body, list;

        OK(LMA_gcAlloc(thread, bodyType, NULL, &body));
        OK(LMA_gcAllocArray(thread, listType, 1, NULL, &list));
        lma_checkNoAddress(NULL, bodyType, body, listType, list);
        lma_checkNoAddress(thread, NULL, body, NULL, list);
        lma_checkNoAddress(thread, bodyType, 0, listType, 0);
        lma_checkNoAddress(thread, bodyType, list, listType, body);
        lma_checkNoAddress(thread, nodeType, body, bytesType, list);
        lma_checkNoAddress(thread, bodyType, UINT64_MAX, listType, 1);
        INVALID(LMA_gcView(thread, bodyType, body, NULL));
        INVALID(LMA_gcEdit(thread, bodyType, body, NULL));
        INVALID(LMA_gcViewPayload(thread, bodyType, body, NULL));
        INVALID(LMA_gcEditPayload(thread, bodyType, body, NULL));
        INVALID(LMA_gcViewElement(thread, listType, list, 0, NULL));
        INVALID(LMA_gcEditElement(thread, listType, list, 0, NULL));
        EQUAL(lma_survivors(), 0);
        lma_checkNoAddress(thread, bodyType, body, listType, list);
}

TEST(the_roots_types_and_threads_of_another_heap_are_refused)
{
        const lma_gc_type_t *itsNode, *itsList, *itsBody;
        lma_gc_ref_t object, body, list;
        lma_gc_thread_t *itsThread;
        lma_gc_root_t *itsRoot;
        lma_gc_t *other;

        OK(LMA_gcCreate(&config, &other));
        OK(LMA_gcThreadAttach(other, &itsThread));
        OK(LMA_gcTypeRegister(itsThread, nodeTable(), 0, &itsNode));
        OK(LMA_gcTypeRegister(itsThread, listTable(), 0, &itsList));
        OK(LMA_gcTypeRegister(itsThread, bodyTable(), 0, &itsBody));
        OK(LMA_gcRootCreate(itsThread, &itsRoot));
        OK(LMA_gcNewInto(thread, nodeType, first));
        OK(LMA_gcNewInto(thread, cellType, second));
        OK(LMA_gcNewInto(thread, valueType, third));

        /* A root knows its heap, whether it holds an object or not. */
        for (int round = 0; round < 2; round++)
        {
                object = lma_get(itsRoot);
                INVALID(LMA_gcNewInto(thread, nodeType, itsRoot));
                INVALID(LMA_gcNewArrayInto(thread, listType, 1, itsRoot));
                INVALID(LMA_gcRootCopyInto(first, itsRoot));
                INVALID(LMA_gcRootCopyInto(itsRoot, first));
                INVALID(LMA_gcLoadInto(first, NEXT, itsRoot));
                INVALID(LMA_gcLoadInto(itsRoot, NEXT, first));
                INVALID(LMA_gcStore(first, ANY, itsRoot));
                INVALID(LMA_gcStoreVariant(third, 0, PAIR, AS, itsRoot));
                INVALID(LMA_gcCompareExchange(second, 0, itsRoot, first));
                INVALID(LMA_gcCompareExchange(second, 0, first, itsRoot));
                INVALID(LMA_gcEphemeronNewInto(thread, itsRoot, NULL, first));
                INVALID(LMA_gcEphemeronNewInto(thread, first, itsRoot, first));
                INVALID(LMA_gcEphemeronNewInto(thread, first, NULL, itsRoot));
                INVALID(LMA_gcTypeCheck(itsRoot, nodeType));
                EQUAL(lma_get(itsRoot), object);
                OK(LMA_gcNewInto(itsThread, itsNode, itsRoot));
        }
        INVALID(LMA_gcNewInto(thread, itsNode, first));
        INVALID(LMA_gcNewInto(itsThread, nodeType, first));
        INVALID(LMA_gcNewArrayInto(thread, itsList, 1, first));
        INVALID_OUT(object, LMA_gcAlloc(thread, itsNode, NULL, &object));
        INVALID_OUT(list, LMA_gcAllocArray(thread, itsList, 1, NULL, &list));
        INVALID(LMA_gcTypeCheck(first, itsNode));
        OK(LMA_gcAlloc(thread, bodyType, NULL, &body));
        OK(LMA_gcAllocArray(thread, listType, 1, NULL, &list));
        lma_checkNoAddress(thread, itsBody, body, itsList, list);
        lma_checkNoAddress(itsThread, bodyType, body, listType, list);
        CHECK(IS_ZERO(*lma_viewNode(lma_get(first))));

        OK(LMA_gcThreadDetach(itsThread));
        OK(LMA_gcDestroy(other));
}
