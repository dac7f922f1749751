/* A segment's file as the console reaches it: by pread and pwrite, so that a file cut short is an error and never a
 * SIGBUS. Safe on any thread. */
#ifndef SOURCE_LIVE_SEGMENT_FILE_H
#define SOURCE_LIVE_SEGMENT_FILE_H

#include "segment/segment_reader.h"
#include "wire/folder.h"
#include "wire/layout.h"

#include <sys/stat.h>

/* `fd` must outlast the result. */
struct segment_io segment_file_io(int *fd);

/* Opens a plain file, never through a link, be it symbolic or hard, and for writing too if that is wanted and allowed.
 * -1 sets errno. */
int segment_file_open(int folder_fd, const char *path, bool writing);

/* Opens a folder of this user's, unless its name is a link. -1 sets errno. */
int segment_folder_open_own(const char *path);

/* Another descriptor of the same file, for writing too if that is wanted and allowed. */
int segment_file_reopen(int fd, bool writing);

bool segment_file_header(int fd, struct wire_header *header, struct error *error);

/* Writes a field of the header, where that is allowed. `fd` may be open for reading alone. */
void segment_file_note(int fd, size_t offset, const void *value, size_t size);

/* A younger file may be one that its maker has not locked yet. */
bool segment_file_is_stale(const struct stat *status);

/* The PID in a file's name, or 0 if it is not a segment's name with this suffix after the usual one. */
int32_t segment_file_pid(const char *name, const char *extra_suffix);

#endif
