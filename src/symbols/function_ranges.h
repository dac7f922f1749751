/* Where a module's functions begin and end. A zeroed table is empty, and the searches take NULL for an empty table too.
 * Once it is filled, any thread may search it. */
#ifndef SYMBOLS_FUNCTION_RANGES_H
#define SYMBOLS_FUNCTION_RANGES_H

#include "symbols/elf_file.h"

struct function_range {
    uint64_t start, size;
    const char *symbol; /* any bytes; NULL if there is none */
    uint8_t binding;
};

struct function_ranges {
    struct function_range *items; /* by start */
    size_t count, capacity;
    char *strings;
    const char **symbols; /* sorted by name; made by the first search for a prefix */
};

/* Each replaces the table if the file has what it needs, and returns whether it did. `name` is .symtab or .dynsym. */
bool function_ranges_read_symbols(struct function_ranges *ranges, Elf *elf, const char *name);

/* The same for global and static variables, in place of functions. */
bool function_ranges_read_variables(struct function_ranges *ranges, Elf *elf, const char *name);

/* The symbols with no size that assembly leaves. Each is taken to reach the end of its section. */
bool function_ranges_read_labels(struct function_ranges *ranges, Elf *elf);

/* From the table of a Go program's runtime. */
bool function_ranges_read_go(struct function_ranges *ranges, Elf *elf);

/* From .eh_frame. These ranges have no symbols, but for the code that a signal's handler returns to. */
bool function_ranges_read_unwind(struct function_ranges *ranges, Elf *elf);

/* The last range that starts at or before the address, or NULL. */
const struct function_range *function_ranges_before(const struct function_ranges *ranges, uint64_t address);

/* The function that holds the address, and never its neighbour; or NULL. */
const struct function_range *function_ranges_find(const struct function_ranges *ranges, uint64_t address);

/* The symbols that begin with so many bytes of `prefix`, in a table of symbols. */
const char *const *function_ranges_with_prefix(struct function_ranges *ranges, const char *prefix, size_t length,
                                               size_t *count);

void function_ranges_free(struct function_ranges *ranges);

#endif
