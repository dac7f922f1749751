/* What stays the same in a process's glibc while it runs, and when its heap can be read. Any thread. */
#ifndef SCAN_GLIBC_GLIBC_H
#define SCAN_GLIBC_GLIBC_H

#include "inject/dynamic_module.h"
#include "scan/glibc/arena.h"

/* Minor versions. */
enum { GLIBC_OLDEST = 28, GLIBC_NEWEST = 43 };

struct glibc {
    int version; /* of its newest symbols, which may be a little older than itself */
    struct address_range code, data;
    struct address_range malloc_code; /* the functions of malloc.c, exported or not */
    struct address_range sbrk_code;
    uint64_t tls_offset, tls_size;
    uint64_t current_break; /* the variable's address */
    struct main_arena main_arena;
};

bool glibc_is_module(const struct dynamic_module *module);
bool glibc_describe(struct glibc *glibc, const struct dynamic_module *module, struct error *error);

/* Always false. `what` could not be found. */
bool glibc_refuse_layout(const struct glibc *glibc, const char *what, struct error *error);

/* A single-threaded malloc takes no lock, and no tcache has one, so both must hold. */
bool glibc_thread_is_outside_malloc(const struct glibc *glibc, const struct image *image,
                                    const struct image_thread *thread);
bool glibc_arenas_are_unlocked(const struct glibc *glibc, const struct image *image);

#endif
