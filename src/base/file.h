/* Writing regular files so that a failure leaves nothing half done. Uses libc alone, and never raises SIGXFSZ.
 * A function that returns int gives 0 or an errno value. Safe on any thread. */
#ifndef BASE_FILE_H
#define BASE_FILE_H

#include "base/buffer.h"
#include "base/error.h"

#include <stdint.h>

/* Adds all of the buffer to the end of the file, or nothing. */
int file_append(int fd, const struct buffer *buffer);

/* Replaces bytes that the file already has. */
int file_overwrite(int fd, int64_t offset, const struct buffer *buffer);

/* Writes a file beside `path`, whose name ends in .tmp, and renames it, so that a reader sees the old one or the new
 * one whole. The new one has the old one's permissions. */
int file_replace(const char *path, const struct buffer *buffer);

/* A new file that gets its name only when it is whole, so that a kill leaves nothing behind. Where the system
 * cannot do that, it has the name while it is written. Either way a name that is taken gives EEXIST. */
struct temp_file {
    int fd;
    const char *path;
    bool named;
};

int temp_file_open(struct temp_file *temp, const char *folder, const char *path);

/* Keeps the file if `code`, the outcome of writing it, is 0. Returns the outcome of the whole. */
int temp_file_close(struct temp_file *temp, int code);

/* Tells such a value as a failure to write `path`, with its remedy. Returns false. */
bool file_error(struct error *error, const char *path, int code);

#endif
