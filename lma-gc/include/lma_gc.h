/*
 * The lma garbage collector.
 *
 * Each call that returns int returns a status. One that fails has changed no
 * root and no object, has set its outputs to null or zero, and has left its
 * reason for LMA_errorText. A null pointer is LMA_EINVAL unless it is said to
 * be allowed.
 *
 * Only the calls marked "Safepoint" can free or move an object. Between two of
 * them, a thread's plain references and its views need no root.
 *
 * A call that takes a thread or a root is for a thread that is attached to
 * that heap and is not in foreign code; otherwise it is LMA_EPERM. But passing
 * another thread's lma_gc_thread_t or root is undefined: not every call checks.
 * So is writing to an object of a Rust type while Rust has a reference to it.
 */
#if !defined(LMA_GC_H)
#define LMA_GC_H

#include "lma_base_types.h"
#include "lma_gc_table.h"
#include "lma_gc_types.h"
#include "lma_status.h"

/* ---- Heaps ---- */

/** Makes a heap. A null config means the defaults. */
int LMA_gcCreate(const lma_gc_config_t *config, lma_gc_t **out_gc);

/**
 * Frees a heap with its objects, types and shared roots, and runs no
 * finalizer. LMA_EBUSY while a thread, borrow or ticket remains, or a Rust
 * root or clone of the heap. LMA_EPERM for a heap that Rust made.
 */
int LMA_gcDestroy(lma_gc_t *gc);

/** Fills in the first `size` bytes: pass sizeof(lma_gc_stats_t). */
int LMA_gcStats(lma_gc_thread_t *thread, lma_size_t size,
                lma_gc_stats_t *out_stats);

/* ---- Threads ---- */

/**
 * Lets the calling thread, and no other, use the heap through the result.
 * Every collection waits for it from now on, so it must detach before it
 * exits. LMA_EBUSY if it is running on that heap already.
 */
int LMA_gcThreadAttach(lma_gc_t *gc, lma_gc_thread_t **out_thread);

/** Ends the thread's use of the heap, with its roots and ranges. */
int LMA_gcThreadDetach(lma_gc_thread_t *thread);

/** Gives the heap of a thread. */
int LMA_gcThreadHeap(const lma_gc_thread_t *thread, lma_gc_t **out_gc);

/**
 * Safepoint. Lets others collect without this thread, for a call that may
 * block. Until LMA_gcForeignEnd it must leave its ranges, and the references
 * and tags in borrowed objects, alone.
 */
int LMA_gcForeignBegin(lma_gc_thread_t *thread);

/** Safepoint. Waits for the end of any pause. */
int LMA_gcForeignEnd(lma_gc_thread_t *thread);

/* ---- Collection ---- */

/** Safepoint. Collects if that is due, or waits for a thread that does. */
int LMA_gcSafepoint(lma_gc_thread_t *thread);

/** Safepoint. Frees all garbage. */
int LMA_gcCollect(lma_gc_thread_t *thread);

/** Safepoint. Frees the garbage that is newer than the last collection. */
int LMA_gcCollectYoung(lma_gc_thread_t *thread);

/** Safepoint. Works on a full collection for about that long. */
int LMA_gcCollectFor(lma_gc_thread_t *thread, uint64_t budget_ns,
                     bool *out_ended);

/** Safepoint. Frees all garbage, and packs the relocatable survivors. */
int LMA_gcCompact(lma_gc_thread_t *thread);

/**
 * Safepoint. LMA_ENOMEM if that many more bytes would not fit under the soft
 * limit and the quota, even after a full collection.
 */
int LMA_gcReserve(lma_gc_thread_t *thread, lma_size_t bytes);

/**
 * Counts bytes that an object has gained outside the heap, such as a buffer
 * that its finalizer frees, as growth until the next full collection.
 */
int LMA_gcCharge(lma_gc_thread_t *thread, lma_size_t bytes);

/** Safepoint. Checks every root and reference, slowly: LMA_ECORRUPT. */
int LMA_gcVerify(lma_gc_thread_t *thread);

/* ---- Types ---- */

/**
 * Checks and copies a table, with all the tables that it leads to. A name
 * stands for one type in a heap: the same table gives the same type again,
 * and another under that name is LMA_EINVAL. A flag holds from the first call
 * that passes it.
 */
int LMA_gcTypeRegister(lma_gc_thread_t *thread, const lma_gc_table_t *table,
                       uint32_t flags, const lma_gc_type_t **out_type);

/** Gives an object's type. LMA_ENOTSUP if no table describes it. */
int LMA_gcTypeOf(const lma_gc_thread_t *thread, lma_gc_ref_t object,
                 const lma_gc_type_t **out_type);

/** LMA_EINVAL unless the root holds an object of that type. */
int LMA_gcTypeCheck(const lma_gc_root_t *root, const lma_gc_type_t *type);

/* ---- Roots ---- */

/**
 * Makes a root that holds null. It lasts until it is destroyed or unwound, or
 * until its thread detaches.
 */
int LMA_gcRootCreate(lma_gc_thread_t *thread, lma_gc_root_t **out_root);

/**
 * Makes a root that holds null, for any thread of the heap to use and destroy.
 * It lasts until it or the heap is destroyed.
 */
int LMA_gcRootCreateShared(lma_gc_thread_t *thread, lma_gc_root_t **out_root);

/** Ends a root. Null is allowed. */
int LMA_gcRootDestroy(lma_gc_root_t *root);

/** Gives what the root holds. The copy protects nothing. */
int LMA_gcRootGet(const lma_gc_root_t *root, lma_gc_ref_t *out_object);

/** Sets a root to null or to a live object. A stale one is LMA_EINVAL. */
int LMA_gcRootSet(lma_gc_root_t *root, lma_gc_ref_t object);

/** Makes `destination` hold what `source` does. They may be one root. */
int LMA_gcRootCopyInto(const lma_gc_root_t *source, lma_gc_root_t *destination);

/** Notes which roots and ranges the thread has now, as before a setjmp. */
int LMA_gcRootMark(const lma_gc_thread_t *thread, lma_gc_mark_t *out_mark);

/**
 * Ends the roots and ranges that the thread has made since the mark. Shared
 * roots, borrows and tickets stay. After a longjmp, call it before any
 * safepoint.
 */
int LMA_gcRootUnwind(lma_gc_thread_t *thread, lma_gc_mark_t mark);

/**
 * Makes a root of each reference in a range, for as long as a root of the
 * thread would last. `range` is not copied, and must stay valid until then.
 */
int LMA_gcRangeRegister(lma_gc_thread_t *thread, const lma_gc_range_t *range,
                        lma_gc_range_root_t **out_root);

/** Ends the root of a range. Null is allowed. */
int LMA_gcRangeUnregister(lma_gc_range_root_t *root);

/* ---- Objects, by way of roots ---- */

/**
 * Safepoint. Makes an object whose bytes are all zero, and sets `destination`
 * to it. It collects and tries again before it returns LMA_ENOMEM.
 */
int LMA_gcNewInto(lma_gc_thread_t *thread, const lma_gc_type_t *type,
                  lma_gc_root_t *destination);

/** Safepoint. Does the same for an array type. */
int LMA_gcNewArrayInto(lma_gc_thread_t *thread, const lma_gc_type_t *type,
                       lma_size_t length, lma_gc_root_t *destination);

/**
 * Sets `destination`, which may be `owner`, to the target of a slot. Offsets
 * count from the start of the object. One that is not a slot's, given the
 * present length and tags, is LMA_EINVAL. A weak slot gives null once its
 * target has died.
 */
int LMA_gcLoadInto(const lma_gc_root_t *owner, lma_size_t field_offset_bytes,
                   lma_gc_root_t *destination);

/**
 * Sets a slot to what `target` holds, or to null if `target` is null.
 * LMA_EINVAL if the table asks for another type or forbids null there.
 */
int LMA_gcStore(const lma_gc_root_t *owner, lma_size_t field_offset_bytes,
                const lma_gc_root_t *target);

/**
 * Changes the variant of a tagged union in one step: sets the tag, clears the
 * new variant's slots, and stores into one of them as LMA_gcStore does, unless
 * that offset is LMA_GC_NO_FIELD.
 */
int LMA_gcStoreVariant(const lma_gc_root_t *owner, lma_size_t tag_offset_bytes,
                       uint64_t tag, lma_size_t field_offset_bytes,
                       const lma_gc_root_t *target);

/**
 * Stores into an atomic slot if it holds what `expected` does. If not, it sets
 * `expected` to what the slot holds, and returns LMA_EAGAIN.
 */
int LMA_gcCompareExchange(const lma_gc_root_t *owner,
                          lma_size_t field_offset_bytes,
                          lma_gc_root_t *expected, const lma_gc_root_t *target);

/* ---- Objects, by way of plain references ---- */

/**
 * Makes an object from a copy of `initial`, or from zeroes if that is null.
 * The payload of a split type starts as zeroes. A stale reference in `initial`
 * is LMA_EINVAL. It never collects, not even before LMA_ENOMEM.
 */
int LMA_gcAlloc(lma_gc_thread_t *thread, const lma_gc_type_t *type,
                const void *initial, lma_gc_ref_t *out_object);

/** Does the same for an array type, given its elements or null. */
int LMA_gcAllocArray(lma_gc_thread_t *thread, const lma_gc_type_t *type,
                     lma_size_t length, const void *elements,
                     lma_gc_ref_t *out_object);

/**
 * Gives an object's address for reading, until this thread's next safepoint.
 * LMA_EINVAL if the reference is null or stale, or of another type.
 */
int LMA_gcView(const lma_gc_thread_t *thread, const lma_gc_type_t *type,
               lma_gc_ref_t object, const void **out_address);

/** Does the same for writing anything but an array's length. */
int LMA_gcEdit(lma_gc_thread_t *thread, const lma_gc_type_t *type,
               lma_gc_ref_t object, void **out_address);

/** Like LMA_gcView, for the payload of a split type. */
int LMA_gcViewPayload(const lma_gc_thread_t *thread, const lma_gc_type_t *type,
                      lma_gc_ref_t object, const void **out_address);

/** Like LMA_gcEdit, for the payload of a split type. */
int LMA_gcEditPayload(lma_gc_thread_t *thread, const lma_gc_type_t *type,
                      lma_gc_ref_t object, void **out_address);

/** Like LMA_gcView, for one element. LMA_EINVAL past the length. */
int LMA_gcViewElement(const lma_gc_thread_t *thread, const lma_gc_type_t *type,
                      lma_gc_ref_t array, lma_size_t index,
                      const void **out_address);

/** Like LMA_gcEdit, but spares the collector the rest of a large array. */
int LMA_gcEditElement(lma_gc_thread_t *thread, const lma_gc_type_t *type,
                      lma_gc_ref_t array, lma_size_t index, void **out_address);

/* ---- Addresses that outlast safepoints ---- */

/**
 * Keeps an object alive and at one address until LMA_gcBorrowEnd. It locks
 * nothing, and does not hold what the object refers to in place. A program
 * must take it for a safepoint.
 */
int LMA_gcBorrowBegin(const lma_gc_root_t *root, lma_gc_borrow_t **out_borrow,
                      void **out_address);

/** Gives the address of the payload, if the object's type is split. */
int LMA_gcBorrowPayload(const lma_gc_borrow_t *borrow, void **out_address);

/** Ends a borrow, on any thread, attached or not. Null is allowed. */
void LMA_gcBorrowEnd(lma_gc_borrow_t *borrow);

/**
 * Lends an object's data to an asynchronous operation, until
 * LMA_gcTicketComplete: the elements of an array, the payload of a split type,
 * or else all of it. Data with slots in it is LMA_ENOTSUP. The other calls on
 * a ticket are for any thread, attached or not.
 */
int LMA_gcTicketBegin(const lma_gc_root_t *root, lma_gc_ticket_t **out_ticket,
                      void **out_address, lma_size_t *out_size);

/**
 * Maps the data for the heap's device, once. LMA_ENOTSUP if it has none.
 */
int LMA_gcTicketMap(lma_gc_ticket_t *ticket, uint64_t *out_device_address);

/** Asks the operation to stop. The data stays lent and mapped. */
int LMA_gcTicketCancel(lma_gc_ticket_t *ticket);

/** LMA_EINTR once the operation has been asked to stop. */
int LMA_gcTicketPoll(const lma_gc_ticket_t *ticket);

/**
 * Confirms that nothing uses the data or the ticket now. Unmaps the data and
 * ends the ticket.
 */
int LMA_gcTicketComplete(lma_gc_ticket_t *ticket);

/* ---- Weak references and finalizers ---- */

/**
 * Sets `destination` to the object, or to null if it has died. So any copy of
 * a reference that the collector does not see is a weak one.
 */
int LMA_gcUpgradeInto(lma_gc_ref_t weak, lma_gc_root_t *destination);

/**
 * Safepoint. Makes an object that holds `key` weakly, and `value`, which may
 * be null, for as long as the key lives.
 */
int LMA_gcEphemeronNewInto(lma_gc_thread_t *thread, const lma_gc_root_t *key,
                           const lma_gc_root_t *value,
                           lma_gc_root_t *destination);

/** Gives the key and the value, or null for both once the key has died. */
int LMA_gcEphemeronGet(const lma_gc_thread_t *thread, lma_gc_ref_t ephemeron,
                       lma_gc_ref_t *out_key, lma_gc_ref_t *out_value);

/**
 * Has `finalizer` queued once the object is found unreachable. It can view the
 * object and all that it leads to, but can neither change nor root them.
 */
int LMA_gcFinalizerAdd(const lma_gc_root_t *root, lma_gc_finalizer_t finalizer,
                       void *context);

/**
 * Runs the queued finalizers. Within one, safepoints do nothing, and a call
 * that must collect or leave the heap is LMA_EBUSY. So it is within a Rust
 * destructor or hook that a safepoint runs. `out_count` may be null.
 */
int LMA_gcFinalizersRun(lma_gc_thread_t *thread, lma_size_t *out_count);

#endif /* LMA_GC_H */
