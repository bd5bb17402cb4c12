/* Reads the text of a trace, and rejects any that is malformed. */
#if !defined(LMA_REPLAY_READER_H)
#define LMA_REPLAY_READER_H

#include "shapes.h"

/* The operand `null`. Any other fits in 32 bits. */
#define LMA_NO_OBJECT UINT64_MAX

typedef struct
{
        uint64_t *at; /* The names and numbers, in order. */
        lma_size_t count;
        lma_shape_t shape;
} lma_operands_t;

typedef struct
{
        char *text;
        char *words; /* What is left of the current line. */
        char *rest;  /* The lines after it. */
        lma_operands_t operands;
} lma_reader_t;

/* Reads the file as far as its version line. */
void lma_readerOpen(lma_reader_t *reader, const char *path);

void lma_readerClose(lma_reader_t *reader);

/* Gives the first word of the next line that has one, or null at the end. */
const char *lma_readVerb(lma_reader_t *reader);

/*
 * Reads the rest of the line. The syntax has a letter for each operand: `o`,
 * `r` or `l` for a name, `t` for a target, `n` for a number and `s` for a
 * shape. A `*` lets the last one occur any number of times.
 */
const lma_operands_t *lma_readOperands(lma_reader_t *reader,
                                       const char *syntax);

#endif /* LMA_REPLAY_READER_H */
