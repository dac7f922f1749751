/* Prints a made-up capture in the engine's format: 20 parents with 24 children each, and the totals. Every tag moves
 * in every row, which is the dearest case for a reader. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { PARENTS = 20, CHILDREN = 24, UNTRACKED = 1250 };

static void print_figure(int64_t hundredths)
{
    char text[24], *at = text + sizeof text;
    *--at = ',';
    for (int place = 0; place < 3 || hundredths > 0; place++, hundredths /= 10) {
        if (place == 2)
            *--at = '.';
        *--at = (char)('0' + hundredths % 10);
    }
    fwrite_unlocked(at, 1, (size_t)(text + sizeof text - at), stdout);
}

static void print_row(int64_t tags[PARENTS][CHILDREN], uint64_t *seed)
{
    int64_t tracked = 0;
    for (int parent = 0; parent < PARENTS; parent++) {
        int64_t sum = 0;
        for (int64_t *tag = tags[parent]; tag < tags[parent] + CHILDREN; tag++) {
            *seed = *seed * 6364136223846793005U + 1442695040888963407U;
            const int64_t step = 1 + (int64_t)(*seed >> 60);
            *tag += *seed >> 59 & 1 || *tag < step ? step : -step;
            print_figure(*tag);
            sum += *tag;
        }
        print_figure(sum);
        tracked += sum;
    }
    print_figure(tracked);
    print_figure(UNTRACKED);
    print_figure(tracked + UNTRACKED);
    putchar('\n');
}

int main(int argc, char **argv)
{
    const long rows = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    if (rows < 1) {
        fputs("Usage: rows COUNT\n", stderr);
        return 2;
    }
    int64_t tags[PARENTS][CHILDREN];
    for (int parent = 0; parent < PARENTS; parent++) {
        for (int child = 0; child < CHILDREN; child++) {
            printf("System%d/Part%d,", parent, child);
            tags[parent][child] = 200L * (parent + child);
        }
        printf("System%d,", parent);
    }
    puts("TrackedTotal,Untracked,Total,");
    uint64_t seed = 1;
    for (long row = 0; row < rows; row++)
        print_row(tags, &seed);
    return fflush(stdout) != 0 || ferror(stdout);
}
