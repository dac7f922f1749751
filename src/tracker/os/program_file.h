/* Reading a file that the program may have locked, such as its own executable. Closing any descriptor of a file drops
 * all of the process's fcntl locks on it. Any thread, and a child of vfork. */
#ifndef TRACKER_OS_PROGRAM_FILE_H
#define TRACKER_OS_PROGRAM_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Negative on failure. Threads may share the descriptor. */
int program_file_open(const char *path);

/* All of those bytes. A copy and not a mapping, which would raise SIGBUS once the file shrinks. */
bool program_file_read(int fd, void *bytes, size_t size, uint64_t offset);

/* If the program has a lock on the file, the descriptor stays open, also through exec, and serves the next opening. */
void program_file_close(int fd);

#endif
