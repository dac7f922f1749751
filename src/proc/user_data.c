#include "proc/user_data.h"

#include "base/text.h"
#include "base/xalloc.h"
#include "proc/procfs.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_epoll_set(DIR *descriptors, const char *name)
{
    char target[32] = "";
    return readlinkat(dirfd(descriptors), name, target, sizeof target - 1) > 0 &&
           strcmp(target, "anon_inode:[eventpoll]") == 0;
}

int32_t *user_data_find_sets(const char *proc, size_t *count)
{
    DIR *descriptors = opendir(text_format("%s/fd", proc).text);
    int32_t *sets = NULL;
    size_t capacity = 0;
    *count = 0;
    for (const struct dirent *entry; descriptors && (entry = readdir(descriptors));) {
        if (!is_epoll_set(descriptors, entry->d_name))
            continue;
        XRESERVE(sets, capacity, *count + 1);
        sets[(*count)++] = (int32_t)strtol(entry->d_name, NULL, 10);
    }
    if (descriptors)
        closedir(descriptors);
    return sets;
}

/* From each line that begins with `key`, the hexadecimal number behind `mark`. */
static void add_words(struct user_data *data, const char *proc, const char *name, const char *key, const char *mark)
{
    struct procfs_file file;
    if (!procfs_open(&file, proc, name))
        return;
    for (char *line; (line = procfs_line(&file));) {
        const char *found = strcmp(procfs_word(&line), key) == 0 ? strstr(line, mark) : NULL;
        if (!found)
            continue;
        XRESERVE(data->words, data->capacity, data->count + 1);
        data->words[data->count++] = strtoull(found + strlen(mark), NULL, 16);
    }
    procfs_close(&file);
}

void user_data_read(struct user_data *data, const char *proc, const int32_t *sets, size_t set_count)
{
    for (size_t i = 0; i < set_count; i++)
        add_words(data, proc, text_format("fdinfo/%d", sets[i]).text, "tfd:", "data:");
    add_words(data, proc, "timers", "signal:", "/");
}
