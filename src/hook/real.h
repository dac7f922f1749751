/* The real function behind each hook: the next definition in the loader's order, which is the program's allocator's or
 * libc's. Any thread. */
#ifndef HOOK_REAL_H
#define HOOK_REAL_H

#include "tracker/os/os.h"

#include <stdatomic.h>
#include <sys/types.h>

#define HOOK __attribute__((visibility("default")))

/* Every libc has these. */
struct real {
    void *(*malloc)(size_t size);
    void (*free)(void *block);
    void *(*calloc)(size_t count, size_t size);
    void *(*realloc)(void *block, size_t size);
    void *(*memalign)(size_t alignment, size_t size);
    void *(*aligned_alloc)(size_t alignment, size_t size);
    int (*posix_memalign)(void **block, size_t alignment, size_t size);
    void *(*mmap)(void *address, size_t size, int protection, int flags, int fd, off_t offset);
    int (*munmap)(void *address, size_t size);
    void *(*mremap)(void *address, size_t old_size, size_t new_size, int flags, ...);
    void *(*sbrk)(intptr_t change);
    long (*syscall)(long number, ...);
    atomic_bool found;
};

INTERNAL struct real real;

__attribute__((cold)) bool real_find(void);

/* False only inside the search itself, where an old libc's dlsym allocates and does without if that fails. */
static inline bool real_ready(void)
{
    return LIKELY(atomic_load_explicit(&real.found, memory_order_acquire)) || real_find();
}

/* A function that may be missing, or that a program's start does not need. libllm's constructor looks them all up,
 * since dlsym is not safe everywhere that a hook runs and would wipe a pending dlerror. */
struct real_symbol {
    const char *name;
    void *_Atomic address;
    atomic_bool sought;
};

void *real_lookup(struct real_symbol *symbol);

/* Any of either kind; NULL if it is missing. */
void *real_by_name(const char *name);

/* For hooks that nothing calls yet. It ignores a name that they do not forward to. */
void real_replace(const char *name, void *function);

/* REAL_DECLARE(execve) at file scope, then REAL(execve)(path, arguments, environment). */
#define REAL_DECLARE(function)                                                                                        \
    __attribute__((used, section("llm_next"), aligned(sizeof(void *)))) static struct real_symbol real_##function = { \
        .name = #function}
#define REAL(function) ((__typeof__(&(function)))real_lookup(&real_##function))

#endif
