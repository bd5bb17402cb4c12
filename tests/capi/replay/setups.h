/* The settings under which traces run. */
#if !defined(LMA_REPLAY_SETUPS_H)
#define LMA_REPLAY_SETUPS_H

#include "lma_gc.h"

typedef struct
{
        const char *name;
        lma_gc_config_t config; /* Without its size. */
} lma_setup_t;

/* The first is the default, and the last has no name. */
extern const lma_setup_t lma_setups[];

/* How many bytes the heap holds from the callback port. */
lma_size_t lma_portBytes(void);

#endif /* LMA_REPLAY_SETUPS_H */
