/* The Boehm collector's worker for the wide workloads. It mirrors wide/mod.rs and wide/splay.rs. */

#include "boehm.h"
#include "wide.h"

#include <gc/gc_disclaim.h>

/* What all stores are made of: a table of objects, of which a list or a tree uses one entry. */
typedef void (*Put)(void **table, size_t key, uint64_t value);
typedef uint64_t (*Read)(const void *object);

static uint64_t *new_leaf(uint64_t value)
{
    uint64_t *leaf = GC_NEW_ATOMIC(uint64_t);
    *leaf = value;
    return leaf;
}

/* strings */

typedef struct
{
    uint32_t len;
    uint8_t bytes[];
} Text;

static Text *new_text(uint64_t value)
{
    size_t len = text_len(value);
    Text *text = GC_MALLOC_ATOMIC(sizeof(Text) + len);
    text->len = len;
    memcpy(text->bytes, letters(), len);
    return text;
}

static void put_text(void **table, size_t key, uint64_t value)
{
    table[key] = new_text(value);
}

static uint64_t read_text(const void *object)
{
    const Text *text = object;
    return digest(text->bytes, text->len);
}

/* slices */

typedef struct
{
    size_t len;
    uint64_t *leaves[];
} Slice;

static void put_slice(void **table, size_t key, uint64_t value)
{
    size_t len = slice_len(value);
    uint64_t *leaf = new_leaf(value);
    Slice *slice = GC_MALLOC(sizeof(Slice) + len * sizeof leaf);
    slice->len = len;
    for (size_t i = 0; i < len; i++)
        slice->leaves[i] = leaf;
    table[key] = slice;
}

static uint64_t read_slice(const void *object)
{
    const Slice *slice = object;
    uint64_t sum = 0;
    for (size_t i = 0; i < slice->len; i++)
        sum += *slice->leaves[i];
    return sum;
}

/* buffers */

static void drop_buffer(void *object, void *unused)
{
    (void)object, (void)unused;
    count_drop();
}

/* A destructor that runs in the sweep is far cheaper than one from GC_register_finalizer. */
static void put_buffer(void **table, size_t key, uint64_t value)
{
    static const struct GC_finalizer_closure destructor = {drop_buffer, NULL};
    Text **buffer = GC_finalized_malloc(sizeof *buffer, &destructor);
    *buffer = new_text(value);
    table[key] = buffer;
}

static uint64_t read_buffer(const void *object)
{
    return read_text(*(Text *const *)object);
}

/* types: the collector knows none, so an object has a tag */

typedef struct
{
    uint64_t type, value;
} Tagged;

static void put_tagged(void **table, size_t key, uint64_t value)
{
    Tagged *tagged = GC_NEW_ATOMIC(Tagged);
    *tagged = (Tagged){value % TYPES, value};
    table[key] = tagged;
}

static uint64_t read_tagged(const void *object)
{
    return ((const Tagged *)object)->value;
}

/* many-roots and root-churn: a root is any pointer that the collector can find */

static void put_leaf(void **table, size_t key, uint64_t value)
{
    table[key] = new_leaf(value);
}

static void put_leaf_beside_temporaries(void **table, size_t key, uint64_t value)
{
    for (size_t i = 0; i < TEMPORARIES; i++)
    {
        uint64_t *temporary = new_leaf(value);
        BLACK_BOX(temporary);
    }
    put_leaf(table, key, value);
}

static uint64_t read_leaf(const void *object)
{
    return *(const uint64_t *)object;
}

/* list */

typedef struct Link
{
    struct Link *next;
    uint64_t value;
} Link;

static void put_link(void **head, size_t key, uint64_t value)
{
    (void)key;
    Link *link = GC_NEW(Link);
    *link = (Link){*head, value};
    *head = link;
}

static uint64_t read_list(const void *head)
{
    uint64_t sum = 0;
    for (const Link *link = head; link; link = link->next)
        sum += link->value;
    return sum;
}

/* splay */

typedef struct Node
{
    struct Node *children[2];
    size_t key;
    uint64_t *value;
} Node;

static void put_node(void **root, size_t key, uint64_t value)
{
    Node *trees[2] = {NULL, NULL}, **tips[2] = {&trees[0], &trees[1]};
    Node *rest = *root;
    while (rest && rest->key != key)
    {
        bool side = key > rest->key;
        Node *node = rest, *child = node->children[side];
        if (child && child->key != key && (key > child->key) == side)
        {
            node->children[side] = child->children[!side];
            child->children[!side] = node;
            node = child;
        }
        rest = node->children[side];
        *tips[!side] = node;
        tips[!side] = &node->children[side];
    }
    for (size_t side = 0; side < 2; side++)
        *tips[side] = rest ? rest->children[side] : NULL;

    uint64_t *leaf = new_leaf(value);
    Node *top = GC_NEW(Node);
    *top = (Node){{trees[0], trees[1]}, key, leaf};
    *root = top;
}

static uint64_t sum_nodes(const Node *node, uint64_t depth)
{
    uint64_t sum = 0;
    for (; node; node = node->children[0], depth++)
        sum += depth * *node->value + sum_nodes(node->children[1], depth + 1);
    return sum;
}

static uint64_t read_tree(const void *root)
{
    return sum_nodes(root, 1);
}

/* Inlining makes direct calls of put and read, as in Rust. The table has its full size at once. */
static inline __attribute__((always_inline)) Run store(char **argv, size_t len, Put put, Read read)
{
    size_t keys = SIZE(0), steps = keys + SIZE(1);
    Clocks start = now();
    void **table = GC_MALLOC(len * sizeof *table);
    for (size_t step = 0; step < steps; step++)
    {
        size_t key = next_key(step, keys);
        put(table, key, next_value());
    }
    uint64_t sum = 0;
    for (size_t i = 0; i < len; i++)
        sum += read(table[i]);
    GC_reachable_here(table);
    return since(start, sum);
}

static Run run(int argc, char **argv)
{
    if (JOB("strings", 2))
        return store(argv, SIZE(0), put_text, read_text);
    if (JOB("slices", 2))
        return store(argv, SIZE(0), put_slice, read_slice);
    if (JOB("buffers", 2))
    {
        GC_init_finalized_malloc();
        return store(argv, SIZE(0), put_buffer, read_buffer);
    }
    if (JOB("types", 2))
        return store(argv, SIZE(0), put_tagged, read_tagged);
    if (JOB("many-roots", 2))
        return store(argv, SIZE(0), put_leaf_beside_temporaries, read_leaf);
    if (JOB("root-churn", 2))
        return store(argv, SIZE(0), put_leaf, read_leaf);
    if (JOB("list", 2))
        return store(argv, 1, put_link, read_list);
    if (JOB("splay", 2))
        return store(argv, 1, put_node, read_tree);
    fail("expected a workload and its sizes");
}

int main(int argc, char **argv)
{
    start_boehm(false);
    report(run(argc, argv));
}
