#include "map.h"

#include <string.h>

#include "errors.h"

/* Where the key is, or would be. */
static lma_size_t lma_place(const lma_map_t *map, uint64_t key)
{
        lma_size_t ret = 0;
        lma_size_t end = map->count;

        while (ret < end)
        {
                lma_size_t middle = ret + (end - ret) / 2;

                if (map->entries[middle].key < key)
                        ret = middle + 1;
                else
                        end = middle;
        }
        return ret;
}

void *lma_mapGet(const lma_map_t *map, uint64_t key)
{
        lma_size_t at = lma_place(map, key);

        if (at == map->count || map->entries[at].key != key)
                return NULL;
        return map->entries[at].value;
}

void lma_mapInsert(lma_map_t *map, uint64_t key, void *value)
{
        lma_size_t at = lma_place(map, key);

        map->entries = lma_grow(map->entries, map->count, sizeof(lma_entry_t));
        memmove(map->entries + at + 1, map->entries + at,
                (map->count++ - at) * sizeof(lma_entry_t));
        map->entries[at] = (lma_entry_t){key, value};
}

void lma_mapRemove(lma_map_t *map, uint64_t key)
{
        lma_size_t at = lma_place(map, key);

        memmove(map->entries + at, map->entries + at + 1,
                (--map->count - at) * sizeof(lma_entry_t));
}
