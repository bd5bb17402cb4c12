/* The functions that are written in C. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "vm.h"

typedef struct LmaCall
{
        const char *name;
        const lisp_value_t *arguments;
        lma_size_t count;
} lma_call_t;

typedef struct LmaBuiltin
{
        lma_signature_t signature;
        lisp_value_t (*run)(lma_vm_t *vm, lma_call_t call);
} lma_builtin_t;

static lisp_value_t lma_integer(int64_t integer)
{
        return (lisp_value_t){LISP_VALUE_TAG_INTEGER, {.integer = {integer}}};
}

static lisp_value_t lma_truth(lma_vm_t *vm, bool condition)
{
        return condition ? vm->truth : LMA_VM_NIL;
}

static int64_t lma_toInteger(lma_vm_t *vm, lisp_value_t value)
{
        return LMA_vmExpect(vm, value, LISP_VALUE_TAG_INTEGER).as.integer._0;
}

static lma_gc_ref_t lma_toVector(lma_vm_t *vm, lisp_value_t value)
{
        return LMA_vmExpect(vm, value, LISP_VALUE_TAG_VECTOR).as.vector._0;
}

static lisp_value_t lma_arithmetic(lma_vm_t *vm, lma_call_t call)
{
        const int64_t left = lma_toInteger(vm, call.arguments[0]);
        const int64_t right = lma_toInteger(vm, call.arguments[1]);
        int64_t ret = 0;
        bool overflow;

        switch (call.name[0])
        {
        case '<':
                return lma_truth(vm, left < right);
        case '=':
                return lma_truth(vm, left == right);
        case '+':
                overflow = __builtin_add_overflow(left, right, &ret);
                break;
        case '-':
                overflow = __builtin_sub_overflow(left, right, &ret);
                break;
        case '*':
                overflow = __builtin_mul_overflow(left, right, &ret);
                break;
        default:
                if (right == 0)
                        LMA_vmFail(vm, "division by zero");
                overflow = left == INT64_MIN && right == -1;
                if (!overflow)
                        ret = left / right;
        }
        if (overflow)
                LMA_vmFail(vm, "overflow in %s", call.name);
        return lma_integer(ret);
}

static lisp_value_t lma_same(lma_vm_t *vm, lma_call_t call)
{
        const lisp_value_t left = call.arguments[0];
        const lisp_value_t right = call.arguments[1];
        bool ret = LMA_vmReference(left) == LMA_vmReference(right);

        if (left.tag != right.tag)
                ret = false;
        else if (left.tag == LISP_VALUE_TAG_INTEGER)
                ret = left.as.integer._0 == right.as.integer._0;
        else if (left.tag == LISP_VALUE_TAG_BUILTIN)
                ret = left.as.builtin._0 == right.as.builtin._0;
        else if (left.tag == LISP_VALUE_TAG_FORM)
                ret = left.as.form._0 == right.as.form._0;
        return lma_truth(vm, ret);
}

static lisp_value_t lma_cons(lma_vm_t *vm, lma_call_t call)
{
        return LMA_vmCons(vm, call.arguments[0], call.arguments[1]);
}

static lisp_value_t lma_car(lma_vm_t *vm, lma_call_t call)
{
        return LMA_vmPair(vm, call.arguments[0]).car;
}

static lisp_value_t lma_cdr(lma_vm_t *vm, lma_call_t call)
{
        return LMA_vmPair(vm, call.arguments[0]).cdr;
}

static lisp_value_t lma_isPair(lma_vm_t *vm, lma_call_t call)
{
        return lma_truth(vm, call.arguments[0].tag == LISP_VALUE_TAG_PAIR);
}

static lisp_value_t lma_makeVector(lma_vm_t *vm, lma_call_t call)
{
        const int64_t length = lma_toInteger(vm, call.arguments[0]);

        if (length < 0 || (uint64_t)length > SIZE_MAX)
                LMA_vmFail(vm, "no vector has %" PRId64 " elements", length);
        return LMA_vmNewVector(vm, (lma_size_t)length);
}

static lisp_value_t lma_vectorLength(lma_vm_t *vm, lma_call_t call)
{
        const lma_gc_ref_t object = lma_toVector(vm, call.arguments[0]);
        const lisp_slice_value_t *vector;

        LMA_vmCheck(vm, LMA_lispSliceValueView(&vm->gc, object, &vector));
        return lma_integer((int64_t)vector->length);
}

/* The collector would refuse a bad index too, but in its own words. */
static lma_size_t lma_index(lma_vm_t *vm, lma_call_t call)
{
        const int64_t ret = lma_toInteger(vm, call.arguments[1]);

        if (ret < 0 || ret >= lma_vectorLength(vm, call).as.integer._0)
                LMA_vmFail(vm, "the vector has no element %" PRId64, ret);
        return (lma_size_t)ret;
}

static lisp_value_t lma_vectorRef(lma_vm_t *vm, lma_call_t call)
{
        const lma_gc_ref_t vector = lma_toVector(vm, call.arguments[0]);
        const lma_size_t index = lma_index(vm, call);
        const lisp_value_t *ret;

        LMA_vmCheck(vm, LMA_lispSliceValueViewElement(&vm->gc, vector, index,
                                                      &ret));
        return *ret;
}

static lisp_value_t lma_vectorSet(lma_vm_t *vm, lma_call_t call)
{
        const lma_gc_ref_t vector = lma_toVector(vm, call.arguments[0]);
        const lma_size_t index = lma_index(vm, call);
        lisp_value_t *element;

        LMA_vmCheck(vm, LMA_lispSliceValueEditElement(&vm->gc, vector, index,
                                                      &element));
        *element = call.arguments[2];
        return *element;
}

/* The parts are viewed twice, because making the result may move them. */
static lisp_value_t lma_concat(lma_vm_t *vm, lma_call_t call)
{
        lma_size_t total = 0;
        lma_size_t length;
        lma_size_t index;
        lisp_value_t ret;
        lisp_str_t *text;

        for (index = 0; index < call.count; index++)
        {
                LMA_vmText(vm, call.arguments[index], &length);
                if (__builtin_add_overflow(total, length, &total))
                        LMA_vmFail(vm, "overflow in concat");
        }
        ret = LMA_vmNewText(vm, NULL, total);
        LMA_vmCheck(vm, LMA_lispStrEdit(&vm->gc, ret.as.text._0, &text));
        for (index = total = 0; index < call.count; index++, total += length)
        {
                const char *part = LMA_vmText(vm, call.arguments[index],
                                              &length);

                memcpy(LMA_lispStrElements(text) + total, part, length);
        }
        return ret;
}

static lisp_value_t lma_print(lma_vm_t *vm, lma_call_t call)
{
        lma_size_t index;

        for (index = 0; index < call.count; index++)
        {
                if (index > 0)
                        putchar(' ');
                LMA_vmPrint(vm, call.arguments[index]);
        }
        putchar('\n');
        return LMA_VM_NIL;
}

static lisp_value_t lma_error(lma_vm_t *vm, lma_call_t call)
{
        LMA_vmFailWith(vm, "", call.arguments[0]);
}

/* Collects, and gives the number of objects and that of roots. */
static lisp_value_t lma_census(lma_vm_t *vm, lma_call_t call)
{
        lma_gc_stats_t stats;

        (void)call;
        LMA_vmCheck(vm, LMA_gcCompact(vm->gc.thread));
        LMA_vmCheck(vm, LMA_gcStats(vm->gc.thread, sizeof(stats), &stats));
        return LMA_vmCons(vm, lma_integer((int64_t)stats.live_objects),
                          lma_integer((int64_t)stats.roots));
}

static const lma_builtin_t lma_builtins[] = {
        {{"+", 2, 2}, lma_arithmetic},
        {{"-", 2, 2}, lma_arithmetic},
        {{"*", 2, 2}, lma_arithmetic},
        {{"/", 2, 2}, lma_arithmetic},
        {{"<", 2, 2}, lma_arithmetic},
        {{"=", 2, 2}, lma_arithmetic},
        {{"eq?", 2, 2}, lma_same},
        {{"cons", 2, 2}, lma_cons},
        {{"car", 1, 1}, lma_car},
        {{"cdr", 1, 1}, lma_cdr},
        {{"pair?", 1, 1}, lma_isPair},
        {{"make-vector", 1, 1}, lma_makeVector},
        {{"vector-length", 1, 1}, lma_vectorLength},
        {{"vector-ref", 2, 2}, lma_vectorRef},
        {{"vector-set!", 3, 3}, lma_vectorSet},
        {{"concat", 0, LMA_VM_UNLIMITED}, lma_concat},
        {{"print", 0, LMA_VM_UNLIMITED}, lma_print},
        {{"error", 1, 1}, lma_error},
        {{"census", 0, 0}, lma_census},
};

void LMA_vmDefineBuiltins(lma_vm_t *vm)
{
        lisp_value_t builtin = {.tag = LISP_VALUE_TAG_BUILTIN};
        uint32_t index;

        for (index = 0; index < LMA_VM_COUNT(lma_builtins); index++)
        {
                builtin.as.builtin._0 = index;
                LMA_vmDefineName(vm, lma_builtins[index].signature.name,
                                 builtin);
        }
        vm->truth = LMA_vmIntern(vm, "t", strlen("t"));
        LMA_vmDefine(vm, vm->truth, vm->truth);
}

lisp_value_t LMA_vmCallBuiltin(lma_vm_t *vm, uint32_t builtin,
                               const lisp_value_t *arguments, lma_size_t count)
{
        const lma_signature_t *signature = &lma_builtins[builtin].signature;
        const lma_call_t call = {signature->name, arguments, count};

        LMA_vmExpectCount(vm, signature, count);
        return lma_builtins[builtin].run(vm, call);
}
