/* After chdir, clearenv, overwriting argv and the environment block, and losing the right to open files, threads
 * and forks still work. */
#include "case.h"

#include <pthread.h>
#include <sys/resource.h>

static void *worker(void *arg)
{
    churn(2000);
    return arg;
}

static void work(void)
{
    pthread_t t;
    CHECK(!pthread_create(&t, NULL, worker, NULL) && !pthread_join(t, NULL));
    pid_t pid = fork();
    if (pid == 0) {
        churn(2000);
        exit(environ && environ[0]);
    }
    CHECK(reap(pid) == 0);
}

int main(int argc, char **argv)
{
    char dir[] = "cwd-XXXXXX", path[32];
    struct rlimit none = {0, 0};
    CHECK(mkdtemp(dir) && !chdir(dir));
    snprintf(path, sizeof path, "../%s", dir);
    char **old = environ;
    static char *copy[1024];
    for (int i = 0; i < 1023 && old[i]; i++)
        copy[i] = old[i];
    CHECK(!clearenv());
    for (char **e = copy; *e; e++)
        memset(*e, 'x', strlen(*e)); /* as process-title code does */
    for (int i = 0; i < argc; i++)
        memset(argv[i], 'x', strlen(argv[i]));
    work();
    CHECK(rmdir(path) == 0); /* nothing was dropped into the new working folder */
    CHECK(!setrlimit(RLIMIT_NOFILE, &none));
    work();
    return pass();
}
