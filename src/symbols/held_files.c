#include "symbols/held_files.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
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
    char way[PATH_MAX + 32], *rest = line, *name = strchr(line, '/');
    const unsigned long long start = strtoull(rest, &rest, 16), end = name ? strtoull(rest + 1, &rest, 16) : 0;
    if (!name || strncmp(rest, " r-x", strlen(" r-x")) != 0)
        return;
    name[strcspn(name, "\n")] = '\0';
    const bool deleted = cut_deleted(name);
    if (deleted)
        snprintf(way, sizeof way, "/proc/%d/map_files/%llx-%llx", pid, start, end);
    else
        snprintf(way, sizeof way, "/proc/%d/root%s", pid, name);
    visit(context, way, name, deleted);
}

static void visit_mappings(int32_t pid, held_file_visitor *visit, void *context)
{
    char path[32], *line = NULL;
    size_t capacity = 0;
    snprintf(path, sizeof path, "/proc/%d/maps", pid);
    FILE *maps = fopen(path, "re");
    if (!maps)
        return;
    while (getline(&line, &capacity, maps) > 0)
        visit_mapping(pid, line, visit, context);
    free(line);
    fclose(maps);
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
