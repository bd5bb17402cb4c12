#include "setups.h"

#include <stdlib.h>

#define LMA_BUFFER_BYTES (192 << 10)
/* 16 KiB above Rust's: tables, and the arrays of a `vec`, lie in the heap. */
#define LMA_TIGHT_QUOTA (112 << 10)

static _Atomic lma_size_t lma_held;
static lma_size_t lma_noLimit = SIZE_MAX;
static lma_size_t lma_smallLimit = LMA_BUFFER_BYTES;

static lma_size_t lma_remaining(void *limit)
{
        return *(const lma_size_t *)limit - lma_held;
}

static void *lma_acquire(void *limit, lma_size_t size, lma_size_t alignment)
{
        lma_size_t rounded = (size + alignment - 1) / alignment * alignment;
        void *ret = NULL;

        if (size <= lma_remaining(limit))
                ret = aligned_alloc(alignment, rounded);
        if (ret != NULL)
                lma_held += size;
        return ret;
}

static void lma_release(void *limit, void *region, lma_size_t size,
                        lma_size_t alignment)
{
        (void)limit;
        (void)alignment;
        lma_held -= size;
        free(region);
}

lma_size_t lma_portBytes(void)
{
        return lma_held;
}

static const lma_gc_port_t lma_port = {&lma_noLimit, lma_acquire, lma_release,
                                       NULL};
static const lma_gc_port_t lma_smallPort = {&lma_smallLimit, lma_acquire,
                                            lma_release, lma_remaining};
static const lma_gc_port_t lma_silentPort = {&lma_smallLimit, lma_acquire,
                                             lma_release, NULL};

/* A pause of zero would select the default. */
#define LMA_SMALLEST_SLICES .mode = LMA_GC_MODE_INCREMENTAL, .pause_ns = 1

const lma_setup_t lma_setups[] = {
        {"default", {0}},
        {"stop-the-world", {.mode = LMA_GC_MODE_STOP_THE_WORLD}},
        {"fixed-pacing", {.fixed_pacing = 2 << 10}},
        {"incremental", {LMA_SMALLEST_SLICES, .fixed_pacing = 2 << 10}},
        {"incremental-quota", {LMA_SMALLEST_SLICES, .quota = LMA_TIGHT_QUOTA}},
        {"stress", {.flags = LMA_GC_CONFIG_STRESS}},
        {"tight-quota", {.quota = LMA_TIGHT_QUOTA}},
        {"soft-limit", {.soft_limit = 32 << 10}},
        {"narrow-generations",
         {.flags = LMA_GC_CONFIG_STRESS, .generation_bits = 2}},
        {"global", {.port = &lma_port}},
        {"buffer", {.port = &lma_smallPort}},
        {"refusing-port", {.port = &lma_silentPort}},
        {"markers", {.markers = 3}},
        {NULL, {0}}};
