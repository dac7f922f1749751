/* A loaded executable or library. With glibc 2.35 and later, finding one takes no lock. Elsewhere it takes the
 * loader's, so the caller must hold none of ours. */
#ifndef TRACKER_MODULE_H
#define TRACKER_MODULE_H

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

struct module {
    struct dl_phdr_info info; /* the name is "" for the executable */
    uintptr_t start, end;     /* equal if there is no such module */
    const char *file;         /* without its folder */
};

/* False in a forked child where finding one takes the loader's lock, which a thread that did not come along may hold.
 */
bool module_can_be_found(void);
void module_after_fork(void);

struct module module_around(const void *address);

static inline bool module_contains(const struct module *module, uintptr_t address)
{
    return address >= module->start && address < module->end;
}

bool module_is_libc(const struct module *module);

/* glibc's; musl's is its libc. */
bool module_is_loader(const struct module *module);

/* It reads nothing of the module, which another thread may be unloading. */
bool module_may_start_at(uintptr_t address);

struct module_segment {
    uintptr_t start, end;
};

/* The loaded segment that holds the address. If none does, both ends are the address. */
struct module_segment module_segment(const struct module *module, uintptr_t address);

/* Its .eh_frame_hdr, or NULL. */
const void *module_unwind_table(const struct module *module);

/* Copies as much as fits, and returns that size; 0 if it has none. */
uint8_t module_build_id(const struct module *module, uint8_t *id, uint8_t size);

#endif
