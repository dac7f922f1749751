/* Thousands of short threads and 300 live ones pass blocks around without growth, and allocating is never a
 * cancellation point. */
#include "case.h"

#include <pthread.h>
#include <sys/resource.h>

static pthread_barrier_t all;

static void *brief(void *block)
{
    free(block);
    churn(5);
    return malloc(100);
}

static void *crowd(void *arg)
{
    churn(5);
    pthread_barrier_wait(&all);
    return arg;
}

#ifdef PTHREAD_CANCELED
static volatile int finished;

static void *cancelled(void *arg)
{
    pthread_cancel(pthread_self());
    churn(20000);
    finished = 1;
    pthread_testcancel();
    return arg;
}

static void cancel_a_thread(void)
{
    pthread_t t;
    void *result;
    CHECK(!pthread_create(&t, NULL, cancelled, NULL) && !pthread_join(t, &result));
    CHECK(result == PTHREAD_CANCELED && finished);
}
#endif

static long run(int n)
{
    struct rusage use;
    void *block = NULL;
    for (pthread_t t; n--;)
        CHECK(!pthread_create(&t, NULL, brief, block) && !pthread_join(t, &block));
    free(block);
    getrusage(RUSAGE_SELF, &use);
    return use.ru_maxrss;
}

int main(void)
{
    pthread_t t[300];
    pthread_attr_t attr;
    long warm = run(300);
    CHECK(run(4200) - warm < 8 * 1024); /* KiB: under 2 KiB lost per dead thread */
    pthread_attr_init(&attr);
    pthread_attr_setstacksize(&attr, 256 * 1024);
    pthread_barrier_init(&all, NULL, 300);
    for (int i = 0; i < 300; i++)
        CHECK(!pthread_create(&t[i], &attr, crowd, NULL));
    for (int i = 0; i < 300; i++)
        pthread_join(t[i], NULL);
#ifdef PTHREAD_CANCELED
    cancel_a_thread();
#endif
    churn(100);
    return pass();
}
