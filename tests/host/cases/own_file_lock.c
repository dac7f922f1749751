/* A program that locks its own executable, so that only one runs at a time. Closing any descriptor of it drops the
 * lock. */
#include "case.h"

#include <fcntl.h>

int main(void)
{
    const int fd = open("/proc/self/exe", O_RDONLY);
    CHECK(fcntl(fd, F_SETLK, &(struct flock){.l_type = F_RDLCK}) == 0);
    churn(100);
    const pid_t child = fork();
    if (child == 0) {
        struct flock held = {.l_type = F_WRLCK};
        _exit(fcntl(fd, F_GETLK, &held) != 0 || held.l_type == F_UNLCK);
    }
    CHECK(reap(child) == 0);
    return pass();
}
