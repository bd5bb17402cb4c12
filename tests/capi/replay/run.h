/* One pass through a trace, and what it has made. */
#if !defined(LMA_REPLAY_RUN_H)
#define LMA_REPLAY_RUN_H

#include <setjmp.h>

#include "map.h"
#include "shapes.h"

/* What is known of an object outside the heap. It protects nothing. */
typedef struct LmaObject
{
        unsigned name;
        lma_gc_ref_t ref;
        lma_shape_t shape;
        lma_size_t finalizers;
        lma_size_t finalized;
        bool is_garbage; /* Nothing led to it at some pause. */
        bool is_dead;    /* Its reference has been found stale. */
        bool is_reached;
        struct LmaObject *next_reached;
        lma_gc_ref_t stored[]; /* The last value written to each field. */
} lma_object_t;

typedef struct
{
        lma_size_t count;
        struct LmaLent
        {
                const lma_object_t *object;
                lma_gc_borrow_t *borrow;
                void *address;
                void *payload; /* Null unless the object is split. */
        } lent[];
} lma_loan_t;

typedef struct
{
        lma_gc_thread_t *thread;
        bool always_collects;
        lma_map_t objects; /* By name: all that were ever made. */
        lma_map_t refs;    /* The same, by reference. */
        lma_map_t roots;
        lma_map_t loans;
        /*
         * The further roots of the last pause, and all that has been made or
         * let go of since. A trace may use those until its next pause, but
         * here an allocation is a safepoint too.
         */
        lma_gc_ref_t *held;
        lma_gc_range_t range;
        /* For the calls that take roots. They are null between operations. */
        lma_gc_root_t *owner;
        lma_gc_root_t *target;
        lma_gc_root_t *made;
        /* Where an operation goes that has to be skipped. */
        jmp_buf skip;
        bool has_skipped;
} lma_run_t;

void lma_runBegin(lma_run_t *run, lma_gc_t *gc);

/* Ends the loans, and detaches. */
void lma_runEnd(lma_run_t *run);

/* Skips the current operation if the status is LMA_ENOMEM. */
void lma_needMemory(lma_run_t *run, int status);

/* Keeps an object, which may be null, until the next pause. */
void lma_hold(lma_run_t *run, lma_gc_ref_t ref);

/* Sets a root, and gives it back. */
lma_gc_root_t *lma_set(lma_gc_root_t *root, lma_gc_ref_t ref);

lma_gc_ref_t lma_get(const lma_gc_root_t *root);

/* The object behind a reference that was found in the heap, or null. */
lma_object_t *lma_objectAt(const lma_run_t *run, lma_gc_ref_t ref);

void lma_endLoan(lma_loan_t *loan);

#endif /* LMA_REPLAY_RUN_H */
