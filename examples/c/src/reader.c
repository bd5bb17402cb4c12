/* Turns text into lists. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "vm.h"

#define LMA_SPACE " \t\r\n"

bool LMA_vmSkipSpace(lma_reader_t *reader)
{
        for (; reader->next < reader->end; reader->next++)
        {
                const char c = *reader->next;

                if (c == ';')
                        reader->next += strcspn(reader->next, "\n") - 1;
                else if (c == '\n')
                        reader->line++;
                else if (c == '\0' || strchr(LMA_SPACE, c) == NULL)
                        return true;
        }
        return false;
}

/* Only the head is on the stack, so a list may be of any length. */
static lisp_value_t lma_readList(lma_vm_t *vm, lma_reader_t *reader)
{
        const lma_size_t base = vm->stack.count;
        lisp_value_t ret = LMA_VM_NIL;
        lisp_value_t last = LMA_VM_NIL;

        while (LMA_vmSkipSpace(reader) && *reader->next != ')')
        {
                lisp_value_t element = LMA_vmRead(vm, reader);
                lisp_value_t pair = LMA_vmCons(vm, element, LMA_VM_NIL);

                if (last.tag == LISP_VALUE_TAG_NIL)
                        ret = pair;
                else
                        LMA_vmSetCdr(vm, last, pair);
                last = pair;
                LMA_vmKeep(vm, base, ret);
        }
        if (reader->next == reader->end)
                LMA_vmFail(vm, "a list lacks its )");
        reader->next++;
        return ret;
}

static lisp_value_t lma_readQuoted(lma_vm_t *vm, lma_reader_t *reader)
{
        lisp_value_t quote = LMA_vmIntern(vm, "quote", strlen("quote"));
        lisp_value_t quoted = LMA_vmRead(vm, reader);

        return LMA_vmCons(vm, quote, LMA_vmCons(vm, quoted, LMA_VM_NIL));
}

/* The bytes are gathered over the text that has been read. */
static lisp_value_t lma_readText(lma_vm_t *vm, lma_reader_t *reader)
{
        char *const bytes = reader->next;
        lma_size_t length = 0;
        char c;

        while ((c = *reader->next++) != '"')
        {
                if (c == '\0' || c == '\n')
                        LMA_vmFail(vm, "a string lacks its closing \"");
                if (c == '\\')
                {
                        c = *reader->next++;
                        if (c == 'n')
                                c = '\n';
                        else if (c != '"' && c != '\\')
                                LMA_vmFail(vm, "expected n, \" or \\ after \\");
                }
                bytes[length++] = c;
        }
        return LMA_vmNewText(vm, bytes, length);
}

static lisp_value_t lma_readAtom(lma_vm_t *vm, lma_reader_t *reader)
{
        const char *const start = reader->next;
        const lma_size_t length = strcspn(start, LMA_SPACE "()'\";");
        lisp_value_t ret = {.tag = LISP_VALUE_TAG_INTEGER};
        char *digits_end;

        reader->next += length;
        errno = 0;
        ret.as.integer._0 = strtoll(start, &digits_end, 10);
        if (digits_end != reader->next)
                return LMA_vmIntern(vm, start, length);
        if (errno == ERANGE)
                LMA_vmFail(vm, "an integer does not fit in 64 bits");
        return ret;
}

static lisp_value_t lma_readAny(lma_vm_t *vm, lma_reader_t *reader)
{
        if (!LMA_vmSkipSpace(reader))
                LMA_vmFail(vm, "expected an expression");
        switch (*reader->next++)
        {
        case '(':
                return lma_readList(vm, reader);
        case '\'':
                return lma_readQuoted(vm, reader);
        case '"':
                return lma_readText(vm, reader);
        case ')':
                LMA_vmFail(vm, "unexpected )");
        case '\0':
                LMA_vmFail(vm, "unexpected null byte");
        default:
                reader->next--;
                return lma_readAtom(vm, reader);
        }
}

lisp_value_t LMA_vmRead(lma_vm_t *vm, lma_reader_t *reader)
{
        const lma_size_t base = vm->stack.count;
        lisp_value_t ret;

        LMA_vmNest(vm);
        ret = lma_readAny(vm, reader);
        vm->depth--;
        return LMA_vmKeep(vm, base, ret);
}
