/* Each macro of lma_gc_describe.h, in a program that is both C and C++. */
#if defined(__cplusplus)
extern "C"
{
#endif
#include "lma_gc.h"
#include "lma_gc_describe.h"
#if defined(__cplusplus)
}
#endif

/* Names that a program may well have for itself. */
#define INLINE static inline
#define WEAK __attribute__((weak))
int slots, cases, table;

typedef struct Atom
{
        double number;
} atom_t;

typedef struct Term
{
        uint16_t tag;
        lma_gc_ref_t operands[2];
} term_t;

typedef struct Rule
{
        lma_gc_ref_t cache;
        term_t terms[2];
} rule_t;

typedef struct Module
{
        lma_gc_ref_t rules;
} module_t;

LMA_GC_DECLARE(rulesTable);
LMA_GC_DATA(atomTable, atom_t);
LMA_GC_DATA_ARRAY(textTable, char);
LMA_GC_SLOTS(sum, LMA_GC_FIELDS(term_t, operands, STRONG, atomTable));
LMA_GC_UNION(termTable, term_t, tag, LMA_GC_DATA_CASE(0), LMA_GC_CASE(1, sum));
LMA_GC_RECORD(ruleTable, rule_t, LMA_GC_FIELD(rule_t, cache, WEAK, textTable),
              LMA_GC_FIELDS(rule_t, terms, INLINE, termTable));
LMA_GC_SPLIT(moduleTable, module_t, atom_t,
             LMA_GC_FIELD(module_t, rules, ATOMIC, rulesTable));
LMA_GC_ARRAY(rulesTable, rule_t, INLINE, ruleTable);

int main(void)
{
        lma_gc_config_t config = LMA_GC_CONFIG_INIT;
        lma_gc_t *gc = (lma_gc_t *)LMA_NULL;
        const lma_gc_type_t *type;
        lma_gc_thread_t *thread;

        return LMA_gcCreate(&config, &gc) || LMA_gcThreadAttach(gc, &thread) ||
               LMA_gcTypeRegister(thread, moduleTable(), 0, &type) ||
               LMA_gcThreadDetach(thread) || LMA_gcDestroy(gc);
}
