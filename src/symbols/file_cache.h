/* What has been read from each ELF file, shared by every process that uses the file, so that each part is loaded once.
 * A file that has changed is another file. Safe on any thread. */
#ifndef SYMBOLS_FILE_CACHE_H
#define SYMBOLS_FILE_CACHE_H

#include "symbols/function_ranges.h"
#include "symbols/lines.h"

enum function_table {
    FUNCTIONS_SYMTAB,
    FUNCTIONS_DYNSYM,
    FUNCTIONS_EMBEDDED, /* MiniDebugInfo, which holds only the symbols that .dynsym lacks */
    FUNCTIONS_GO,
    FUNCTIONS_LABELS,
    FUNCTIONS_UNWIND,
    FUNCTION_TABLE_COUNT,
};

struct cached_file;

struct cached_file *file_cache_acquire(const struct elf_file *file);

/* What was read stays for a while, for the next process. */
void file_cache_release(struct cached_file *cached);

/* Both read from `file` the first time, and give NULL if it lacks the part. The result lasts until the release. */
struct function_ranges *file_cache_functions(struct cached_file *cached, const struct elf_file *file,
                                             enum function_table table);
struct lines *file_cache_lines(struct cached_file *cached, const struct elf_file *file);

#endif
