/* Where a module's functions begin and end. A zeroed table is empty. One thread at a time. */
#ifndef SYMBOLS_EXTENTS_H
#define SYMBOLS_EXTENTS_H

#include "symbols/elf_file.h"

struct extent {
    uint64_t start, size;
    const char *symbol; /* any bytes; NULL in a table from unwind information */
};

struct extents {
    struct extent *items; /* by start */
    size_t count;
    char *strings;
};

/* Each replaces the table if the file has what it needs, and returns whether it did. `name` is .symtab or .dynsym. */
bool extents_read_symbols(struct extents *extents, const struct elf_file *file, const char *name);
bool extents_read_unwind(struct extents *extents, const struct elf_file *file);

/* The function that holds the address, and never its neighbour; or NULL. */
const struct extent *extents_find(const struct extents *extents, uint64_t address);

void extents_free(struct extents *extents);

#endif
