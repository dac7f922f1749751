/* Keeps one block of 8 bytes from each of 2^18 stacks, of which half come through `east` last. */
#include <stdlib.h>

static void *volatile kept;

static void turn(int turns);

static void east(int turns)
{
    if (turns > 0)
        turn(turns);
    else
        kept = malloc(8);
}

static void west(int turns)
{
    if (turns > 0)
        turn(turns);
    else
        kept = malloc(8);
}

static void turn(int turns)
{
    east(turns - 1);
    west(turns - 1);
}

int main(void)
{
    turn(18);
    return 0;
}
