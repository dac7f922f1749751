/* A program that locks two programs, and starts them in turn. It keeps its locks, and gains no more descriptors. */
#include "case.h"

#include <fcntl.h>
#include <spawn.h>

static char *const programs[] = {(char[]){"/bin/true"}, (char[]){"/bin/sh"}};

static void start_both(void)
{
    for (int i = 0; i < 2; i++) {
        pid_t child;
        char *const arguments[] = {programs[i], (char[]){"-c"}, (char[]){":"}, NULL};
        CHECK(posix_spawn(&child, programs[i], NULL, NULL, arguments, environ) == 0);
        CHECK(reap(child) == 0);
    }
}

static int lowest_free_descriptor(void)
{
    const int fd = dup(STDOUT_FILENO);
    close(fd);
    return fd;
}

int main(void)
{
    int files[2];
    for (int i = 0; i < 2; i++) {
        files[i] = open(programs[i], O_RDONLY);
        CHECK(fcntl(files[i], F_SETLK, &(struct flock){.l_type = F_RDLCK}) == 0);
    }
    start_both();
    const int free_before = lowest_free_descriptor();
    start_both();
    CHECK(lowest_free_descriptor() == free_before);
    for (int i = 0; i < 2; i++) {
        struct flock held = {.l_type = F_WRLCK};
        CHECK(fcntl(files[i], F_OFD_GETLK, &held) == 0 && held.l_type != F_UNLCK);
    }
    return pass();
}
