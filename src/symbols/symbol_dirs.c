#include "symbols/symbol_dirs.h"

#include "base/mem.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { DEEPEST_FOLDER = 16 };

bool symbol_dirs_add_folder(struct symbol_dirs *dirs, const char *folder, struct error *error)
{
    DIR *trial = opendir(folder);
    if (!trial)
        return error_set(error, "cannot look for symbols in '%s': %s; name the folder that holds the unstripped files",
                         folder, strerror(errno));
    closedir(trial);
    char *copy = MEM_RESERVE(dirs->folders, dirs->folder_capacity, dirs->folder_count + 1) ? strdup(folder) : NULL;
    if (!copy)
        return error_set(error, "there is no memory for the folder '%s'", folder);
    dirs->folders[dirs->folder_count++] = copy;
    return true;
}

static void add_file(struct symbol_dirs *dirs, const char *path)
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
    if (MEM_RESERVE(dirs->files, dirs->file_capacity, dirs->file_count + 1) && (stored.path = strdup(path)))
        dirs->files[dirs->file_count++] = stored;
}

/* Links to files are followed, as .build-id consists of them. Links to folders could loop, and are not. */
/* NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST_FOLDER */
static void walk(struct symbol_dirs *dirs, const char *folder, int depth)
{
    struct dirent **entries = NULL;
    const int count = depth < DEEPEST_FOLDER ? scandir(folder, &entries, NULL, alphasort) : 0;
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        char *path = NULL;
        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0 && asprintf(&path, "%s/%s", folder, name) >= 0) {
            struct stat status;
            if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode))
                walk(dirs, path, depth + 1);
            else
                add_file(dirs, path);
            free(path);
        }
        free(entries[i]);
    }
    free(entries);
}

void store_walk(struct symbol_dirs *dirs)
{
    while (dirs->folders_walked < dirs->folder_count)
        walk(dirs, dirs->folders[dirs->folders_walked++], 0);
}

void symbol_dirs_free(struct symbol_dirs *dirs)
{
    for (size_t i = 0; i < dirs->folder_count; i++)
        free(dirs->folders[i]);
    for (size_t i = 0; i < dirs->file_count; i++)
        free(dirs->files[i].path);
    mem_free(dirs->folders);
    mem_free(dirs->files);
}
