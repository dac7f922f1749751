/* A program at the tracker's limits, which goes past them after a line. */
#include "../../tracker/probes/probe.h"

#include <llm/llm.h>
#include <pthread.h>
#include <stdint.h>

enum { THREADS = 5000 };

static void hold_named(size_t length, size_t size)
{
    char name[300] = {0};
    memset(name, 'x', length);
    LLM_SCOPE_ASSET(name);
    LLM_SCOPE_ASSET_CLASS(name);
    LLM_SCOPE_NAMED("Named");
    hold(size);
}

static void long_names(void)
{
    hold_named(255, 1000);
    probe_wait();
    hold_named(256, 20);
}

static void deep_scopes(void)
{
    const llm_tag tag = llm_tag_register("Deep", NULL);
    for (int depth = 0; depth < 256; depth++)
        llm_push(tag);
    hold(1000);
    probe_wait();
    llm_push(tag);
    hold(20);
}

static void hold_in_class(int number, size_t size)
{
    char name[16];
    snprintf(name, sizeof name, "%d", number);
    LLM_SCOPE_ASSET_CLASS(name);
    hold(size);
}

static void many_names(void)
{
    for (int number = 1; number <= 100000; number++)
        hold_in_class(number, 1);
    probe_wait();
    hold_in_class(100001, 20);
}

static pthread_barrier_t all;

static void *join_crowd(void *unused)
{
    LLM_SCOPE_NAMED("Crowd");
    void *block = hold(100);
    hold(7);
    pthread_barrier_wait(&all);
    pthread_barrier_wait(&all);
    free(block);
    return unused;
}

/* Crowd: 107 bytes in 2 blocks for each thread while all are alive, and 7 in 1 once they have ended. */
static void many_threads(void)
{
    static pthread_t threads[THREADS];
    pthread_attr_t small;
    CHECK(pthread_attr_init(&small) == 0 && pthread_attr_setstacksize(&small, 128 * KIB) == 0);
    CHECK(pthread_barrier_init(&all, NULL, THREADS + 1) == 0);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], &small, join_crowd, NULL) == 0);
    pthread_barrier_wait(&all);
    probe_wait();
    pthread_barrier_wait(&all);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
}

/* One untouched block under Huge: 4 GiB less a byte, then 4 GiB, then 4 GiB and a byte, then none. */
static void huge_block(void)
{
    LLM_SCOPE_NAMED("Huge");
    void *block = NULL;
    for (uint64_t more = 0; more < 3; more++) {
        block = realloc(block, (size_t)(UINT32_MAX + more));
        CHECK(block);
        probe_wait();
    }
    free(block);
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {SCENARIO(long_names),   SCENARIO(deep_scopes), SCENARIO(many_names),
                                                SCENARIO(many_threads), SCENARIO(huge_block),  {0}};
    (void)count;
    return probe_main(scenarios, arguments);
}
