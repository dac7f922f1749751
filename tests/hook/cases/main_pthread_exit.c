/* When main leaves by pthread_exit, the process ends normally as soon as its last own thread returns. */
#include "case.h"

#include <pthread.h>

static pthread_t main_thread;
static char *volatile from_main;

static void finish(void)
{
    churn(100);
    puts("ok");
}

static void *worker(void *arg)
{
    CHECK(pthread_join(main_thread, NULL) == 0);
    churn(2000);
    free(from_main);
#ifdef __BIONIC__ /* where the last thread does not call exit */
    finish();
    fflush(stdout);
#endif
    return arg;
}

int main(void)
{
    pthread_t t;
    main_thread = pthread_self();
    from_main = strdup("outlives main");
    atexit(finish);
    CHECK(!pthread_create(&t, NULL, worker, NULL));
    pthread_exit(NULL);
}
