/* The settings of the Boehm collector, for both of its workers. */

#pragma once

#define GC_THREADS /* Makes pthread_create register its thread with the collector. */
#include <gc.h>

#include "worker.h"

/* Exiting here saves a test for null after each allocation. */
static void *out_of_memory(size_t bytes)
{
    (void)bytes;
    fail("out of memory");
}

static void start_boehm(bool threaded)
{
    const char *variant = getenv("VARIANT");
    /* Interior pointers cost each object a byte of padding, which doubles a 16-byte node. */
    GC_set_all_interior_pointers(0);
    /* Only the threaded workloads may use other cores. For those, it starts a marker on each. */
    if (!threaded)
        GC_set_markers_count(1);
    GC_INIT();
    GC_set_oom_fn(out_of_memory);
    if (variant && strcmp(variant, "incremental") == 0)
    {
        GC_set_time_limit(1); /* Milliseconds. */
        GC_enable_incremental();
    }
}
