/*
 * The C side of a heap that Rust uses too. Each step gives the status of the
 * first call that fails, and leaves no root behind.
 */
#include <pthread.h>
#include <string.h>

#include "lma_gc.h"
#include "lma_gc_describe.h"
#include "tables.h"

#define STEP(name) \
        int name(lma_gc_thread_t *thread, const lma_gc_type_t *type, \
                 lma_gc_root_t *root)

#define TRY(call) \
        do \
        { \
                int ret = (call); \
\
                if (ret != LMA_OK) \
                        return ret; \
        } while (0)

typedef STEP(step_t);

/* A type that only C knows. */
typedef struct Crate
{
        lma_gc_ref_t contents;
} crate_t;

LMA_GC_RECORD(crateTable, crate_t,
              LMA_GC_FIELD(crate_t, contents, STRONG, NULL));

/* That of a flag, as it was before a change to the Rust type. */
static const lma_gc_table_t *LMA_appStaleFlagTable(void)
{
        static _Thread_local lma_gc_table_t stale;

        stale = *LMA_appFlagTable();
        stale.fingerprint ^= 1;
        return &stale;
}

/* Finds a table by its C name. */
static const lma_gc_table_t *lma_tableNamed(const char *name)
{
#define OFFER(table) \
        if (strcmp(name, #table) == 0) \
                return LMA_app##table##Table()
        OFFER(Node);
        OFFER(StaleFlag);
        OFFER(Body);
        OFFER(Flag);
        OFFER(Handle);
        OFFER(Edge);
        OFFER(Shape);
        OFFER(Document);
        OFFER(Str);
        OFFER(SliceU32);
        return strcmp(name, "Crate") == 0 ? crateTable() : NULL;
}

/* Runs a step with `*object` in its root, and gives what that holds then. */
int perform(lma_gc_thread_t *thread, step_t *step, const char *table,
            lma_gc_ref_t *object)
{
        const lma_gc_type_t *type;
        lma_gc_root_t *root;
        lma_gc_mark_t mark;
        int status;

        TRY(LMA_gcTypeRegister(thread, lma_tableNamed(table), 0, &type));
        TRY(LMA_gcRootMark(thread, &mark));
        TRY(LMA_gcRootCreate(thread, &root));
        TRY(LMA_gcRootSet(root, *object));
        status = step(thread, type, root);
        TRY(LMA_gcRootGet(root, object));
        TRY(LMA_gcRootUnwind(thread, mark));
        return status;
}

STEP(create)
{
        return LMA_gcNewInto(thread, type, root);
}

STEP(createArray)
{
        return LMA_gcNewArrayInto(thread, type, 3, root);
}

STEP(view)
{
        lma_gc_ref_t object;
        const void *address;

        TRY(LMA_gcRootGet(root, &object));
        TRY(LMA_gcTypeCheck(root, type));
        return LMA_gcView(thread, type, object, &address);
}

STEP(edit)
{
        lma_gc_ref_t object;
        void *address;

        TRY(LMA_gcRootGet(root, &object));
        return LMA_gcEdit(thread, type, object, &address);
}

STEP(borrow)
{
        lma_gc_borrow_t *loan;
        void *address;

        (void)thread, (void)type;
        TRY(LMA_gcBorrowBegin(root, &loan, &address));
        LMA_gcBorrowEnd(loan);
        return LMA_OK;
}

STEP(lend)
{
        lma_gc_ticket_t *ticket;
        lma_size_t size;
        void *address;

        (void)thread, (void)type;
        TRY(LMA_gcTicketBegin(root, &ticket, &address, &size));
        return LMA_gcTicketComplete(ticket);
}

STEP(clearFirstSlot)
{
        (void)thread, (void)type;
        return LMA_gcStore(root, 0, NULL);
}

STEP(loadFirstSlot)
{
        (void)thread, (void)type;
        return LMA_gcLoadInto(root, 0, root);
}

STEP(clearTag)
{
        (void)thread, (void)type;
        return LMA_gcStoreVariant(root, 0, 0, LMA_GC_NO_FIELD, NULL);
}

STEP(collect)
{
        (void)type, (void)root;
        return LMA_gcCollect(thread);
}

STEP(detach)
{
        (void)type, (void)root;
        return LMA_gcThreadDetach(thread);
}

STEP(destroy)
{
        lma_gc_t *gc;

        (void)type, (void)root;
        TRY(LMA_gcThreadHeap(thread, &gc));
        return LMA_gcDestroy(gc);
}

/* Sets the last of three elements to 7. */
STEP(setElement)
{
        lma_gc_ref_t array;
        void *element;

        TRY(LMA_gcRootGet(root, &array));
        TRY(LMA_gcEditElement(thread, type, array, 2, &element));
        *(uint32_t *)element = 7;
        return LMA_OK;
}

/* Links a new node after this one, with its value and its label's length. */
STEP(append)
{
        const lma_gc_type_t *text;
        app_node_t next = {0};
        lma_gc_root_t *held;
        lma_gc_ref_t object;
        const void *address;

        TRY(LMA_gcTypeRegister(thread, LMA_appStrTable(), 0, &text));
        TRY(LMA_gcRootGet(root, &object));
        TRY(LMA_gcView(thread, type, object, &address));
        next.label = ((const app_node_t *)address)->label;
        next.value = ((const app_node_t *)address)->value;
        TRY(LMA_gcView(thread, text, next.label, &address));
        next.value += ((const app_str_t *)address)->length;
        TRY(LMA_gcAlloc(thread, type, &next, &object));
        TRY(LMA_gcRootCreate(thread, &held));
        TRY(LMA_gcRootSet(held, object));
        return LMA_gcStore(root, APP_NODE_OFFSET_NEXT, held);
}

/* Stores a node into its own label, which is of another type. */
STEP(mislabel)
{
        (void)thread, (void)type;
        return LMA_gcStore(root, APP_NODE_OFFSET_LABEL, root);
}

/* Replaces a body by a new one of twice the mass, which leads to it. */
STEP(grow)
{
        app_body_topology_t links;
        lma_gc_ref_t object;
        const void *old;
        void *payload;

        TRY(LMA_gcRootGet(root, &links.parent));
        TRY(LMA_gcViewPayload(thread, type, links.parent, &old));
        TRY(LMA_gcAlloc(thread, type, &links, &object));
        TRY(LMA_gcEditPayload(thread, type, object, &payload));
        ((app_body_payload_t *)payload)->mass =
                2 * ((const app_body_payload_t *)old)->mass;
        return LMA_gcRootSet(root, object);
}

/* Replaces an object by a crate with that in it. */
STEP(pack)
{
        lma_gc_ref_t object;
        crate_t crate;

        TRY(LMA_gcRootGet(root, &crate.contents));
        TRY(LMA_gcAlloc(thread, type, &crate, &object));
        return LMA_gcRootSet(root, object);
}

/* Leaves the object in a shared root. */
STEP(keep)
{
        lma_gc_root_t *shared;

        (void)type;
        TRY(LMA_gcRootCreateShared(thread, &shared));
        return LMA_gcRootCopyInto(root, shared);
}

static void lma_rootTheValue(lma_gc_thread_t *thread, lma_gc_ref_t object,
                             void *shared)
{
        const lma_gc_type_t *type;
        const void *address;
        app_node_t heir = {0};

        if (LMA_gcTypeOf(thread, object, &type) != LMA_OK ||
            LMA_gcView(thread, type, object, &address) != LMA_OK)
                return;
        heir.value = ((const app_node_t *)address)->value;
        LMA_gcAlloc(thread, type, &heir, &object);
        LMA_gcRootSet(shared, object);
}

/* Has a finalizer leave a new node with this one's value in a shared root. */
STEP(bequeath)
{
        lma_gc_root_t *shared;

        (void)type;
        TRY(LMA_gcRootCreateShared(thread, &shared));
        return LMA_gcFinalizerAdd(root, lma_rootTheValue, shared);
}

STEP(runFinalizers)
{
        (void)type, (void)root;
        return LMA_gcFinalizersRun(thread, NULL);
}

static void *lma_collectAsGuest(void *gc)
{
        lma_gc_thread_t *guest;
        int status = LMA_gcThreadAttach(gc, &guest);

        if (status == LMA_OK)
        {
                status = LMA_gcCompact(guest);
                LMA_gcThreadDetach(guest);
        }
        return (void *)(intptr_t)status;
}

/* Has a thread that C starts attach to the heap and collect. */
STEP(invite)
{
        pthread_t guest;
        lma_gc_t *gc;
        void *status;

        (void)type, (void)root;
        TRY(LMA_gcThreadHeap(thread, &gc));
        TRY(LMA_gcForeignBegin(thread));
        TRY(pthread_create(&guest, NULL, lma_collectAsGuest, gc));
        TRY(pthread_join(guest, &status));
        TRY(LMA_gcForeignEnd(thread));
        return (int)(intptr_t)status;
}

/* Returns to Rust without LMA_gcForeignEnd. */
STEP(strandInForeignCode)
{
        (void)type, (void)root;
        return LMA_gcForeignBegin(thread);
}

/* Calls Rust while a root and a range of the thread each hold an object. */
int whileHolding(lma_gc_thread_t *thread, const lma_gc_ref_t objects[2],
                 void (*callback)(lma_gc_thread_t *, void *), void *context)
{
        lma_gc_range_t range = {&objects[1], 1};
        lma_gc_range_root_t *rangeRoot;
        lma_gc_root_t *root;

        TRY(LMA_gcRootCreate(thread, &root));
        TRY(LMA_gcRootSet(root, objects[0]));
        TRY(LMA_gcRangeRegister(thread, &range, &rangeRoot));
        callback(thread, context);
        TRY(LMA_gcRangeUnregister(rangeRoot));
        return LMA_gcRootDestroy(root);
}

/* Calls Rust on a heap of C's own. The status is that of destroying it. */
int onNewHeap(void (*callback)(lma_gc_thread_t *, void *), void *context)
{
        lma_gc_thread_t *thread;
        lma_gc_t *gc;

        TRY(LMA_gcCreate(NULL, &gc));
        TRY(LMA_gcThreadAttach(gc, &thread));
        callback(thread, context);
        TRY(LMA_gcThreadDetach(thread));
        return LMA_gcDestroy(gc);
}
