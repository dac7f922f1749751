/* A loaded executable or library. Finding one never takes the loader's lock: dlopen holds that while constructors run,
 * and they may wait for a thread that is in a hook. Any thread that is busy. */
#ifndef TRACKER_MODULES_MODULE_H
#define TRACKER_MODULES_MODULE_H

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

struct module {
    struct dl_phdr_info info; /* the name is "" for the executable */
    uintptr_t start, end;     /* equal if there is no such module */
    const char *file;         /* without its folder */
};

struct module module_around(const void *address);

static inline bool module_contains(const struct module *module, uintptr_t address)
{
    return address >= module->start && address < module->end;
}

bool module_is_libc(const struct module *module);
bool module_is_libllm(const struct module *module);

/* glibc's or bionic's; musl's is its libc. */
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
