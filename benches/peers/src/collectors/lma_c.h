/* One heap with the default settings, for the workers that use lma's C interface. */

#pragma once

#include <lma_gc.h>
#include <lma_gc_describe.h>

#include "worker.h"

typedef lma_gc_ref_t Ref;
typedef const lma_gc_type_t *Type;
typedef lma_gc_root_t *Root;

static lma_gc_t *heap;
static _Thread_local lma_gc_thread_t *thread;

/* Every status is checked, as in a real program. */
static inline void must(int status)
{
    if (__builtin_expect(status != LMA_OK, 0))
        fail(LMA_errorText());
}

static inline void *or_fail(void *memory)
{
    if (!memory)
        fail("out of memory");
    return memory;
}

static inline void start_lma(void)
{
    must(LMA_gcCreate(NULL, &heap));
    must(LMA_gcThreadAttach(heap, &thread));
}

static inline Type type_of(const lma_gc_table_t *table)
{
    Type type;
    must(LMA_gcTypeRegister(thread, table, 0, &type));
    return type;
}

static inline Root new_root(Ref object)
{
    Root root;
    must(LMA_gcRootCreate(thread, &root));
    must(LMA_gcRootSet(root, object));
    return root;
}

/* Keeps an object for the rest of the run. */
static inline Ref keep(Ref object)
{
    new_root(object);
    return object;
}

static inline void safepoint(void)
{
    must(LMA_gcSafepoint(thread));
}

static inline Ref alloc(Type type, const void *initial)
{
    Ref object;
    must(LMA_gcAlloc(thread, type, initial, &object));
    return object;
}

static inline Ref alloc_array(Type type, size_t len, const void *elements)
{
    Ref array;
    must(LMA_gcAllocArray(thread, type, len, elements, &array));
    return array;
}

static inline const void *view(Type type, Ref object)
{
    const void *address;
    must(LMA_gcView(thread, type, object, &address));
    return address;
}

static inline void *edit(Type type, Ref object)
{
    void *address;
    must(LMA_gcEdit(thread, type, object, &address));
    return address;
}

LMA_GC_DATA(leaf_table, uint64_t);
LMA_GC_ARRAY(refs_table, Ref, STRONG, NULL);

/* An array of references, as view and edit give it. */
typedef struct
{
    size_t len;
    Ref at[];
} Refs;

static inline void set_element(Type type, Ref array, size_t index, Ref value)
{
    void *address;
    must(LMA_gcEditElement(thread, type, array, index, &address));
    *(Ref *)address = value;
}

typedef struct
{
    Ref left, right;
} Tree;

/* The slots of a type that has a left and a right child of its own kind. */
#define CHILDREN(type, table) \
    LMA_GC_FIELD(type, left, STRONG, table), LMA_GC_FIELD(type, right, STRONG, table)

LMA_GC_DECLARE(tree_table);
LMA_GC_RECORD(tree_table, Tree, CHILDREN(Tree, tree_table));
