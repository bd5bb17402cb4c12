/* Roots, ranges, and their unwinding after a longjmp. */
#include "harness.h"

#include <setjmp.h>

static lma_gc_root_t *lma_rootOfNewNode(uint64_t value)
{
        lma_gc_root_t *ret;

        OK(LMA_gcRootCreate(thread, &ret));
        EQUAL(lma_get(ret), LMA_GC_NULL_REF);
        lma_hold(ret, lma_node(value, 0));
        return ret;
}

static lma_gc_mark_t lma_mark(void)
{
        lma_gc_mark_t ret;

        OK(LMA_gcRootMark(thread, &ret));
        return ret;
}

TEST(roots_end_one_by_one_in_any_order)
{
        lma_gc_root_t *roots[3000];

        for (size_t index = 0; index < COUNT(roots); index++)
        {
                roots[index] = lma_rootOfNewNode(index);
        }
        for (size_t step = 0; step < COUNT(roots); step++)
        {
                size_t index = step * 1009 % COUNT(roots);

                if (step % 500 == 0)
                        EQUAL(lma_survivors(), COUNT(roots) - step);
                EQUAL(lma_viewNode(lma_get(roots[index]))->value, index);
                OK(LMA_gcRootDestroy(roots[index]));
        }
        EQUAL(lma_survivors(), 0);
        EQUAL(lma_stats().roots, 3);
}

TEST(a_root_refuses_what_is_not_alive)
{
        lma_gc_ref_t stale = lma_stale();

        /* These fill the slot again. */
        lma_hold(first, lma_chain(5000));
        FAILS(LMA_EINVAL, LMA_gcRootSet(first, stale));
        FAILS(LMA_EINVAL, LMA_gcRootSet(first, UINT64_MAX));
        FAILS(LMA_EINVAL, LMA_gcRootSet(first, 1));
        /* The slot that the allocator will hand out next. */
        FAILS(LMA_EINVAL, LMA_gcRootSet(first, lma_get(first) + 1));
}

TEST(narrow_generations_never_revive_a_reference)
{
        lma_gc_ref_t dead[200];

        config.generation_bits = 2;
        lma_restart();
        for (size_t count = 0; count < COUNT(dead); count++)
        {
                dead[count] = lma_node(count, 0);
                CHECK(dead[count] >> 34 == 0);
                for (size_t index = 0; index < count; index++)
                {
                        CHECK(!lma_isAlive(dead[index]));
                }
                OK(LMA_gcCollect(thread));
        }
}

TEST(a_root_that_changes_between_slices_is_seen)
{
        lma_gc_ref_t head = lma_hold(first, lma_chain(20000));
        uint64_t length = 20000;

        /* Each step moves the rest of the chain from a slot to a root. */
        OK(LMA_gcCollect(thread));
        while (!lma_slice() && length > 1)
        {
                OK(LMA_gcLoadInto(first, NEXT, second));
                OK(LMA_gcStore(first, NEXT, NULL));
                OK(LMA_gcRootCopyInto(second, first));
                head = lma_get(first);
                length--;
        }
        CHECK(length < 20000 || config.flags == LMA_GC_CONFIG_STRESS);
        CHECK(lma_isChain(head, length));
}

TEST(detaching_ends_the_roots_and_ranges_of_the_thread)
{
        lma_gc_ref_t node = lma_node(1, 0);
        lma_gc_range_t range = {&node, 1};
        lma_gc_range_root_t *rangeRoot;
        lma_gc_root_t *shared;

        OK(LMA_gcRangeRegister(thread, &range, &rangeRoot));
        OK(LMA_gcRootCreateShared(thread, &shared));
        lma_hold(shared, lma_chain(2));
        lma_rootOfNewNode(3);
        EQUAL(lma_survivors(), 4);
        EQUAL(lma_stats().roots, 6);
        lma_detach();
        lma_attach();
        EQUAL(lma_survivors(), 2);
        OK(LMA_gcRootDestroy(shared));
        EQUAL(lma_survivors(), 0);
}

TEST(a_range_is_read_anew_by_each_collection)
{
        lma_gc_ref_t stack[3], moved[1];
        lma_gc_range_t range = {NULL, 0};
        lma_gc_range_root_t *root;

        OK(LMA_gcRangeRegister(thread, &range, &root));
        EQUAL(lma_survivors(), 0);
        for (range.references = stack; range.count < 3; range.count++)
        {
                OK(LMA_gcCollectYoung(thread));
                stack[range.count] = lma_chain(2);
        }
        OK(LMA_gcCompact(thread));
        EQUAL(lma_survivors(), 6);
        range.count = 2;
        EQUAL(lma_survivors(), 4);
        moved[0] = stack[1];
        range = (lma_gc_range_t){moved, 1};
        EQUAL(lma_survivors(), 2);
        CHECK(lma_isChain(moved[0], 2));
        OK(LMA_gcRangeUnregister(root));
        EQUAL(lma_survivors(), 0);
}

TEST(a_range_may_hold_any_words)
{
        lma_gc_ref_t stale = lma_stale();
        lma_gc_ref_t node = lma_node(1, 0);
        lma_gc_ref_t words[] = {0, 1, UINT64_MAX, stale, node + 1, node};
        lma_gc_range_t range = {words, COUNT(words)};
        lma_gc_range_root_t *root;

        OK(LMA_gcRangeRegister(thread, &range, &root));
        OK(LMA_gcSafepoint(thread));
        OK(LMA_gcVerify(thread));
        EQUAL(lma_survivors(), 1);
        OK(LMA_gcRangeUnregister(root));
}

TEST(a_range_that_changes_between_slices_is_seen)
{
        lma_gc_ref_t stack[2000];
        lma_gc_range_t range = {stack, 0};
        lma_gc_range_root_t *root;

        lma_hold(first, lma_chain(20000));
        OK(LMA_gcRangeRegister(thread, &range, &root));
        do
        {
                stack[range.count++] = lma_chain(2);
        } while (!lma_slice() && range.count < COUNT(stack));
        EQUAL(lma_survivors(), 20000 + 2 * range.count);
        OK(LMA_gcRangeUnregister(root));
}

static jmp_buf handler;

/* Each frame has a root, and a range on the C stack. */
static void lma_descend(int depth)
{
        lma_gc_ref_t local = lma_node(0, 0);
        lma_gc_range_t range = {&local, 1};
        lma_gc_range_root_t *root;

        OK(LMA_gcRangeRegister(thread, &range, &root));
        lma_rootOfNewNode(0);
        OK(LMA_gcSafepoint(thread));
        if (depth > 1)
                lma_descend(depth - 1);
        else if (lma_survivors() == 101)
                longjmp(handler, 1);
        OK(LMA_gcRangeUnregister(root));
}

TEST(unwinding_after_a_longjmp_ends_what_the_lost_frames_made)
{
        const lma_gc_mark_t mark = lma_mark();

        lma_hold(first, lma_node(7, 0));
        for (volatile int round = 0; round < 3; round++)
        {
                if (setjmp(handler) == 0)
                {
                        lma_descend(50);
                        CHECK(false);
                }
                OK(LMA_gcRootUnwind(thread, mark));
                EQUAL(lma_survivors(), 1);
                EQUAL(lma_stats().roots, 3);
        }
        EQUAL(lma_viewNode(lma_get(first))->value, 7);
}

TEST(a_mark_holds_though_older_roots_have_ended_since)
{
        lma_gc_root_t *ended = lma_rootOfNewNode(1);
        lma_gc_root_t *kept = lma_rootOfNewNode(2);
        lma_gc_mark_t outer = lma_mark(), inner;

        OK(LMA_gcRootDestroy(ended));
        lma_rootOfNewNode(3);
        inner = lma_mark();
        lma_rootOfNewNode(4);
        OK(LMA_gcRootUnwind(thread, inner));
        EQUAL(lma_survivors(), 2);
        OK(LMA_gcRootUnwind(thread, outer));
        OK(LMA_gcRootUnwind(thread, inner));
        EQUAL(lma_survivors(), 1);
        EQUAL(lma_viewNode(lma_get(kept))->value, 2);
}

TEST(unwinding_leaves_shared_roots_borrows_and_tickets)
{
        lma_gc_mark_t mark = lma_mark();
        lma_gc_borrow_t *borrow;
        lma_gc_ticket_t *ticket;
        lma_gc_root_t *root;
        lma_size_t size;
        void *address;

        OK(LMA_gcRootCreateShared(thread, &root));
        lma_hold(root, lma_node(1, 0));
        root = lma_rootOfNewNode(2);
        OK(LMA_gcBorrowBegin(root, &borrow, &address));
        OK(LMA_gcNewArrayInto(thread, bytesType, 1, root));
        OK(LMA_gcTicketBegin(root, &ticket, &address, &size));
        OK(LMA_gcRootUnwind(thread, mark));
        EQUAL(lma_survivors(), 3);
        LMA_gcBorrowEnd(borrow);
        OK(LMA_gcTicketComplete(ticket));
        EQUAL(lma_survivors(), 1);
}

TEST(an_ended_root_and_a_mark_from_the_future_are_refused)
{
        lma_gc_mark_t mark = lma_mark();
        lma_gc_root_t *destroyed = lma_rootOfNewNode(1);
        lma_gc_root_t *unwound = lma_rootOfNewNode(2);

        OK(LMA_gcRootDestroy(destroyed));
        FAILS(LMA_EINVAL, LMA_gcRootUnwind(thread, UINT64_MAX));
        OK(LMA_gcRootUnwind(thread, mark));
        FAILS(LMA_EINVAL, LMA_gcRootDestroy(destroyed));
        FAILS(LMA_EINVAL, LMA_gcRootCopyInto(unwound, first));
        FAILS(LMA_EINVAL, LMA_gcNewInto(thread, nodeType, unwound));
}
