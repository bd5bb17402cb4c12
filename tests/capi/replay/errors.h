/* The ways in which a replay ends early. Each names the current line. */
#if !defined(LMA_REPLAY_ERRORS_H)
#define LMA_REPLAY_ERRORS_H

#include "lma_gc.h"

#define LMA_PRINTF __attribute__((format(printf, 1, 2)))

/* The file being replayed, if any, and its current line, or 0. */
extern const char *lma_path;
extern lma_size_t lma_line;

/* Writes a message to the standard error. */
LMA_PRINTF void lma_warn(const char *format, ...);

/* The heap has done something wrong: exits with 1. */
#define LMA_FAIL(...) (lma_warn(__VA_ARGS__), lma_exit(1))

/* The arguments or the trace are at fault: exits with 2. */
#define LMA_REJECT(...) (lma_warn(__VA_ARGS__), lma_exit(2))

#define LMA_ENSURE(condition, ...) \
        ((condition) ? (void)0 : LMA_FAIL(__VA_ARGS__))

/* For a call that has no reason to fail. */
#define LMA_MUST(call) lma_must((call), #call)

void lma_must(int status, const char *call);

_Noreturn void lma_exit(int code);

/* Like realloc, for `count` items. It never gives null. */
void *lma_resize(void *items, lma_size_t count, lma_size_t size);

/* Makes room for one more item in an array that only ever grows by this. */
void *lma_grow(void *items, lma_size_t count, lma_size_t size);

#endif /* LMA_REPLAY_ERRORS_H */
