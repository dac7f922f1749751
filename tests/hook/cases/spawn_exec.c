/* vfork, posix_spawn, popen and repeated exec work, with no stray descriptor, child or blocked signal left behind. */
#include "case.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

static int inheritable(void)
{
    int n = 0;
    for (int fd = 3; fd < 1024; fd++)
        n += fcntl(fd, F_GETFD) == 0;
    return n;
}

int main(int argc, char **argv)
{
    sigset_t mask;
    char fds[16], line[32];
    churn(500);
    if (argc == 3) { /* argv[1]: one letter per exec still to do; argv[2]: descriptors expected */
        sigprocmask(SIG_BLOCK, NULL, &mask);
        CHECK(!sigismember(&mask, SIGTERM) && !sigismember(&mask, SIGUSR1));
        CHECK(inheritable() <= strtol(argv[2], NULL, 10));
        if (!argv[1][0])
            return 7;
        execl(argv[0], argv[0], argv[1] + 1, argv[2], (char *)NULL);
        return 1;
    }
    sigemptyset(&mask);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    snprintf(fds, sizeof fds, "%d", inheritable());
    char *args[] = {argv[0], "xxx", fds, NULL};

    pid_t pid = vfork();
    if (pid == 0) {
        execv(args[0], args);
        _exit(1);
    }
    CHECK(reap(pid) == 7 << 8);
    pid = vfork(); /* this child fails to exec and leaves while sharing our memory */
    if (pid == 0) {
        execv("./no-such-program", args);
        _exit(9);
    }
    CHECK(reap(pid) == 9 << 8);
    CHECK(posix_spawn(&pid, args[0], NULL, NULL, args, environ) == 0);
    CHECK(reap(pid) == 7 << 8);
    CHECK(execv("./no-such-program", args) == -1 && errno == ENOENT);
    FILE *f = popen("echo piped", "r");
    CHECK(f && fgets(line, sizeof line, f) && !strcmp(line, "piped\n") && !fgets(line, sizeof line, f));
    CHECK(pclose(f) == 0);
    CHECK(waitpid(-1, NULL, WNOHANG) == -1 && errno == ECHILD);
    churn(500);
    return pass();
}
