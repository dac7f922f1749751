/* Usage: sprawl mappings|assets|idle-workers|busy-workers
 * A process that is costly to watch. It says when it is ready, then keeps its heap moving until it is ended. */
#include "measure.h"

#include <llm/llm.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { TAGS = 20, BLOCKS = 1000, ASSETS = 99000, PROCESSES = 200 };

static llm_tag tags[TAGS];

static void map_many(int count, size_t size, bool apart)
{
    for (int i = 0; i < count; i++) {
        LLM_PLATFORM_SCOPE(tags[i % TAGS]);
        /* cppcheck-suppress invalidFunctionArg */
        char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
        require(pages != MAP_FAILED, "sprawl: out of memory");
        if (apart && i % 2)
            mprotect(pages, size, PROT_READ);
    }
}

/* 3 GiB in 10,000 mappings that the kernel keeps apart, and 1 GiB in 1,000 that it merges, whose owners only pagemap
 * can tell. */
static void fill_mappings(void)
{
    map_many(10000, 320 << 10, true);
    map_many(1000, 1 << 20, false);
}

static void load_assets(void)
{
    static void *volatile assets[ASSETS];
    for (size_t i = 0; i < ASSETS; i++) {
        char name[32];
        snprintf(name, sizeof name, "/Game/Props/Prop%zu", i);
        LLM_SCOPE(tags[i % TAGS]);
        LLM_SCOPE_ASSET(name);
        assets[i] = malloc(64 + i % 1000);
        require(assets[i] != NULL, "sprawl: out of memory");
    }
}

static _Noreturn void keep_heap_moving(long pause_ms)
{
    static void *volatile blocks[BLOCKS];
    for (size_t turn = 0;; turn++) {
        LLM_SCOPE(tags[turn % TAGS]);
        free(blocks[turn % BLOCKS]);
        blocks[turn % BLOCKS] = calloc(1, 1000 + turn * 7919 % 60000);
        nanosleep(&(struct timespec){.tv_sec = pause_ms / 1000, .tv_nsec = pause_ms % 1000 * 1000000}, NULL);
    }
}

/* A busy worker has run between any two readings. They end with their parent. */
static void fork_workers(bool busy)
{
    for (int i = 1; i < PROCESSES; i++) {
        const pid_t worker = fork();
        require(worker >= 0, "sprawl: cannot fork");
        if (worker == 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0)
            keep_heap_moving(busy ? 250 : 3600 * 1000);
    }
}

int main(int argc, char **argv)
{
    require(argc == 2 && llm_is_active(), "Usage: LLM_OPTIONS=-LLM sprawl mappings|assets|idle-workers|busy-workers");
    for (int i = 0; i < TAGS; i++) {
        char name[32];
        snprintf(name, sizeof name, "Zone%d", i);
        tags[i] = llm_tag_register(name, NULL);
    }
    if (strcmp(argv[1], "assets") == 0)
        load_assets();
    else if (strstr(argv[1], "-workers"))
        fork_workers(*argv[1] == 'b');
    else
        fill_mappings();
    puts("ready");
    fflush(stdout);
    keep_heap_moving(10);
}
