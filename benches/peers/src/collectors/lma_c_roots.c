/* Binary-trees on lma's C interface, with every reference in a root and no address in sight. */

#include "lma_c.h"
#include "trees.h"

enum { MAX_DEPTH = 30 };

static const size_t sides[] = {offsetof(Tree, left), offsetof(Tree, right)};
static Type tree_type;
/* A root for each level of the stretch tree, and one for the null children of its leaves. */
static Root levels[MAX_DEPTH + 3];

static void build(const Root *level, size_t depth)
{
    must(LMA_gcNewInto(thread, tree_type, level[0]));
    for (size_t side = 0; depth > 0 && side < 2; side++)
    {
        build(level + 1, depth - 1);
        must(LMA_gcStore(level[0], sides[side], level[1]));
    }
}

static uint64_t count(const Root *level)
{
    uint64_t nodes = 1;
    for (size_t side = 0; side < 2; side++)
    {
        Ref child;
        must(LMA_gcLoadInto(level[0], sides[side], level[1]));
        must(LMA_gcRootGet(level[1], &child));
        nodes += child ? count(level + 1) : 0;
    }
    return nodes;
}

static uint64_t short_lived(size_t depth)
{
    build(levels, depth);
    uint64_t nodes = count(levels);
    /* The level below the leaves holds null. */
    for (size_t level = 0; level <= depth; level++)
        must(LMA_gcRootCopyInto(levels[depth + 1], levels[level]));
    return nodes;
}

int main(int argc, char **argv)
{
    if (!JOB("trees", 1) || SIZE(0) > MAX_DEPTH)
        fail("expected `trees` and a depth of at most 30");
    size_t max_depth = SIZE(0);
    start_lma();
    tree_type = type_of(tree_table());
    for (size_t level = 0; level < max_depth + 3; level++)
        levels[level] = new_root(LMA_GC_NULL_REF);
    Root kept = new_root(LMA_GC_NULL_REF);

    Clocks start = now();
    uint64_t nodes = short_lived(max_depth + 1);
    build(levels, max_depth);
    must(LMA_gcRootCopyInto(levels[0], kept));
    nodes += all_trees(max_depth);
    must(LMA_gcRootCopyInto(kept, levels[0]));
    report(since(start, nodes + count(levels)));
}
