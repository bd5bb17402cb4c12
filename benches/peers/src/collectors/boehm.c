/* The worker for the Boehm collector. It mirrors workloads.rs, as the checksums confirm. */

#include "boehm.h"
#include "standard.h"

enum { WARM_UPS = 8 };

/* trees and threads */

typedef struct Tree
{
    struct Tree *left, *right;
} Tree;

/* The size is a parameter because GCBench's nodes are these with a payload behind them. */
static Tree *bottom_up(size_t depth, size_t node_size)
{
    if (depth == 0)
    {
        return GC_MALLOC(node_size);
    }
    Tree *left = bottom_up(depth - 1, node_size);
    Tree *right = bottom_up(depth - 1, node_size);
    Tree *tree = GC_MALLOC(node_size);
    *tree = (Tree){left, right};
    return tree;
}

static uint64_t count(const Tree *tree)
{
    return 1 + (tree->left ? count(tree->left) : 0) + (tree->right ? count(tree->right) : 0);
}

static uint64_t short_lived(size_t depth)
{
    return count(bottom_up(depth, sizeof(Tree)));
}

static Run trees(size_t max_depth, size_t threads)
{
    /* Room for eight of the kept tree saves about a third of the time, and more saves nothing. */
    if (threads > 0)
        GC_expand_hp(8 * tree_size(max_depth) * sizeof(Tree));
    Clocks start = now();
    uint64_t nodes = count(bottom_up(max_depth + 1, sizeof(Tree)));
    Tree *kept = bottom_up(max_depth, sizeof(Tree));
    nodes += threads > 0 ? fork_and_join(max_depth, threads, share_of_trees) : all_trees(max_depth);
    nodes += count(kept);
    return since(start, nodes);
}

/* gcbench */

typedef struct
{
    Tree tree;
    int32_t payload[2];
} Node;

static void populate(Tree *tree, size_t depth)
{
    if (depth > 0)
    {
        tree->left = GC_MALLOC(sizeof(Node));
        tree->right = GC_MALLOC(sizeof(Node));
        populate(tree->left, depth - 1);
        populate(tree->right, depth - 1);
    }
}

static Tree *top_down(size_t depth)
{
    Tree *top = GC_MALLOC(sizeof(Node));
    populate(top, depth);
    return top;
}

static Run gcbench(size_t max_depth, size_t array_len)
{
    Clocks start = now();
    size_t stretch_depth = max_depth + 2;
    bottom_up(stretch_depth, sizeof(Node));

    Tree *kept = top_down(max_depth);
    double *array = GC_MALLOC_ATOMIC(array_len * sizeof *array);
    for (size_t i = 0; i < array_len; i++)
    {
        array[i] = i < array_len / 2 ? 1.0 / (double)i : 0.0;
    }

    uint64_t checksum = 0;
    for (size_t depth = MIN_DEPTH; depth <= max_depth; depth += 2)
    {
        size_t rounds = 2 * tree_size(stretch_depth) / tree_size(depth);
        for (size_t i = 0; i < rounds; i++)
        {
            top_down(depth);
        }
        for (size_t i = 0; i < rounds; i++)
        {
            bottom_up(depth, sizeof(Node));
        }
        checksum = mix(checksum, rounds);
    }

    uint64_t element;
    memcpy(&element, &array[array_len / 4], sizeof element);
    GC_reachable_here(array);
    checksum = mix(mix(checksum, count(kept)), element);
    return since(start, checksum);
}

/* cycles */

typedef struct Partner
{
    struct Partner *other;
    uint64_t id;
} Partner;

static Run cycles(size_t pairs)
{
    Clocks start = now();
    uint64_t sum = 0;
    for (size_t id = 0; id < pairs; id++)
    {
        Partner *first = GC_NEW(Partner);
        Partner *second = GC_NEW(Partner);
        *first = (Partner){second, id};
        *second = (Partner){first, id};
        /* The other collectors read the last pair of each batch. */
        if (id % BATCH == BATCH - 1 || id == pairs - 1)
            sum += first->other->id;
        /* GC_malloc is declared like malloc, so the stores would otherwise count as dead. */
        BLACK_BOX(first);
    }
    return since(start, sum);
}

/* churn and pauses */

typedef struct
{
    uint64_t *leaf, *old;
    uint64_t words[2];
} Record;

static uint64_t *new_words(size_t len, uint64_t value)
{
    uint64_t *words = GC_MALLOC_ATOMIC(len * sizeof *words);
    for (size_t i = 0; i < len; i++)
    {
        words[i] = value;
    }
    return words;
}

static Record *new_record(uint64_t *old, uint64_t value)
{
    uint64_t *leaf = new_words(1, value);
    Record *record = GC_NEW(Record);
    *record = (Record){leaf, old, {value, value}};
    return record;
}

static Run churn(size_t slots, size_t old_len, size_t steps, bool with_laps)
{
    uint64_t **old = GC_MALLOC(old_len * sizeof *old);
    for (size_t i = 0; i < old_len; i++)
    {
        old[i] = new_words(1, i);
    }
    Record **records = GC_MALLOC(slots * sizeof *records);
    for (size_t i = 0; i < slots; i++)
    {
        records[i] = new_record(old[i % old_len], i);
    }

    Clocks start = now();
    for (size_t step = 0; step < steps;)
    {
        if (with_laps)
            lap();
        for (size_t i = 0; i < BATCH && step < steps; i++, step++)
        {
            size_t slot = random_below(slots);
            records[slot] = new_record(old[random_below(old_len)], step);
        }
    }
    if (with_laps)
        lap();
    Run timed = since(start, 0);
    GC_reachable_here(old);

    for (size_t i = 0; i < slots; i++)
    {
        const Record *record = records[i];
        timed.checksum = mix(mix(timed.checksum, record->words[0]), record->words[1]);
        timed.checksum = mix(mix(timed.checksum, *record->leaf), *record->old);
    }
    GC_reachable_here(records);
    return timed;
}

/* mark-graph, mark-fat, mark-list and walk-list */

typedef struct Vertex
{
    /* A large payload gets an atomic object, which the marker does not scan. */
    union
    {
        uint64_t word;
        uint64_t *words;
    };
    struct Vertex *edges[];
} Vertex;

static Vertex *new_graph(size_t len, size_t edges, size_t words)
{
    Vertex **nodes = GC_MALLOC(len * sizeof *nodes);
    for (size_t i = 0; i < len; i++)
    {
        nodes[i] = GC_MALLOC(sizeof(Vertex) + edges * sizeof(Vertex *));
        if (words == 1)
        {
            nodes[i]->word = i;
        }
        else
        {
            nodes[i]->words = new_words(words, i);
        }
    }
    for (size_t rest = len; rest >= 2; rest--)
    {
        size_t chosen = random_below(rest);
        Vertex *last = nodes[rest - 1];
        nodes[rest - 1] = nodes[chosen];
        nodes[chosen] = last;
    }
    for (size_t i = 0; i < len; i++)
    {
        for (size_t edge = 0; edge < edges; edge++)
        {
            nodes[i]->edges[edge] = nodes[edge == 0 ? (i + 1) % len : random_below(len)];
        }
    }

    /* A stray pointer to the table must not make a root of every node. */
    Vertex *root = nodes[0];
    memset(nodes, 0, len * sizeof *nodes);
    GC_FREE(nodes);
    return root;
}

static Run mark(size_t nodes, size_t rounds, size_t edges, size_t words)
{
    const Vertex *node = new_graph(nodes, edges, words);
    /* The mark stack only doubles once in each collection, and overflows until it is big enough. */
    for (size_t i = 0; i < WARM_UPS; i++)
    {
        GC_gcollect();
    }

    Clocks start = now();
    for (size_t i = 0; i < rounds; i++)
    {
        GC_gcollect();
    }
    Run timed = since(start, 0);

    for (size_t i = 0; i < nodes; i++)
    {
        node = node->edges[0];
        timed.checksum = mix(timed.checksum, words == 1 ? node->word : node->words[words - 1]);
    }
    return timed;
}

static Run walk_list(size_t nodes, size_t laps)
{
    const Vertex *node = new_graph(nodes, 1, 1);
    Clocks start = now();
    uint64_t sum = 0;
    for (size_t i = 0; i < nodes * laps; i++)
    {
        node = node->edges[0];
        sum += node->word;
    }
    return since(start, sum);
}

/* walk-tree */

typedef struct Term
{
    struct Term *left, *right;
    uint64_t value;
} Term;

static Term *new_term(uint64_t first, uint64_t end)
{
    if (first == end)
    {
        return NULL;
    }
    uint64_t middle = (first + 1 + end) / 2;
    Term *term = GC_NEW(Term);
    term->value = first;
    term->left = new_term(first + 1, middle);
    term->right = new_term(middle, end);
    return term;
}

static uint64_t sum_terms(const Term *term)
{
    uint64_t sum = term->value;
    sum += term->left ? sum_terms(term->left) : 0;
    sum += term->right ? sum_terms(term->right) : 0;
    return sum;
}

static Run walk_tree(size_t nodes, size_t laps)
{
    const Term *top = new_term(0, nodes);
    Clocks start = now();
    uint64_t sum = 0;
    for (size_t i = 0; i < laps; i++)
    {
        BLACK_BOX(top);
        sum += sum_terms(top);
    }
    return since(start, sum);
}

int main(int argc, char **argv)
{
    start_boehm(argc > 1 && is_threaded(argv[1]));
    report(run(argc, argv));
}
