#include "cli/run/launch/library.h"

#include "base/mem.h"
#include "inject/library_copy.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* Resolves the folder but keeps the file's own name, by which the tracker knows that it was preloaded. */
static bool find_in(const char *folder, const char *name, char path[PATH_MAX])
{
    char resolved[PATH_MAX];
    struct stat status;
    return realpath(folder, resolved) && snprintf(path, PATH_MAX, "%s/%s", resolved, name) < PATH_MAX &&
           access(path, R_OK) == 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static bool find_named(const char *named, char path[PATH_MAX], struct error *error)
{
    const char *slash = strrchr(named, '/');
    char folder[PATH_MAX] = ".";
    if (slash)
        snprintf(folder, sizeof folder, "%.*s", (int)(slash - named + 1), named);
    errno = 0;
    return find_in(folder, slash ? slash + 1 : named, path) ||
           error_set(error, "$LLM_LIBRARY names '%s': %s; set it to the path of " LIBRARY_NAME ", or unset it", named,
                     errno ? strerror(errno) : "it is not a file");
}

/* The way from the configured bindir to the configured libdir, which still holds when the two are moved together. */
static void way_to_libdir(char *way, size_t size)
{
    const char *from = BINDIR "/", *to = LIBDIR "/";
    size_t shared = 0;
    for (size_t i = 0; from[i] && from[i] == to[i]; i++)
        if (from[i] == '/')
            shared = i + 1;
    *way = '\0';
    for (size_t i = shared; from[i]; i++)
        if (from[i] == '/' && i > 0 && from[i - 1] != '/')
            snprintf(way + strlen(way), size - strlen(way), "../");
    snprintf(way + strlen(way), size - strlen(way), "%s", to + shared);
}

static bool find_beside_executable(char path[PATH_MAX])
{
    char executable[PATH_MAX], libdir[PATH_MAX], folder[2 * PATH_MAX];
    if (!realpath("/proc/self/exe", executable))
        return false;
    *strrchr(executable, '/') = '\0';
    way_to_libdir(libdir, sizeof libdir);

    const char *const places[] = {".libs", ".", libdir};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        snprintf(folder, sizeof folder, "%s/%s", executable, places[i]);
        if (find_in(folder, LIBRARY_NAME, path))
            return true;
    }
    return false;
}

bool library_find(char path[PATH_MAX], struct error *error)
{
    const char *named = getenv("LLM_LIBRARY");
    if (named && *named)
        return find_named(named, path, error);
    return find_beside_executable(path) || find_in(LIBDIR, LIBRARY_NAME, path) ||
           error_set(error, "cannot find %s beside llmtop or in %s; install it, or set $LLM_LIBRARY to its path",
                     LIBRARY_NAME, LIBDIR);
}

bool library_find_graphics(const char *tracker, char path[PATH_MAX], struct error *error)
{
    const char *const places[] = {"", "/llmtop"}; /* as built, and as installed */
    char folder[2 * PATH_MAX];
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        snprintf(folder, sizeof folder, "%.*s%s", (int)(strrchr(tracker, '/') - tracker), tracker, places[i]);
        if (find_in(folder, GRAPHICS_LIBRARY_NAME, path))
            return true;
    }
    return error_set(error,
                     "there is no " GRAPHICS_LIBRARY_NAME " for %s; install the headers of libglvnd and Vulkan "
                     "(Debian: libglvnd-dev libvulkan-dev), and configure and build again",
                     tracker);
}

void library_share(char path[PATH_MAX], const struct guests *guests)
{
    if (geteuid() != 0 || library_is_public(path))
        return;
    char folder[WIRE_FOLDER_SIZE], copy[PATH_MAX];
    struct statvfs disk;
    guests_library_folder(guests, folder);
    snprintf(copy, sizeof copy, "%s/" LIBRARY_NAME, folder);
    if (mkdir(folder, 0700) == 0 && statvfs(folder, &disk) == 0 && !(disk.f_flag & ST_NOEXEC) &&
        library_copy_file(path, AT_FDCWD, copy) && chmod(folder, 0755) == 0)
        snprintf(path, PATH_MAX, "%s", copy);
}
