/* load_level holds 64 MiB for an instant, and load_sound a little for good. Neither has a tag. */
#include <stdlib.h>
#include <string.h>

static void *volatile level, *volatile sound;

__attribute__((noinline)) static void load_level(void)
{
    level = malloc(64 << 20);
    if (level)
        memset(level, 1, 64 << 20);
}

__attribute__((noinline)) static void load_sound(void)
{
    sound = malloc(1000);
}

int main(void)
{
    load_sound();
    load_level();
    free(level);
    return 0;
}
