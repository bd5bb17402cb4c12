/*
 * A small Lisp on the lma collector.
 *
 * Whatever makes an object may collect. One rule keeps that safe: a function
 * that makes or evaluates a value also pushes it on the stack, which is a
 * root, and there it stays while it is an argument. A reference is the same
 * after its object has moved, so copies in C variables need no care. An address
 * is good only until the next collection.
 */
#if !defined(LMA_VM_H)
#define LMA_VM_H

#include <setjmp.h>

#include "lisp_types.h"

/* How deeply lists, and calls other than tail calls, may nest. */
#define LMA_VM_MAX_DEPTH 2000
#define LMA_VM_STACK_SIZE 65536

#define LMA_VM_NIL ((lisp_value_t){.tag = LISP_VALUE_TAG_NIL})
#define LMA_VM_UNLIMITED SIZE_MAX
#define LMA_VM_COUNT(array) (sizeof(array) / sizeof((array)[0]))

typedef struct LmaVm
{
        lisp_gc_t gc;
        lma_gc_root_t *symbols; /* The newest, which leads to all the rest. */
        lisp_value_t truth;
        jmp_buf *handler;
        unsigned depth;
        char error[256];
        /* The collector sees each value's reference, but no tag or integer. */
        lma_gc_range_t stack;
        lma_gc_ref_t references[LMA_VM_STACK_SIZE];
        lisp_value_t values[LMA_VM_STACK_SIZE];
} lma_vm_t;

/* The name of a builtin or a form, and how many arguments it takes. */
typedef struct LmaSignature
{
        const char *name;
        lma_size_t least;
        lma_size_t most;
} lma_signature_t;

/* A program's text, which ends in a null byte. Reading alters it. */
typedef struct LmaReader
{
        char *next;
        const char *end;
        unsigned long line;
} lma_reader_t;

/* ---- vm.c: the stack and errors ---- */

/** Prepares a VM, which lasts until the thread detaches. Gives a status. */
int LMA_vmOpen(lma_gc_thread_t *thread, lma_vm_t *vm);

lisp_value_t LMA_vmPush(lma_vm_t *vm, lisp_value_t value);

/** Cuts the stack back to `base` values, and pushes this one. */
lisp_value_t LMA_vmKeep(lma_vm_t *vm, lma_size_t base, lisp_value_t value);

/** Counts a level of recursion, which the caller takes off `depth` again. */
void LMA_vmNest(lma_vm_t *vm);

/** Runs `body`. If that fails, gives false with the reason in `error`. */
bool LMA_vmTry(lma_vm_t *vm, void (*body)(lma_vm_t *vm, void *context),
               void *context);

/** Leaves for the innermost LMA_vmTry. */
_Noreturn void LMA_vmFail(lma_vm_t *vm, const char *format, ...);

/** Does the same with the text of a string or a symbol after `prefix`. */
_Noreturn void LMA_vmFailWith(lma_vm_t *vm, const char *prefix,
                              lisp_value_t text);

/** Fails unless a call to the collector has succeeded. */
void LMA_vmCheck(lma_vm_t *vm, int status);

/** Fails unless the value has that tag. */
lisp_value_t LMA_vmExpect(lma_vm_t *vm, lisp_value_t value, uint8_t tag);

void LMA_vmExpectCount(lma_vm_t *vm, const lma_signature_t *signature,
                       lma_size_t count);

/* ---- objects.c: the first five push their result ---- */

lisp_value_t LMA_vmCons(lma_vm_t *vm, lisp_value_t car, lisp_value_t cdr);
lisp_value_t LMA_vmNewVector(lma_vm_t *vm, lma_size_t length);
lisp_value_t LMA_vmNewClosure(lma_vm_t *vm, lisp_closure_t contents);

/** `bytes` must lie outside the heap. Null gives zeroes. */
lisp_value_t LMA_vmNewText(lma_vm_t *vm, const char *bytes, lma_size_t length);

/** Gives the one symbol with that name, which must lie outside the heap. */
lisp_value_t LMA_vmIntern(lma_vm_t *vm, const char *name, lma_size_t length);

/** Gives the object of a value, or null if it has none. */
lma_gc_ref_t LMA_vmReference(lisp_value_t value);

/** Gives a copy of a pair. Fails for any other value. */
lisp_pair_t LMA_vmPair(lma_vm_t *vm, lisp_value_t pair);

void LMA_vmSetCdr(lma_vm_t *vm, lisp_value_t pair, lisp_value_t cdr);

/** Gives the bytes of a string or of a symbol's name. Fails for the rest. */
const char *LMA_vmText(lma_vm_t *vm, lisp_value_t value,
                       lma_size_t *out_length);

void LMA_vmDefine(lma_vm_t *vm, lisp_value_t symbol, lisp_value_t value);
void LMA_vmDefineName(lma_vm_t *vm, const char *name, lisp_value_t value);

/** Gives the value that a symbol has been defined as, or fails. */
lisp_value_t LMA_vmGlobal(lma_vm_t *vm, lisp_value_t symbol);

/* ---- reader.c, printer.c, eval.c and builtins.c ---- */

/** Skips to the next expression. Gives false at the end of the text. */
bool LMA_vmSkipSpace(lma_reader_t *reader);

/** Pushes the next expression. */
lisp_value_t LMA_vmRead(lma_vm_t *vm, lma_reader_t *reader);

void LMA_vmPrint(lma_vm_t *vm, lisp_value_t value);

/** Pushes the value of an expression. */
lisp_value_t LMA_vmEval(lma_vm_t *vm, lisp_value_t expression,
                        lisp_value_t scope);

void LMA_vmDefineForms(lma_vm_t *vm);
void LMA_vmDefineBuiltins(lma_vm_t *vm);

/** The arguments must be on the stack. The result need not be. */
lisp_value_t LMA_vmCallBuiltin(lma_vm_t *vm, uint32_t builtin,
                               const lisp_value_t *arguments, lma_size_t count);

#endif /* LMA_VM_H */
