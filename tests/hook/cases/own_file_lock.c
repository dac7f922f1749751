/* A program that locks its own executable, so that only one runs at a time. Closing any descriptor of it drops the
 * lock. */
#include "case.h"

#include <fcntl.h>
#include <spawn.h>

int main(int count, char **arguments)
{
    if (count > 1 && strcmp(arguments[1], "again") == 0)
        return 0;
    const int fd = open("/proc/self/exe", O_RDONLY);
    CHECK(fcntl(fd, F_SETLK, &(struct flock){.l_type = F_RDLCK}) == 0);
    churn(100);
    pid_t again;
    CHECK(posix_spawn(&again, arguments[0], NULL, NULL, (char *[]){arguments[0], (char[]){"again"}, NULL}, environ) ==
          0);
    CHECK(reap(again) == 0);
    const pid_t child = fork();
    if (child == 0) {
        struct flock held = {.l_type = F_WRLCK};
        _exit(fcntl(fd, F_GETLK, &held) != 0 || held.l_type == F_UNLCK);
    }
    CHECK(reap(child) == 0);
    return pass();
}
