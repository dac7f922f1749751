/* What the programs with planted leaks share. Each prints its PID once it is ready, and ends when its input does. */
#ifndef TESTS_SCAN_PLANTED_H
#define TESTS_SCAN_PLANTED_H

/* Every allocation must take place, and no pointer may linger in a register. */
#ifdef __clang__
#pragma clang optimize off
#else
#pragma GCC optimize("O0")
#endif

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static inline void require(int condition)
{
    if (!condition)
        abort();
}

/* So that no stale pointer in a frame that is made later hides a leak. */
static APART void wipe_stack(void)
{
    char dead[1 << 15];
    explicit_bzero(dead, sizeof dead);
}

/* It skips the exit handlers, so that valgrind sees what a scan does. */
static APART void wait_for_scans(void (*answer)(void))
{
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    for (char byte; read(STDIN_FILENO, &byte, 1) == 1;)
        if (byte == '\n' && answer)
            answer();
    _exit(0);
}

#endif
