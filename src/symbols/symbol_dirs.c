#include "symbols/symbol_dirs.h"

#include "base/mem.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { DEEPEST_FOLDER = 16 };

bool store_add_folder(struct store *store, const char *folder, struct error *error)
{
    DIR *trial = opendir(folder);
    if (!trial)
        return error_set(error, "cannot look for symbols in '%s': %s; name the folder that holds the unstripped files",
                         folder, strerror(errno));
    closedir(trial);
    char *copy = MEM_RESERVE(store->folders, store->folder_capacity, store->folder_count + 1) ? strdup(folder) : NULL;
    if (!copy)
        return error_set(error, "there is no memory for the folder '%s'", folder);
    store->folders[store->folder_count++] = copy;
    return true;
}

static void add_file(struct store *store, const char *path)
{
    const char *suffix = strrchr(path, '.');
    struct stored_file stored = {.is_apk = suffix && strcmp(suffix, ".apk") == 0};
    if (!stored.is_apk) {
        struct elf_file file;
        if (!elf_file_open(&file, path))
            return;
        memcpy(stored.build_id, file.build_id, sizeof stored.build_id);
        elf_file_close(&file);
    }
    if (MEM_RESERVE(store->files, store->file_capacity, store->file_count + 1) && (stored.path = strdup(path)))
        store->files[store->file_count++] = stored;
}

/* Links to files are followed, as .build-id consists of them. Links to folders could loop, and are not. */
/* NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST_FOLDER */
static void walk(struct store *store, const char *folder, int depth)
{
    struct dirent **entries = NULL;
    const int count = depth < DEEPEST_FOLDER ? scandir(folder, &entries, NULL, alphasort) : 0;
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        char *path = NULL;
        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0 && asprintf(&path, "%s/%s", folder, name) >= 0) {
            struct stat status;
            if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode))
                walk(store, path, depth + 1);
            else
                add_file(store, path);
            free(path);
        }
        free(entries[i]);
    }
    free(entries);
}

void store_walk(struct store *store)
{
    while (store->folders_walked < store->folder_count)
        walk(store, store->folders[store->folders_walked++], 0);
}

void store_free(struct store *store)
{
    for (size_t i = 0; i < store->folder_count; i++)
        free(store->folders[i]);
    for (size_t i = 0; i < store->file_count; i++)
        free(store->files[i].path);
    mem_free(store->folders);
    mem_free(store->files);
}
