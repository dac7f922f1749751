/* The names of generated code, from the /tmp/perf-PID.map that JIT compilers write for perf. A line is START SIZE NAME,
 * with the numbers in hexadecimal. The file grows or is written anew, and a later line wins. It trusts no byte, and
 * keeps only the latest PERF_MAP_ENTRIES lines. A zeroed struct is empty. One thread at a time. */
#ifndef SYMBOLS_PERF_MAP_H
#define SYMBOLS_PERF_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

enum { PERF_MAP_ENTRIES = 1 << 18 };

struct perf_map {
    /* Where the file is. The folder stays open, as a runtime may write the file as it exits. */
    bool has_folder;
    int folder;
    int32_t own_pid;
    uid_t owner;

    off_t read_to;
    uint32_t end_hash; /* of the bytes just before that, to tell a file that was written anew */

    struct perf_map_entry *entries; /* a ring */
    size_t capacity;
    uint64_t count; /* of all that were ever read */
};

/* Reads what is new in the process's file, unless that is another user's or older than `started`. */
void perf_map_update(struct perf_map *map, int32_t pid, bool is_live, int64_t started);

/* The same, from any open file. */
void perf_map_read(struct perf_map *map, int fd);

/* By the entries that came after `count` was `since`. Safe text that lasts until the next reading, or NULL. */
const char *perf_map_find(const struct perf_map *map, uint64_t address, uint64_t since);

void perf_map_free(struct perf_map *map);

#endif
