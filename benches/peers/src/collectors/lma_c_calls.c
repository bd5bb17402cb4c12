/* Times each function of lma's C interface, and prints its name, nanoseconds and case. */

#include "lma_c.h"

/* A round makes BATCH calls of each function, or FEW of a slow one. */
enum { ROUNDS = 301, FEW = 20, MAX_ROWS = 100 };

typedef struct
{
    const char *call, *note;
    double nanoseconds[ROUNDS];
} Row;

static Row rows[MAX_ROWS];
static size_t row_count, this_round;

static void record(const char *statement, const char *note, double seconds)
{
    if (row_count == MAX_ROWS)
        fail("too many rows");
    Row *row = &rows[row_count++];
    row->call = strstr(statement, "LMA_");
    row->note = note;
    row->nanoseconds[this_round] = seconds * 1e9;
}

/* Runs a statement for each `i` below `count`. Its row is named for the first function in it. */
#define TIME_STATEMENT(count, note, ...)                                               \
    do                                                                                 \
    {                                                                                  \
        double start = read_clock(CLOCK_MONOTONIC);                                    \
        for (size_t i = 0; i < (count); i++)                                           \
            __VA_ARGS__;                                                               \
        record(#__VA_ARGS__, note, (read_clock(CLOCK_MONOTONIC) - start) / (count));   \
    } while (0)

#define TIME(note, call) TIME_STATEMENT(BATCH, note, must(call))
#define TIME_FEW(note, call) TIME_STATEMENT(FEW, note, must(call))

typedef struct
{
    Ref slot;
} Shared;

typedef struct
{
    uint64_t tag;
    Ref object;
} Value;

typedef struct
{
    Ref next;
} Links;

LMA_GC_RECORD(shared_table, Shared, LMA_GC_FIELD(Shared, slot, ATOMIC, NULL));
LMA_GC_SLOTS(object_slots, LMA_GC_FIELD(Value, object, STRONG, NULL));
LMA_GC_UNION(value_table, Value, tag, LMA_GC_DATA_CASE(0), LMA_GC_CASE(1, object_slots));
LMA_GC_SPLIT(split_table, Links, uint64_t, LMA_GC_FIELD(Links, next, STRONG, NULL));

static Type tree_type, leaf_type, refs_type, shared_type, value_type, split_type;
/* The first two always hold the same two trees. */
static Root tree, target, spare;
static Ref tree_ref;

static void time_heaps_and_threads(void)
{
    lma_gc_t *heaps[FEW], *found;
    lma_gc_thread_t *threads[FEW];
    lma_gc_stats_t stats;
    Type type;
    TIME_FEW("", LMA_gcCreate(NULL, &heaps[i]));
    TIME_FEW("A heap's first", LMA_gcThreadAttach(heaps[i], &threads[i]));
    TIME_FEW("A heap's first", LMA_gcTypeRegister(threads[i], tree_table(), 0, &type));
    TIME_FEW("", LMA_gcForeignBegin(threads[i]));
    TIME_FEW("", LMA_gcForeignEnd(threads[i]));
    TIME_FEW("", LMA_gcThreadDetach(threads[i]));
    TIME_FEW("An empty heap", LMA_gcDestroy(heaps[i]));
    TIME("", LMA_gcThreadHeap(thread, &found));
    TIME_FEW("", LMA_gcStats(thread, sizeof stats, &stats));
    TIME_FEW("A known table", LMA_gcTypeRegister(thread, tree_table(), 0, &type));
    TIME("", LMA_gcTypeOf(thread, tree_ref, &type));
    TIME("", LMA_gcTypeCheck(tree, tree_type));
    TIME_STATEMENT(BATCH, "", LMA_statusText(LMA_EINVAL));
    TIME_STATEMENT(BATCH, "", LMA_errorText());
}

static void time_collection(void)
{
    const char *small = "A heap of two objects";
    bool ended;
    must(LMA_gcCollect(thread));
    TIME("Nothing is due", LMA_gcSafepoint(thread));
    TIME("Nothing is due", LMA_gcReserve(thread, 16));
    TIME("No bytes", LMA_gcCharge(thread, 0));
    TIME_FEW(small, LMA_gcCollect(thread));
    TIME_FEW(small, LMA_gcCollectYoung(thread));
    TIME_FEW(small, LMA_gcCollectFor(thread, 1000000, &ended));
    TIME_FEW(small, LMA_gcCompact(thread));
    TIME_FEW(small, LMA_gcVerify(thread));
}

static void time_roots(void)
{
    static const lma_gc_range_t range = {&tree_ref, 1};
    Root roots[BATCH];
    lma_gc_range_root_t *ranges[BATCH];
    lma_gc_mark_t marks[BATCH];
    Ref ref;
    TIME("", LMA_gcRootCreate(thread, &roots[i]));
    TIME("", LMA_gcRootSet(roots[i], tree_ref));
    TIME("", LMA_gcRootGet(roots[i], &ref));
    TIME("", LMA_gcRootCopyInto(target, roots[i]));
    TIME("", LMA_gcUpgradeInto(tree_ref, roots[i]));
    TIME("", LMA_gcRootDestroy(roots[BATCH - 1 - i]));
    TIME("", LMA_gcRootCreateShared(thread, &roots[i]));
    TIME("A shared root", LMA_gcRootDestroy(roots[i]));
    TIME("", LMA_gcRangeRegister(thread, &range, &ranges[i]));
    TIME("", LMA_gcRangeUnregister(ranges[BATCH - 1 - i]));
    TIME("", LMA_gcRootMark(thread, &marks[i]));
    for (size_t i = 0; i < BATCH; i++)
    {
        must(LMA_gcRootMark(thread, &marks[i]));
        new_root(tree_ref);
    }
    TIME("One root", LMA_gcRootUnwind(thread, marks[BATCH - 1 - i]));
}

static void time_objects_in_roots(void)
{
    TIME("16 bytes", LMA_gcNewInto(thread, tree_type, spare));
    TIME("A record", LMA_gcStore(tree, offsetof(Tree, right), target));
    TIME("A record", LMA_gcLoadInto(tree, offsetof(Tree, right), spare));
    TIME("4 references", LMA_gcNewArrayInto(thread, refs_type, 4, spare));
    TIME("An array", LMA_gcStore(spare, LMA_GC_OFFSET(Ref, i % 4), target));
    TIME("An array", LMA_gcLoadInto(spare, LMA_GC_OFFSET(Ref, i % 4), target));
    must(LMA_gcNewInto(thread, value_type, spare));
    TIME("", LMA_gcStoreVariant(spare, offsetof(Value, tag), 1, offsetof(Value, object), target));
    must(LMA_gcNewInto(thread, shared_type, spare));
    must(LMA_gcStore(spare, offsetof(Shared, slot), target));
    TIME("", LMA_gcCompareExchange(spare, offsetof(Shared, slot), target, target));
}

static void time_plain_references(void)
{
    Tree children = {tree_ref, tree_ref};
    Ref ref, split = alloc(split_type, NULL);
    const void *read;
    void *written;
    TIME("16 bytes of zeroes", LMA_gcAlloc(thread, tree_type, NULL, &ref));
    TIME("2 references", LMA_gcAlloc(thread, tree_type, &children, &ref));
    TIME("4 null references", LMA_gcAllocArray(thread, refs_type, 4, NULL, &ref));
    TIME("", LMA_gcViewElement(thread, refs_type, ref, i % 4, &read));
    TIME("", LMA_gcEditElement(thread, refs_type, ref, i % 4, &written));
    TIME("", LMA_gcView(thread, tree_type, tree_ref, &read));
    TIME("", LMA_gcEdit(thread, tree_type, tree_ref, &written));
    TIME("", LMA_gcViewPayload(thread, split_type, split, &read));
    TIME("", LMA_gcEditPayload(thread, split_type, split, &written));
}

static void time_loans(void)
{
    lma_gc_borrow_t *borrows[BATCH];
    lma_gc_ticket_t *tickets[BATCH];
    void *address;
    size_t size;
    uint64_t device_address;
    must(LMA_gcNewInto(thread, split_type, spare));
    TIME("", LMA_gcBorrowBegin(spare, &borrows[i], &address));
    TIME("", LMA_gcBorrowPayload(borrows[i], &address));
    TIME_STATEMENT(BATCH, "", LMA_gcBorrowEnd(borrows[i]));
    TIME("", LMA_gcTicketBegin(spare, &tickets[i], &address, &size));
    TIME("A device that does nothing", LMA_gcTicketMap(tickets[i], &device_address));
    TIME("", LMA_gcTicketPoll(tickets[i]));
    TIME("", LMA_gcTicketCancel(tickets[i]));
    TIME("", LMA_gcTicketComplete(tickets[i]));
}

static void finalize(lma_gc_thread_t *runner, Ref object, void *context)
{
    (void)runner, (void)object, (void)context;
}

static void time_weakness(void)
{
    Ref ephemeron, key, value;
    size_t count;
    TIME("", LMA_gcEphemeronNewInto(thread, tree, target, spare));
    must(LMA_gcRootGet(spare, &ephemeron));
    TIME("", LMA_gcEphemeronGet(thread, ephemeron, &key, &value));
    must(LMA_gcNewInto(thread, leaf_type, spare));
    TIME("", LMA_gcFinalizerAdd(spare, finalize, NULL));
    must(LMA_gcRootSet(spare, LMA_GC_NULL_REF));
    must(LMA_gcCollect(thread));
    TIME_STATEMENT(1, "1,000 finalizers", must(LMA_gcFinalizersRun(thread, &count)));
    TIME("None is queued", LMA_gcFinalizersRun(thread, &count));
}

static int map(void *context, void *address, size_t size, uint64_t *device_address)
{
    (void)context, (void)size;
    *device_address = (uintptr_t)address;
    return LMA_OK;
}

static void unmap(void *context, uint64_t device_address, size_t size)
{
    (void)context, (void)device_address, (void)size;
}

static void set_up(void)
{
    static const lma_gc_device_t device = {NULL, map, unmap};
    lma_gc_config_t config = {.size = sizeof config, .device = &device};
    must(LMA_gcCreate(&config, &heap));
    must(LMA_gcThreadAttach(heap, &thread));
    tree_type = type_of(tree_table());
    leaf_type = type_of(leaf_table());
    refs_type = type_of(refs_table());
    shared_type = type_of(shared_table());
    value_type = type_of(value_table());
    split_type = type_of(split_table());
    tree_ref = alloc(tree_type, NULL);
    tree = new_root(tree_ref);
    target = new_root(alloc(tree_type, NULL));
    spare = new_root(LMA_GC_NULL_REF);
}

static int rising(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(void)
{
    set_up();
    for (; this_round < ROUNDS; this_round++)
    {
        row_count = 0;
        time_heaps_and_threads();
        time_collection();
        time_roots();
        time_objects_in_roots();
        time_plain_references();
        time_loans();
        time_weakness();
    }
    for (Row *row = rows; row < rows + row_count; row++)
    {
        qsort(row->nanoseconds, ROUNDS, sizeof(double), rising);
        int name_len = (int)strcspn(row->call, "(");
        printf("%.*s %f %s\n", name_len, row->call, row->nanoseconds[ROUNDS / 2], row->note);
    }
}
