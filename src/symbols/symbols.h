/* What one module's files say about its addresses. Functions and lines are each loaded when they are first asked for.
 * A zeroed struct is ready for use, always with the same module. One thread at a time. */
#ifndef SYMBOLS_SYMBOLS_H
#define SYMBOLS_SYMBOLS_H

#include "symbols/debuginfod.h"
#include "symbols/file_cache.h"
#include "symbols/search.h"

struct symbols {
    bool sought_functions, sought_lines, has_full_table;
    bool has_unnamed_function;       /* the caller sets it when a function has stayed without a name */
    enum search_result found;        /* by the search for functions */
    struct debuginfod_answer server; /* which is asked only for what this machine lacks */

    /* Borrowed from the files; NULL where none has the part. */
    struct function_ranges *named, *embedded, *go, *labels, *unwound;
    struct lines *lines;
    struct cached_file **files;
    size_t file_count;
};

/* The function that holds the address, with or without a symbol. Its size is 0 if none is known. */
struct function_range symbols_function(struct symbols *symbols, const struct code_module *module,
                                       const struct search_paths *search_paths, uint64_t address);

/* NULL if the module has no table of symbols. */
struct function_ranges *symbols_fullest_table(const struct symbols *symbols);

/* As lines_find. */
const char *symbols_line(struct symbols *symbols, const struct code_module *module,
                         const struct search_paths *search_paths, uint64_t address, uint32_t *line);

/* Whether a download that was pending has ended. To use it, free the symbols and begin anew. */
bool symbols_have_answer(const struct symbols *symbols, const struct code_module *module);

void symbols_free(struct symbols *symbols);

#endif
