/* What the probes share. A probe prints its PID, then waits while the test looks at it. */
#ifndef TESTS_PROBE_H
#define TESTS_PROBE_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

#define CHECK(condition) ((condition) ? (void)0 : probe_fail(__LINE__, #condition))

static inline void probe_fail(int line, const char *condition)
{
    dprintf(STDERR_FILENO, "line %d: %s\n", line, condition);
    _exit(1);
}

/* After a raw clone, bionic's getpid still gives the parent's. */
static inline void probe_announce(void)
{
    char line[16];
    const int length = snprintf(line, sizeof line, "%d\n", (int)syscall(SYS_getpid));
    CHECK(write(STDOUT_FILENO, line, (size_t)length) == length);
}

/* Returns when the test sends a line, and exits when it closes the input. It leaves the heap alone. */
static inline void probe_wait(void)
{
    probe_announce();
    for (char byte = 0; byte != '\n';)
        if (read(STDIN_FILENO, &byte, 1) != 1)
            exit(0);
}

static inline void *hold(size_t size)
{
    static void *volatile last;
    void *block = malloc(size);
    CHECK(block);
    last = block;
    (void)last;
    return memset(block, 1, size);
}

struct scenario {
    const char *name;
    void (*run)(void);
};

#define SCENARIO(function)  \
    {                       \
#function, function \
    }

/* Runs the scenario that the first argument names, and then waits. */
static inline int probe_main(const struct scenario *scenarios, char **arguments)
{
    while (scenarios->name && (!arguments[1] || strcmp(scenarios->name, arguments[1]) != 0))
        scenarios++;
    CHECK(scenarios->name);
    scenarios->run();
    probe_wait();
    return 0;
}

#endif
