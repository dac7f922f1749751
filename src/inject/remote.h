/* Another process's memory, and the modules in it. None of this stops it. Any thread. */
#ifndef INJECT_REMOTE_H
#define INJECT_REMOTE_H

#include "proc/smaps.h"

/* Returns how many bytes it could read. */
size_t remote_read(int32_t pid, uint64_t address, void *buffer, size_t size);

bool remote_write(int32_t pid, uint64_t address, const void *bytes, size_t size);

#define REMOTE_GET(pid, address, object) (remote_read(pid, address, object, sizeof *(object)) == sizeof *(object))

struct remote_range {
    uint64_t start, end;
};

static inline bool remote_range_has(struct remote_range range, uint64_t address)
{
    return address >= range.start && address < range.end;
}

struct remote_module {
    const char *name; /* lasts as the smaps do */
    uint64_t bias, dynamic, tls_size;
    struct remote_range code, data;
};

/* Gives the modules in order of address. `at` is 0 at first. */
bool remote_next_module(int32_t pid, const struct smaps *smaps, size_t *at, struct remote_module *module);

/* An entry of its dynamic section, as a number or as an address; or 0. */
uint64_t remote_dynamic_value(int32_t pid, const struct remote_module *module, int64_t tag);
uint64_t remote_dynamic_pointer(int32_t pid, const struct remote_module *module, int64_t tag);

/* The function that it exports under that name, or 0. */
uint64_t remote_function(int32_t pid, const struct remote_module *module, const char *name);

bool remote_module_is_libc(const struct remote_module *module);
bool remote_module_is_loader(const struct remote_module *module);

#endif
