/* Known totals by module, thread and size. */
#include "../../tracker/probes/probe.h"
#include "depot.h"

#include <llm/llm.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>

static void map_here(size_t size, size_t resident)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED);
    madvise(pages, size, MADV_NOHUGEPAGE);
    memset(pages, 1, resident);
}

static void *load(void *unused)
{
    pthread_setname_np(pthread_self(), "loader");
    LLM_SCOPE_NAMED("Loading");
    depot_hold(1000, 1500);
    depot_hold(3, 5 * MIB);
    depot_map(16 * MIB, 6 * MIB);
    return unused;
}

/* At the first wait the program holds 100,000 blocks of 40 bytes, and 1 MiB of a mapping of 4. At the second the thread
 * "loader" has added through libdepot 1,000 blocks of 1,500 bytes, 3 of 5 MiB, and 6 MiB of a mapping of 16. */
static void known(void)
{
    for (int i = 0; i < 100000; i++)
        hold(40);
    map_here(4 * MIB, MIB);
    probe_wait();
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, load, NULL) == 0 && pthread_join(thread, NULL) == 0);
    probe_wait();
    raise(SIGKILL);
}

/* 10,000 neighbours of four pages, by turns the program's with one page resident and the library's with three. */
static void striped(void)
{
    const size_t page = (size_t)getpagesize();
    for (int i = 0; i < 5000; i++) {
        map_here(4 * page, page);
        depot_map(4 * page, 3 * page);
    }
}

static void *churn(void *unused)
{
    void *blocks[64] = {0};
    for (size_t round = 0;; round++) {
        void **block = &blocks[round % 64];
        free(*block);
        *block = malloc(round % 1000 == 0 ? 4 * MIB : round % 997);
    }
    return unused;
}

/* Two threads allocate and free without rest, beside 64 MiB that libdepot keeps. */
static void busy(void)
{
    depot_hold(64, MIB);
    for (int i = 0; i < 2; i++)
        CHECK(pthread_create(&(pthread_t){0}, NULL, churn, NULL) == 0);
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {SCENARIO(known), SCENARIO(striped), SCENARIO(busy), {0}};
    (void)count;
    return probe_main(scenarios, arguments);
}
