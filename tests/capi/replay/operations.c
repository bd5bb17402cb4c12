#include "operations.h"

#include <string.h>

#include "audit.h"
#include "errors.h"
#include "objects.h"

/* After a skipped operation, a precondition may fail in a valid trace. */
#define LMA_REQUIRE(run, condition, ...) \
        ((condition)         ? (void)0 : \
         (run)->has_skipped ? longjmp((run)->skip, 1) : \
                              LMA_REJECT(__VA_ARGS__))

/* Gives null for the target `null`. */
static lma_object_t *lma_usable(lma_run_t *run, uint64_t name)
{
        lma_object_t *ret = lma_mapGet(&run->objects, name);

        if (name == LMA_NO_OBJECT)
                return NULL;
        LMA_REQUIRE(run, ret != NULL, "there is no object o%u", (unsigned)name);
        LMA_REQUIRE(run, !ret->is_garbage,
                    "o%u may have been freed: nothing led to it at an earlier "
                    "safepoint", ret->name);
        return ret;
}

static void lma_allUsable(lma_run_t *run, const lma_operands_t *op,
                          lma_size_t first)
{
        for (lma_size_t i = first; i < op->count; i++)
                lma_usable(run, op->at[i]);
}

static lma_object_t *lma_withField(lma_run_t *run, uint64_t name,
                                   uint64_t field)
{
        lma_object_t *ret = lma_usable(run, name);

        LMA_REQUIRE(run, field < lma_fieldCount(ret->shape),
                    "o%u has no field %u", ret->name, (unsigned)field);
        return ret;
}

static lma_object_t *lma_withTies(lma_run_t *run, uint64_t name)
{
        lma_object_t *ret = lma_usable(run, name);

        LMA_REQUIRE(run, lma_hasTies(ret->shape.kind), "o%u has no ties",
                    ret->name);
        return ret;
}

static lma_gc_root_t *lma_rootNamed(lma_run_t *run, uint64_t name)
{
        lma_gc_root_t *ret = lma_mapGet(&run->roots, name);

        LMA_REQUIRE(run, ret != NULL, "there is no root r%u", (unsigned)name);
        return ret;
}

static lma_gc_root_t *lma_makeRoot(lma_run_t *run, uint64_t name)
{
        lma_gc_root_t *ret;

        LMA_REQUIRE(run, lma_mapGet(&run->roots, name) == NULL,
                    "the root r%u exists already", (unsigned)name);
        lma_needMemory(run, LMA_gcRootCreate(run->thread, &ret));
        lma_mapInsert(&run->roots, name, ret);
        return ret;
}

static void lma_opNew(lma_run_t *run, const lma_operands_t *op)
{
        unsigned name = (unsigned)op->at[0];
        lma_size_t fields = lma_fieldCount(op->shape);
        lma_object_t *object;

        LMA_REQUIRE(run, lma_mapGet(&run->objects, name) == NULL,
                    "the name o%u has been used before", name);
        LMA_REQUIRE(run, op->count - 1 <= fields, "o%u has %zu fields, not %zu",
                    name, fields, op->count - 1);
        for (lma_size_t i = 1; i < op->count; i++)
        {
                if (op->at[i] != name || !lma_isStruct(op->shape.kind))
                        lma_usable(run, op->at[i]);
        }
        object = lma_create(run, name, op->shape);
        for (lma_size_t i = 1; i < op->count; i++)
                lma_store(run, object, i - 1, lma_usable(run, op->at[i]));
}

static void lma_opRoot(lma_run_t *run, const lma_operands_t *op)
{
        const lma_object_t *object = lma_usable(run, op->at[1]);

        lma_set(lma_makeRoot(run, op->at[0]), object->ref);
}

static void lma_opCopy(lma_run_t *run, const lma_operands_t *op)
{
        const lma_gc_root_t *source = lma_rootNamed(run, op->at[1]);

        LMA_MUST(LMA_gcRootCopyInto(source, lma_makeRoot(run, op->at[0])));
}

static void lma_opLoad(lma_run_t *run, const lma_operands_t *op)
{
        const lma_object_t *object = lma_withField(run, op->at[1], op->at[2]);
        lma_gc_root_t *root = lma_makeRoot(run, op->at[0]);

        LMA_MUST(LMA_gcLoadInto(run->owner, lma_locate(run, object, op->at[2]),
                                root));
        LMA_ENSURE(lma_get(root) == object->stored[op->at[2]],
                   "a load from o%u gave something else", object->name);
}

static void lma_opUnroot(lma_run_t *run, const lma_operands_t *op)
{
        lma_gc_root_t *root = lma_rootNamed(run, op->at[0]);

        lma_hold(run, lma_get(root));
        lma_mapRemove(&run->roots, op->at[0]);
        LMA_MUST(LMA_gcRootDestroy(root));
}

static void lma_opStore(lma_run_t *run, const lma_operands_t *op)
{
        lma_object_t *object = lma_withField(run, op->at[0], op->at[1]);

        lma_store(run, object, op->at[1], lma_usable(run, op->at[2]));
}

static void lma_opTie(lma_run_t *run, const lma_operands_t *op)
{
        const lma_object_t *object = lma_withTies(run, op->at[0]);
        const lma_object_t *key = lma_usable(run, op->at[1]);
        const lma_object_t *value = lma_usable(run, op->at[2]);

        LMA_REQUIRE(run,
                    value == NULL || object->shape.kind->form != LMA_FORM_WEAKS,
                    "the ties of o%u have no values", object->name);
        lma_tie(run, object, key, value);
}

static void lma_opUntie(lma_run_t *run, const lma_operands_t *op)
{
        const lma_object_t *object = lma_withTies(run, op->at[0]);

        lma_untie(run, object, lma_usable(run, op->at[1]));
}

static void lma_opWatch(lma_run_t *run, const lma_operands_t *op)
{
        lma_object_t *object = lma_usable(run, op->at[0]);

        lma_needMemory(run, LMA_gcFinalizerAdd(lma_set(run->owner, object->ref),
                                               lma_finalizer, run));
        object->finalizers++;
}

static void lma_opFinalize(lma_run_t *run, const lma_operands_t *op)
{
        lma_gc_stats_t before;
        lma_size_t count;

        (void)op;
        LMA_MUST(LMA_gcStats(run->thread, sizeof before, &before));
        LMA_MUST(LMA_gcFinalizersRun(run->thread, &count));
        LMA_ENSURE(count == before.queued_finalizers,
                   "a finalizer is still queued");
        lma_audit(run, false);
}

static int lma_lend(lma_run_t *run, struct LmaLent *lent)
{
        int ret = LMA_gcBorrowBegin(lma_set(run->owner, lent->object->ref),
                                    &lent->borrow, &lent->address);

        if (ret == LMA_OK && lma_isSplit(lent->object->shape.kind))
                LMA_MUST(LMA_gcBorrowPayload(lent->borrow, &lent->payload));
        return ret;
}

static void lma_opLoan(lma_run_t *run, const lma_operands_t *op)
{
        lma_loan_t *loan;
        int status = LMA_OK;

        LMA_REQUIRE(run, lma_mapGet(&run->loans, op->at[0]) == NULL,
                    "the loan l%u exists already", (unsigned)op->at[0]);
        lma_allUsable(run, op, 1);
        loan = lma_resize(NULL, 1,
                          sizeof *loan + op->count * sizeof(struct LmaLent));
        loan->count = 0;
        for (lma_size_t i = 1; i < op->count && status == LMA_OK; i++)
        {
                struct LmaLent *lent = &loan->lent[loan->count++];

                *lent = (struct LmaLent){.object = lma_usable(run, op->at[i])};
                status = lma_lend(run, lent);
        }
        if (status == LMA_OK)
                lma_mapInsert(&run->loans, op->at[0], loan);
        else
                lma_endLoan(loan);
        lma_needMemory(run, status);
}

static void lma_opUnloan(lma_run_t *run, const lma_operands_t *op)
{
        lma_loan_t *loan = lma_mapGet(&run->loans, op->at[0]);

        LMA_REQUIRE(run, loan != NULL, "there is no loan l%u",
                    (unsigned)op->at[0]);
        for (lma_size_t i = 0; i < loan->count; i++)
                lma_hold(run, loan->lent[i].object->ref);
        lma_mapRemove(&run->loans, op->at[0]);
        lma_endLoan(loan);
}

/* From here on only the operands from `first` are held. */
static void lma_beginPause(lma_run_t *run, const lma_operands_t *op,
                           lma_size_t first)
{
        lma_allUsable(run, op, first);
        run->range.count = 0;
        for (lma_size_t i = first; i < op->count; i++)
                lma_hold(run, lma_usable(run, op->at[i])->ref);
        lma_findGarbage(run);
}

static void lma_opSafepoint(lma_run_t *run, const lma_operands_t *op)
{
        lma_beginPause(run, op, 0);
        LMA_MUST(LMA_gcSafepoint(run->thread));
        lma_audit(run, run->always_collects);
}

static void lma_opReserve(lma_run_t *run, const lma_operands_t *op)
{
        int status;

        lma_beginPause(run, op, 1);
        status = LMA_gcReserve(run->thread, op->at[0]);
        if (status != LMA_ENOMEM)
                lma_must(status, "LMA_gcReserve");
        /* It may say no only after a full collection. */
        lma_audit(run, run->always_collects || status == LMA_ENOMEM);
}

static void lma_opCollectYoung(lma_run_t *run, const lma_operands_t *op)
{
        lma_beginPause(run, op, 0);
        LMA_MUST(LMA_gcCollectYoung(run->thread));
        lma_audit(run, false);
}

static void lma_opSlices(lma_run_t *run, const lma_operands_t *op)
{
        bool has_ended = false;

        lma_beginPause(run, op, 1);
        for (uint64_t i = 0; i < op->at[0] && !has_ended; i++)
                LMA_MUST(LMA_gcCollectFor(run->thread, 0, &has_ended));
        lma_audit(run, false);
}

static void lma_opCollect(lma_run_t *run, const lma_operands_t *op)
{
        lma_beginPause(run, op, 0);
        LMA_MUST(LMA_gcCollect(run->thread));
        lma_audit(run, true);
}

static void lma_opCompact(lma_run_t *run, const lma_operands_t *op)
{
        int status;

        lma_beginPause(run, op, 0);
        status = LMA_gcCompact(run->thread);
        /* It has collected, even if it had no room to move anything. */
        if (status != LMA_ENOMEM)
                lma_must(status, "LMA_gcCompact");
        lma_audit(run, true);
}

typedef struct
{
        const char *verb;
        const char *syntax;
        void (*apply)(lma_run_t *run, const lma_operands_t *op);
} lma_operation_t;

static const lma_operation_t lma_operations[] = {
        {"new", "ost*", lma_opNew},
        {"root", "ro", lma_opRoot},
        {"copy", "rr", lma_opCopy},
        {"load", "ron", lma_opLoad},
        {"unroot", "r", lma_opUnroot},
        {"store", "ont", lma_opStore},
        {"tie", "oot", lma_opTie},
        {"untie", "oo", lma_opUntie},
        {"watch", "o", lma_opWatch},
        {"finalize", "", lma_opFinalize},
        {"loan", "lo*", lma_opLoan},
        {"unloan", "l", lma_opUnloan},
        {"safepoint", "o*", lma_opSafepoint},
        {"reserve", "no*", lma_opReserve},
        {"collect-young", "o*", lma_opCollectYoung},
        {"slices", "no*", lma_opSlices},
        {"collect", "o*", lma_opCollect},
        {"compact", "o*", lma_opCompact},
        {NULL, NULL, NULL}};

static void lma_attempt(lma_run_t *run, const lma_operation_t *operation,
                        const lma_operands_t *operands)
{
        if (setjmp(run->skip) == 0)
                operation->apply(run, operands);
        lma_set(run->owner, LMA_GC_NULL_REF);
        lma_set(run->target, LMA_GC_NULL_REF);
        lma_set(run->made, LMA_GC_NULL_REF);
}

bool lma_step(lma_run_t *run, lma_reader_t *reader)
{
        const char *verb = lma_readVerb(reader);
        const lma_operation_t *operation = lma_operations;

        if (verb == NULL)
                return false;
        while (operation->verb != NULL && strcmp(operation->verb, verb) != 0)
                operation++;
        if (operation->verb == NULL)
                LMA_REJECT("expected an operation, found `%.40s`", verb);
        lma_attempt(run, operation,
                    lma_readOperands(reader, operation->syntax));
        return true;
}
