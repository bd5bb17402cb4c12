#include "audit.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "errors.h"
#include "objects.h"

/* The objects that have been reached, in that order. */
typedef struct
{
        lma_object_t *first;
        lma_object_t **end;
} lma_queue_t;

static void lma_reach(lma_queue_t *queue, lma_object_t *object)
{
        if (object == NULL || object->is_reached)
                return;
        LMA_ENSURE(!object->is_garbage, "the garbage o%u is reachable again",
                   object->name);
        object->is_reached = true;
        object->next_reached = NULL;
        *queue->end = object;
        queue->end = &object->next_reached;
}

static void lma_reachFromLoan(const lma_run_t *run, lma_queue_t *queue,
                              const lma_loan_t *loan)
{
        for (lma_size_t i = 0; i < loan->count; i++)
        {
                const struct LmaLent *lent = &loan->lent[i];
                lma_contents_t found = lma_read(run, lent->object);

                LMA_ENSURE(found.address == lent->address &&
                           found.payload == lent->payload,
                           "o%u has moved while lent", lent->object->name);
                lma_reach(queue, lma_objectAt(run, lent->object->ref));
        }
}

static void lma_reachByFields(const lma_run_t *run, lma_queue_t *queue,
                              const lma_object_t *object)
{
        lma_contents_t found = lma_read(run, object);
        lma_size_t count = lma_fieldCount(found.shape);

        for (lma_size_t i = 0; i < count; i++)
        {
                if (found.fields[i] != LMA_GC_NULL_REF)
                        lma_reach(queue, lma_objectAt(run, found.fields[i]));
        }
}

static void lma_reachByTies(const lma_run_t *run, lma_queue_t *queue)
{
        for (lma_object_t *at = queue->first; at != NULL; at = at->next_reached)
        {
                lma_ties_t ties = {0};

                if (lma_hasTies(at->shape.kind))
                        ties.next = lma_read(run, at).ties;
                while (lma_nextTie(run, &ties))
                {
                        if (ties.key != NULL && ties.key->is_reached)
                                lma_reach(queue, ties.value);
                }
        }
}

/* Sets `is_reached` in each object, and reads those that it reaches. */
static void lma_walk(const lma_run_t *run)
{
        lma_queue_t queue = {NULL, &queue.first};
        lma_object_t **unread = &queue.first;
        lma_object_t *object;
        const lma_gc_root_t *root;
        const lma_loan_t *loan;

        LMA_EACH(object, run->objects)
                object->is_reached = false;
        LMA_EACH(root, run->roots)
                lma_reach(&queue, lma_objectAt(run, lma_get(root)));
        LMA_EACH(loan, run->loans)
                lma_reachFromLoan(run, &queue, loan);
        for (lma_size_t i = 0; i < run->range.count; i++)
                lma_reach(&queue, lma_objectAt(run, run->held[i]));
        while (*unread != NULL)
        {
                for (; *unread != NULL; unread = &(*unread)->next_reached)
                        lma_reachByFields(run, &queue, *unread);
                lma_reachByTies(run, &queue);
        }
}

void lma_findGarbage(lma_run_t *run)
{
        lma_object_t *object;

        lma_walk(run);
        LMA_EACH(object, run->objects)
                object->is_garbage = !object->is_reached;
}

static void lma_auditLife(const lma_run_t *run, lma_object_t *object,
                          bool garbage_is_dead)
{
        unsigned name = object->name;
        bool was_dead = object->is_dead;

        LMA_MUST(LMA_gcUpgradeInto(object->ref, run->target));
        object->is_dead = lma_get(run->target) == LMA_GC_NULL_REF;
        lma_set(run->target, LMA_GC_NULL_REF);
        LMA_ENSURE(object->is_reached || object->is_garbage,
                   "nothing leads to o%u any more", name);
        if (object->is_dead)
        {
                LMA_ENSURE(object->is_garbage, "o%u should be alive", name);
                return;
        }
        LMA_ENSURE(!was_dead, "o%u was dead, and lives again", name);
        LMA_ENSURE(!object->is_garbage || !garbage_is_dead,
                   "o%u should be dead", name);
        LMA_ENSURE(object->finalized == 0, "o%u is alive, but finalized", name);
}

/* How many objects of the heap make up one of the trace. */
static uint64_t lma_countParts(const lma_run_t *run, const lma_object_t *object)
{
        lma_form_t form = object->shape.kind->form;
        uint64_t ret = form == LMA_FORM_VEC ? 3 : 1;
        lma_ties_t ties = {0};

        if (lma_hasTies(object->shape.kind))
                ties.next = lma_read(run, object).ties;
        while (lma_nextTie(run, &ties))
                ret += form == LMA_FORM_EPHEMERONS ? 2 : 1;
        return ret;
}

static void lma_auditCount(const char *what, uint64_t stated, uint64_t found)
{
        LMA_ENSURE(stated == found,
                   "the heap counts %" PRIu64 " %s, and the audit %" PRIu64,
                   stated, what, found);
}

void lma_audit(lma_run_t *run, bool garbage_is_dead)
{
        lma_gc_stats_t stated;
        lma_gc_stats_t found = {0};
        lma_object_t *object;
        const lma_loan_t *loan;

        LMA_MUST(LMA_gcStats(run->thread, sizeof stated, &stated));
        lma_walk(run);
        LMA_EACH(object, run->objects)
        {
                lma_size_t due = object->finalizers - object->finalized;

                lma_auditLife(run, object, garbage_is_dead);
                if (object->is_dead)
                        found.queued_finalizers += due;
                else
                        found.watching_finalizers += due;
                if (object->is_reached)
                        found.live_objects += lma_countParts(run, object);
        }
        LMA_EACH(loan, run->loans)
                found.loans += loan->count;
        lma_auditCount("loans", stated.loans, found.loans);
        lma_auditCount("watching finalizers", stated.watching_finalizers,
                       found.watching_finalizers);
        lma_auditCount("queued finalizers", stated.queued_finalizers,
                       found.queued_finalizers);
        if (garbage_is_dead && found.queued_finalizers == 0)
        {
                lma_auditCount("objects", stated.live_objects,
                               found.live_objects);
        }
        LMA_MUST(LMA_gcVerify(run->thread));
}

void lma_finalizer(lma_gc_thread_t *thread, lma_gc_ref_t ref, void *context)
{
        const lma_run_t *run = context;
        lma_object_t *object = lma_objectAt(run, ref);
        lma_contents_t found = lma_read(run, object);
        lma_ties_t ties = {.next = found.ties};
        unsigned name = object->name;

        LMA_ENSURE(thread == run->thread, "a finalizer has another thread");
        LMA_ENSURE(object->is_garbage, "o%u is finalized while in use", name);
        LMA_ENSURE(++object->finalized <= object->finalizers,
                   "a finalizer of o%u has run twice", name);
        LMA_ENSURE(LMA_gcRootSet(run->target, ref) != LMA_OK,
                   "the finalizer of o%u has rooted it", name);
        for (lma_size_t i = 0; i < lma_fieldCount(found.shape); i++)
        {
                if (found.fields[i] != LMA_GC_NULL_REF)
                        lma_read(run, lma_objectAt(run, found.fields[i]));
        }
        while (lma_nextTie(run, &ties))
        {
                if (ties.value != NULL)
                        lma_read(run, ties.value);
        }
}

static void lma_printTies(const lma_run_t *run, lma_gc_ref_t first)
{
        lma_ties_t ties = {.next = first};
        lma_map_t sorted = {0};
        lma_ties_t *tie;

        while (lma_nextTie(run, &ties))
        {
                if (ties.key == NULL || ties.key->is_garbage)
                        continue;
                tie = lma_resize(NULL, 1, sizeof *tie);
                *tie = ties;
                lma_mapInsert(&sorted, ties.key->name, tie);
        }
        LMA_EACH(tie, sorted)
        {
                if (tie->value != NULL)
                        printf(" o%u=o%u", tie->key->name, tie->value->name);
                else
                        printf(" o%u=null", tie->key->name);
                free(tie);
        }
        free(sorted.entries);
}

static void lma_printObject(const lma_run_t *run, const lma_object_t *object)
{
        lma_contents_t found = lma_read(run, object);

        printf("o%u %s", object->name, found.shape.kind->word);
        if (lma_hasLength(found.shape.kind))
                printf(":%zu", found.shape.length);
        for (lma_size_t i = 0; i < lma_fieldCount(found.shape); i++)
        {
                const lma_object_t *target = lma_objectAt(run, found.fields[i]);

                if (target != NULL)
                        printf(" %zu=o%u", i, target->name);
        }
        lma_printTies(run, found.ties);
        putchar('\n');
}

void lma_printSurvivors(const lma_run_t *run)
{
        const lma_object_t *object;

        lma_walk(run);
        LMA_EACH(object, run->objects)
        {
                if (object->is_reached)
                        lma_printObject(run, object);
        }
}
