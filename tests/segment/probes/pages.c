/* Programs whose resident memory is not what they asked for, or lies in files. */
#include "../../tracker/probes/probe.h"

#include <fcntl.h>
#include <llm/llm.h>
#include <sys/mman.h>

#define APART __attribute__((noinline))

static char *volatile table;

static APART void reserve_table(void)
{
    LLM_SCOPE(llm_tag_register("World/Table", "Scene"));
    LLM_SCOPE_ASSET("/Game/Map");
    table = calloc(40, MIB);
    CHECK(table);
}

/* Leaves 40 MiB of free blocks, each pinned by a small one. */
static void fragment(void)
{
    static void *buffers[10240];
    for (size_t i = 0; i < 10240; i++) {
        buffers[i] = hold(4 * KIB);
        hold(24);
    }
    for (size_t i = 0; i < 10240; i++)
        free(buffers[i]);
}

/* A block of 40 MiB beside as much free memory: untouched, then with 10 MiB touched, and then freed. */
static void untouched(void)
{
    reserve_table();
    fragment();
    probe_wait();
    memset(table + 4 * MIB, 1, 10 * MIB);
    probe_wait();
    free(table);
}

static void spike(void)
{
    reserve_table();
    memset(table, 1, 10 * MIB);
    probe_wait();
    free(table);
}

static void report_blocks(char *start, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += KIB)
        llm_report_alloc(LLM_KIND_POOL, start + at, KIB, llm_tag_register("Particles", NULL));
}

/* 32 MiB from a pause, in small chunks and a half-touched large one, so 24 are resident. Then 8 are put to use. */
static void pool(void)
{
    llm_push_pause(LLM_KIND_MALLOC);
    for (int i = 0; i < 256; i++)
        hold(64 * KIB);
    char *chunk = malloc(16 * MIB);
    llm_pop();
    CHECK(chunk);
    memset(chunk, 1, 8 * MIB);
    probe_wait();
    report_blocks(chunk, 8 * MIB);
}

/* An allocator of the program's own has 16 MiB, and uses 4. */
static void arena(void)
{
    LLM_PLATFORM_SCOPE_NAMED("FMalloc");
    char *start = mmap(NULL, 16 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(start != MAP_FAILED);
    report_blocks(memset(start, 1, 16 * MIB), 4 * MIB);
}

static inline __attribute__((always_inline)) void map_shared(int fd, size_t size)
{
    CHECK(fd >= 0 && ftruncate(fd, (off_t)size) == 0);
    void *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    CHECK(start != MAP_FAILED);
    memset(start, 1, size);
    close(fd);
}

static APART void map_archive(void)
{
    map_shared(open("level\0331.pak", O_RDWR | O_CREAT, 0600), 3 * MIB);
    CHECK(unlink("level\0331.pak") == 0);
}

static APART void map_shards(void)
{
    for (int i = 0; i < 500; i++) {
        char name[32];
        snprintf(name, sizeof name, "shard%d", i);
        map_shared((int)syscall(SYS_memfd_create, name, 0), 64 * KIB);
    }
}

static APART void map_terrain(void)
{
    LLM_PLATFORM_SCOPE_NAMED("World/Terrain");
    void *start = mmap(NULL, 8 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(start != MAP_FAILED);
    memset(start, 1, 8 * MIB);
}

static APART void map_scratch(void)
{
    void *start = mmap(NULL, 2 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(start != MAP_FAILED);
    memset(start, 1, 2 * MIB);
}

static void files(void)
{
    static volatile char bss[6 * MIB];
    for (size_t at = 0; at < sizeof bss; at += KIB)
        bss[at] = 1;
    map_archive();
    map_shards();
    map_terrain();
    map_scratch();
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {SCENARIO(untouched), SCENARIO(spike), SCENARIO(pool),
                                                SCENARIO(arena),     SCENARIO(files), {0}};
    (void)count;
    return probe_main(scenarios, arguments);
}
