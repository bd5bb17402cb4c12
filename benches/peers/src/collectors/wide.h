/* The inputs of the wide workloads, for a worker in C. They mirror wide/mod.rs. */

#pragma once

#include "worker.h"

enum { TYPES = 500, TEMPORARIES = 8 };

/* New keys arrive in order, and then random ones are replaced. */
static inline size_t next_key(size_t step, size_t keys)
{
    return step < keys ? step : random_below(keys);
}

static inline uint64_t next_value(void)
{
    return random_below((size_t)1 << 32);
}

static inline size_t mixed_len(uint64_t value, unsigned bits)
{
    size_t least = (size_t)1 << (value % bits);
    return least + (value >> 8) % least;
}

static inline size_t slice_len(uint64_t value)
{
    return mixed_len(value, 7);
}

static inline size_t text_len(uint64_t value)
{
    size_t len = mixed_len(value, 10);
    /* Knowing a bound on the length, the compiler would inline a slower copy than the library's. */
    BLACK_BOX(len);
    return len;
}

/* Every text is a prefix of these. */
static inline const uint8_t *letters(void)
{
    static uint8_t bytes[1024];
    if (!bytes[0])
        memset(bytes, 'x', sizeof bytes);
    return bytes;
}

static inline uint64_t digest(const uint8_t *bytes, size_t len)
{
    return len * (bytes[0] + bytes[len - 1]);
}

/* The work of a destructor. */
static inline void count_drop(void)
{
    static volatile uint64_t drops;
    drops++;
}
