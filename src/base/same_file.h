/* Whether two names or descriptors lead to one file. Safe on any thread. */
#ifndef BASE_SAME_FILE_H
#define BASE_SAME_FILE_H

#include <stdbool.h>
#include <sys/stat.h>

static inline bool same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static inline bool is_open_on(int fd, const struct stat *file)
{
    struct stat own;
    return fstat(fd, &own) == 0 && same_file(&own, file);
}

#endif
