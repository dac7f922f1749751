/* Usage: hoard COUNT
 * Allocates so many small blocks, and frees them. Prints its CPU nanoseconds, its peak RSS in KiB, and the bytes. */
#include "measure.h"

#include <sys/resource.h>

struct block {
    struct block *next;
    char payload[16];
};

int main(int argc, char **argv)
{
    require(argc == 2, "Usage: hoard COUNT");
    const size_t count = strtoul(argv[1], NULL, 10);
    const double began = nanoseconds(CLOCK_PROCESS_CPUTIME_ID);
    struct block *volatile newest = NULL;
    for (size_t i = 0; i < count; i++) {
        struct block *block = malloc(sizeof *block);
        require(block != NULL, "hoard: out of memory");
        block->next = newest;
        newest = block;
    }
    while (newest) {
        struct block *block = newest;
        newest = block->next;
        free(block);
    }
    const double spent = nanoseconds(CLOCK_PROCESS_CPUTIME_ID) - began;
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%.0f %ld %zu\n", spent, usage.ru_maxrss, count * sizeof(struct block));
    return 0;
}
