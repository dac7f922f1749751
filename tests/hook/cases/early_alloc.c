/* Blocks allocated before any constructor ran can be resized and freed later, and main starts with clean errno and
 * dlerror state. */
#include "case.h"

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdint.h>

static char *first, *zeroed, *from_ctor;
static void *aligned;

static void earliest(void)
{
    if (first)
        return;
    zeroed = calloc(1, 300000); /* more than a small static start-up pool holds */
    first = malloc(40);
    CHECK(first && zeroed);
    memcpy(first, "before constructors", sizeof "before constructors");
    CHECK(posix_memalign(&aligned, 256, 100) == 0);
}
__attribute__((section(".preinit_array"), used)) static void (*const pre)(void) = earliest;

__attribute__((constructor(101))) static void ctor(void)
{
    earliest(); /* some C libraries skip .preinit_array */
    from_ctor = strdup("constructor");
}

int main(void)
{
#ifndef __BIONIC__ /* whose loader leaves the errno of its own searches */
    CHECK(errno == 0);
#endif
    CHECK(dlerror() == NULL);
    for (int i = 0; i < 300000; i++)
        CHECK(((volatile char *)zeroed)[i] == 0);
    CHECK((uintptr_t)aligned % 256 == 0);
    CHECK(malloc_usable_size(first) >= 40);
    first = realloc(first, 100000);
    CHECK(first && !strcmp(first, "before constructors"));

    /* A pending loader error survives the first use of each entry point. */
    CHECK(dlsym(RTLD_DEFAULT, "no_symbol_of_this_name") == NULL);
    void *volatile p = aligned_alloc(64, 64);
    free(p);
    p = memalign(32, 5);
    free(p);
    CHECK(dlerror() != NULL);
    free(first);
    free(zeroed);
    free(aligned);
    free(from_ctor);
    return pass();
}
