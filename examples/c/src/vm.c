/* The stack, which is the collector's root, and errors, which unwind it. */
#include <stdarg.h>
#include <stdio.h>

#include "vm.h"

static const char *const lma_kinds[] = {
        [LISP_VALUE_TAG_NIL] = "the empty list",
        [LISP_VALUE_TAG_INTEGER] = "an integer",
        [LISP_VALUE_TAG_BUILTIN] = "a builtin",
        [LISP_VALUE_TAG_FORM] = "a special form",
        [LISP_VALUE_TAG_TEXT] = "a string",
        [LISP_VALUE_TAG_SYMBOL] = "a symbol",
        [LISP_VALUE_TAG_PAIR] = "a pair",
        [LISP_VALUE_TAG_VECTOR] = "a vector",
        [LISP_VALUE_TAG_CLOSURE] = "a function",
};

int LMA_vmOpen(lma_gc_thread_t *thread, lma_vm_t *vm)
{
        lma_gc_range_root_t *stack_root;
        int ret;

        vm->handler = NULL;
        vm->depth = 0;
        vm->stack = (lma_gc_range_t){vm->references, 0};
        ret = LMA_lispOpen(thread, &vm->gc);
        if (ret == LMA_OK)
                ret = LMA_gcRootCreate(thread, &vm->symbols);
        if (ret == LMA_OK)
                ret = LMA_gcRangeRegister(thread, &vm->stack, &stack_root);
        return ret;
}

lisp_value_t LMA_vmPush(lma_vm_t *vm, lisp_value_t value)
{
        if (vm->stack.count == LMA_VM_STACK_SIZE)
        {
                LMA_vmFail(vm, "the stack is full: it holds %d values",
                           LMA_VM_STACK_SIZE);
        }
        vm->values[vm->stack.count] = value;
        vm->references[vm->stack.count++] = LMA_vmReference(value);
        return value;
}

lisp_value_t LMA_vmKeep(lma_vm_t *vm, lma_size_t base, lisp_value_t value)
{
        vm->stack.count = base;
        return LMA_vmPush(vm, value);
}

void LMA_vmNest(lma_vm_t *vm)
{
        if (vm->depth == LMA_VM_MAX_DEPTH)
                LMA_vmFail(vm, "nested more than %d deep", LMA_VM_MAX_DEPTH);
        vm->depth++;
}

bool LMA_vmTry(lma_vm_t *vm, void (*body)(lma_vm_t *vm, void *context),
               void *context)
{
        jmp_buf *const outer = vm->handler;
        const lma_size_t base = vm->stack.count;
        const unsigned depth = vm->depth;
        lma_gc_mark_t mark;
        jmp_buf handler;

        /* Neither this nor the unwinding can fail on an attached thread. */
        (void)LMA_gcRootMark(vm->gc.thread, &mark);
        if (setjmp(handler) == 0)
        {
                vm->handler = &handler;
                body(vm, context);
                vm->handler = outer;
                return true;
        }
        /* The frames that were skipped had no chance to end their roots. */
        (void)LMA_gcRootUnwind(vm->gc.thread, mark);
        vm->handler = outer;
        vm->stack.count = base;
        vm->depth = depth;
        return false;
}

_Noreturn void LMA_vmFail(lma_vm_t *vm, const char *format, ...)
{
        va_list arguments;

        va_start(arguments, format);
        vsnprintf(vm->error, sizeof(vm->error), format, arguments);
        va_end(arguments);
        longjmp(*vm->handler, 1);
}

_Noreturn void LMA_vmFailWith(lma_vm_t *vm, const char *prefix,
                              lisp_value_t text)
{
        lma_size_t length;
        const char *bytes = LMA_vmText(vm, text, &length);

        if (length > sizeof(vm->error))
                length = sizeof(vm->error);
        LMA_vmFail(vm, "%s%.*s", prefix, (int)length, bytes);
}

void LMA_vmCheck(lma_vm_t *vm, int status)
{
        if (status == LMA_ENOMEM || status == LMA_EOVERFLOW)
                LMA_vmFail(vm, "out of memory");
        if (status != LMA_OK)
                LMA_vmFail(vm, "%s", LMA_errorText());
}

lisp_value_t LMA_vmExpect(lma_vm_t *vm, lisp_value_t value, uint8_t tag)
{
        if (value.tag != tag)
        {
                LMA_vmFail(vm, "expected %s, found %s", lma_kinds[tag],
                           lma_kinds[value.tag]);
        }
        return value;
}

void LMA_vmExpectCount(lma_vm_t *vm, const lma_signature_t *signature,
                       lma_size_t count)
{
        if (count < signature->least)
                LMA_vmFail(vm, "too few arguments for %s", signature->name);
        if (count > signature->most)
                LMA_vmFail(vm, "too many arguments for %s", signature->name);
}
