/* Objects and modules in an image of a process, running or frozen. Nothing in them is trusted. Any thread. */
#ifndef INJECT_REMOTE_H
#define INJECT_REMOTE_H

#include "base/address_range.h"
#include "inject/image.h"

#define REMOTE_GET(image, address, object) (image_read(image, address, object, sizeof *(object)) == sizeof *(object))

/* A copy to free, with a zero behind it. NULL if it cannot be read, or is larger than any table of a module. */
void *remote_copy(const struct image *image, uint64_t address, uint64_t size);

struct remote_module {
    const char *name; /* lasts as the image's mappings do */
    uint64_t bias;    /* from the addresses in its file to those in the image */
    uint64_t tls_size;
    bool is_executable;         /* by remote_next_module, if it was started directly */
    struct address_range whole; /* with its .bss */
    struct address_range code, data, dynamic;
};

/* The module whose ELF header is at the start of that mapping, if there is one. */
bool remote_module_at(const struct image *image, const struct vma *vma, struct remote_module *module);

/* Gives the modules that have code, in order of address. `at` is 0 at first. */
bool remote_next_module(const struct image *image, size_t *at, struct remote_module *module);

bool remote_module_is_libc(const struct remote_module *module);
bool remote_module_is_loader(const struct remote_module *module);

#endif
