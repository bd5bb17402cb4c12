/* What the calls of lma return. The values are not those of errno. */
#if !defined(LMA_STATUS_H)
#define LMA_STATUS_H

#define LMA_OK 0
#define LMA_EINVAL (-1)     /* A null, stale or mismatched argument. */
#define LMA_EOVERFLOW (-2)  /* A size or count beyond a stated limit. */
#define LMA_ENOMEM (-3)     /* No room under a limit, or in the port. */
#define LMA_EBUSY (-4)      /* Something is still in use. */
#define LMA_ENOTSUP (-5)    /* The heap or the type cannot do that. */
#define LMA_EAGAIN (-6)     /* Nothing was changed; it may work next time. */
#define LMA_ECORRUPT (-7)   /* The heap is unsound, or Rust code panicked. */
#define LMA_EIO (-8)        /* For providers. lma itself does no I/O. */
#define LMA_EINTR (-9)      /* The operation has been asked to stop. */
#define LMA_ETIMEDOUT (-10) /* A thread did not reach a safepoint in time. */
#define LMA_EPERM (-11)     /* The calling thread may not do that now. */

/** A constant text for any status, known or not. */
const char *LMA_statusText(int status);

/**
 * Why the latest call that failed on this thread did so, in UTF-8. The text
 * is empty until one has, and the next failure overwrites it.
 */
const char *LMA_errorText(void);

#endif /* LMA_STATUS_H */
