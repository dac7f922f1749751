/* Where a module's functions begin and end. A zeroed table is empty. One thread at a time. */
#ifndef SYMBOLS_FUNCTION_RANGES_H
#define SYMBOLS_FUNCTION_RANGES_H

#include "symbols/elf_file.h"

struct extent {
    uint64_t start, size;
    const char *symbol; /* any bytes; NULL if there is none */
    uint8_t binding;
};

struct extents {
    struct extent *items; /* by start */
    size_t count, capacity;
    char *strings;
    const char **symbols; /* in their own order; made by the first search for a prefix */
};

/* Each replaces the table if the file has what it needs, and returns whether it did. `name` is .symtab or .dynsym. */
bool extents_read_symbols(struct extents *extents, Elf *elf, const char *name);

/* The symbols with no size that assembly leaves. Each is taken to reach the end of its section. */
bool extents_read_labels(struct extents *extents, Elf *elf);

/* These have no symbols, but for the code that a signal's handler returns to. */
bool extents_read_unwind(struct extents *extents, Elf *elf);

/* The last that starts at or before the address, or NULL. */
const struct extent *extents_before(const struct extents *extents, uint64_t address);

/* The function that holds the address, and never its neighbour; or NULL. */
const struct extent *extents_find(const struct extents *extents, uint64_t address);

/* The symbols that begin with so many bytes of `prefix`, in a table of symbols. */
const char *const *extents_with_prefix(struct extents *extents, const char *prefix, size_t length, size_t *count);

void extents_free(struct extents *extents);

#endif
