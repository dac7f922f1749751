/* Memory for code that runs in llmtop alone. Nothing here fails: when memory runs out, llmtop runs its clean-ups, says
 * so and exits. In llmtop that holds for base/mem.h too. A size that comes from input is checked against its limit
 * first, so that bad input is an error and never an exit. Any thread. */
#ifndef BASE_XALLOC_H
#define BASE_XALLOC_H

#include "base/mem.h"

/* Free these with free. The first is zeroed. The usual names, such as xstrdup, are taken by libiberty and readline. */
void *xalloc(size_t count, size_t size);
void *xresize(void *block, size_t size);
void *xcopy(const void *bytes, size_t size);
char *xcopy_text(const char *text);
char *xcopy_prefix(const char *text, size_t length);
__attribute__((format(printf, 1, 2))) char *xformat(const char *format, ...);

/* As MEM_RESERVE. */
#define XRESERVE(array, capacity, count) (MEM_RESERVE(array, capacity, count) ? (void)0 : xalloc_fail())

/* For the result of a library's own allocation: returns it, unless it is NULL. */
void *xcheck(void *block);

/* What has to be undone or finished before such an exit: the terminal's modes, or an open capture. Clean-ups run latest
 * first. A clean-up that itself runs out of memory is abandoned for the next. The caller keeps the struct until it has
 * removed it. Main thread only. */
struct cleanup {
    void (*run)(void *context);
    void *context;
    struct cleanup *older;
};

void cleanup_add(struct cleanup *cleanup);
void cleanup_remove(const struct cleanup *cleanup);

/* The exit status for running out of memory; 2 until it is set. */
void xalloc_set_exit_status(int status);

_Noreturn void xalloc_fail(void);

#endif
