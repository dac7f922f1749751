#include "base/xalloc.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct cleanup *latest;
static int exit_status = 2;

void cleanup_add(struct cleanup *cleanup)
{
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

void xalloc_fail(void)
{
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
    if (!block)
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
