/* The next definition of each function that libllm hooks: the program's own allocator, or libc. Any thread. */
#ifndef HOOK_REAL_H
#define HOOK_REAL_H

#include "tracker/os/os.h"

#include <stdatomic.h>
#include <sys/types.h>

#define HOOK __attribute__((visibility("default")))

/* Every libc has these. */
struct next {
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

INTERNAL struct next next;

__attribute__((cold)) bool next_find(void);

/* False only inside the search itself, where an old libc's dlsym allocates and does without if that fails. */
static inline bool next_ready(void)
{
    return LIKELY(atomic_load_explicit(&next.found, memory_order_acquire)) || next_find();
}

/* A function that may be missing, or that a program's start does not need. libllm's constructor looks them all up,
 * since dlsym is not safe everywhere that a hook runs and would wipe a pending dlerror. */
struct next_symbol {
    const char *name;
    void *_Atomic address;
    atomic_bool sought;
};

void *next_lookup(struct next_symbol *symbol);

/* Any of either kind; NULL if it is missing. */
void *next_by_name(const char *name);

/* NEXT_DECLARE(execve) at file scope, then NEXT(execve)(path, arguments, environment). */
#define NEXT_DECLARE(function)                                                                                        \
    __attribute__((used, section("llm_next"), aligned(sizeof(void *)))) static struct next_symbol next_##function = { \
        .name = #function}
#define NEXT(function) ((__typeof__(&(function)))next_lookup(&next_##function))

#endif
