/* Faults that the sanitizers must report. */
#include "harness.h"

/* A test that `cargo test` does not run by its name. */
#define CANARY TEST

CANARY(read_a_freed_object)
{
        const node_t *freed = lma_viewNode(lma_node(7, 0));

        lma_hold(first, lma_node(8, 0));
        OK(LMA_gcCollect(thread));
        EQUAL(freed->value, 7);
}

CANARY(overflow_an_int)
{
        volatile int most = INT32_MAX;

        most = most + 1;
}
