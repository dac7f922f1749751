#include "hook/real.h"

#include "tracker/tracker.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

struct real real;

/* The linker gathers every REAL_DECLARE between these. */
INTERNAL struct real_symbol first_symbol[] __asm__("__start_llm_next");
INTERNAL struct real_symbol end_of_symbols[] __asm__("__stop_llm_next");
__asm__(".hidden __start_llm_next, __stop_llm_next"); /* GCC drops the visibility of a renamed symbol */

/* clang-format off */
#define EACH_REAL(X)                                                                      \
    X(malloc) X(free) X(calloc) X(realloc) X(memalign) X(aligned_alloc) X(posix_memalign) \
    X(mmap) X(munmap) X(mremap) X(sbrk) X(syscall)
/* clang-format on */

#define FIND(function) real.function = (__typeof__(real.function))dlsym(RTLD_NEXT, #function);
#define RETURN_IF_NAMED(function)     \
    if (strcmp(name, #function) == 0) \
        return (void *)real.function;
#define REPLACE_IF_NAMED(field)    \
    if (strcmp(name, #field) == 0) \
        real.field = (__typeof__(real.field))function;

/* A process has one thread until libllm's constructor has run, or has allocated in starting a second. */
bool real_find(void)
{
    static bool searching;
    if (searching)
        return false;
    searching = true;
    EACH_REAL(FIND)
    real.found = true;
    return true;
}

void hooks_get_ready(void)
{
    real_ready();
}

/* The first call takes the message that a failure left, and the second frees it. */
static void free_loader_message(void)
{
    if (dlerror())
        dlerror();
}

void *real_lookup(struct real_symbol *symbol)
{
    if (UNLIKELY(!symbol->sought)) {
        const int saved = errno;
        if (!self.busy) /* dlsym would free the program's own message, uncounted */
            free_loader_message();
        const uintptr_t nested = tracker_become_busy();
        symbol->address = dlsym(RTLD_NEXT, symbol->name);
        free_loader_message();
        symbol->sought = true;
        tracker_set_busy(nested);
        errno = saved;
    }
    return symbol->address;
}

static struct real_symbol *symbol_named(const char *name)
{
    for (struct real_symbol *symbol = first_symbol; symbol != end_of_symbols; symbol++)
        if (strcmp(name, symbol->name) == 0)
            return symbol;
    return NULL;
}

void *real_by_name(const char *name)
{
    EACH_REAL(RETURN_IF_NAMED)
    struct real_symbol *symbol = symbol_named(name);
    return symbol ? real_lookup(symbol) : NULL;
}

void real_replace(const char *name, void *function)
{
    EACH_REAL(REPLACE_IF_NAMED)
    struct real_symbol *symbol = symbol_named(name);
    if (symbol)
        symbol->address = function;
}

__attribute__((constructor(102))) static void look_up_all(void)
{
    real_ready();
    for (struct real_symbol *symbol = first_symbol; symbol != end_of_symbols; symbol++)
        real_lookup(symbol);
}
