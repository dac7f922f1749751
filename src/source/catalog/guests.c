#include "source/catalog/guests.h"

#include "base/same_file.h"
#include "base/xalloc.h"
#include "source/live/segment_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define OUTER_STEM "llm-guests-"
#define OWNER_FILE "owner"
#define LIBRARY_PLACE "/var/cache"

bool guests_create(struct guests *guests, const char *home, uint64_t run)
{
    uint64_t secret[2];
    *guests = (struct guests){.run = run};
    snprintf(guests->home, sizeof guests->home, "%s", home);
    char outer[sizeof guests->outer];
    snprintf(outer, sizeof outer, "%s/" OUTER_STEM "XXXXXX", wire_shared_place(NULL));
    if (getentropy(secret, sizeof secret) != 0 || !mkdtemp(outer))
        return false;
    memcpy(guests->outer, outer, strlen(outer));
    snprintf(guests->folder, sizeof guests->folder, "%s/%016" PRIx64 "%016" PRIx64, outer, secret[0], secret[1]);
    if (mkdir(guests->folder, 0700) == 0 && chmod(guests->folder, S_ISVTX | 0777) == 0 && chmod(outer, 0711) == 0)
        return true;
    guests_remove(guests);
    return false;
}

/* Past a limit on the size of files the write fails, as a run blocks SIGXFSZ. */
bool guests_publish(const struct guests *guests)
{
    char path[WIRE_PATH_SIZE];
    snprintf(path, sizeof path, "%s/" OWNER_FILE, guests->outer);
    const int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return false;
    const bool written = write(fd, guests, sizeof *guests) == sizeof *guests;
    close(fd);
    return written;
}

void guests_library_folder(const struct guests *guests, char path[WIRE_FOLDER_SIZE])
{
    snprintf(path, WIRE_FOLDER_SIZE, LIBRARY_PLACE "%s", strrchr(guests->outer, '/'));
}

bool guests_outlast_run(void)
{
    return geteuid() == 0;
}

void guests_release(const struct guests *guests, bool descendants_live)
{
    static const struct timespec long_ago[2];
    utimensat(AT_FDCWD, guests->outer, descendants_live && guests_outlast_run() ? NULL : long_ago, AT_SYMLINK_NOFOLLOW);
}

bool guests_are_spared(const struct guests *guests)
{
    struct stat status;
    return lstat(guests->outer, &status) == 0 && !segment_file_is_stale(&status);
}

static bool read_owner_file(const char *outer, struct guests *guests)
{
    const int folder = segment_folder_open_own(outer);
    if (folder < 0)
        return false;
    const int fd = segment_file_open(folder, OWNER_FILE, false);
    close(folder);
    if (fd < 0)
        return false;
    const bool whole = read(fd, guests, sizeof *guests) == sizeof *guests;
    close(fd);
    guests->home[sizeof guests->home - 1] = guests->folder[sizeof guests->folder - 1] = '\0';
    return whole && strncmp(guests->outer, outer, sizeof guests->outer) == 0;
}

void guests_visit(void (*visit)(const struct guests *guests, void *context), void *context)
{
    const char *place = wire_shared_place(NULL);
    DIR *listing = opendir(place);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        struct guests guests;
        char outer[sizeof guests.outer];
        if (strncmp(entry->d_name, OUTER_STEM, strlen(OUTER_STEM)) == 0 &&
            snprintf(outer, sizeof outer, "%s/%s", place, entry->d_name) < (int)sizeof outer &&
            read_owner_file(outer, &guests))
            visit(&guests, context);
    }
    closedir(listing);
}

bool guests_belong_to(const struct guests *guests, const char *home)
{
    struct stat ours, theirs;
    return strcmp(guests->home, home) == 0 ||
           (stat(home, &ours) == 0 && stat(guests->home, &theirs) == 0 && same_file(&ours, &theirs));
}

/* It enters no folder inside: a guest that has filled a subfolder keeps it. */
static bool remove_folder(const char *path)
{
    const int fd = segment_folder_open_own(path);
    if (fd < 0)
        return errno == ENOENT;
    DIR *listing = xcheck(fdopendir(fd));
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (unlinkat(fd, entry->d_name, 0) != 0)
            unlinkat(fd, entry->d_name, AT_REMOVEDIR);
    closedir(listing);
    return rmdir(path) == 0;
}

void guests_remove_library(const struct guests *guests)
{
    char path[WIRE_FOLDER_SIZE];
    guests_library_folder(guests, path);
    remove_folder(path);
}

void guests_remove(const struct guests *guests)
{
    guests_remove_library(guests);
    if (remove_folder(guests->folder))
        remove_folder(guests->outer);
}

void guests_remove_stray_libraries(void)
{
    glob_t copies;
    if (glob(LIBRARY_PLACE "/" OUTER_STEM "??????", GLOB_ONLYDIR, NULL, &copies) != 0)
        return;
    for (size_t i = 0; i < copies.gl_pathc; i++) {
        char outer[WIRE_FOLDER_SIZE];
        snprintf(outer, sizeof outer, "%s%s", wire_shared_place(NULL), strrchr(copies.gl_pathv[i], '/'));
        struct stat copy;
        if (access(outer, F_OK) != 0 && lstat(copies.gl_pathv[i], &copy) == 0 && segment_file_is_stale(&copy))
            remove_folder(copies.gl_pathv[i]);
    }
    globfree(&copies);
}
