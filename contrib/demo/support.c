#include "support.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

bool game_is_fast;

void *game_alloc(size_t size)
{
    void *block = malloc(size);
    if (!block) {
        perror("llm-demo");
        abort();
    }
    /* The compiler would turn malloc and memset into calloc, which leaves fresh pages untouched. */
    explicit_bzero(block, size);
    return block;
}

void game_log(const char *format, ...)
{
    char line[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    puts(line);
    fflush(stdout);
}

void sleep_for(uint32_t microseconds)
{
    nanosleep(&(struct timespec){.tv_sec = microseconds / 1000000, .tv_nsec = microseconds % 1000000 * 1000L}, NULL);
}

void pretend_to_work(uint32_t microseconds)
{
    if (!game_is_fast)
        sleep_for(microseconds);
}

uint32_t random_between(struct random *random, uint32_t low, uint32_t high)
{
    random->state = random->state * 6364136223846793005U + 1442695040888963407U;
    return low + (uint32_t)(random->state >> 32) % (high - low + 1);
}
