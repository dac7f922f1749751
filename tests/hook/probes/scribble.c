/* Usage: scribble control|all SEED FILE
 * Writes garbage over a segment's control block, or over every page that is in use, as a faulty reader might. */
#include "../../tracker/probes/probe.h"
#include "wire/layout.h"

#include <fcntl.h>
#include <stddef.h>

enum { PASSES = 40 };

static unsigned short seed[3];

/* Small numbers pass for ids and sizes, so they reach further than random bits do. */
static uint64_t garbage(void)
{
    const uint64_t bits = (uint64_t)jrand48(seed) << 32 ^ (uint32_t)jrand48(seed);
    const uint64_t kinds[] = {bits, bits % 16, bits % 5000, 0, UINT64_MAX, INT64_MAX, (uint64_t)INT64_MIN};
    return kinds[(size_t)nrand48(seed) % (sizeof kinds / sizeof *kinds)];
}

static void scribble(int fd, off_t from, off_t to)
{
    uint64_t words[512];
    for (; from < to; from += (off_t)sizeof words) {
        const size_t size = to - from < (off_t)sizeof words ? (size_t)(to - from) : sizeof words;
        for (size_t i = 0; i < size / sizeof *words; i++)
            words[i] = garbage();
        CHECK(pwrite(fd, words, size, from) == (ssize_t)size);
    }
}

int main(int count, char **arguments)
{
    CHECK(count == 4);
    seed[1] = (unsigned short)strtoul(arguments[2], NULL, 10);
    const int fd = open(arguments[3], O_RDWR);
    CHECK(fd >= 0);
    const off_t control = offsetof(struct wire_header, control);
    for (int pass = 0; pass < PASSES; pass++, usleep(2000)) {
        scribble(fd, control, control + (off_t)sizeof(struct wire_control));
        if (strcmp(arguments[1], "all") == 0)
            for (off_t at = 0; (at = lseek(fd, at, SEEK_DATA)) >= 0; at = lseek(fd, at, SEEK_HOLE))
                scribble(fd, at, lseek(fd, at, SEEK_HOLE));
    }
    return 0;
}
