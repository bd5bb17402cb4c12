/* Prints values. It makes no objects, so its addresses stay good. */
#include <inttypes.h>
#include <stdio.h>

#include "vm.h"

static void lma_printText(lma_vm_t *vm, lisp_value_t text)
{
        lma_size_t length;
        const char *bytes = LMA_vmText(vm, text, &length);

        fwrite(bytes, 1, length, stdout);
}

static void lma_printList(lma_vm_t *vm, lisp_value_t list)
{
        putchar('(');
        while (list.tag == LISP_VALUE_TAG_PAIR)
        {
                const lisp_pair_t pair = LMA_vmPair(vm, list);

                LMA_vmPrint(vm, pair.car);
                list = pair.cdr;
                if (list.tag != LISP_VALUE_TAG_NIL)
                        putchar(' ');
        }
        if (list.tag != LISP_VALUE_TAG_NIL)
        {
                fputs(". ", stdout);
                LMA_vmPrint(vm, list);
        }
        putchar(')');
}

static void lma_printVector(lma_vm_t *vm, lma_gc_ref_t object)
{
        const lisp_slice_value_t *vector;
        lma_size_t index;

        LMA_vmCheck(vm, LMA_lispSliceValueView(&vm->gc, object, &vector));
        putchar('[');
        for (index = 0; index < vector->length; index++)
        {
                if (index > 0)
                        putchar(' ');
                LMA_vmPrint(vm, LMA_lispSliceValueConstElements(vector)[index]);
        }
        putchar(']');
}

void LMA_vmPrint(lma_vm_t *vm, lisp_value_t value)
{
        LMA_vmNest(vm);
        switch (value.tag)
        {
        case LISP_VALUE_TAG_INTEGER:
                printf("%" PRId64, value.as.integer._0);
                break;
        case LISP_VALUE_TAG_TEXT:
        case LISP_VALUE_TAG_SYMBOL:
                lma_printText(vm, value);
                break;
        case LISP_VALUE_TAG_NIL:
        case LISP_VALUE_TAG_PAIR:
                lma_printList(vm, value);
                break;
        case LISP_VALUE_TAG_VECTOR:
                lma_printVector(vm, value.as.vector._0);
                break;
        default:
                fputs("<function>", stdout);
        }
        vm->depth--;
}
