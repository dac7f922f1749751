/* A loaded executable or library. Finding one takes the loader's lock, so it is done only as the tracker starts. */
#ifndef TRACKER_MODULE_H
#define TRACKER_MODULE_H

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

struct module {
    struct dl_phdr_info info;
    uintptr_t start, end; /* equal if there is no such module */
    const char *file;     /* without its folder */
};

struct module module_around(const void *address);

static inline bool module_contains(const struct module *module, uintptr_t address)
{
    return address >= module->start && address < module->end;
}

#endif
