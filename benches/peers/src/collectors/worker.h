/* What every worker in C needs: the protocol of lib.rs and run.rs, and the random numbers. */

#pragma once

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Operations between two chances to collect. */
enum { BATCH = 1000 };

/* Stops the compiler from assuming anything about a pointer or the memory behind it. */
#define BLACK_BOX(pointer) __asm__ volatile("" : "+r"(pointer) : : "memory")

/* These read the argc and argv that are in scope. */
#define JOB(name, sizes) (argc == 2 + (sizes) && strcmp(argv[1], name) == 0)
#define SIZE(index) strtoull(argv[2 + (index)], NULL, 10)

static inline _Noreturn void fail(const char *problem)
{
    fprintf(stderr, "error: %s\n", problem);
    exit(EXIT_FAILURE);
}

static inline size_t random_below(size_t bound)
{
    static uint64_t state;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return ((state >> 32) * bound) >> 32;
}

static inline uint64_t mix(uint64_t checksum, uint64_t value)
{
    return checksum * 31 + value;
}

typedef struct
{
    double wall, processor;
} Clocks;

typedef struct
{
    Clocks seconds;
    uint64_t checksum;
} Run;

static inline double read_clock(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static inline Clocks now(void)
{
    return (Clocks){read_clock(CLOCK_MONOTONIC), read_clock(CLOCK_PROCESS_CPUTIME_ID)};
}

static inline Run since(Clocks start, uint64_t checksum)
{
    Clocks end = now();
    return (Run){{end.wall - start.wall, end.processor - start.processor}, checksum};
}

/* Not a static array, which a conservative collector would scan. */
static double *laps;
static size_t lap_count;

/* The pauses workload calls this before its first batch, and after each. */
static inline void lap(void)
{
    if (lap_count % BATCH == 0 && !(laps = realloc(laps, (lap_count + BATCH) * sizeof *laps)))
        fail("out of memory");
    laps[lap_count++] = read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

static inline uint64_t peak_kib(void)
{
    FILE *status = fopen("/proc/self/status", "r");
    char line[256];
    uint64_t kib;
    while (status && fgets(line, sizeof line, status))
    {
        if (sscanf(line, "VmHWM: %" SCNu64, &kib) == 1)
        {
            fclose(status);
            return kib;
        }
    }
    fail("cannot read the peak memory");
}

static inline void report(Run run)
{
    printf("%.9f %.9f ", run.seconds.wall, run.seconds.processor);
    printf("%" PRIu64 " %" PRIu64, peak_kib(), run.checksum);
    for (size_t i = 1; i < lap_count; i++)
        printf(" %.9f", laps[i] - laps[i - 1]);
    putchar('\n');
}
