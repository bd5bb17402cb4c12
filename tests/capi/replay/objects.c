#include "objects.h"

#include <string.h>

#include "errors.h"
#include "lma_gc_describe.h"

static unsigned char lma_byteOf(unsigned name, lma_size_t index)
{
        return (unsigned char)((name >> (index % 4 * 8)) + index);
}

/* Where the bytes of an object lie in its payload, or else in the object. */
typedef struct
{
        lma_size_t start;
        lma_size_t end;
} lma_span_t;

static lma_span_t lma_bytesOf(lma_shape_t shape)
{
        const lma_gc_table_t *table = shape.kind->table();

        if (shape.kind->form == LMA_FORM_SLICE)
                return (lma_span_t){0, 0};
        if (shape.kind->form == LMA_FORM_TEXT)
                return (lma_span_t){table->size, table->size + shape.length};
        if (lma_isSplit(shape.kind))
                return (lma_span_t){0, table->payload_size};
        return (lma_span_t){LMA_SLOT(shape.kind->slots), table->size};
}

/* The shape of the array that a `vec` has in that slot. */
static lma_shape_t lma_partOfVec(lma_shape_t vec, lma_size_t slot)
{
        const char *word = slot == LMA_VEC_SLICE ? "slice" : "text";

        return (lma_shape_t){lma_kindNamed(word), vec.length};
}

static void lma_allocate(lma_run_t *run, unsigned name, lma_shape_t shape,
                         lma_gc_root_t *root)
{
        const lma_gc_type_t *type;
        lma_span_t span = lma_bytesOf(shape);
        void *address;

        lma_needMemory(run, lma_registerKind(run->thread, shape.kind));
        type = shape.kind->type;
        lma_needMemory(run, lma_isStruct(shape.kind) ?
                       LMA_gcNewInto(run->thread, type, root) :
                       LMA_gcNewArrayInto(run->thread, type, shape.length,
                                          root));
        LMA_MUST((lma_isSplit(shape.kind) ? LMA_gcEditPayload : LMA_gcEdit)(
                run->thread, type, lma_get(root), &address));
        for (lma_size_t i = span.start; i < span.end; i++)
        {
                unsigned char *byte = (unsigned char *)address + i;

                LMA_ENSURE(*byte == 0, "o%u does not start as zeroes", name);
                *byte = lma_byteOf(name, i);
        }
}

lma_object_t *lma_create(lma_run_t *run, unsigned name, lma_shape_t shape)
{
        lma_size_t stored = LMA_SLOT(lma_fieldCount(shape));
        lma_size_t parts = shape.kind->form == LMA_FORM_VEC ? 2 : 0;
        lma_object_t *ret;

        lma_allocate(run, name, shape, run->made);
        for (lma_size_t slot = 0; slot < parts; slot++)
        {
                lma_allocate(run, name, lma_partOfVec(shape, slot),
                             run->target);
                LMA_MUST(LMA_gcStore(run->made, LMA_SLOT(slot), run->target));
        }
        ret = lma_resize(NULL, 1, sizeof *ret + stored);
        memset(ret, 0, sizeof *ret + stored);
        ret->name = name;
        ret->ref = lma_get(run->made);
        ret->shape = shape;
        LMA_ENSURE(lma_mapGet(&run->refs, ret->ref) == NULL,
                   "o%u has the reference of an earlier object", name);
        lma_mapInsert(&run->objects, name, ret);
        lma_mapInsert(&run->refs, ret->ref, ret);
        lma_hold(run, ret->ref);
        return ret;
}

static lma_gc_ref_t lma_refOf(const lma_object_t *object)
{
        return object != NULL ? object->ref : LMA_GC_NULL_REF;
}

lma_size_t lma_locate(lma_run_t *run, const lma_object_t *object,
                      lma_size_t field)
{
        lma_set(run->owner, object->ref);
        if (!lma_hasLength(object->shape.kind))
                return LMA_SLOT(field);
        if (object->shape.kind->form == LMA_FORM_VEC)
        {
                LMA_MUST(LMA_gcLoadInto(run->owner, LMA_SLOT(LMA_VEC_SLICE),
                                        run->owner));
        }
        return LMA_GC_OFFSET(lma_gc_ref_t, field);
}

void lma_store(lma_run_t *run, lma_object_t *object, lma_size_t field,
               const lma_object_t *target)
{
        lma_size_t offset = lma_locate(run, object, field);

        lma_hold(run, object->stored[field]);
        object->stored[field] = lma_refOf(target);
        LMA_MUST(LMA_gcStore(run->owner, offset,
                             lma_set(run->target, lma_refOf(target))));
}

void lma_tie(lma_run_t *run, const lma_object_t *object,
             const lma_object_t *key, const lma_object_t *value)
{
        lma_size_t offset = offsetof(lma_tie_t, key);

        lma_needMemory(run, lma_registerTie(run->thread));
        lma_needMemory(run, LMA_gcNewInto(run->thread, lma_tieType, run->made));
        lma_set(run->target, key->ref);
        if (object->shape.kind->form == LMA_FORM_EPHEMERONS)
        {
                lma_set(run->owner, lma_refOf(value));
                lma_needMemory(run,
                               LMA_gcEphemeronNewInto(run->thread, run->target,
                                                      run->owner, run->target));
                offset = offsetof(lma_tie_t, ephemeron);
        }
        LMA_MUST(LMA_gcStore(run->made, offset, run->target));

        /* Only now that nothing can be refused may the earlier tie go. */
        lma_untie(run, object, key);
        lma_set(run->owner, object->ref);
        offset = LMA_SLOT(LMA_FIRST_TIE);
        LMA_MUST(LMA_gcLoadInto(run->owner, offset, run->target));
        LMA_MUST(LMA_gcStore(run->made, offsetof(lma_tie_t, next),
                             run->target));
        LMA_MUST(LMA_gcStore(run->owner, offset, run->made));
}

void lma_untie(lma_run_t *run, const lma_object_t *object,
               const lma_object_t *key)
{
        lma_ties_t ties = {.next = lma_read(run, object).ties};
        lma_size_t offset = LMA_SLOT(LMA_FIRST_TIE);

        lma_set(run->owner, object->ref);
        while (lma_nextTie(run, &ties))
        {
                if (ties.key == key)
                {
                        lma_hold(run, lma_refOf(ties.value));
                        LMA_MUST(LMA_gcStore(run->owner, offset,
                                             lma_set(run->target, ties.next)));
                        return;
                }
                lma_set(run->owner, ties.link);
                offset = offsetof(lma_tie_t, next);
        }
}

/* Reads one heap object, which belongs to the trace's object of that name. */
static lma_contents_t lma_readPart(const lma_run_t *run, unsigned name,
                                   lma_gc_ref_t ref)
{
        lma_contents_t ret = {0};
        const lma_gc_type_t *type;
        const unsigned char *bytes;
        lma_span_t span;

        LMA_ENSURE(LMA_gcTypeOf(run->thread, ref, &type) == LMA_OK,
                   "cannot read o%u: %s", name, LMA_errorText());
        ret.shape.kind = lma_kindOf(type);
        LMA_ENSURE(ret.shape.kind != NULL, "o%u has an unknown type", name);
        LMA_MUST(LMA_gcView(run->thread, type, ref, &ret.address));
        if (lma_isSplit(ret.shape.kind))
        {
                LMA_MUST(LMA_gcViewPayload(run->thread, type, ref,
                                           &ret.payload));
        }
        ret.fields = ret.address;
        if (!lma_isStruct(ret.shape.kind))
        {
                ret.shape.length = *(const lma_size_t *)ret.address;
                ret.fields = (const void *)((const char *)ret.address +
                                            LMA_GC_OFFSET(lma_gc_ref_t, 0));
        }
        bytes = ret.payload != NULL ? ret.payload : ret.address;
        span = lma_bytesOf(ret.shape);
        for (lma_size_t i = span.start; i < span.end; i++)
                LMA_ENSURE(bytes[i] == lma_byteOf(name, i),
                           "the payload of o%u has changed", name);
        return ret;
}

static bool lma_isSame(lma_shape_t found, lma_shape_t made)
{
        return found.kind == made.kind && found.length == made.length;
}

lma_contents_t lma_read(const lma_run_t *run, const lma_object_t *object)
{
        unsigned name = object->name;
        lma_contents_t ret = lma_readPart(run, name, object->ref);
        const lma_gc_ref_t *slots = ret.fields;
        const lma_gc_table_t *table = ret.shape.kind->table();

        if (lma_hasTies(ret.shape.kind))
                ret.ties = slots[LMA_FIRST_TIE];
        if (ret.shape.kind->form == LMA_FORM_VEC)
        {
                lma_contents_t slice =
                        lma_readPart(run, name, slots[LMA_VEC_SLICE]);
                lma_contents_t text =
                        lma_readPart(run, name, slots[LMA_VEC_TEXT]);

                ret.fields = slice.fields;
                ret.shape.length = slice.shape.length;
                LMA_ENSURE(lma_isSame(text.shape,
                                      lma_partOfVec(ret.shape, LMA_VEC_TEXT)),
                           "the text of o%u has changed", name);
        }
        LMA_ENSURE(lma_isSame(ret.shape, object->shape),
                   "the type of o%u has changed", name);
        LMA_ENSURE((uintptr_t)ret.address % table->alignment == 0 &&
                   (ret.payload == NULL ||
                    (uintptr_t)ret.payload % table->payload_alignment == 0),
                   "o%u is misaligned", name);
        LMA_ENSURE(memcmp(ret.fields, object->stored,
                          LMA_SLOT(lma_fieldCount(ret.shape))) == 0,
                   "the fields of o%u have changed", name);
        return ret;
}

bool lma_nextTie(const lma_run_t *run, lma_ties_t *ties)
{
        const void *address;
        const lma_tie_t *tie;
        lma_gc_ref_t key;
        lma_gc_ref_t value = LMA_GC_NULL_REF;

        if (ties->next == LMA_GC_NULL_REF)
                return false;
        LMA_MUST(LMA_gcView(run->thread, lma_tieType, ties->next, &address));
        tie = address;
        key = tie->key;
        if (tie->ephemeron != LMA_GC_NULL_REF)
        {
                LMA_MUST(LMA_gcEphemeronGet(run->thread, tie->ephemeron, &key,
                                            &value));
        }
        *ties = (lma_ties_t){tie->next, ties->next, lma_objectAt(run, key),
                             lma_objectAt(run, value)};
        return true;
}
