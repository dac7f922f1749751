/* The dynamic symbols and relocations of a module in an image. They come from its memory, since its file may
 * have been replaced. Nothing in them is trusted. One thread at a time. */
#ifndef INJECT_DYNAMIC_MODULE_H
#define INJECT_DYNAMIC_MODULE_H

#include "inject/remote.h"

#include <elf.h>

struct dynamic_module {
    const struct image *image;
    struct remote_module remote;
    Elf64_Dyn *entries;
    Elf64_Sym *symbols; /* dynamic */
    char *strings;      /* with a terminator after the last */
    size_t entry_count, symbol_count, strings_size;
};

/* False if it has no dynamic symbols; there is then nothing to close. */
bool dynamic_module_open(struct dynamic_module *module, const struct image *image, const struct remote_module *remote);
void dynamic_module_close(struct dynamic_module *module);

const char *dynamic_module_symbol_name(const struct dynamic_module *module, const Elf64_Sym *symbol);

/* Where it has defined a symbol; all 0 if it has not. */
struct address_range dynamic_module_find(const struct dynamic_module *module, const char *name);

/* The same for a module that is not open: its address, or 0. */
uint64_t dynamic_module_lookup(const struct image *image, const struct remote_module *remote, const char *name);

/* Whether it needs a symbol of another module's whose name has that part. */
bool dynamic_module_imports(const struct dynamic_module *module, const char *part);

/* What the loader has bound its references to a symbol to, or 0. */
uint64_t dynamic_module_binding(const struct dynamic_module *module, const char *name);

/* How far its thread-local variables lie from each thread's pointer, if they are reached that way. */
bool dynamic_module_tls_offset(const struct dynamic_module *module, uint64_t *offset);

#endif
