#include "symbols/symbol_dirs.h"

#include "base/xalloc.h"

#include <dirent.h>
#include <errno.h>
#include <pthread.h>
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
    XRESERVE(dirs->folders, dirs->folder_capacity, dirs->folder_count + 1);
    dirs->folders[dirs->folder_count++] = xcopy_text(folder);
    return true;
}

static void add_file(struct symbol_dirs *dirs, const char *path)
{
    const char *suffix = strrchr(path, '.');
    struct symbol_file found = {.is_apk = suffix && strcmp(suffix, ".apk") == 0};
    if (!found.is_apk) {
        struct elf_file file;
        if (!elf_file_open(&file, path))
            return;
        memcpy(found.build_id, file.build_id, sizeof found.build_id);
        elf_file_close(&file);
    }
    found.path = xcopy_text(path);
    XRESERVE(dirs->files, dirs->file_capacity, dirs->file_count + 1);
    dirs->files[dirs->file_count++] = found;
}

/* Links to files are followed, as .build-id consists of them. Links to folders could loop, and are not. */
/* NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST_FOLDER */
static void walk(struct symbol_dirs *dirs, const char *folder, int depth)
{
    struct dirent **entries = NULL;
    const int count = depth < DEEPEST_FOLDER ? scandir(folder, &entries, NULL, alphasort) : 0;
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0) {
            char *path = xformat("%s/%s", folder, name);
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

void symbol_dirs_scan(struct symbol_dirs *dirs)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    while (dirs->folders_walked < dirs->folder_count)
        walk(dirs, dirs->folders[dirs->folders_walked++], 0);
    pthread_mutex_unlock(&lock);
}

void symbol_dirs_free(struct symbol_dirs *dirs)
{
    for (size_t i = 0; i < dirs->folder_count; i++)
        free(dirs->folders[i]);
    for (size_t i = 0; i < dirs->file_count; i++)
        free(dirs->files[i].path);
    free(dirs->folders);
    free(dirs->files);
}
