/* The operations of a trace, with their preconditions. */
#if !defined(LMA_REPLAY_OPERATIONS_H)
#define LMA_REPLAY_OPERATIONS_H

#include "reader.h"
#include "run.h"

/* Reads the next operation and carries it out. Gives false at the end. */
bool lma_step(lma_run_t *run, lma_reader_t *reader);

#endif /* LMA_REPLAY_OPERATIONS_H */
