/* A child forked while other threads allocate and map can itself allocate, map and free inherited blocks. */
#include "case.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>

static atomic_int stop;

static void map_once(void)
{
    void *m = mmap(NULL, 65536, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(m != MAP_FAILED && munmap(m, 65536) == 0);
}

static void *busy(void *arg)
{
    while (!stop) {
        churn(300);
        map_once();
    }
    return arg;
}

int main(void)
{
    pthread_t t[2];
    char *volatile inherited = strdup("parent");
    for (int i = 0; i < 2; i++)
        CHECK(!pthread_create(&t[i], NULL, busy, NULL));
    for (int i = 0; i < 60; i++) {
        pid_t pid = fork();
        if (pid == 0) {
            free(inherited);
            churn(200);
            map_once();
            _exit(0);
        }
        CHECK(reap(pid) == 0);
    }
    stop = 1;
    for (int i = 0; i < 2; i++)
        pthread_join(t[i], NULL);
    CHECK(!strcmp(inherited, "parent"));
    free(inherited);
    return pass();
}
