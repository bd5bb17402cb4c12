/* Which short-lived trees a worker in C builds, and on which threads. */

#pragma once

#include "worker.h"

#include <pthread.h>

enum { MIN_DEPTH = 4 };

/* The worker defines it: builds a tree, counts its nodes and lets it die. */
static uint64_t short_lived(size_t depth);

static inline size_t tree_size(size_t depth)
{
    return ((size_t)2 << depth) - 1;
}

typedef struct
{
    size_t max_depth, index, shares;
    pthread_t thread;
    uint64_t nodes;
} Share;

static inline void *share_of_trees(void *argument)
{
    Share *share = argument;
    uint64_t nodes = 0;
    for (size_t depth = MIN_DEPTH; depth <= share->max_depth; depth += 2)
    {
        size_t rounds = (size_t)1 << (share->max_depth - depth + MIN_DEPTH);
        for (size_t i = share->index; i < rounds; i += share->shares)
            nodes += short_lived(depth);
    }
    share->nodes = nodes;
    return NULL;
}

static inline uint64_t all_trees(size_t max_depth)
{
    Share all = {.max_depth = max_depth, .shares = 1};
    share_of_trees(&all);
    return all.nodes;
}

/* Each thread starts in `work`, which leads to share_of_trees. */
static inline uint64_t fork_and_join(size_t max_depth, size_t threads, void *(*work)(void *))
{
    Share shares[threads];
    for (size_t i = 0; i < threads; i++)
    {
        shares[i] = (Share){.max_depth = max_depth, .index = i, .shares = threads};
        if (pthread_create(&shares[i].thread, NULL, work, &shares[i]) != 0)
            fail("cannot start a thread");
    }
    uint64_t nodes = 0;
    for (size_t i = 0; i < threads; i++)
    {
        pthread_join(shares[i].thread, NULL);
        nodes += shares[i].nodes;
    }
    return nodes;
}
