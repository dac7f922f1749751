#include "proc/procfs.h"

#include "snapshot/snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct procfs_folder procfs_folder_of(int32_t pid)
{
    struct procfs_folder folder;
    snprintf(folder.path, sizeof folder.path, "/proc/%d", pid);
    return folder;
}

int32_t procfs_next_pid(DIR *proc)
{
    int32_t pid = 0;
    for (const struct dirent *entry; pid == 0 && (entry = readdir(proc));)
        pid = (int32_t)strtol(entry->d_name, NULL, 10);
    return pid;
}

int procfs_descriptor(const char *folder, const char *name)
{
    char path[PROCFS_PATH_SIZE];
    if (snprintf(path, sizeof path, "%s/%s", folder, name) >= (int)sizeof path) {
        errno = ENAMETOOLONG;
        return -1;
    }
    return open(path, O_RDONLY | O_CLOEXEC);
}

bool procfs_open(struct procfs_file *file, const char *folder, const char *name)
{
    file->fd = procfs_descriptor(folder, name);
    file->failed = file->skipping = false;
    file->at = file->size = 0;
    return file->fd >= 0;
}

void procfs_close(struct procfs_file *file)
{
    close(file->fd);
}

static bool read_more(struct procfs_file *file)
{
    file->size -= file->at;
    memmove(file->text, file->text + file->at, file->size);
    file->at = 0;
    ssize_t got;
    do
        got = read(file->fd, file->text + file->size, sizeof file->text - 1 - file->size);
    while (got < 0 && errno == EINTR);
    if (got > 0)
        file->size += (size_t)got;
    else
        file->failed |= got < 0 || file->size > 0;
    return got > 0;
}

char *procfs_line(struct procfs_file *file)
{
    for (;;) {
        char *line = file->text + file->at;
        const size_t left = file->size - file->at;
        const char *newline = memchr(line, '\n', left);
        if (!newline && left < sizeof file->text - 1) {
            if (!read_more(file))
                return NULL;
            continue;
        }
        const size_t length = newline ? (size_t)(newline - line) : left;
        const bool skipped = file->skipping;
        line[length] = '\0';
        file->at += newline ? length + 1 : length;
        file->skipping = !newline;
        if (!skipped)
            return line;
    }
}

char *procfs_word(char **line)
{
    char *word = *line + strspn(*line, " \t");
    char *end = word + strcspn(word, " \t");
    *line = *end ? end + 1 : end;
    *end = '\0';
    return word;
}

bool procfs_match(const char *line, const char *key, int64_t *value)
{
    for (; *key; key++, line++)
        if (*line != *key)
            return false;
    line += strspn(line, " \t");
    if (*line < '0' || *line > '9')
        return false;
    char *unit;
    *value = strtoll(line, &unit, 10);
    if (strcmp(unit, " kB") == 0 && __builtin_mul_overflow(*value, 1024, value))
        *value = INT64_MAX;
    return true;
}

void procfs_numbers(const char *folder, const char *name, const char *const *keys, int64_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] = UNAVAILABLE;
    struct procfs_file file;
    if (!procfs_open(&file, folder, name))
        return;
    size_t found = 0;
    for (const char *line; found < count && (line = procfs_line(&file));)
        for (size_t i = 0; i < count; i++)
            found += values[i] == UNAVAILABLE && procfs_match(line, keys[i], &values[i]);
    procfs_close(&file);
}

int64_t procfs_number(const char *folder, const char *name, const char *key)
{
    int64_t value;
    procfs_numbers(folder, name, &key, &value, 1);
    return value;
}

int32_t procfs_own_pid(int32_t pid)
{
    struct procfs_file status;
    if (!procfs_open(&status, procfs_folder_of(pid).path, "status"))
        return pid;
    for (const char *line; (line = procfs_line(&status));)
        if (strncmp(line, "NSpid:\t", strlen("NSpid:\t")) == 0)
            pid = (int32_t)strtol(strrchr(line, '\t'), NULL, 10);
    procfs_close(&status);
    return pid;
}

bool procfs_read_stat(const char *folder, struct procfs_stat *stat)
{
    enum { STATE = 3, PARENT = 4, FLAGS = 9, THREADS = 20, START_TICKS = 22, EXIT_SIGNAL = 38, HEAP_START = 47 };
    enum { FLAG_EXITING = 4, FLAG_FORKED = 0x40, FLAG_KERNEL_THREAD = 1 << 21 };
    struct procfs_file file;
    if (!procfs_open(&file, folder, "stat"))
        return false;
    const bool got = read_more(&file);
    procfs_close(&file);
    file.text[file.size] = '\0';

    /* The second field is the program's name in brackets, and may hold any byte. */
    char *rest = got ? strrchr(file.text, ')') : NULL;
    const char *name = strchr(file.text, '(');
    if (!rest || !name)
        return false;
    *rest++ = '\0';
    const char state = *procfs_word(&rest);
    uint64_t fields[HEAP_START + 1] = {0};
    for (size_t i = STATE + 1; i <= HEAP_START; i++)
        fields[i] = strtoull(procfs_word(&rest), NULL, 10);
    *stat = (struct procfs_stat){.ending = state == 'Z' || state == 'X' || (fields[FLAGS] & FLAG_EXITING),
                                 .stopped = state == 'T',
                                 .kernel_thread = fields[FLAGS] & FLAG_KERNEL_THREAD,
                                 .forked = fields[FLAGS] & FLAG_FORKED,
                                 .parent_pid = (int32_t)fields[PARENT],
                                 .exit_signal = (int32_t)fields[EXIT_SIGNAL],
                                 .threads = (int64_t)fields[THREADS],
                                 .start_ticks = fields[START_TICKS],
                                 .heap_start = fields[HEAP_START]};
    memcpy(stat->name, name + 1, strnlen(name + 1, sizeof stat->name - 1));
    return true;
}
