/* Usage: web SHAPE COUNT
 * Builds a heap of so many blocks, with 112 bytes to a chunk, prints its PID, and waits for its input to end. Built
 * with LeakSanitizer, it instead prints the nanoseconds of one check. The shapes:
 *
 *   list      each block points to the one before
 *   tree      a binary tree with pointers to the parents, whose blocks lie in no order
 *   table     a list in no order, whose blocks an array points to as well
 *   dense     a list in which each block also points to ten others, anywhere */
#include "measure.h"

#include <string.h>
#include <unistd.h>

int __lsan_do_recoverable_leak_check(void) __attribute__((weak)); /* NOLINT: the sanitizer's name */

enum { WORDS = 12, DENSE_POINTERS = 10 };

struct block {
    struct block *words[WORDS];
};

static struct block *volatile web, **volatile table;

static void shuffle(struct block **blocks, size_t count)
{
    uint32_t state = 1;
    for (size_t i = count - 1; i > 0; i--) {
        const size_t other = random_below(&state, i + 1);
        struct block *block = blocks[other];
        blocks[other] = blocks[i];
        blocks[i] = block;
    }
}

static void link_tree(struct block **blocks, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        blocks[(i - 1) / 2]->words[i % 2] = blocks[i];
        blocks[i]->words[2] = blocks[(i - 1) / 2];
    }
    web = blocks[0];
}

static void link_list(struct block **blocks, size_t count, size_t more_pointers)
{
    uint32_t state = 1;
    for (size_t i = 1; i < count; i++) {
        blocks[i]->words[0] = blocks[i - 1];
        for (size_t word = 1; word <= more_pointers; word++)
            blocks[i]->words[word] = blocks[random_below(&state, count)];
    }
    web = blocks[count - 1];
}

static void build(const char *shape, size_t count)
{
    struct block **blocks = calloc(count, sizeof(struct block *));
    require(blocks != NULL, "web: out of memory");
    for (size_t i = 0; i < count; i++) {
        blocks[i] = calloc(1, sizeof(struct block));
        require(blocks[i] != NULL, "web: out of memory");
        blocks[i]->words[WORDS - 1] = (struct block *)i;
    }
    if (strcmp(shape, "tree") == 0 || strcmp(shape, "table") == 0)
        shuffle(blocks, count);
    if (strcmp(shape, "tree") == 0)
        link_tree(blocks, count);
    else
        link_list(blocks, count, strcmp(shape, "dense") == 0 ? DENSE_POINTERS : 0);
    if (strcmp(shape, "table") == 0)
        table = blocks;
    else
        free(blocks);
}

int main(int argc, char **argv)
{
    require(argc == 3 && strtoul(argv[2], NULL, 10) > 0, "Usage: web SHAPE COUNT");
    build(argv[1], strtoul(argv[2], NULL, 10));
    if (__lsan_do_recoverable_leak_check) {
        const double began = nanoseconds(CLOCK_MONOTONIC);
        require(__lsan_do_recoverable_leak_check() == 0, "web: LeakSanitizer has found a leak");
        dprintf(STDOUT_FILENO, "%.0f\n", nanoseconds(CLOCK_MONOTONIC) - began);
        _exit(0);
    }
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    return getchar() != EOF;
}
