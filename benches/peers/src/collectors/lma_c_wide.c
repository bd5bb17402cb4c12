/* The wide workloads on lma's C interface. They mirror wide/mod.rs and wide/splay.rs. */

#include "lma_c.h"
#include "wide.h"

/* The top of every store but those of roots: a range, like an interpreter's stack. */
static Ref *table;
static Type leaf_type;

static uint64_t read_leaf(Ref leaf)
{
    return *(const uint64_t *)view(leaf_type, leaf);
}

/* strings */

typedef struct
{
    size_t len;
    uint8_t bytes[];
} Text;

LMA_GC_DATA_ARRAY(text_table, uint8_t);
static Type text_type;

static void put_text(size_t key, uint64_t value)
{
    table[key] = alloc_array(text_type, text_len(value), letters());
}

static uint64_t read_text(size_t key)
{
    const Text *text = view(text_type, table[key]);
    return digest(text->bytes, text->len);
}

/* slices */

static Type refs_type;

static void put_slice(size_t key, uint64_t value)
{
    size_t len = slice_len(value);
    Ref leaf = alloc(leaf_type, &value);
    table[key] = alloc_array(refs_type, len, NULL);
    Refs *slice = edit(refs_type, table[key]);
    for (size_t i = 0; i < len; i++)
        slice->at[i] = leaf;
}

static uint64_t read_slice(size_t key)
{
    const Refs *slice = view(refs_type, table[key]);
    uint64_t sum = 0;
    for (size_t i = 0; i < slice->len; i++)
        sum += read_leaf(slice->at[i]);
    return sum;
}

/* buffers: a finalizer frees what the object owns */

typedef struct
{
    uint8_t *bytes;
    size_t len;
} Buffer;

LMA_GC_DATA(buffer_table, Buffer);
static Type buffer_type;
static Root newest;

static void drop_buffer(lma_gc_thread_t *runner, Ref buffer, void *bytes)
{
    (void)runner, (void)buffer;
    free(bytes);
    count_drop();
}

static void put_buffer(size_t key, uint64_t value)
{
    size_t len = text_len(value);
    uint8_t *bytes = memcpy(or_fail(malloc(len)), letters(), len);
    table[key] = alloc(buffer_type, &(Buffer){bytes, len});
    must(LMA_gcRootSet(newest, table[key]));
    must(LMA_gcFinalizerAdd(newest, drop_buffer, bytes));
    must(LMA_gcCharge(thread, len));
}

static uint64_t read_buffer(size_t key)
{
    const Buffer *buffer = view(buffer_type, table[key]);
    return digest(buffer->bytes, buffer->len);
}

/* types: each is registered at its first use, as in Rust */

static void put_numbered(size_t key, uint64_t value)
{
    static Type types[TYPES];
    Type *type = &types[value % TYPES];
    if (!*type)
    {
        char name[32];
        snprintf(name, sizeof name, "Numbered%td", type - types);
        lma_gc_table_t numbered = *leaf_table();
        numbered.name = name;
        *type = type_of(&numbered);
    }
    table[key] = alloc(*type, &value);
}

static uint64_t read_numbered(size_t key)
{
    Type type;
    must(LMA_gcTypeOf(thread, table[key], &type));
    return *(const uint64_t *)view(type, table[key]);
}

/* many-roots and root-churn */

static Root *roots;

static void put_root(size_t key, uint64_t value)
{
    Root replaced = roots[key];
    roots[key] = new_root(alloc(leaf_type, &value));
    must(LMA_gcRootDestroy(replaced));
}

static void put_root_beside_temporaries(size_t key, uint64_t value)
{
    for (size_t i = 0; i < TEMPORARIES; i++)
        alloc(leaf_type, &value);
    put_root(key, value);
}

static uint64_t read_root(size_t key)
{
    Ref leaf;
    must(LMA_gcRootGet(roots[key], &leaf));
    return read_leaf(leaf);
}

/* list */

typedef struct
{
    Ref next;
    uint64_t value;
} Link;

LMA_GC_DECLARE(link_table);
LMA_GC_RECORD(link_table, Link, LMA_GC_FIELD(Link, next, STRONG, link_table));
static Type link_type;

static void put_link(size_t key, uint64_t value)
{
    (void)key;
    *table = alloc(link_type, &(Link){*table, value});
}

static uint64_t read_list(size_t key)
{
    uint64_t sum = 0;
    for (Ref rest = table[key]; rest;)
    {
        const Link *link = view(link_type, rest);
        sum += link->value;
        rest = link->next;
    }
    return sum;
}

/* splay */

typedef struct
{
    Ref children[2];
    size_t key;
    Ref value;
} Node;

LMA_GC_DECLARE(node_table);
LMA_GC_RECORD(node_table, Node, LMA_GC_FIELDS(Node, children, STRONG, node_table),
              LMA_GC_FIELD(Node, value, STRONG, leaf_table));
static Type node_type;

/* Nearly every node on the path is written to, so each is opened once, for editing. */
static Node *open_node(Ref node)
{
    return node ? edit(node_type, node) : NULL;
}

static void put_node(size_t key, uint64_t value)
{
    Ref trees[2] = {0, 0}, *tips[2] = {&trees[0], &trees[1]};
    Ref rest = *table;
    Node *node = open_node(rest);
    while (node && node->key != key)
    {
        bool side = key > node->key;
        Ref below = node->children[side];
        Node *child = open_node(below);
        if (child && child->key != key && (key > child->key) == side)
        {
            node->children[side] = child->children[!side];
            child->children[!side] = rest;
            rest = below;
            node = child;
            child = open_node(node->children[side]);
        }
        *tips[!side] = rest;
        tips[!side] = &node->children[side];
        rest = node->children[side];
        node = child;
    }
    for (size_t side = 0; side < 2; side++)
        *tips[side] = node ? node->children[side] : 0;
    *table = alloc(node_type, &(Node){{trees[0], trees[1]}, key, alloc(leaf_type, &value)});
}

static uint64_t sum_nodes(Ref top, uint64_t depth)
{
    uint64_t sum = 0;
    for (; top; depth++)
    {
        const Node *node = view(node_type, top);
        sum += depth * read_leaf(node->value) + sum_nodes(node->children[1], depth + 1);
        top = node->children[0];
    }
    return sum;
}

static uint64_t read_tree(size_t key)
{
    return sum_nodes(table[key], 1);
}

typedef void (*Put)(size_t key, uint64_t value);
typedef uint64_t (*Read)(size_t key);

/* Inlining makes direct calls of put and read, as in Rust. */
static inline __attribute__((always_inline)) Run store(char **argv, size_t len, Put put, Read read)
{
    size_t keys = SIZE(0), steps = keys + SIZE(1);
    Clocks start = now();
    for (size_t step = 0; step < steps;)
    {
        for (size_t i = 0; i < BATCH && step < steps; i++, step++)
        {
            size_t key = next_key(step, keys);
            put(key, next_value());
        }
        safepoint();
        must(LMA_gcFinalizersRun(thread, NULL));
    }
    uint64_t sum = 0;
    for (size_t key = 0; key < len; key++)
        sum += read(key);
    return since(start, sum);
}

static size_t new_table(size_t len)
{
    static lma_gc_range_t range;
    lma_gc_range_root_t *root;
    table = or_fail(calloc(len, sizeof *table));
    range = (lma_gc_range_t){table, len};
    must(LMA_gcRangeRegister(thread, &range, &root));
    return len;
}

static size_t new_roots(size_t len)
{
    roots = or_fail(calloc(len, sizeof *roots));
    return len;
}

static Run run(int argc, char **argv)
{
    if (JOB("strings", 2))
        return store(argv, new_table(SIZE(0)), put_text, read_text);
    if (JOB("slices", 2))
        return store(argv, new_table(SIZE(0)), put_slice, read_slice);
    if (JOB("buffers", 2))
        return store(argv, new_table(SIZE(0)), put_buffer, read_buffer);
    if (JOB("types", 2))
        return store(argv, new_table(SIZE(0)), put_numbered, read_numbered);
    if (JOB("many-roots", 2))
        return store(argv, new_roots(SIZE(0)), put_root_beside_temporaries, read_root);
    if (JOB("root-churn", 2))
        return store(argv, new_roots(SIZE(0)), put_root, read_root);
    if (JOB("list", 2))
        return store(argv, new_table(1), put_link, read_list);
    if (JOB("splay", 2))
        return store(argv, new_table(1), put_node, read_tree);
    fail("expected a workload and its sizes");
}

int main(int argc, char **argv)
{
    start_lma();
    leaf_type = type_of(leaf_table());
    text_type = type_of(text_table());
    refs_type = type_of(refs_table());
    buffer_type = type_of(buffer_table());
    link_type = type_of(link_table());
    node_type = type_of(node_table());
    newest = new_root(LMA_GC_NULL_REF);
    report(run(argc, argv));
}
