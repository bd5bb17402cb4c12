/* The standard workloads that a worker in C defines, and the choice among them. */

#pragma once

#include "trees.h"

enum { FAT_WORDS = 32 };

/* With no further threads, the main one does all the work. */
static Run trees(size_t max_depth, size_t threads);
static Run gcbench(size_t max_depth, size_t array_len);
static Run cycles(size_t pairs);
static Run churn(size_t slots, size_t old_len, size_t steps, bool with_laps);
static Run mark(size_t nodes, size_t rounds, size_t edges, size_t words);
static Run walk_tree(size_t nodes, size_t laps);
static Run walk_list(size_t nodes, size_t laps);

static bool is_threaded(const char *workload)
{
    return strncmp(workload, "threads-", strlen("threads-")) == 0;
}

static Run run(int argc, char **argv)
{
    if (JOB("trees", 1))
        return trees(SIZE(0), 0);
    if (argc == 4 && is_threaded(argv[1]))
        return trees(SIZE(0), SIZE(1));
    if (JOB("gcbench", 2))
        return gcbench(SIZE(0), SIZE(1));
    if (JOB("cycles", 1))
        return cycles(SIZE(0));
    if (JOB("churn", 3) || JOB("pauses", 3))
        return churn(SIZE(0), SIZE(1), SIZE(2), JOB("pauses", 3));
    if (JOB("mark-graph", 2))
        return mark(SIZE(0), SIZE(1), 4, 1);
    if (JOB("mark-fat", 2))
        return mark(SIZE(0), SIZE(1), 2, FAT_WORDS);
    if (JOB("mark-list", 2))
        return mark(SIZE(0), SIZE(1), 1, 1);
    if (JOB("walk-tree", 2))
        return walk_tree(SIZE(0), SIZE(1));
    if (JOB("walk-list", 2))
        return walk_list(SIZE(0), SIZE(1));
    fail("expected a workload and its sizes");
}
