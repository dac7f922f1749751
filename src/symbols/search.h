/* Finds the files that describe a module: its own, copies of it, and separate debug files on this machine. A file of
 * another build is never offered. One thread at a time. */
#ifndef SYMBOLS_SEARCH_H
#define SYMBOLS_SEARCH_H

#include "snapshot/stack_table.h"
#include "symbols/symbol_dirs.h"

/* Where to look, besides the module's path and the system's debug files. */
struct search_paths {
    struct symbol_dirs *dirs;
    const struct stack_table *code; /* that the module is part of */
    int32_t pid;                    /* of the process while it lives on this machine; else 0 */
    int64_t started;                /* a file with no build id that has changed since then is not trusted */
    bool recorded;                  /* perhaps on another machine, so no file without a build id is trusted */
};

enum search_result {
    SEARCH_MISSING,
    SEARCH_OTHER_BUILD, /* there is only a file of the same name */
    SEARCH_FOUND,
};

/* Offers one file after another, until `take` returns that it has enough. */
enum search_result search_module(const struct code_module *module, const struct search_paths *search_paths,
                                 bool (*take)(void *context, const struct elf_file *file), void *context);

/* Offers that file, if it is of the module's build, and returns whether it was. */
bool search_offer(const struct code_module *module, const char *path,
                  bool (*take)(void *context, const struct elf_file *file), void *context);

#endif
