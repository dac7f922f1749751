#include "inject/library_copy.h"

#include "base/clock.h"
#include "base/xalloc.h"
#include "proc/procfs.h"
#include "wire/attach.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

bool library_is_public(const char *path)
{
    char rest[PATH_MAX];
    snprintf(rest, sizeof rest, "%s", path);
    for (mode_t needed = S_IROTH; *rest; needed = S_IXOTH, *strrchr(rest, '/') = '\0') {
        struct stat status;
        if (stat(rest, &status) != 0 || !(status.st_mode & needed))
            return false;
    }
    return true;
}

bool library_copy_file(const char *from, int folder, const char *to)
{
    const int input = open(from, O_RDONLY | O_CLOEXEC);
    if (input < 0)
        return false;
    const int output = openat(folder, to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    ssize_t sent = output >= 0 && fchmod(output, 0755) == 0 ? 1 : -1;
    while (sent > 0)
        sent = sendfile(output, input, NULL, 1 << 30);
    close(input);
    return output >= 0 && close(output) == 0 && sent == 0;
}

bool library_is_in_reach(const struct image *image, const char *library)
{
    struct stat ours, theirs, process;
    char *path = xformat("%s/root%s", image->proc.path, library);
    const bool is_same = stat(library, &ours) == 0 && stat(path, &theirs) == 0 && ours.st_dev == theirs.st_dev &&
                         ours.st_ino == theirs.st_ino;
    free(path);
    return is_same &&
           (library_is_public(library) || (stat(image->proc.path, &process) == 0 && process.st_uid == geteuid()));
}

/* A link in the process's tree could lead out of it, so none is followed. */
static int open_folder(const struct image *image, const char *path)
{
    int folder = procfs_descriptor(image->proc.path, "root");
    char *parts = xcopy_text(path), *rest;
    for (char *part = strtok_r(parts, "/", &rest); part && folder >= 0; part = strtok_r(NULL, "/", &rest)) {
        const int inner = openat(folder, part, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        close(folder);
        folder = inner;
    }
    free(parts);
    return folder;
}

static const char *name_of(const struct library_copy *copy)
{
    return strrchr(copy->path, '/') + 1;
}

static bool try_folder(struct library_copy *copy, const struct image *image, const char *folder, const char *library)
{
    struct statvfs disk;
    copy->folder = open_folder(image, folder);
    if (copy->folder < 0)
        return false;
    snprintf(copy->path, sizeof copy->path, "%s/" WIRE_LIBRARY ".%" PRIx64, folder, clock_wall());
    if (fstatvfs(copy->folder, &disk) == 0 && !(disk.f_flag & ST_NOEXEC) &&
        library_copy_file(library, copy->folder, name_of(copy)))
        return true;
    library_copy_remove(copy);
    return false;
}

/* A container whose root is read-only still has a /dev of its own. */
bool library_copy_make(struct library_copy *copy, const struct image *image, const char *library, struct error *error)
{
    static const char *const folders[] = {"/tmp", "/var/tmp", "/dev/shm", "/run", "/dev"};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (try_folder(copy, image, folders[i], library))
            return true;
    return error_set(error,
                     "process %d cannot read %s, and has no /tmp from which it could run a copy; put the library at "
                     "that path in its container",
                     image->pid, library);
}

void library_copy_remove(struct library_copy *copy)
{
    if (!*copy->path)
        return;
    unlinkat(copy->folder, name_of(copy), 0);
    close(copy->folder);
    *copy->path = '\0';
}
