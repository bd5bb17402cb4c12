/* Makes and opens objects, through the accessors of the generated header. */
#include <string.h>

#include "vm.h"

/* If an error skips the end of this root, LMA_vmTry unwinds it. */
static lma_gc_root_t *lma_beginRoot(lma_vm_t *vm)
{
        lma_gc_root_t *ret;

        LMA_vmCheck(vm, LMA_gcRootCreate(vm->gc.thread, &ret));
        return ret;
}

/* Gives what the root held, which is good until the next collection. */
static lma_gc_ref_t lma_endRoot(lma_vm_t *vm, lma_gc_root_t *root)
{
        lma_gc_ref_t ret;

        LMA_vmCheck(vm, LMA_gcRootGet(root, &ret));
        LMA_vmCheck(vm, LMA_gcRootDestroy(root));
        return ret;
}

/* Pairs are the most common, so they take the quick way, without a root. */
lisp_value_t LMA_vmCons(lma_vm_t *vm, lisp_value_t car, lisp_value_t cdr)
{
        const lisp_pair_t pair = {car, cdr};
        lisp_value_t ret = {.tag = LISP_VALUE_TAG_PAIR};

        LMA_vmCheck(vm, LMA_gcSafepoint(vm->gc.thread));
        if (LMA_lispPairAlloc(&vm->gc, &pair, &ret.as.pair._0) != LMA_OK)
        {
                /* Unlike NewInto, it does not collect to make room. */
                LMA_vmCheck(vm, LMA_gcCompact(vm->gc.thread));
                LMA_vmCheck(vm, LMA_lispPairAlloc(&vm->gc, &pair,
                                                  &ret.as.pair._0));
        }
        return LMA_vmPush(vm, ret);
}

lisp_value_t LMA_vmNewVector(lma_vm_t *vm, lma_size_t length)
{
        lisp_value_t ret = {.tag = LISP_VALUE_TAG_VECTOR};
        lma_gc_root_t *root = lma_beginRoot(vm);

        LMA_vmCheck(vm, LMA_lispSliceValueNewInto(&vm->gc, length, root));
        ret.as.vector._0 = lma_endRoot(vm, root);
        return LMA_vmPush(vm, ret);
}

lisp_value_t LMA_vmNewClosure(lma_vm_t *vm, lisp_closure_t contents)
{
        lisp_value_t ret = {.tag = LISP_VALUE_TAG_CLOSURE};
        lma_gc_root_t *root = lma_beginRoot(vm);
        lisp_closure_t *closure;

        LMA_vmCheck(vm, LMA_lispClosureNewInto(&vm->gc, root));
        ret.as.closure._0 = lma_endRoot(vm, root);
        LMA_vmCheck(vm, LMA_lispClosureEdit(&vm->gc, ret.as.closure._0,
                                            &closure));
        *closure = contents;
        return LMA_vmPush(vm, ret);
}

lisp_value_t LMA_vmNewText(lma_vm_t *vm, const char *bytes, lma_size_t length)
{
        lisp_value_t ret = {.tag = LISP_VALUE_TAG_TEXT};
        lma_gc_root_t *root = lma_beginRoot(vm);
        lisp_str_t *text;

        LMA_vmCheck(vm, LMA_lispStrNewInto(&vm->gc, length, root));
        ret.as.text._0 = lma_endRoot(vm, root);
        LMA_vmCheck(vm, LMA_lispStrEdit(&vm->gc, ret.as.text._0, &text));
        if (bytes != NULL)
                memcpy(LMA_lispStrElements(text), bytes, length);
        return LMA_vmPush(vm, ret);
}

/* This one works by way of roots alone, and never holds an address. */
static lma_gc_ref_t lma_newSymbol(lma_vm_t *vm, lisp_value_t name)
{
        lma_gc_root_t *symbol = lma_beginRoot(vm);
        lma_gc_root_t *text = lma_beginRoot(vm);
        lisp_symbol_place_t place = LMA_lispSymbolAt(symbol);

        LMA_vmCheck(vm, LMA_gcRootSet(text, name.as.text._0));
        LMA_vmCheck(vm, LMA_lispSymbolNewInto(&vm->gc, symbol));
        LMA_vmCheck(vm, LMA_lispSymbolStoreName(place, text));
        LMA_vmCheck(vm, LMA_lispSymbolStoreNext(place, vm->symbols));
        LMA_vmCheck(vm, LMA_gcRootCopyInto(symbol, vm->symbols));
        lma_endRoot(vm, text);
        return lma_endRoot(vm, symbol);
}

static const lisp_symbol_t *lma_viewSymbol(lma_vm_t *vm, lisp_value_t symbol)
{
        const lisp_symbol_t *ret;

        LMA_vmCheck(vm, LMA_lispSymbolView(&vm->gc, symbol.as.symbol._0, &ret));
        return ret;
}

lisp_value_t LMA_vmIntern(lma_vm_t *vm, const char *name, lma_size_t length)
{
        const lma_size_t base = vm->stack.count;
        lisp_value_t ret = {.tag = LISP_VALUE_TAG_SYMBOL};

        LMA_vmCheck(vm, LMA_gcRootGet(vm->symbols, &ret.as.symbol._0));
        while (ret.as.symbol._0 != LMA_GC_NULL_REF)
        {
                lma_size_t known_length;
                const char *known = LMA_vmText(vm, ret, &known_length);

                if (known_length == length && memcmp(known, name, length) == 0)
                        return LMA_vmPush(vm, ret);
                ret.as.symbol._0 = lma_viewSymbol(vm, ret)->next;
        }
        ret.as.symbol._0 = lma_newSymbol(vm, LMA_vmNewText(vm, name, length));
        return LMA_vmKeep(vm, base, ret);
}

lma_gc_ref_t LMA_vmReference(lisp_value_t value)
{
        switch (value.tag)
        {
        case LISP_VALUE_TAG_TEXT:
                return value.as.text._0;
        case LISP_VALUE_TAG_SYMBOL:
                return value.as.symbol._0;
        case LISP_VALUE_TAG_PAIR:
                return value.as.pair._0;
        case LISP_VALUE_TAG_VECTOR:
                return value.as.vector._0;
        case LISP_VALUE_TAG_CLOSURE:
                return value.as.closure._0;
        default:
                return LMA_GC_NULL_REF;
        }
}

lisp_pair_t LMA_vmPair(lma_vm_t *vm, lisp_value_t pair)
{
        const lisp_pair_t *ret;

        LMA_vmExpect(vm, pair, LISP_VALUE_TAG_PAIR);
        LMA_vmCheck(vm, LMA_lispPairView(&vm->gc, pair.as.pair._0, &ret));
        return *ret;
}

void LMA_vmSetCdr(lma_vm_t *vm, lisp_value_t pair, lisp_value_t cdr)
{
        lisp_pair_t *contents;

        LMA_vmCheck(vm, LMA_lispPairEdit(&vm->gc, pair.as.pair._0, &contents));
        contents->cdr = cdr;
}

const char *LMA_vmText(lma_vm_t *vm, lisp_value_t value,
                       lma_size_t *out_length)
{
        const lisp_str_t *text;
        lma_gc_ref_t object = LMA_vmReference(value);

        if (value.tag == LISP_VALUE_TAG_SYMBOL)
                object = lma_viewSymbol(vm, value)->name;
        else
                LMA_vmExpect(vm, value, LISP_VALUE_TAG_TEXT);
        LMA_vmCheck(vm, LMA_lispStrView(&vm->gc, object, &text));
        *out_length = text->length;
        return (const char *)LMA_lispStrConstElements(text);
}

void LMA_vmDefine(lma_vm_t *vm, lisp_value_t symbol, lisp_value_t value)
{
        lisp_symbol_t *contents;

        LMA_vmExpect(vm, symbol, LISP_VALUE_TAG_SYMBOL);
        LMA_vmCheck(vm, LMA_lispSymbolEdit(&vm->gc, symbol.as.symbol._0,
                                           &contents));
        contents->global = value;
        contents->defined = true;
}

void LMA_vmDefineName(lma_vm_t *vm, const char *name, lisp_value_t value)
{
        LMA_vmDefine(vm, LMA_vmIntern(vm, name, strlen(name)), value);
        vm->stack.count--;
}

lisp_value_t LMA_vmGlobal(lma_vm_t *vm, lisp_value_t symbol)
{
        const lisp_symbol_t *contents = lma_viewSymbol(vm, symbol);

        if (!contents->defined)
                LMA_vmFailWith(vm, "undefined: ", symbol);
        return contents->global;
}
