#include "base/xalloc.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { RESERVE_SIZE = 4 << 20, WORKER_PATIENCE_SECONDS = 2 };

static struct cleanup *latest;
static int exit_status = 2;
static void *reserve; /* never touched; freeing it gives the clean-ups room to work */

static atomic_bool worker_failed;
static _Thread_local bool is_exiting;

void cleanup_add(struct cleanup *cleanup)
{
    if (!reserve && !is_exiting)
        reserve = malloc(RESERVE_SIZE);
    cleanup->older = latest;
    latest = cleanup;
}

void cleanup_remove(const struct cleanup *cleanup)
{
    struct cleanup **link = &latest;
    while (*link && *link != cleanup)
        link = &(*link)->older;
    if (*link)
        *link = cleanup->older;
}

void xalloc_set_exit_status(int status)
{
    exit_status = status;
}

/* The clean-ups touch what the main thread is working on, so a worker leaves them to the main thread's next
 * allocation. If none comes, the main thread is idle or is waiting for this worker. Returns on one thread only. */
static void begin_exit(void)
{
    static atomic_flag claimed = ATOMIC_FLAG_INIT;
    if (gettid() != getpid()) {
        worker_failed = true;
        sleep(WORKER_PATIENCE_SECONDS);
    }
    while (atomic_flag_test_and_set(&claimed))
        pause();
    is_exiting = true;
    free(reserve);
}

void xalloc_fail(void)
{
    if (!is_exiting)
        begin_exit();
    while (latest) {
        const struct cleanup *cleanup = latest;
        latest = cleanup->older;
        cleanup->run(cleanup->context);
    }
    fputs("llmtop: out of memory; free some, or raise ulimit -v\n", stderr);
    _exit(exit_status);
}

void *xcheck(void *block)
{
    if (!block || (worker_failed && !is_exiting))
        xalloc_fail();
    return block;
}

void *xalloc(size_t count, size_t size)
{
    return xcheck(calloc(count ? count : 1, size ? size : 1));
}

void *xresize(void *block, size_t size)
{
    return xcheck(realloc(block, size ? size : 1));
}

void *xcopy(const void *bytes, size_t size)
{
    void *copy = xresize(NULL, size);
    return size ? memcpy(copy, bytes, size) : copy;
}

char *xcopy_text(const char *text)
{
    return xcheck(strdup(text));
}

char *xcopy_prefix(const char *text, size_t length)
{
    return xcheck(strndup(text, length));
}

char *xformat(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return xcheck(length < 0 ? NULL : text);
}

/* llmtop's half of base/mem.h. */
void *mem_resize(void *block, size_t size)
{
    return xresize(block, size);
}

void mem_free(void *block)
{
    free(block);
}
