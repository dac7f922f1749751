/* main > stock > hoard > malloc, which the tests build with every form of debug data. */
#include <signal.h>
#include <stdlib.h>

static void *volatile kept;

static inline __attribute__((always_inline)) void *take(size_t size)
{
    return malloc(size);
}

__attribute__((noinline)) static void hoard(size_t size)
{
    kept = take(size); /* in hoard */
}

void stock(int size);

__attribute__((noinline)) void stock(int size)
{
    hoard(100000 * (size_t)size); /* in stock */
    kept = NULL;
}

int main(int argc, char **argv)
{
    (void)argv;
    if (argc > 1) {
        signal(SIGUSR1, stock);
        raise(SIGUSR1);
    } else {
        stock(argc); /* in main */
    }
    return 0;
}
