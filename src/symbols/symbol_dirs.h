/* The ELF files and APKs under the folders that the user gave with --symbols. Zero means empty. Once the folders have
 * been added, any thread may scan them and then read `files`. */
#ifndef SYMBOLS_SYMBOL_DIRS_H
#define SYMBOLS_SYMBOL_DIRS_H

#include "base/error.h"
#include "symbols/elf_file.h"

struct symbol_file {
    char *path;
    char build_id[BUILD_ID_SIZE];
    bool is_apk;
};

struct symbol_dirs {
    char **folders;
    size_t folder_count, folder_capacity, folders_walked;
    struct symbol_file *files;
    size_t file_count, file_capacity;
};

/* Checks that the folder can be read, and leaves the rest for later. */
bool symbol_dirs_add_folder(struct symbol_dirs *dirs, const char *folder, struct error *error);

/* Brings `files` up to date with the folders, each of which is walked once. */
void symbol_dirs_scan(struct symbol_dirs *dirs);

void symbol_dirs_free(struct symbol_dirs *dirs);

#endif
