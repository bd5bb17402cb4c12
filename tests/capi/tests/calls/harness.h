/*
 * What the tests share.
 *
 * A TEST has a process of its own. It runs once in each mode, and then in each
 * under the stress setting, every time on a new heap. Afterwards that heap
 * must pass the verifier and let itself be destroyed.
 */
#if !defined(HARNESS_H)
#define HARNESS_H

#define _POSIX_C_SOURCE 200809L

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "lma_gc.h"
#include "lma_gc_describe.h"

#define TEST(name) \
        static void name(void); \
        __attribute__((constructor)) static void name##_offer(void) \
        { \
                lma_offer(#name, name); \
        } \
        static void name(void)

#define EQUAL(actual, expected) \
        lma_equal((int64_t)(actual), (int64_t)(expected), #actual, __FILE__, \
                  __LINE__)
#define CHECK(condition) EQUAL(!!(condition), true)
#define OK(call) EQUAL(call, LMA_OK)

/* The call gives that status and a reason, and changes none of the roots. */
#define FAILS(status, call) \
        (lma_beforeFailure(), EQUAL(call, status), CHECK(lma_failedCleanly()))

/* It also zeroes the variable `output`. */
#define CLEARS(output, status, call) \
        (SOIL(output), FAILS(status, call), CHECK(IS_ZERO(output)))

#define SOIL(output) memset(&(output), 0xab, sizeof(output))
#define IS_ZERO(output) lma_isZero(&(output), sizeof(output))
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

typedef struct Node
{
        lma_gc_ref_t next;
        lma_gc_ref_t any;
        lma_gc_ref_t weak;
        uint64_t value;
} node_t;

typedef struct Cell
{
        lma_gc_ref_t node;
} cell_t;

/* The second word is a slot in two of the variants. */
typedef struct Value
{
        uint8_t tag;
        union
        {
                uint64_t number;
                lma_gc_ref_t node;
                lma_gc_ref_t pair[2];
        } as;
} value_t;

enum
{
        NUMBER,
        NODE,
        PAIR = 200
};

typedef struct Body
{
        lma_gc_ref_t node;
} body_t;

typedef struct Samples
{
        _Alignas(32) uint64_t at[12];
} samples_t;

#define NEXT offsetof(node_t, next)
#define ANY offsetof(node_t, any)
#define WEAK_SLOT offsetof(node_t, weak)
#define AS offsetof(value_t, as)
#define AT(index) LMA_GC_OFFSET(lma_gc_ref_t, index)

LMA_GC_DECLARE(nodeTable);
LMA_GC_RECORD(nodeTable, node_t, LMA_GC_FIELD(node_t, next, STRONG, nodeTable),
              LMA_GC_FIELD(node_t, any, STRONG, NULL),
              LMA_GC_FIELD(node_t, weak, WEAK, nodeTable));
LMA_GC_RECORD(cellTable, cell_t, LMA_GC_FIELD(cell_t, node, ATOMIC, nodeTable));
LMA_GC_SLOTS(nodeCase, LMA_GC_FIELD(value_t, as.node, STRONG, nodeTable));
LMA_GC_SLOTS(pairCase, LMA_GC_FIELDS(value_t, as.pair, STRONG, NULL));
LMA_GC_UNION(valueTable, value_t, tag, LMA_GC_DATA_CASE(NUMBER),
             LMA_GC_CASE(NODE, nodeCase), LMA_GC_CASE(PAIR, pairCase));
LMA_GC_SPLIT(bodyTable, body_t, samples_t,
             LMA_GC_FIELD(body_t, node, STRONG, nodeTable));
LMA_GC_ARRAY(listTable, lma_gc_ref_t, STRONG, nodeTable);
LMA_GC_DATA_ARRAY(bytesTable, uint8_t);

/* The heap. To configure it otherwise, change `config` and lma_restart. */
extern lma_gc_config_t config;
extern lma_gc_t *gc;

/* All but the cell are relocatable. */
extern const lma_gc_type_t *nodeType, *cellType, *valueType, *bodyType,
        *listType, *bytesType;

/* Each thread starts with three roots that hold null. */
extern _Thread_local lma_gc_thread_t *thread;
extern _Thread_local lma_gc_root_t *first, *second, *third;

/* Attaches, registers the types and makes the roots. */
void lma_attach(void);
void lma_detach(void);
void lma_restart(void);

/* For a test that would be slow, or would show nothing, under stress. */
void lma_restartUnstressed(void);

/* Runs `work` on a new thread, which has attached. */
pthread_t lma_spawn(void (*work)(void));

/* Waits for it in foreign code. */
void lma_join(pthread_t other);

/* Runs `work` on a thread that is not attached, and keeps running meanwhile. */
void lma_onUnattachedThread(void *(*work)(void *), void *argument);

/* Shorthands for calls that must succeed. The last three are safepoints. */
const lma_gc_type_t *lma_register(const lma_gc_table_t *table);
lma_gc_ref_t lma_node(uint64_t value, lma_gc_ref_t next);
lma_gc_ref_t lma_chain(uint64_t length); /* Its values count down to 1. */
lma_gc_ref_t lma_get(const lma_gc_root_t *root);
lma_gc_ref_t lma_hold(lma_gc_root_t *root, lma_gc_ref_t object);
const void *lma_view(const lma_gc_type_t *type, lma_gc_ref_t object);
void *lma_edit(const lma_gc_type_t *type, lma_gc_ref_t object);
const node_t *lma_viewNode(lma_gc_ref_t node);
bool lma_isAlive(lma_gc_ref_t object);
bool lma_isChain(lma_gc_ref_t node, uint64_t length);
lma_gc_stats_t lma_stats(void);
uint64_t lma_survivors(void); /* Of a full collection. */
bool lma_slice(void);         /* The least work; whether that ended a cycle. */
lma_gc_ref_t lma_stale(void); /* A node that has been freed. */

/* A finalizer that fails the test. */
void lma_neverRuns(lma_gc_thread_t *self, lma_gc_ref_t object, void *context);

/* For the macros. */
void lma_offer(const char *name, void (*test)(void));
void lma_equal(int64_t actual, int64_t expected, const char *text,
               const char *file, int line);
void lma_beforeFailure(void);
bool lma_failedCleanly(void);
bool lma_isZero(const void *bytes, size_t size);

#endif /* HARNESS_H */
