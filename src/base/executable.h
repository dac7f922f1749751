/* What a program's file says about how it is loaded. It allocates nothing, so a child of vfork may ask. */
#ifndef BASE_EXECUTABLE_H
#define BASE_EXECUTABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum executable_kind {
    EXECUTABLE_NOT_ELF,
    EXECUTABLE_FOREIGN, /* built for another architecture than this code */
    EXECUTABLE_STATIC,
    EXECUTABLE_GLIBC,
    EXECUTABLE_MUSL,
    EXECUTABLE_OTHER_LOADER,
};

/* Reads all of those bytes, or returns false. */
typedef bool executable_reader(int fd, void *bytes, size_t size, uint64_t offset);

/* A loader that is run as a command has no loader of its own, and is known by its `path`. */
enum executable_kind executable_kind(const char *path, int fd, executable_reader *read_at);

#endif
