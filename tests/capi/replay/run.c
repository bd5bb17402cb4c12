#include "run.h"

#include <stdlib.h>

#include "errors.h"

void lma_runBegin(lma_run_t *run, lma_gc_t *gc)
{
        lma_gc_range_root_t *range;

        LMA_MUST(LMA_gcThreadAttach(gc, &run->thread));
        LMA_MUST(LMA_gcRangeRegister(run->thread, &run->range, &range));
        LMA_MUST(LMA_gcRootCreate(run->thread, &run->owner));
        LMA_MUST(LMA_gcRootCreate(run->thread, &run->target));
        LMA_MUST(LMA_gcRootCreate(run->thread, &run->made));
}

void lma_runEnd(lma_run_t *run)
{
        lma_loan_t *loan;
        lma_object_t *object;

        LMA_EACH(loan, run->loans)
                lma_endLoan(loan);
        LMA_MUST(LMA_gcThreadDetach(run->thread));
        LMA_EACH(object, run->objects)
                free(object);
        free(run->objects.entries);
        free(run->refs.entries);
        free(run->roots.entries);
        free(run->loans.entries);
        free(run->held);
}

void lma_needMemory(lma_run_t *run, int status)
{
        if (status == LMA_ENOMEM)
        {
                lma_warn("skipped for want of memory");
                run->has_skipped = true;
                longjmp(run->skip, 1);
        }
        lma_must(status, "a call that needs memory");
}

void lma_hold(lma_run_t *run, lma_gc_ref_t ref)
{
        run->held = lma_grow(run->held, run->range.count, sizeof ref);
        run->held[run->range.count++] = ref;
        run->range.references = run->held;
}

lma_gc_root_t *lma_set(lma_gc_root_t *root, lma_gc_ref_t ref)
{
        LMA_MUST(LMA_gcRootSet(root, ref));
        return root;
}

lma_gc_ref_t lma_get(const lma_gc_root_t *root)
{
        lma_gc_ref_t ret;

        LMA_MUST(LMA_gcRootGet(root, &ret));
        return ret;
}

lma_object_t *lma_objectAt(const lma_run_t *run, lma_gc_ref_t ref)
{
        lma_object_t *ret = lma_mapGet(&run->refs, ref);

        LMA_ENSURE(ret != NULL || ref == LMA_GC_NULL_REF,
                   "the heap holds a reference that was never stored");
        return ret;
}

void lma_endLoan(lma_loan_t *loan)
{
        for (lma_size_t i = 0; i < loan->count; i++)
                LMA_gcBorrowEnd(loan->lent[i].borrow);
        free(loan);
}
