/* The limit on open files. Safe on any thread. */
#ifndef BASE_OPEN_FILES_H
#define BASE_OPEN_FILES_H

#include <sys/resource.h>

/* A program that is started afterwards inherits the higher limit. */
static inline void open_files_raise_limit(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){.rlim_cur = files.rlim_max, .rlim_max = files.rlim_max});
}

#endif
