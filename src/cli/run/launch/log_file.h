/* The log that takes the program's output when the console has the terminal, or for --log. Main thread only. */
#ifndef CLI_RUN_LAUNCH_LOG_FILE_H
#define CLI_RUN_LAUNCH_LOG_FILE_H

#include "base/error.h"

#include <limits.h>
#include <sys/types.h>

/* A file, not a pipe, so that the program can outlive us. */
struct log_file {
    int fd; /* -1 for none */
    bool temporary;
    off_t start; /* of this run's part */
    char path[PATH_MAX];
};

/* Appends to `path`, or makes a temporary file if that is NULL. */
bool log_file_open(struct log_file *log, const char *path, struct error *error);

/* Shows the last few lines that this run added, as safe text. */
void log_file_print_tail(const struct log_file *log);

/* Says where a temporary log is, or removes it if it is empty and nobody is left to write. */
void log_file_close(struct log_file *log, bool writers_left);

#endif
