/* A program in the situations that a tracker must survive, with figures that are known. */
#include "../cases/case.h"
#include "libc_heap.h"

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/resource.h>

static void *map(size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED);
    return memset(pages, 1, size);
}

/* Takes each of the tracker's slow paths once. Kept: 1 MiB + 100 bytes in 2 blocks. */
static void ordinary(void)
{
    LLM_SCOPE_NAMED("Kept");
    LLM_SCOPE_ASSET("/Game/Hero");
    hold(MIB);
    hold(100);
    churn(5000);
    map(MIB);
    llm_mark("ready");
    llm_frame();
}

/* 3 unknown frees and 1 missed. Reused: 190 bytes in 1 block. */
static void past_the_hooks(void)
{
    free(LIBC(malloc)(50));
    free(LIBC(malloc)(8 * MIB));
    LLM_SCOPE_NAMED("Resized");
    free(realloc(LIBC(malloc)(500), 5000));

    LLM_SCOPE_NAMED("Lost");
    void *lost = hold(200);
    const uintptr_t address = (uintptr_t)lost;
    LIBC(free)(lost);
    LLM_SCOPE_NAMED("Reused");
    CHECK((uintptr_t)hold(190) == address);
}

/* Kept: 1 MiB + 100 bytes in 2 blocks, and 1 MiB mapped. Freed and Failed: nothing. */
static void failed_calls(void)
{
    volatile size_t impossible = SIZE_MAX / 4;
    LLM_SCOPE_NAMED("Freed");
    void *freed = hold(300);
    LLM_SCOPE_NAMED("Kept");
    LLM_PLATFORM_SCOPE_NAMED("Kept");
    void *blocks[] = {freed, hold(100), hold(MIB)};
    char *pages = map(MIB);

    LLM_SCOPE_NAMED("Failed");
    LLM_PLATFORM_SCOPE_NAMED("Failed");
    for (size_t i = 0; i < 3; i++) {
        CHECK(!realloc(blocks[i], impossible) && errno == ENOMEM);
        CHECK(!reallocarray(blocks[i], impossible, 8) && errno == ENOMEM);
    }
    CHECK(munmap(pages + 1, MIB / 2) == -1 && errno == EINVAL);
    CHECK(mremap(pages, MIB / 2, MIB, 0) == MAP_FAILED && errno == ENOMEM);
    CHECK(mmap(pages, MIB, PROT_READ, MAP_PRIVATE | MAP_FIXED, -1, 0) == MAP_FAILED && errno == EBADF);
    free(freed);
}

/* Blocks: 64 MiB in 1,040 blocks, for which the allocator must map arenas. Own: 4 MiB mapped. */
static void arenas(void)
{
    LLM_SCOPE_NAMED("Blocks");
    LLM_PLATFORM_SCOPE_NAMED("Own");
    for (int i = 0; i < 1024; i++)
        hold(32 * KIB);
    for (int i = 0; i < 16; i++)
        hold(2 * MIB);
    map(4 * MIB);
}

/* Lets malloc serve so many blocks with no more address space. */
static void make_room(int blocks, size_t size)
{
#ifdef __GLIBC__
    CHECK(mallopt(M_TOP_PAD, 64 << 20) && mallopt(M_MMAP_MAX, 0) && (size_t)blocks * size < 64 << 20);
#else
    void **last = NULL;
    for (void **block; blocks-- > 0; last = block) {
        CHECK((block = LIBC(malloc)(size)));
        *block = last;
    }
    for (void **earlier; last; last = earlier) {
        earlier = *last;
        LIBC(free)(last);
    }
#endif
}

/* Asks for 100,000 blocks of 500 bytes under Starved, when malloc has the room but the tracker can map nothing. */
static void no_address_space(void)
{
    struct rlimit before;
    make_room(100000, 500);
    CHECK(getrlimit(RLIMIT_AS, &before) == 0);
    hold(MIB);
    LLM_SCOPE_NAMED("Starved");
    CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){0, before.rlim_max}) == 0);
    for (int i = 0; i < 100000; i++)
        hold(500);
    CHECK(setrlimit(RLIMIT_AS, &before) == 0);
    LLM_SCOPE_NAMED("Recovered");
    hold(MIB);
}

static void lock_memory(void)
{
    churn(100);
    CHECK(mlockall(MCL_CURRENT | MCL_FUTURE) == 0);
    ordinary();
}

static void *hold_one_byte(void *tag)
{
    LLM_SCOPE(*(const llm_tag *)tag);
    return hold(1);
}

/* After a line, needs more of every section of the segment, and forks. Early: 1,001 bytes in 2 blocks. The 2,000 late
 * tags: 10 bytes each. */
static void outgrow_the_folder(void)
{
    llm_tag early = llm_tag_register("Early", NULL);
    hold(1); /* Untagged gets its place too, for what libc allocates for the thread below */
    LLM_SCOPE(early);
    hold(1000);
    probe_wait();
    for (int number = 0; number < 2000; number++) {
        char name[32];
        snprintf(name, sizeof name, "Late%d", number);
        LLM_SCOPE(llm_tag_register(name, NULL));
        LLM_SCOPE_ASSET(name);
        LLM_PLATFORM_SCOPE(llm_active_tag());
        hold(10);
        map(1);
        if (number % 20 == 0)
            llm_mark(name);
    }
    LLM_SCOPE(LLM_UNTAGGED);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, hold_one_byte, &early) == 0 && pthread_join(thread, NULL) == 0);
    const pid_t child = fork();
    if (child == 0)
        exit(!hold(MIB));
    CHECK(reap(child) == 0);
}

/* A C program, which has no operator new until it loads ./plugin.so. Plugin: see cxx_plugin.cpp. */
static void load_cxx(void)
{
    for (int loads = 0; loads < 3; loads++) {
        void *plugin = dlopen("./plugin.so", RTLD_NOW | RTLD_LOCAL);
        CHECK(plugin);
        void (*work)(void) = (void (*)(void))dlsym(plugin, "work");
        CHECK(work);
        work();
        CHECK(dlclose(plugin) == 0);
    }
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {SCENARIO(ordinary),
                                                SCENARIO(past_the_hooks),
                                                SCENARIO(failed_calls),
                                                SCENARIO(arenas),
                                                SCENARIO(no_address_space),
                                                SCENARIO(lock_memory),
                                                SCENARIO(outgrow_the_folder),
                                                SCENARIO(load_cxx),
                                                {0}};
    (void)count;
    return probe_main(scenarios, arguments);
}
