/* Runs a script on a heap that the command line configures. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "vm.h"

#define LMA_USAGE "usage: lisp [--stress] [--quota BYTES] SCRIPT\n"
#define LMA_BOM "\xef\xbb\xbf"

typedef struct LmaScript
{
        const char *path;
        lma_reader_t reader;
        unsigned long line; /* Where the current expression starts. */
} lma_script_t;

static bool lma_parseSize(const char *text, lma_size_t *out_size)
{
        errno = 0;
        *out_size = strtoul(text, NULL, 10);
        return text[strspn(text, "0123456789")] == '\0' && errno == 0 &&
               *out_size > 0;
}

/* Gives the script's path, or null if the arguments are wrong. */
static const char *lma_parseArguments(char **arguments, lma_gc_config_t *config)
{
        for (; arguments[0] != NULL && arguments[1] != NULL; arguments++)
        {
                if (strcmp(*arguments, "--stress") == 0)
                        config->flags |= LMA_GC_CONFIG_STRESS;
                else if (strcmp(*arguments, "--quota") != 0 ||
                         !lma_parseSize(*++arguments, &config->quota))
                        return NULL;
        }
        return *arguments != NULL && **arguments != '-' ? *arguments : NULL;
}

/* Gives the text with a null byte after it, or null with errno set. */
static char *lma_readFile(const char *path, lma_size_t *out_length)
{
        FILE *file = fopen(path, "rb");
        lma_size_t capacity = BUFSIZ;
        lma_size_t length = 0;
        char *ret = NULL;
        char *grown;

        if (file == NULL)
                return NULL;
        while ((grown = realloc(ret, capacity)) != NULL)
        {
                ret = grown;
                length += fread(ret + length, 1, capacity - length, file);
                if (length < capacity)
                        break;
                capacity *= 2;
        }
        if (grown == NULL || ferror(file))
        {
                free(ret);
                ret = NULL;
        }
        else
        {
                ret[length] = '\0';
        }
        fclose(file);
        *out_length = length;
        return ret;
}

static void lma_interpret(lma_vm_t *vm, void *context)
{
        lma_script_t *script = context;

        LMA_vmDefineForms(vm);
        LMA_vmDefineBuiltins(vm);
        while (LMA_vmSkipSpace(&script->reader))
        {
                vm->stack.count = 0;
                script->line = script->reader.line;
                LMA_vmEval(vm, LMA_vmRead(vm, &script->reader), LMA_VM_NIL);
        }
}

static bool lma_run(const lma_gc_config_t *config, lma_script_t *script)
{
        static lma_vm_t vm; /* Its stack is too large for that of C. */
        lma_gc_thread_t *thread = NULL;
        lma_gc_t *gc = NULL;
        bool ret = false;

        if (LMA_gcCreate(config, &gc) != LMA_OK ||
            LMA_gcThreadAttach(gc, &thread) != LMA_OK ||
            LMA_vmOpen(thread, &vm) != LMA_OK)
        {
                fprintf(stderr, "lisp: cannot start: %s\n", LMA_errorText());
        }
        else if (!(ret = LMA_vmTry(&vm, lma_interpret, script)))
        {
                fflush(stdout);
                fprintf(stderr, "%s:%lu: %s\n", script->path, script->line,
                        vm.error);
        }
        if (thread != NULL)
                LMA_gcThreadDetach(thread);
        if (gc != NULL)
                LMA_gcDestroy(gc);
        return ret;
}

int main(int argc, char **argv)
{
        lma_gc_config_t config = LMA_GC_CONFIG_INIT;
        lma_script_t script = {.line = 1};
        lma_size_t length;
        char *text;
        int ret;

        script.path = argc > 1 ? lma_parseArguments(argv + 1, &config) : NULL;
        if (script.path == NULL)
        {
                fputs(LMA_USAGE, stderr);
                return 2;
        }
        text = lma_readFile(script.path, &length);
        if (text == NULL)
        {
                perror(script.path);
                return EXIT_FAILURE;
        }
        script.reader = (lma_reader_t){text, text + length, 1};
        if (strncmp(text, LMA_BOM, strlen(LMA_BOM)) == 0)
                script.reader.next += strlen(LMA_BOM);
        ret = lma_run(&config, &script) ? EXIT_SUCCESS : EXIT_FAILURE;
        free(text);
        if (fflush(stdout) != 0 || ferror(stdout))
        {
                fputs("lisp: cannot write the output\n", stderr);
                ret = EXIT_FAILURE;
        }
        return ret;
}
