/* Replays a trace through the C interface. docs/traces.md has the manual. */
#include <stdio.h>
#include <string.h>

#include "audit.h"
#include "errors.h"
#include "operations.h"
#include "setups.h"

#define LMA_USAGE "usage: replay [--setup NAME] FILE"

static const lma_setup_t *lma_setupNamed(const char *name)
{
        const lma_setup_t *ret = lma_setups;

        while (ret->name != NULL && strcmp(ret->name, name) != 0)
                ret++;
        if (ret->name == NULL)
                LMA_REJECT("unknown setup \"%s\": --help lists them", name);
        return ret;
}

static void lma_help(void)
{
        fputs(LMA_USAGE "\nsetups:", stdout);
        for (const lma_setup_t *at = lma_setups; at->name != NULL; at++)
                printf(" %s", at->name);
        putchar('\n');
}

static void lma_replay(const char *path, const lma_setup_t *setup)
{
        lma_gc_config_t config = setup->config;
        lma_run_t run = {
                .always_collects = config.flags & LMA_GC_CONFIG_STRESS};
        lma_reader_t reader;
        lma_gc_t *gc;

        lma_readerOpen(&reader, path);
        config.size = sizeof config;
        LMA_MUST(LMA_gcCreate(&config, &gc));
        lma_runBegin(&run, gc);
        while (lma_step(&run, &reader))
                continue;
        lma_readerClose(&reader);
        lma_audit(&run, false);
        lma_printSurvivors(&run);
        lma_runEnd(&run);
        LMA_MUST(LMA_gcDestroy(gc));
        LMA_ENSURE(lma_portBytes() == 0, "the port is owed memory");
}

int main(int argc, char **argv)
{
        if (argc == 2 && strcmp(argv[1], "--help") == 0)
                lma_help();
        else if (argc == 2 && argv[1][0] != '-')
                lma_replay(argv[1], &lma_setups[0]);
        else if (argc == 4 && strcmp(argv[1], "--setup") == 0)
                lma_replay(argv[3], lma_setupNamed(argv[2]));
        else
                LMA_REJECT(LMA_USAGE);
        if (fflush(stdout) != 0)
                LMA_REJECT("cannot write the output");
        return 0;
}
