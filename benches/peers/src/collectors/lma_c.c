/* The standard workloads on lma's C interface, with plain references between safepoints. */

#include "lma_c.h"
#include "standard.h"

/* trees and threads */

static Type tree_type;

/* GCBench's nodes are trees with a payload behind them, which a plain tree does not copy. */
typedef struct
{
    Ref left, right;
    int32_t payload[2];
} Node;

static Ref bottom_up(size_t depth)
{
    if (depth == 0)
        return alloc(tree_type, NULL);
    Ref left = bottom_up(depth - 1);
    Ref right = bottom_up(depth - 1);
    return alloc(tree_type, &(Node){.left = left, .right = right});
}

static uint64_t count(Ref top)
{
    const Tree *tree = view(tree_type, top);
    return 1 + (tree->left ? count(tree->left) : 0) + (tree->right ? count(tree->right) : 0);
}

static uint64_t short_lived(size_t depth)
{
    uint64_t nodes = count(bottom_up(depth));
    safepoint();
    return nodes;
}

static void *attached_share_of_trees(void *share)
{
    must(LMA_gcThreadAttach(heap, &thread));
    share_of_trees(share);
    must(LMA_gcThreadDetach(thread));
    return NULL;
}

static uint64_t on_threads(size_t max_depth, size_t threads)
{
    must(LMA_gcForeignBegin(thread));
    uint64_t nodes = fork_and_join(max_depth, threads, attached_share_of_trees);
    must(LMA_gcForeignEnd(thread));
    return nodes;
}

static Run trees(size_t max_depth, size_t threads)
{
    tree_type = type_of(tree_table());
    Clocks start = now();
    uint64_t nodes = short_lived(max_depth + 1);
    Ref kept = keep(bottom_up(max_depth));
    nodes += threads > 0 ? on_threads(max_depth, threads) : all_trees(max_depth);
    return since(start, nodes + count(kept));
}

/* gcbench */

LMA_GC_DECLARE(node_table);
LMA_GC_RECORD(node_table, Node, CHILDREN(Node, node_table));
LMA_GC_DATA_ARRAY(doubles_table, double);

typedef struct
{
    size_t len;
    double at[];
} Doubles;

static void populate(Ref top, size_t depth)
{
    if (depth > 0)
    {
        Ref left = alloc(tree_type, NULL), right = alloc(tree_type, NULL);
        *(Tree *)edit(tree_type, top) = (Tree){left, right};
        populate(left, depth - 1);
        populate(right, depth - 1);
    }
}

static Ref top_down(size_t depth)
{
    Ref top = alloc(tree_type, NULL);
    populate(top, depth);
    return top;
}

static void repeat(size_t rounds, Ref (*build)(size_t), size_t depth)
{
    for (size_t i = 0; i < rounds; i++)
    {
        build(depth);
        safepoint();
    }
}

static Run gcbench(size_t max_depth, size_t array_len)
{
    tree_type = type_of(node_table());
    Type doubles_type = type_of(doubles_table());
    Clocks start = now();
    size_t stretch_depth = max_depth + 2;
    repeat(1, bottom_up, stretch_depth);

    Ref kept = keep(top_down(max_depth));
    Ref array = keep(alloc_array(doubles_type, array_len, NULL));
    Doubles *doubles = edit(doubles_type, array);
    for (size_t i = 0; i < array_len / 2; i++)
        doubles->at[i] = 1.0 / (double)i;

    uint64_t checksum = 0;
    for (size_t depth = MIN_DEPTH; depth <= max_depth; depth += 2)
    {
        size_t rounds = 2 * tree_size(stretch_depth) / tree_size(depth);
        repeat(rounds, top_down, depth);
        repeat(rounds, bottom_up, depth);
        checksum = mix(checksum, rounds);
    }

    uint64_t bits;
    memcpy(&bits, &((const Doubles *)view(doubles_type, array))->at[array_len / 4], sizeof bits);
    return since(start, mix(mix(checksum, count(kept)), bits));
}

/* cycles */

typedef struct
{
    Ref other;
    uint64_t id;
} Partner;

LMA_GC_DECLARE(partner_table);
LMA_GC_RECORD(partner_table, Partner, LMA_GC_FIELD(Partner, other, STRONG, partner_table));

static Run cycles(size_t pairs)
{
    Type type = type_of(partner_table());
    Clocks start = now();
    uint64_t sum = 0;
    for (size_t id = 0; id < pairs; safepoint())
    {
        Ref first = 0;
        for (size_t i = 0; i < BATCH && id < pairs; i++, id++)
        {
            first = alloc(type, &(Partner){0, id});
            Ref second = alloc(type, &(Partner){first, id});
            ((Partner *)edit(type, first))->other = second;
        }
        const Partner *last = view(type, first);
        sum += ((const Partner *)view(type, last->other))->id;
    }
    return since(start, sum);
}

/* churn and pauses */

typedef struct
{
    Ref leaf, old;
    uint64_t words[2];
} Record;

LMA_GC_RECORD(record_table, Record, LMA_GC_FIELD(Record, leaf, STRONG, leaf_table),
              LMA_GC_FIELD(Record, old, STRONG, leaf_table));

static Type leaf_type, record_type;

static Ref new_record(Ref old, uint64_t value)
{
    return alloc(record_type, &(Record){alloc(leaf_type, &value), old, {value, value}});
}

static Run churn(size_t slots, size_t old_len, size_t steps, bool with_laps)
{
    leaf_type = type_of(leaf_table());
    record_type = type_of(record_table());
    Type refs_type = type_of(refs_table());
    Ref old = keep(alloc_array(refs_type, old_len, NULL));
    Ref records = keep(alloc_array(refs_type, slots, NULL));
    Refs *new_leaves = edit(refs_type, old), *new_records = edit(refs_type, records);
    for (uint64_t i = 0; i < old_len; i++)
        new_leaves->at[i] = alloc(leaf_type, &i);
    for (size_t i = 0; i < slots; i++)
        new_records->at[i] = new_record(new_leaves->at[i % old_len], i);

    Clocks start = now();
    for (size_t step = 0; step < steps; safepoint())
    {
        if (with_laps)
            lap();
        const Refs *leaves = view(refs_type, old);
        for (size_t i = 0; i < BATCH && step < steps; i++, step++)
        {
            size_t slot = random_below(slots);
            Ref record = new_record(leaves->at[random_below(old_len)], step);
            set_element(refs_type, records, slot, record);
        }
    }
    if (with_laps)
        lap();
    Run timed = since(start, 0);

    const Refs *table = view(refs_type, records);
    for (size_t i = 0; i < slots; i++)
    {
        const Record *record = view(record_type, table->at[i]);
        const uint64_t *own = view(leaf_type, record->leaf), *shared = view(leaf_type, record->old);
        timed.checksum = mix(mix(timed.checksum, record->words[0]), record->words[1]);
        timed.checksum = mix(mix(timed.checksum, *own), *shared);
    }
    return timed;
}

/* mark-graph, mark-fat, mark-list and walk-list: a vertex is its edges, and then its words */

static Type vertex_type;

#define VERTEX(name, edge_count, word_count)                                     \
    typedef struct                                                               \
    {                                                                            \
        Ref edges[edge_count];                                                   \
        uint64_t words[word_count];                                              \
    } name;                                                                      \
    LMA_GC_DECLARE(name##_table);                                                \
    LMA_GC_RECORD(name##_table, name, LMA_GC_FIELDS(name, edges, STRONG, name##_table))

VERTEX(Slim, 4, 1);
VERTEX(Fat, 2, FAT_WORDS);
VERTEX(Link, 1, 1);

static Ref new_graph(size_t len, size_t edges, size_t words)
{
    vertex_type = type_of(words > 1 ? Fat_table() : edges > 1 ? Slim_table() : Link_table());
    Ref *nodes = or_fail(malloc(len * sizeof *nodes));
    for (size_t i = 0; i < len; i++)
    {
        nodes[i] = alloc(vertex_type, NULL);
        uint64_t *vertex = edit(vertex_type, nodes[i]);
        for (size_t word = 0; word < words; word++)
            vertex[edges + word] = i;
    }
    for (size_t rest = len; rest >= 2; rest--)
    {
        Ref *chosen = &nodes[random_below(rest)], last = nodes[rest - 1];
        nodes[rest - 1] = *chosen;
        *chosen = last;
    }
    for (size_t i = 0; i < len; i++)
    {
        Ref *vertex = edit(vertex_type, nodes[i]);
        for (size_t edge = 0; edge < edges; edge++)
            vertex[edge] = nodes[edge == 0 ? (i + 1) % len : random_below(len)];
    }
    Ref root = keep(nodes[0]);
    free(nodes);
    return root;
}

static Run mark(size_t nodes, size_t rounds, size_t edges, size_t words)
{
    Ref root = new_graph(nodes, edges, words);
    /* The first collection grows the marker's work list, which later ones reuse. */
    must(LMA_gcCollect(thread));

    Clocks start = now();
    for (size_t i = 0; i < rounds; i++)
        must(LMA_gcCollect(thread));
    Run timed = since(start, 0);

    const uint64_t *vertex = view(vertex_type, root);
    for (size_t i = 0; i < nodes; i++)
    {
        vertex = view(vertex_type, vertex[0]);
        timed.checksum = mix(timed.checksum, vertex[edges + words - 1]);
    }
    return timed;
}

static Run walk_list(size_t nodes, size_t laps)
{
    Ref root = new_graph(nodes, 1, 1);
    const uint64_t *vertex = view(vertex_type, root);
    Clocks start = now();
    uint64_t sum = 0;
    for (size_t i = 0; i < nodes * laps; i++)
    {
        vertex = view(vertex_type, vertex[0]);
        sum += vertex[1];
    }
    return since(start, sum);
}

/* walk-tree */

typedef struct
{
    Ref left, right;
    uint64_t value;
} Term;

LMA_GC_DECLARE(term_table);
LMA_GC_RECORD(term_table, Term, CHILDREN(Term, term_table));

static Type term_type;

static Ref new_term(uint64_t first, uint64_t end)
{
    if (first == end)
        return 0;
    uint64_t middle = (first + 1 + end) / 2;
    Ref term = alloc(term_type, NULL);
    Ref left = new_term(first + 1, middle);
    Ref right = new_term(middle, end);
    *(Term *)edit(term_type, term) = (Term){left, right, first};
    return term;
}

static uint64_t sum_terms(Ref top)
{
    const Term *term = view(term_type, top);
    uint64_t sum = term->value;
    sum += term->left ? sum_terms(term->left) : 0;
    sum += term->right ? sum_terms(term->right) : 0;
    return sum;
}

static Run walk_tree(size_t nodes, size_t laps)
{
    term_type = type_of(term_table());
    Ref top = new_term(0, nodes);
    Clocks start = now();
    uint64_t sum = 0;
    for (size_t i = 0; i < laps; i++)
        sum += sum_terms(top);
    return since(start, sum);
}

int main(int argc, char **argv)
{
    start_lma();
    report(run(argc, argv));
}
