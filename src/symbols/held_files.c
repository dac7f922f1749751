#include "symbols/held_files.h"
#include "proc/procfs.h"
#include "proc/smaps.h"

#include <dirent.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static bool cut_deleted(char *name)
{
    static const char mark[] = " (deleted)";
    const size_t length = strlen(name);
    const bool deleted = length > strlen(mark) && strcmp(name + length - strlen(mark), mark) == 0;
    name[length - (deleted ? strlen(mark) : 0)] = '\0';
    return deleted;
}

/* Returns whether the file is deleted. */
static bool read_name(const char *link, char name[PATH_MAX])
{
    const ssize_t length = readlink(link, name, PATH_MAX - 1);
    name[length > 0 ? length : 0] = '\0';
    return cut_deleted(name);
}

void held_files_visit_program(int32_t pid, held_file_visitor *visit, void *context)
{
    char link[32], name[PATH_MAX];
    snprintf(link, sizeof link, "/proc/%d/exe", pid);
    const bool deleted = read_name(link, name);
    visit(context, link, name, deleted);
}

static void visit_mapping(int32_t pid, char *line, held_file_visitor *visit, void *context)
{
    struct vma vma;
    const char *listed;
    if (!smaps_parse_heading(line, &vma, &listed) || *listed != '/' ||
        (vma.flags & (VMA_READ | VMA_WRITE | VMA_EXECUTE)) != (VMA_READ | VMA_EXECUTE))
        return;
    char path[PATH_MAX + 32], *name = line + (listed - line);
    const bool deleted = cut_deleted(name);
    if (deleted)
        snprintf(path, sizeof path, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid, vma.start, vma.end);
    else
        snprintf(path, sizeof path, "/proc/%d/root%s", pid, name);
    visit(context, path, name, deleted);
}

static void visit_mappings(int32_t pid, held_file_visitor *visit, void *context)
{
    struct procfs_file maps;
    if (!procfs_open(&maps, procfs_folder_of(pid).path, "maps"))
        return;
    for (char *line; (line = procfs_line(&maps));)
        visit_mapping(pid, line, visit, context);
    procfs_close(&maps);
}

static void visit_descriptors(int32_t pid, held_file_visitor *visit, void *context)
{
    char link[32 + NAME_MAX], name[PATH_MAX];
    snprintf(link, sizeof link, "/proc/%d/fd", pid);
    DIR *folder = opendir(link);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        snprintf(link, sizeof link, "/proc/%d/fd/%s", pid, entry->d_name);
        if (read_name(link, name))
            visit(context, link, name, true);
    }
    closedir(folder);
}

void held_files_visit_others(int32_t pid, held_file_visitor *visit, void *context)
{
    visit_mappings(pid, visit, context);
    visit_descriptors(pid, visit, context);
}
