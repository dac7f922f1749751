#include "spy.h"

#include "libc_heap.h"

#include <dlfcn.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

struct spy spy;
int (*spy_prctl)(int option, ...);

__attribute__((constructor)) static void find_prctl(void)
{
    spy_prctl = dlsym(RTLD_NEXT, "prctl");
}

static void *note(const char *call, size_t size, void *block)
{
    spy.call = call;
    spy.size = size;
    return spy.block = block;
}

/* One alignment serves every call. */
void *malloc(size_t size)
{
    return note(__func__, size, LIBC(memalign)(4096, size));
}

void free(void *ptr)
{
    LIBC(free)(ptr);
    note(__func__, 0, ptr);
    void (*const callback)(void) = spy.after_free;
    spy.after_free = NULL;
    if (callback)
        callback();
}

void *calloc(size_t nmemb, size_t size)
{
    return note(__func__, nmemb * size, memset(malloc(nmemb * size), 0, nmemb * size));
}

void *realloc(void *ptr, size_t size)
{
    void *moved = malloc(size);
    const size_t old_size = malloc_usable_size(ptr);
    if (ptr)
        memcpy(moved, ptr, old_size < size ? old_size : size);
    free(ptr);
    return note(__func__, size, moved);
}

void *memalign(size_t alignment, size_t size)
{
    return note(__func__, size, alignment <= 4096 ? malloc(size) : NULL);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    return note(__func__, size, memalign(alignment, size));
}

int posix_memalign(void **memptr, size_t alignment, size_t size)
{
    *memptr = note(__func__, size, aligned_alloc(alignment, size));
    return 0;
}

void *valloc(size_t size)
{
    return note(__func__, size, memalign(4096, size));
}

void *pvalloc(size_t size)
{
    return note(__func__, size, valloc(size));
}
