#include "hook/next.h"

#include "tracker/tracker.h"

#include <dlfcn.h>
#include <errno.h>

struct next next;

/* The linker gathers every NEXT_DECLARE between these. */
INTERNAL struct next_symbol first_symbol[] __asm__("__start_llm_next");
INTERNAL struct next_symbol end_of_symbols[] __asm__("__stop_llm_next");
__asm__(".hidden __start_llm_next, __stop_llm_next"); /* GCC drops the visibility of a renamed symbol */

#define FIND(function) next.function = (__typeof__(next.function))dlsym(RTLD_NEXT, #function)

/* A process has one thread until libllm's constructor has run, or has allocated in starting a second. */
bool next_find(void)
{
    static bool searching;
    if (searching)
        return false;
    searching = true;
    FIND(malloc), FIND(free), FIND(calloc), FIND(realloc);
    FIND(memalign), FIND(aligned_alloc), FIND(posix_memalign);
    FIND(mmap), FIND(munmap), FIND(mremap);
    next.found = true;
    return true;
}

void hooks_get_ready(void)
{
    next_ready();
}

void *next_lookup(struct next_symbol *symbol)
{
    if (UNLIKELY(!symbol->sought)) {
        const int saved = errno;
        const uintptr_t nested = tracker_become_busy();
        symbol->address = dlsym(RTLD_NEXT, symbol->name);
        /* The first call takes the message that a failure left, and the second frees it. */
        if (!symbol->address && dlerror())
            dlerror();
        symbol->sought = true;
        tracker_set_busy(nested);
        errno = saved;
    }
    return symbol->address;
}

__attribute__((constructor(102))) static void look_up_all(void)
{
    next_ready();
    for (struct next_symbol *symbol = first_symbol; symbol != end_of_symbols; symbol++)
        next_lookup(symbol);
}
