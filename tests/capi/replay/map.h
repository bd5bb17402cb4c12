/* An ordered map from numbers to pointers. All zeroes are an empty one. */
#if !defined(LMA_REPLAY_MAP_H)
#define LMA_REPLAY_MAP_H

#include "lma_base_types.h"

typedef struct
{
        uint64_t key;
        void *value;
} lma_entry_t;

typedef struct
{
        lma_entry_t *entries; /* By rising key. */
        lma_size_t count;
} lma_map_t;

#define LMA_EACH(entry, map) \
        for (lma_size_t at_ = 0; \
             at_ < (map).count && ((entry) = (map).entries[at_].value); at_++)

/* Gives null if the key is absent. */
void *lma_mapGet(const lma_map_t *map, uint64_t key);

/* The key must be absent, and the value not null. */
void lma_mapInsert(lma_map_t *map, uint64_t key, void *value);

/* The key must be present. */
void lma_mapRemove(lma_map_t *map, uint64_t key);

#endif /* LMA_REPLAY_MAP_H */
