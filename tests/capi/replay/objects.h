/* Makes, changes and reads the objects of a trace in the heap. */
#if !defined(LMA_REPLAY_OBJECTS_H)
#define LMA_REPLAY_OBJECTS_H

#include "run.h"

/* An object as the heap holds it, until the next safepoint. */
typedef struct
{
        lma_shape_t shape;
        const void *address;
        const void *payload; /* Null unless it is split. */
        const lma_gc_ref_t *fields;
        lma_gc_ref_t ties;
} lma_contents_t;

/* A walk along a list of ties. Start with `next` alone. */
typedef struct
{
        lma_gc_ref_t next;
        lma_gc_ref_t link;
        lma_object_t *key; /* Null or garbage once it has died. */
        lma_object_t *value;
} lma_ties_t;

/* Makes an object whose fields are null, and whose bytes tell its name. */
lma_object_t *lma_create(lma_run_t *run, unsigned name, lma_shape_t shape);

/* Sets `run->owner` to what holds the field, and gives the offset in that. */
lma_size_t lma_locate(lma_run_t *run, const lma_object_t *object,
                      lma_size_t field);

void lma_store(lma_run_t *run, lma_object_t *object, lma_size_t field,
               const lma_object_t *target);

void lma_tie(lma_run_t *run, const lma_object_t *object,
             const lma_object_t *key, const lma_object_t *value);

void lma_untie(lma_run_t *run, const lma_object_t *object,
               const lma_object_t *key);

/* Fails unless the type, the bytes and the fields are those last written. */
lma_contents_t lma_read(const lma_run_t *run, const lma_object_t *object);

bool lma_nextTie(const lma_run_t *run, lma_ties_t *ties);

#endif /* LMA_REPLAY_OBJECTS_H */
