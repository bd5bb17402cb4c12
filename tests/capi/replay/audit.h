/* Walks the heap to find what must live, and checks what has died. */
#if !defined(LMA_REPLAY_AUDIT_H)
#define LMA_REPLAY_AUDIT_H

#include "run.h"

/* Before a pause: what no root, loan or held object leads to is garbage. */
void lma_findGarbage(lma_run_t *run);

/* Checks every object, loan and finalizer. It is a safepoint. */
void lma_audit(lma_run_t *run, bool garbage_is_dead);

/* Checks what a finalizer can see and do. Its context is the run. */
void lma_finalizer(lma_gc_thread_t *thread, lma_gc_ref_t ref, void *context);

/* Prints the objects that the trace could still use, as the heap has them. */
void lma_printSurvivors(const lma_run_t *run);

#endif /* LMA_REPLAY_AUDIT_H */
