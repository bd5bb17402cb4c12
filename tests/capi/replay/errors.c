#include "errors.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

const char *lma_path;
lma_size_t lma_line;

void lma_warn(const char *format, ...)
{
        va_list arguments;

        fputs("replay: ", stderr);
        if (lma_path != NULL)
                fprintf(stderr, "%s: ", lma_path);
        if (lma_line > 0)
                fprintf(stderr, "line %zu: ", lma_line);
        va_start(arguments, format);
        vfprintf(stderr, format, arguments);
        va_end(arguments);
        fputc('\n', stderr);
}

void lma_must(int status, const char *call)
{
        LMA_ENSURE(status == LMA_OK, "%s: %s: %s", call, LMA_statusText(status),
                   LMA_errorText());
}

/* Not `exit`, where a leak checker would report the heap that is in use. */
void lma_exit(int code)
{
        _Exit(code);
}

void *lma_resize(void *items, lma_size_t count, lma_size_t size)
{
        void *ret = realloc(items, count > 0 ? count * size : 1);

        if (ret == NULL)
                LMA_REJECT("the trace needs more memory than there is");
        return ret;
}

void *lma_grow(void *items, lma_size_t count, lma_size_t size)
{
        bool may_be_full = (count & (count - 1)) == 0;

        return may_be_full ? lma_resize(items, 2 * count + 1, size) : items;
}
