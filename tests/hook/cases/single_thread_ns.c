/* A program that started no thread can use the unshare and setns calls that the kernel refuses to threaded
 * processes. */
#include "case.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>

static void attempt(void)
{
    churn(1000);
    usleep(20000);
    /* Needs no privilege and does nothing when single-threaded; EINVAL otherwise. */
    CHECK(unshare(CLONE_THREAD) == 0 || errno == EPERM || errno == ENOSYS);
    /* Namespaces may be forbidden here; only the "you are threaded" answer is a failure. */
    if (access("/proc/self/ns/user", F_OK))
        return;
    if (unshare(CLONE_NEWUSER | CLONE_NEWNS)) {
        CHECK(errno != EINVAL);
        return;
    }
    churn(1000);
    int fd = open("/proc/self/ns/mnt", O_RDONLY); /* the private one made just above */
    CHECK(fd < 0 || setns(fd, CLONE_NEWNS) == 0 || errno != EINVAL);
}

int main(void)
{
    pid_t pid = fork();
    if (pid == 0) {
        attempt();
        _exit(0);
    }
    CHECK(reap(pid) == 0);
    attempt();
    churn(1000);
    return pass();
}
