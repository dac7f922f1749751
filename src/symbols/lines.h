/* Source lines and functions from DWARF. It reads local files only. Any thread may search. */
#ifndef SYMBOLS_LINES_H
#define SYMBOLS_LINES_H

#include "symbols/function_ranges.h"

struct lines;

/* NULL if the file has none. The file may then be closed. */
struct lines *lines_open(const struct elf_file *file);
void lines_close(struct lines *lines);

/* The place in the function that holds the address: for inlined code, where that function calls it. Returns the file's
 * name, which is any bytes and lasts until lines_close, or NULL. */
const char *lines_find(struct lines *lines, uint64_t address, uint32_t *line);

/* For a function that has lost its symbol. The name lasts until lines_close, and the size is 0 if none is found. */
struct function_range lines_function(struct lines *lines, uint64_t address);

#endif
