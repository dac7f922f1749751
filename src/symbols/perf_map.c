#include "symbols/perf_map.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/text.h"
#include "base/xalloc.h"
#include "proc/procfs.h"
#include "symbols/short_name.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CHUNK_SIZE = 16 << 10, END_SIZE = 256, MOST_BYTES = 64 << 20 };

/* A file's times come from a coarser clock than ours. */
#define CLOCK_SLACK (100 * MILLISECOND)

struct perf_map_entry {
    uint64_t start, size;
    char *name;
};

/* Also takes the blanks after it. NULL if there is no such number. */
static const char *read_number(const char *text, uint64_t *number)
{
    char *end;
    if (!text || !isxdigit((unsigned char)*text))
        return NULL;
    *number = strtoull(text, &end, 16);
    return *end == ' ' ? end + strspn(end, " ") : NULL;
}

static void add_line(struct perf_map *map, const char *line)
{
    struct perf_map_entry entry;
    const char *name = read_number(read_number(line, &entry.start), &entry.size);
    char safe[SHORT_NAME_SIZE];
    if (!name || text_escape(safe, sizeof safe, name, strlen(name)) == 0)
        return;
    const size_t slot = map->count++ % PERF_MAP_ENTRIES;
    XRESERVE(map->entries, map->capacity, slot + 1);
    free(map->entries[slot].name);
    entry.name = xcopy_text(safe);
    map->entries[slot] = entry;
}

static uint32_t hash_before(int fd, off_t end)
{
    char bytes[END_SIZE];
    const off_t start = end > END_SIZE ? end - END_SIZE : 0;
    const ssize_t got = pread(fd, bytes, (size_t)(end - start), start);
    return hash_bytes(bytes, got > 0 ? (size_t)got : 0);
}

/* Takes whole lines, since the last may be half written. Returns how many bytes it has used. `skips` says that they
 * begin inside a line. */
static size_t read_chunk(struct perf_map *map, int fd, bool *skips)
{
    char text[CHUNK_SIZE], *line = text;
    const ssize_t got = pread(fd, text, sizeof text, map->read_to);
    for (char *end; got > 0 && (end = memchr(line, '\n', (size_t)(text + got - line))); line = end + 1) {
        *end = '\0';
        if (!*skips)
            add_line(map, line);
        *skips = false;
    }
    const bool is_too_long = line == text && got == CHUNK_SIZE;
    *skips |= is_too_long;
    return is_too_long ? CHUNK_SIZE : (size_t)(line - text);
}

void perf_map_read(struct perf_map *map, int fd)
{
    const off_t size = lseek(fd, 0, SEEK_END);
    if (map->read_to > size || hash_before(fd, map->read_to) != map->end_hash)
        map->read_to = 0;
    if (size - map->read_to > MOST_BYTES)
        map->read_to = size - MOST_BYTES;
    char before = '\n';
    bool skips = map->read_to > 0 && (pread(fd, &before, 1, map->read_to - 1) != 1 || before != '\n');
    for (size_t used = 1; used > 0 && map->read_to < size; map->read_to += (off_t)used)
        used = read_chunk(map, fd, &skips);
    map->end_hash = hash_before(fd, map->read_to);
}

/* A container has its own /tmp and its own PIDs. Of a process that was never seen alive only ours are known. */
static void open_folder(struct perf_map *map, int32_t pid, bool is_live)
{
    const struct procfs_folder proc = procfs_folder_of(pid);
    char path[sizeof proc.path + sizeof "/root/tmp"] = "/tmp";
    map->own_pid = pid;
    map->owner = geteuid();
    if (is_live) {
        snprintf(path, sizeof path, "%s/root/tmp", proc.path);
        map->own_pid = procfs_own_pid(pid);
        map->owner = (uid_t)procfs_number(proc.path, "status", "Uid:");
    }
    map->folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    map->has_folder = map->folder >= 0;
}

/* Anyone may put a file or a link there, and one that an earlier process of that PID left is never removed. */
static bool is_trusted(const struct perf_map *map, const struct stat *file, int64_t started)
{
    return S_ISREG(file->st_mode) && file->st_nlink == 1 && (file->st_uid == map->owner || file->st_uid == 0) &&
           file->st_mtim.tv_sec >= (started - CLOCK_SLACK) / SECOND;
}

void perf_map_update(struct perf_map *map, int32_t pid, bool is_live, int64_t started)
{
    if (!map->has_folder)
        open_folder(map, pid, is_live);
    char name[32];
    struct stat file;
    snprintf(name, sizeof name, "perf-%d.map", map->own_pid);
    /* Merely opening a device can have effects, so the file is looked at both before and after. */
    if (!map->has_folder || fstatat(map->folder, name, &file, AT_SYMLINK_NOFOLLOW) != 0 ||
        !is_trusted(map, &file, started))
        return;
    const int fd = openat(map->folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        return;
    if (fstat(fd, &file) == 0 && is_trusted(map, &file, started))
        perf_map_read(map, fd);
    close(fd);
}

const char *perf_map_find(const struct perf_map *map, uint64_t address, uint64_t since)
{
    for (uint64_t number = map->count; number > since && map->count - number < PERF_MAP_ENTRIES; number--) {
        const struct perf_map_entry *entry = &map->entries[(number - 1) % PERF_MAP_ENTRIES];
        if (address >= entry->start && address - entry->start < entry->size)
            return entry->name;
    }
    return NULL;
}

void perf_map_free(struct perf_map *map)
{
    for (size_t i = 0; i < map->capacity; i++)
        free(map->entries[i].name);
    mem_free(map->entries);
    if (map->has_folder)
        close(map->folder);
    *map = (struct perf_map){0};
}
