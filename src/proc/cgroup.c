#include "proc/cgroup.h"

#include "base/bounds.h"
#include "snapshot/snapshot.h"

#include <stdio.h>
#include <string.h>

/* In memory.stat. The file pages include those of tmpfs. Sockets are counted beside the kernel's other memory, whose
 * parts serve before Linux 5.18, which has no sum. */
enum stat_key {
    ANONYMOUS,
    FILES,
    TMPFS,
    INACTIVE,
    SOCKETS,
    KERNEL,
    FIRST_KERNEL_PART,
    KEY_COUNT = FIRST_KERNEL_PART + 4
};

struct cgroup_version {
    const char *filesystem, *controller; /* version 2 names no controller */
    const char *limit_file, *usage_file, *events_file;
    const char *keys[KEY_COUNT];
    size_t key_count;
};

/* It does not count sockets against the limit, and has the kernel's memory in a file of its own. */
static const struct cgroup_version version_1 = {
    .filesystem = "cgroup",
    .controller = "memory",
    .limit_file = "memory.limit_in_bytes",
    .usage_file = "memory.usage_in_bytes",
    .events_file = "memory.oom_control",
    .keys = {"total_rss ", "total_cache ", "total_shmem ", "total_inactive_file "},
    .key_count = SOCKETS,
};

static const struct cgroup_version version_2 = {
    .filesystem = "cgroup2",
    .controller = "",
    .limit_file = "memory.max",
    .usage_file = "memory.current",
    .events_file = "memory.events",
    .keys = {"anon ", "file ", "shmem ", "inactive_file ", "sock ", "kernel ", "kernel_stack ", "pagetables ",
             "percpu ", "slab "},
    .key_count = KEY_COUNT,
};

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

bool cgroup_find(struct cgroup *cgroup, const char *procfs, const char *proc)
{
    char path[PROCFS_PATH_SIZE];
    cgroup->version = find_cgroup(proc, path);
    cgroup->top = cgroup->version ? locate(procfs, cgroup->version, path, cgroup->folder) : 0;
    return cgroup->top > 0;
}

bool cgroup_climb(struct cgroup *cgroup)
{
    char *slash = strrchr(cgroup->folder + cgroup->top, '/');
    if (slash)
        *slash = '\0';
    return slash != NULL;
}

/* No limit is "max" in version 2, and a huge number in version 1. */
static int64_t as_limit(int64_t number)
{
    return number < LARGEST_VALUE ? number : UNAVAILABLE;
}

int64_t cgroup_limit(const struct cgroup *cgroup)
{
    return as_limit(procfs_number(cgroup->folder, cgroup->version->limit_file, ""));
}

int64_t cgroup_inherited_limit(const struct cgroup *cgroup)
{
    return cgroup->version == &version_1
               ? as_limit(procfs_number(cgroup->folder, "memory.stat", "hierarchical_memory_limit "))
               : UNAVAILABLE;
}

static int64_t read_kernel(const struct cgroup *cgroup, const int64_t stat[KEY_COUNT])
{
    if (cgroup->version == &version_1)
        return smaller(procfs_number(cgroup->folder, "memory.kmem.usage_in_bytes", ""), LARGEST_VALUE);
    int64_t parts = UNAVAILABLE;
    for (size_t key = FIRST_KERNEL_PART; key < KEY_COUNT; key++)
        if (stat[key] != UNAVAILABLE)
            parts = bounded(parts) + stat[key];
    const int64_t kernel = stat[KERNEL] != UNAVAILABLE ? stat[KERNEL] : parts;
    return kernel == UNAVAILABLE ? UNAVAILABLE : kernel + bounded(stat[SOCKETS]);
}

struct cgroup_usage cgroup_read_usage(const struct cgroup *cgroup)
{
    const struct cgroup_version *version = cgroup->version;
    int64_t stat[KEY_COUNT] = {0};
    procfs_numbers(cgroup->folder, "memory.stat", version->keys, stat, version->key_count);
    for (size_t key = 0; key < KEY_COUNT; key++)
        stat[key] = smaller(stat[key], LARGEST_VALUE);
    const bool knows_cache = stat[FILES] != UNAVAILABLE && stat[TMPFS] != UNAVAILABLE;
    return (struct cgroup_usage){
        .total = smaller(procfs_number(cgroup->folder, version->usage_file, ""), LARGEST_VALUE),
        .anonymous = stat[ANONYMOUS],
        .tmpfs = stat[TMPFS],
        .page_cache = knows_cache ? bounded(stat[FILES] - stat[TMPFS]) : UNAVAILABLE,
        .kernel = read_kernel(cgroup, stat),
        .inactive_cache = stat[INACTIVE],
    };
}

int64_t cgroup_oom_kills(const struct cgroup *cgroup)
{
    return procfs_number(cgroup->folder, cgroup->version->events_file, "oom_kill ");
}
