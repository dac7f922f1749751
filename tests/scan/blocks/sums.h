/* malloc's own answer to how many bytes are in use. It counts a tcache's blocks, and its own tables, among them. */
#ifndef TESTS_SCAN_BLOCKS_SUMS_H
#define TESTS_SCAN_BLOCKS_SUMS_H

#include <malloc.h>

static inline size_t bytes_in_use(void)
{
#if __GLIBC_PREREQ(2, 33)
    const struct mallinfo2 info = mallinfo2();
#else
    const struct mallinfo info = mallinfo();
#endif
    return (size_t)info.uordblks + (size_t)info.hblkhd;
}

#endif
