#include "proc/mem_available.h"

#include "base/bounds.h"
#include "proc/procfs.h"
#include "snapshot/snapshot.h"

#include <stdio.h>
#include <string.h>

struct cgroup_version {
    const char *filesystem, *controller; /* version 2 names no controller */
    const char *limit_file, *usage_file;
    const char *cache_key; /* in memory.stat: cache that the kernel drops before it kills */
};

static const struct cgroup_version version_1 = {"cgroup", "memory", "memory.limit_in_bytes", "memory.usage_in_bytes",
                                                "total_inactive_file "};
static const struct cgroup_version version_2 = {"cgroup2", "", "memory.max", "memory.current", "inactive_file "};

static bool list_has(const char *list, const char *item)
{
    for (size_t length; *list; list += length + (list[length] == ',')) {
        length = strcspn(list, ",");
        if (length == strlen(item) && strncmp(list, item, length) == 0)
            return true;
    }
    return false;
}

/* Where both versions are mounted, memory belongs to version 1 if that lists it. */
static const struct cgroup_version *find_cgroup(const char *proc, char path[PROCFS_PATH_SIZE])
{
    const struct cgroup_version *version = NULL;
    struct procfs_file file;
    if (!procfs_open(&file, proc, "cgroup"))
        return NULL;
    for (char *line; version != &version_1 && (line = procfs_line(&file));) {
        char *controllers = strchr(line, ':');
        char *end = controllers ? strchr(++controllers, ':') : NULL;
        if (!end)
            continue;
        *end = '\0';
        if (*controllers && !list_has(controllers, version_1.controller))
            continue;
        version = *controllers ? &version_1 : &version_2;
        snprintf(path, PROCFS_PATH_SIZE, "%s", end + 1);
    }
    procfs_close(&file);
    return version;
}

/* mountinfo writes a space, a tab, a newline and a backslash in octal. */
static char *unescape(char *path)
{
    char *out = path;
    for (const char *in = path; *in; in++) {
        if (in[0] == '\\' && strspn(in + 1, "01234567") >= 3) {
            *out++ = (char)((in[1] - '0') << 6 | (in[2] - '0') << 3 | (in[3] - '0'));
            in += 3;
        } else {
            *out++ = *in;
        }
    }
    *out = '\0';
    return path;
}

/* If this mount shows the cgroup, gives its folder and returns the length of the mount point's path; else 0. */
static size_t locate_in_mount(char *line, const struct cgroup_version *version, const char *cgroup,
                              char folder[PROCFS_PATH_SIZE])
{
    char *details = strstr(line, " - ");
    if (!details)
        return 0;
    details += strlen(" - ");
    if (strcmp(procfs_word(&details), version->filesystem) != 0)
        return 0;
    procfs_word(&details); /* the source */
    if (*version->controller && !list_has(procfs_word(&details), version->controller))
        return 0;

    for (int skipped = 0; skipped < 3; skipped++)
        procfs_word(&line);
    const char *root = unescape(procfs_word(&line)), *point = unescape(procfs_word(&line));
    const size_t shared = strcmp(root, "/") == 0 ? 0 : strlen(root);
    if (strncmp(cgroup, root, shared) != 0 || (cgroup[shared] != '/' && cgroup[shared] != '\0'))
        return 0;
    return snprintf(folder, PROCFS_PATH_SIZE, "%s%s", point, cgroup + shared) < PROCFS_PATH_SIZE ? strlen(point) : 0;
}

/* The kernel gives a cgroup's path as the reader sees it, so it is the reader's own mounts that count. */
static size_t locate(const char *procfs, const struct cgroup_version *version, const char *cgroup,
                     char folder[PROCFS_PATH_SIZE])
{
    struct procfs_file file;
    size_t top = 0;
    if (!procfs_open(&file, procfs, "self/mountinfo"))
        return 0;
    for (char *line; top == 0 && (line = procfs_line(&file));)
        top = locate_in_mount(line, version, cgroup, folder);
    procfs_close(&file);
    return top;
}

static void lower(int64_t *lowest, int64_t value)
{
    *lowest = *lowest == UNAVAILABLE ? value : smaller(*lowest, value);
}

static void apply_limit(struct mem_available *available, const struct cgroup_version *version, const char *folder,
                        int64_t limit)
{
    /* No limit is "max" in version 2, and a huge number in version 1. */
    if (limit == UNAVAILABLE || limit >= LARGEST_VALUE)
        return;
    const int64_t usage = bounded(procfs_number(folder, version->usage_file, ""));
    const int64_t cache = bounded(procfs_number(folder, "memory.stat", version->cache_key));
    lower(&available->limit, limit);
    lower(&available->available, bounded(limit - bounded(usage - cache)));
}

struct mem_available mem_available_read(const char *procfs, const char *proc)
{
    struct mem_available available = {
        .available = smaller(procfs_number(procfs, "meminfo", "MemAvailable:"), LARGEST_VALUE), .limit = UNAVAILABLE};
    char cgroup[PROCFS_PATH_SIZE], folder[PROCFS_PATH_SIZE];
    const struct cgroup_version *version = find_cgroup(proc, cgroup);
    const size_t top = version ? locate(procfs, version, cgroup, folder) : 0;
    if (top == 0)
        return available;

    /* Version 1 also tells of the ancestors that a container cannot see. */
    if (version == &version_1)
        apply_limit(&available, version, folder, procfs_number(folder, "memory.stat", "hierarchical_memory_limit "));
    for (;;) {
        apply_limit(&available, version, folder, procfs_number(folder, version->limit_file, ""));
        char *slash = strrchr(folder + top, '/');
        if (!slash)
            return available;
        *slash = '\0';
    }
}
