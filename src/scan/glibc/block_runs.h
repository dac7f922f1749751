/* A quick search of a running process for glibc's blocks that have a mapping each. It may miss some. */
#ifndef SCAN_GLIBC_BLOCK_RUNS_H
#define SCAN_GLIBC_BLOCK_RUNS_H

#include "inject/image.h"
#include "wire/attach.h"

/* Returns how many runs it has found. */
size_t block_runs_find(const struct image *image, struct wire_block_run *runs, size_t capacity);

#endif
