#include "reader.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "errors.h"

#define LMA_MAX_TEXT_BYTES ((lma_size_t)16 << 20)
#define LMA_MAX_LENGTH 1048576u
#define LMA_BYTE_ORDER_MARK "\xef\xbb\xbf"

/* What Unicode counts as white space, besides the space, LF and CR. */
static const char *const lma_spaces[] = {
        "\t",     "\v",     "\f",     "\xc2\x85", "\u00a0", "\u1680", "\u2000",
        "\u2001", "\u2002", "\u2003", "\u2004",   "\u2005", "\u2006", "\u2007",
        "\u2008", "\u2009", "\u200a", "\u2028",   "\u2029", "\u202f", "\u205f",
        "\u3000", NULL};

/* Overwrites `prefix` with spaces, if the text starts with it. */
static bool lma_blank(char *text, const char *prefix)
{
        bool ret = strncmp(text, prefix, strlen(prefix)) == 0;

        if (ret)
                memset(text, ' ', strlen(prefix));
        return ret;
}

/*
 * Leaves printable ASCII and LF alone. No valid word has anything else, and so
 * a message can quote any word.
 */
static void lma_normalize(char *text, lma_size_t size)
{
        lma_blank(text, LMA_BYTE_ORDER_MARK);
        for (char *at = text; at < text + size; at++)
        {
                const char *const *space = lma_spaces;

                if (*at == '\r')
                        *at = at[1] == '\n' ? ' ' : '\n';
                if (*at == '\n' || (*at >= ' ' && *at <= '~'))
                        continue;
                while (*space != NULL && !lma_blank(at, *space))
                        space++;
                if (*space == NULL)
                        *at = '?';
        }
}

static char *lma_readFile(const char *path)
{
        char *ret = lma_resize(NULL, LMA_MAX_TEXT_BYTES + 1, 1);
        FILE *file = fopen(path, "rb");
        lma_size_t size = 0;

        if (file != NULL)
                size = fread(ret, 1, LMA_MAX_TEXT_BYTES + 1, file);
        if (file == NULL || ferror(file))
                LMA_REJECT("%s", strerror(errno));
        if (size > LMA_MAX_TEXT_BYTES)
        {
                LMA_REJECT("a trace may have at most %zu bytes",
                           LMA_MAX_TEXT_BYTES);
        }
        fclose(file);
        ret[size] = '\0';
        lma_normalize(ret, size);
        return ret;
}

/* Splits off all that comes before the separator, or the end. */
static char *lma_take(char **text, const char *separator)
{
        char *ret = *text;

        *text += strcspn(ret, separator);
        if (**text != '\0')
                *(*text)++ = '\0';
        return ret;
}

static bool lma_hasWord(lma_reader_t *reader)
{
        reader->words += strspn(reader->words, " ");
        return *reader->words != '\0';
}

static char *lma_readWord(lma_reader_t *reader)
{
        return lma_hasWord(reader) ? lma_take(&reader->words, " ") : NULL;
}

static _Noreturn void lma_mismatch(const char *expected, const char *word)
{
        if (word == NULL)
                LMA_REJECT("expected %s, found the end of the line", expected);
        LMA_REJECT("expected %s, found `%.40s`", expected, word);
}

/* Reads a word that is `prefix` and then a number of 32 bits. */
static uint64_t lma_number(const char *word, const char *prefix,
                           const char *expected)
{
        uint64_t ret = UINT64_MAX;

        if (word != NULL && strncmp(word, prefix, strlen(prefix)) == 0)
        {
                const char *digits = word + strlen(prefix);
                lma_size_t count = strspn(digits, "0123456789");

                if (count > 0 && digits[count] == '\0')
                        ret = strtoull(digits, NULL, 10);
        }
        if (ret > UINT32_MAX)
                lma_mismatch(expected, word);
        return ret;
}

static lma_shape_t lma_shape(char *word)
{
        const char *lengths = "a length up to 1048576";
        char *colon = word != NULL ? strchr(word, ':') : NULL;
        lma_shape_t ret = {NULL, 0};

        if (colon != NULL)
                *colon = '\0';
        if (word == NULL || (ret.kind = lma_kindNamed(word)) == NULL)
                lma_mismatch("a type", word);
        if (lma_hasLength(ret.kind) != (colon != NULL))
        {
                LMA_REJECT("a `%s` takes %s length", word,
                           colon != NULL ? "no" : "a");
        }
        if (colon != NULL)
                ret.length = lma_number(colon + 1, "", lengths);
        if (ret.length > LMA_MAX_LENGTH)
                lma_mismatch(lengths, colon + 1);
        return ret;
}

static uint64_t lma_operand(const char *word, char letter)
{
        if (letter == 't' && word != NULL && strcmp(word, "null") == 0)
                return LMA_NO_OBJECT;
        if (letter == 'n')
                return lma_number(word, "", "a number up to 4294967295");
        if (letter == 'r')
                return lma_number(word, "r", "a root up to `r4294967295`");
        if (letter == 'l')
                return lma_number(word, "l", "a loan up to `l4294967295`");
        return lma_number(word, "o", "an object up to `o4294967295`");
}

static void lma_readOperand(lma_reader_t *reader, char letter)
{
        lma_operands_t *operands = &reader->operands;
        char *word = lma_readWord(reader);

        if (letter == 's')
        {
                operands->shape = lma_shape(word);
                return;
        }
        operands->at =
                lma_grow(operands->at, operands->count, sizeof(uint64_t));
        operands->at[operands->count++] = lma_operand(word, letter);
}

const lma_operands_t *lma_readOperands(lma_reader_t *reader, const char *syntax)
{
        reader->operands.count = 0;
        for (; syntax[0] != '\0' && syntax[1] != '*'; syntax++)
                lma_readOperand(reader, syntax[0]);
        while (lma_hasWord(reader))
        {
                if (syntax[0] == '\0')
                {
                        lma_mismatch("the end of the line",
                                     lma_readWord(reader));
                }
                lma_readOperand(reader, syntax[0]);
        }
        return &reader->operands;
}

const char *lma_readVerb(lma_reader_t *reader)
{
        const char *ret = NULL;

        while (ret == NULL && *reader->rest != '\0')
        {
                char *line = lma_take(&reader->rest, "\n");

                lma_line++;
                reader->words = lma_take(&line, "#");
                ret = lma_readWord(reader);
        }
        return ret;
}

void lma_readerOpen(lma_reader_t *reader, const char *path)
{
        const char *word;

        lma_path = path;
        *reader = (lma_reader_t){.text = lma_readFile(path)};
        reader->rest = reader->text;
        word = lma_readVerb(reader);
        if (word == NULL)
                lma_line = 1;
        if (word == NULL || strcmp(word, "lma-trace") != 0)
                LMA_REJECT("a trace starts with the line `lma-trace 1`");
        word = lma_readWord(reader);
        if (word == NULL || strcmp(word, "1") != 0)
        {
                lma_mismatch("version 1, the only one that this program reads",
                             word);
        }
        lma_readOperands(reader, "");
}

void lma_readerClose(lma_reader_t *reader)
{
        free(reader->operands.at);
        free(reader->text);
        lma_line = 0;
}
