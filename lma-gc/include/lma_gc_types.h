/* The types that the collector's calls take. */
#if !defined(LMA_GC_TYPES_H)
#define LMA_GC_TYPES_H

#include "lma_base_types.h"

typedef struct LmaGc lma_gc_t;
typedef struct LmaGcThread lma_gc_thread_t;
typedef struct LmaGcType lma_gc_type_t;
typedef struct LmaGcRoot lma_gc_root_t;
typedef struct LmaGcRangeRoot lma_gc_range_root_t;
typedef struct LmaGcBorrow lma_gc_borrow_t;
typedef struct LmaGcTicket lma_gc_ticket_t;

/* A point in the history of one thread's roots. */
typedef uint64_t lma_gc_mark_t;

/*
 * Where a heap gets its memory. The callbacks may run on any thread, at the
 * same time, and must not call lma.
 */
typedef struct LmaGcPort
{
        void *context;
        /* Gives null to refuse. The alignment is at most 64. */
        void *(*acquire)(void *context, lma_size_t size, lma_size_t alignment);
        void (*release)(void *context, void *region, lma_size_t size,
                        lma_size_t alignment);
        /*
         * The size of the largest region on offer. With it, a heap collects
         * early and uses the last of the port. Null if there is no limit.
         */
        lma_size_t (*remaining)(void *context);
} lma_gc_port_t;

/* Makes memory reachable for a device. The same rules hold as for a port. */
typedef struct LmaGcDevice
{
        void *context;
        /* Returns a status, which LMA_gcTicketMap passes on. */
        int (*map)(void *context, void *address, lma_size_t size,
                   uint64_t *out_device_address);
        void (*unmap)(void *context, uint64_t device_address, lma_size_t size);
} lma_gc_device_t;

#define LMA_GC_MODE_GENERATIONAL 0u
#define LMA_GC_MODE_STOP_THE_WORLD 1u
#define LMA_GC_MODE_INCREMENTAL 2u

#define LMA_GC_EVACUATION_AUTOMATIC 0u
#define LMA_GC_EVACUATION_ON_REQUEST 1u
#define LMA_GC_EVACUATION_NEVER 2u

/* Every safepoint collects, which brings a missing root to light. */
#define LMA_GC_CONFIG_STRESS 1u

/* Zero selects the default for each member but `size`. */
typedef struct LmaGcConfig
{
        lma_size_t size; /* sizeof(lma_gc_config_t), so that it can grow. */
        uint32_t mode;
        uint32_t evacuation;
        uint32_t flags;
        uint32_t markers;         /* Threads that may mark at once: 1. */
        uint32_t generation_bits; /* 1 to 30, which is the default. */
        uint32_t reserved;
        uint64_t pause_ns;             /* Of an incremental slice: 1 ms. */
        uint64_t handshake_timeout_ns; /* The default is to wait for ever. */
        lma_size_t quota;              /* The most bytes from the port. */
        lma_size_t soft_limit;         /* Enforced by LMA_gcReserve. */
        lma_size_t fixed_pacing;       /* Collect fully after so many bytes. */
        /* Both must stay as they are until the heap has been destroyed. */
        const lma_gc_port_t *port;
        const lma_gc_device_t *device;
} lma_gc_config_t;

#define LMA_GC_CONFIG_INIT \
        {sizeof(lma_gc_config_t), 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, NULL, NULL}

/* Objects, metadata and reserves add up to what is held from the port. */
typedef struct LmaGcStats
{
        uint64_t live_objects; /* Not yet freed, reachable or not. */
        uint64_t freed_objects;
        uint64_t moved_objects;
        uint64_t object_bytes;
        uint64_t metadata_bytes;
        uint64_t reserve_bytes;
        uint64_t buffer_bytes; /* Outside the heap: charged, or Rust's. */
        uint64_t roots;        /* A range counts as one. */
        uint64_t loans;        /* Borrows, tickets and Rust's loans. */
        uint64_t watching_finalizers;
        uint64_t queued_finalizers;
        uint64_t collections;
        uint64_t young_collections;
        uint64_t abandoned_collections;
        uint64_t postponed_collections;
} lma_gc_stats_t;

/*
 * References that the program keeps itself, such as the stack of a VM. Each
 * collection reads both members anew, and ignores any word that names no live
 * object.
 */
typedef struct LmaGcRange
{
        const lma_gc_ref_t *references;
        lma_size_t count;
} lma_gc_range_t;

/*
 * It must return, and not leave by longjmp or an exception. The roots and
 * ranges that it makes end then, except for shared roots.
 */
typedef void (*lma_gc_finalizer_t)(lma_gc_thread_t *thread, lma_gc_ref_t object,
                                   void *context);

/* Lets the collector move objects of a type by copying their bytes. */
#define LMA_GC_TYPE_RELOCATABLE 1u

/* The field offset with which LMA_gcStoreVariant stores a tag alone. */
#define LMA_GC_NO_FIELD (~(lma_size_t)0)

#endif /* LMA_GC_TYPES_H */
