/* Runs the test that the argument names. */
#include "harness.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

/* Turns a deadlock into a failure. */
#define WATCHDOG_SECONDS 120

lma_gc_config_t config;
lma_gc_t *gc;
const lma_gc_type_t *nodeType, *cellType, *valueType, *bodyType, *listType,
        *bytesType;
_Thread_local lma_gc_thread_t *thread;
_Thread_local lma_gc_root_t *first, *second, *third;

static struct
{
        const char *name;
        void (*run)(void);
} tests[512];
static size_t testCount;

static _Thread_local lma_gc_ref_t rootsBefore[3];
static _Thread_local char reasonBefore[256];

void lma_offer(const char *name, void (*test)(void))
{
        CHECK(testCount < COUNT(tests));
        tests[testCount].name = name;
        tests[testCount++].run = test;
}

void lma_equal(int64_t actual, int64_t expected, const char *text,
               const char *file, int line)
{
        if (actual == expected)
                return;
        fprintf(stderr,
                "%s:%d: %s is %" PRId64 ", not %" PRId64 "\n"
                "mode %u, flags %u, latest reason: %s\n",
                file, line, text, actual, expected, config.mode, config.flags,
                LMA_errorText());
        _Exit(EXIT_FAILURE);
}

bool lma_isZero(const void *bytes, size_t size)
{
        const uint8_t *byte = bytes;

        while (size > 0 && byte[size - 1] == 0)
        {
                size--;
        }
        return size == 0;
}

/* A thread that may not read its roots gets null for each. */
static void lma_readRoots(lma_gc_ref_t roots[3])
{
        LMA_gcRootGet(first, &roots[0]);
        LMA_gcRootGet(second, &roots[1]);
        LMA_gcRootGet(third, &roots[2]);
}

void lma_beforeFailure(void)
{
        lma_gc_config_t invalid = LMA_GC_CONFIG_INIT;
        lma_gc_t *none;

        lma_readRoots(rootsBefore);
        /* Leaves a reason that the call must replace. */
        invalid.generation_bits = 77;
        EQUAL(LMA_gcCreate(&invalid, &none), LMA_EINVAL);
        snprintf(reasonBefore, sizeof(reasonBefore), "%s", LMA_errorText());
}

bool lma_failedCleanly(void)
{
        const char *reason = LMA_errorText();
        bool explained = *reason != '\0' && strcmp(reason, reasonBefore) != 0;
        lma_gc_ref_t roots[3];

        lma_readRoots(roots);
        return explained && memcmp(roots, rootsBefore, sizeof(roots)) == 0;
}

const lma_gc_type_t *lma_register(const lma_gc_table_t *table)
{
        const lma_gc_type_t *ret;

        OK(LMA_gcTypeRegister(thread, table, LMA_GC_TYPE_RELOCATABLE, &ret));
        return ret;
}

static void lma_attachWithRoots(void)
{
        OK(LMA_gcThreadAttach(gc, &thread));
        OK(LMA_gcRootCreate(thread, &first));
        OK(LMA_gcRootCreate(thread, &second));
        OK(LMA_gcRootCreate(thread, &third));
}

void lma_attach(void)
{
        lma_attachWithRoots();
        nodeType = lma_register(nodeTable());
        valueType = lma_register(valueTable());
        bodyType = lma_register(bodyTable());
        listType = lma_register(listTable());
        bytesType = lma_register(bytesTable());
        OK(LMA_gcTypeRegister(thread, cellTable(), 0, &cellType));
}

void lma_detach(void)
{
        OK(LMA_gcThreadDetach(thread));
        thread = NULL;
        first = second = third = NULL;
}

static void lma_start(void)
{
        OK(LMA_gcCreate(&config, &gc));
        lma_attach();
}

static void lma_finish(void)
{
        OK(LMA_gcVerify(thread));
        lma_detach();
        OK(LMA_gcDestroy(gc));
}

void lma_restart(void)
{
        lma_finish();
        lma_start();
}

void lma_restartUnstressed(void)
{
        config.flags = 0;
        lma_restart();
}

static void *lma_runAttached(void *argument)
{
        void (**work)(void) = argument;

        lma_attachWithRoots();
        (*work)();
        lma_detach();
        free(work);
        return NULL;
}

pthread_t lma_spawn(void (*work)(void))
{
        void (**argument)(void) = malloc(sizeof(work));
        pthread_t ret;

        *argument = work;
        EQUAL(pthread_create(&ret, NULL, lma_runAttached, argument), 0);
        return ret;
}

void lma_join(pthread_t other)
{
        OK(LMA_gcForeignBegin(thread));
        EQUAL(pthread_join(other, NULL), 0);
        OK(LMA_gcForeignEnd(thread));
}

void lma_onUnattachedThread(void *(*work)(void *), void *argument)
{
        pthread_t other;

        EQUAL(pthread_create(&other, NULL, work, argument), 0);
        EQUAL(pthread_join(other, NULL), 0);
}

lma_gc_ref_t lma_node(uint64_t value, lma_gc_ref_t next)
{
        node_t node = {.next = next, .value = value};
        lma_gc_ref_t ret;

        OK(LMA_gcAlloc(thread, nodeType, &node, &ret));
        return ret;
}

lma_gc_ref_t lma_chain(uint64_t length)
{
        lma_gc_ref_t ret = LMA_GC_NULL_REF;

        for (uint64_t value = 1; value <= length; value++)
        {
                ret = lma_node(value, ret);
        }
        return ret;
}

bool lma_isChain(lma_gc_ref_t node, uint64_t length)
{
        while (node != LMA_GC_NULL_REF && lma_viewNode(node)->value == length)
        {
                node = lma_viewNode(node)->next;
                length--;
        }
        return node == LMA_GC_NULL_REF && length == 0;
}

lma_gc_ref_t lma_get(const lma_gc_root_t *root)
{
        lma_gc_ref_t ret;

        OK(LMA_gcRootGet(root, &ret));
        return ret;
}

lma_gc_ref_t lma_hold(lma_gc_root_t *root, lma_gc_ref_t object)
{
        OK(LMA_gcRootSet(root, object));
        return object;
}

const void *lma_view(const lma_gc_type_t *type, lma_gc_ref_t object)
{
        const void *ret;

        OK(LMA_gcView(thread, type, object, &ret));
        return ret;
}

void *lma_edit(const lma_gc_type_t *type, lma_gc_ref_t object)
{
        void *ret;

        OK(LMA_gcEdit(thread, type, object, &ret));
        return ret;
}

const node_t *lma_viewNode(lma_gc_ref_t node)
{
        return lma_view(nodeType, node);
}

bool lma_isAlive(lma_gc_ref_t object)
{
        const lma_gc_type_t *type;

        return LMA_gcTypeOf(thread, object, &type) != LMA_EINVAL;
}

lma_gc_stats_t lma_stats(void)
{
        lma_gc_stats_t ret;

        OK(LMA_gcStats(thread, sizeof(ret), &ret));
        return ret;
}

uint64_t lma_survivors(void)
{
        OK(LMA_gcCollect(thread));
        return lma_stats().live_objects;
}

bool lma_slice(void)
{
        bool ret;

        OK(LMA_gcCollectFor(thread, 0, &ret));
        return ret;
}

lma_gc_ref_t lma_stale(void)
{
        lma_gc_ref_t ret = lma_node(0, LMA_GC_NULL_REF);

        OK(LMA_gcCollect(thread));
        return ret;
}

void lma_neverRuns(lma_gc_thread_t *self, lma_gc_ref_t object, void *context)
{
        (void)self, (void)object, (void)context;
        CHECK(false);
}

static void lma_runInEachSetting(void (*test)(void))
{
        for (uint32_t flags = 0; flags <= LMA_GC_CONFIG_STRESS; flags++)
        {
                for (uint32_t mode = 0; mode <= LMA_GC_MODE_INCREMENTAL; mode++)
                {
                        config = (lma_gc_config_t)LMA_GC_CONFIG_INIT;
                        config.mode = mode;
                        config.flags = flags;
                        lma_start();
                        test();
                        lma_finish();
                }
        }
}

int main(int argc, char **argv)
{
        int matches = 0;

        EQUAL(argc, 2);
        alarm(WATCHDOG_SECONDS);
        for (size_t index = 0; index < testCount; index++)
        {
                if (strcmp(tests[index].name, argv[1]) == 0)
                {
                        lma_runInEachSetting(tests[index].run);
                        matches++;
                }
        }
        EQUAL(matches, 1);
        return EXIT_SUCCESS;
}
