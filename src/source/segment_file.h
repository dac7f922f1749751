/* A segment's file as the console reaches it: by pread and pwrite, so that a file cut short is an error and never a
 * SIGBUS. Safe on any thread. */
#ifndef SOURCE_SEGMENT_FILE_H
#define SOURCE_SEGMENT_FILE_H

#include "sample/sampler.h"
#include "wire/folder.h"
#include "wire/layout.h"

/* `fd` must outlast the result. */
struct segment_io segment_file_io(int *fd);

/* Opens a plain file, never through a link, and for writing too if that is wanted and allowed. -1 sets errno. */
int segment_file_open(int folder_fd, const char *path, bool writing);

/* Another descriptor of the same file, for writing too if that is wanted and allowed. */
int segment_file_reopen(int fd, bool writing);

bool segment_file_header(int fd, struct wire_header *header, struct error *error);

/* The PID that a file's name claims, or 0 if it is not a segment's name with this suffix after the usual one. */
int32_t segment_file_pid(const char *name, const char *extra_suffix);

/* Opens this user's folder, after checking its owner. `*fd` is -1 if it does not exist. */
bool segment_folder_open(char folder[WIRE_FOLDER_SIZE], int *fd, struct error *error);

#endif
