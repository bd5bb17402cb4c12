/* The types of a trace, as C lays them out. */
#if !defined(LMA_REPLAY_SHAPES_H)
#define LMA_REPLAY_SHAPES_H

#include "lma_gc.h"

/* A struct has its slots first, and then its bytes unless it is split. */
typedef enum
{
        LMA_FORM_STRUCT,     /* Each slot is a field. */
        LMA_FORM_WEAKS,      /* Two fields, and a list of ties with keys. */
        LMA_FORM_EPHEMERONS, /* Two fields, and a list of ephemerons. */
        LMA_FORM_VEC,        /* A slice for its fields, and a text. */
        LMA_FORM_SLICE,      /* An array of fields. */
        LMA_FORM_TEXT        /* An array of bytes. */
} lma_form_t;

#define LMA_SLOT(index) ((lma_size_t)(index) * sizeof(lma_gc_ref_t))

enum
{
        LMA_VEC_SLICE = 0,
        LMA_VEC_TEXT = 1,
        LMA_FIRST_TIE = 2
};

/* A link in a list of ties. It has either a key or an ephemeron. */
typedef struct
{
        lma_gc_ref_t next;
        lma_gc_ref_t key;
        lma_gc_ref_t ephemeron;
} lma_tie_t;

typedef struct
{
        const char *word; /* In a trace, without a length. */
        lma_form_t form;
        lma_size_t slots;
        lma_gc_table_link_t table;
        const lma_gc_type_t *type; /* Set by lma_registerKind. */
} lma_kind_t;

typedef struct
{
        const lma_kind_t *kind;
        lma_size_t length;
} lma_shape_t;

extern const lma_gc_type_t *lma_tieType;

/* For each use. All types at once would take much of a tight quota. */
int lma_registerKind(lma_gc_thread_t *thread, const lma_kind_t *kind);
int lma_registerTie(lma_gc_thread_t *thread);

/* Both give null if there is no such kind. */
const lma_kind_t *lma_kindNamed(const char *word);
const lma_kind_t *lma_kindOf(const lma_gc_type_t *type);

bool lma_isSplit(const lma_kind_t *kind);
bool lma_isStruct(const lma_kind_t *kind);
bool lma_hasLength(const lma_kind_t *kind);
bool lma_hasTies(const lma_kind_t *kind);
lma_size_t lma_fieldCount(lma_shape_t shape);

#endif /* LMA_REPLAY_SHAPES_H */
