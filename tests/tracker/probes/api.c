/* One scenario for each part of <llm/llm.h>. api_test.sh holds the figures that each must give. */
#include "probe.h"

#include <errno.h>
#include <llm/engine_tags.h>
#include <pthread.h>
#include <setjmp.h>
#include <sys/mman.h>

static char *map_and_touch(size_t size, size_t touched)
{
    char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED);
    madvise(pages, size, MADV_NOHUGEPAGE);
    return memset(pages, 1, touched);
}

static void pushes(void)
{
    const llm_tag a = llm_tag_register("A", NULL), b = llm_tag_register("/A//B/", NULL);
    CHECK(llm_tag_register("A/B", NULL) == b && llm_active_tag() == LLM_UNTAGGED);
    llm_push(a);
    llm_push_platform(b);
    CHECK(llm_active_tag() == a && llm_active_platform_tag() == b);
    hold(100);
    llm_push(b);
    hold(20);
    llm_pop();
    hold(3);
    llm_pop();
    llm_pop();
    CHECK(llm_active_tag() == LLM_UNTAGGED && llm_active_platform_tag() == LLM_UNTAGGED);
}

static jmp_buf escape;

static void fail_inside_scopes(void)
{
    LLM_SCOPE_NAMED("Script");
    LLM_SCOPE_PAUSE(LLM_KIND_ALL);
    llm_push(llm_tag_register("Binding", NULL));
    longjmp(escape, 1);
}

static void long_jump(void)
{
    LLM_SCOPE_NAMED("Outer");
    for (volatile int round = 0; round < 1000; round++) {
        LLM_SCOPE_NAMED("Call");
        if (!setjmp(escape))
            fail_inside_scopes();
    }
    hold(777);
}

static void summaries(void)
{
    {
        LLM_SCOPE_NAMED("Late");
        hold(MIB);
        llm_tag_register("Late", "Engine");
        llm_tag_register("Late", "Ignored");
    }
    LLM_ENGINE_SCOPE(Meshes);
    hold(1000);
    LLM_ENGINE_SCOPE(StaticMesh);
    hold(200);
    LLM_ENGINE_SCOPE(SkeletalMesh);
    hold(30);
    LLM_ENGINE_SCOPE(Font);
    hold(4);
}

/* The parent's peak is 5 MiB: neither the larger of its children's, nor their sum. */
static void peaks(void)
{
    static void *small[32768];
    void *kept;
    {
        LLM_SCOPE_NAMED("Parent/Small");
        for (size_t i = 0; i < sizeof small / sizeof *small; i++)
            small[i] = hold(128);
        for (size_t i = 0; i < sizeof small / sizeof *small; i++)
            free(small[i]);
        kept = hold(2 * MIB);
    }
    LLM_SCOPE_NAMED("Parent/Large");
    free(hold(3 * MIB));
    free(kept);
}

static void pauses(void)
{
    LLM_SCOPE_NAMED("Tagged");
    LLM_PLATFORM_SCOPE_NAMED("Mapped");
    void *counted = hold(500), *paused;
    {
        LLM_SCOPE_PAUSE(LLM_KIND_MALLOC);
        paused = hold(64);
        hold(8 * MIB);
        free(counted);
        map_and_touch(MIB, MIB);
    }
    free(paused);
    LLM_SCOPE_PAUSE(LLM_KIND_MAPPING | LLM_KIND_EXTERNAL);
    hold(11);
    map_and_touch(4 * MIB, 4 * MIB);
    llm_report_alloc(LLM_KIND_EXTERNAL, (void *)1, MIB, llm_tag_register("Gpu", NULL));
    llm_report_free(LLM_KIND_EXTERNAL, (void *)1);
}

static void by_hand(void)
{
    const llm_tag pool = llm_tag_register("Pool", NULL), graphics = llm_tag_register("Graphics/Textures", NULL);
    llm_push_pause(LLM_KIND_MALLOC);
    char *arena = hold(MIB);
    llm_pop();
    for (size_t i = 0; i < 1000; i++) /* packed, and mostly unaligned */
        llm_report_alloc(LLM_KIND_POOL, arena + 12 * i, 12, pool);
    for (size_t i = 0; i < 1000; i += 2)
        llm_report_free(LLM_KIND_POOL, arena + 12 * i);
    {
        LLM_SCOPE_NAMED("Scoped");
        llm_report_alloc(LLM_KIND_POOL, arena + 64 * KIB, 5000, pool);
        llm_report_alloc(LLM_KIND_POOL, arena + 80 * KIB, 70, pool);
    }
    llm_report_move(LLM_KIND_POOL, arena + 64 * KIB, arena + 128 * KIB + 1);
    llm_report_move(LLM_KIND_POOL, arena + 80 * KIB, arena + 96 * KIB);
    llm_report_free(LLM_KIND_POOL, arena + 96 * KIB);

    for (uintptr_t handle = 1; handle <= 3; handle++)
        llm_report_alloc(LLM_KIND_EXTERNAL, (void *)handle, (uint64_t)3 << 30, graphics);
    llm_report_free(LLM_KIND_EXTERNAL, (void *)2);
}

static void own_allocator(void)
{
    LLM_PLATFORM_SCOPE_NAMED("FMalloc");
    LLM_SCOPE_NAMED("Objects");
    llm_report_alloc(LLM_KIND_POOL, map_and_touch(64 * MIB, 32 * MIB), 20 * MIB, LLM_UNTAGGED);
}

static void mappings(void)
{
    char *pieces, *grown;
    {
        LLM_PLATFORM_SCOPE_NAMED("World/Pieces");
        pieces = map_and_touch(16 * MIB, 16 * MIB);
        grown = map_and_touch(MIB, MIB);
    }
    CHECK(munmap(pieces + 2 * MIB, 3 * MIB) == 0 && munmap(pieces + 1, MIB) != 0);
    LLM_PLATFORM_SCOPE_NAMED("World/Later");
    CHECK(mmap(pieces + 8 * MIB, 2 * MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED);
    CHECK(mremap(grown, MIB, 6 * MIB, MREMAP_MAYMOVE) != MAP_FAILED);
}

static void switching(void)
{
    LLM_SCOPE_ASSET("/Game/Hero");
    LLM_SCOPE_ASSET_CLASS("Mesh");
    void *early = hold(1000);
    probe_wait();
    hold(1000);
    probe_wait();
    free(early);
}

static void deep_scopes(void)
{
    const llm_tag tag = llm_tag_register("Deep", NULL);
    for (int depth = 1; depth <= 1000; depth++) {
        llm_push(tag);
        hold(1);
    }
    for (int depth = 1000; depth > 1; depth--)
        llm_pop();
    hold(1000);
    llm_pop();
    CHECK(llm_active_tag() == LLM_UNTAGGED);
}

static void many_tags(void)
{
    char name[300];
    LLM_SCOPE(llm_tag_register(memset(memset(name, 0, sizeof name), 'x', 255), NULL));
    hold(255);
    LLM_SCOPE(llm_tag_register(memset(name, 'x', 256), NULL));
    hold(256);
    for (int number = 2; number <= 4100; number++) {
        snprintf(name, sizeof name, "Tag%d", number);
        LLM_SCOPE(llm_tag_register(name, NULL));
        hold(1);
    }
}

/* More distinct records than the palette has colours, and more names than a set holds. */
static void many_assets(void)
{
    LLM_SCOPE_NAMED("Assets");
    for (int number = 1; number <= 100010; number++) {
        char name[32];
        snprintf(name, sizeof name, "/Game/%d", number);
        LLM_SCOPE_ASSET(name);
        void *passing = hold(40);
        hold(7);
        free(passing);
    }
}

static void misuse(void)
{
    llm_context garbage;
    memset(&garbage, 0x5a, sizeof garbage);
    errno = EDOM;
    llm_pop();
    llm_mark(NULL);
    llm_report_alloc(LLM_KIND_ALL, &garbage, 1, LLM_UNTAGGED);
    llm_report_free(LLM_KIND_POOL, &garbage);
    LLM_SCOPE(llm_tag_register(NULL, NULL));
    hold(1);
    LLM_SCOPE(4000);
    hold(20);
    LLM_SCOPE_CONTEXT(garbage);
    hold(300);
    LLM_SCOPE_NAMED("Twice");
    llm_report_alloc(LLM_KIND_POOL, &garbage, 32, LLM_UNTAGGED);
    llm_report_alloc(LLM_KIND_POOL, &garbage, 16 * KIB, LLM_UNTAGGED);
    CHECK(errno == EDOM);
}

static void marks(void)
{
    LLM_SCOPE_NAMED("Level");
    hold(1000);
    llm_mark("level loaded");
    for (int frame = 0; frame < 7; frame++)
        llm_frame();
}

/* Enough to overwrite the ring several times. */
static void flood_of_marks(void)
{
    for (int number = 1; number <= 50000; number++) {
        char name[32];
        snprintf(name, sizeof name, "mark %d", number);
        llm_mark(name);
    }
}

static void *allocate_at_thread_end_too(void *key)
{
    LLM_SCOPE_NAMED("Worker");
    pthread_setspecific(*(pthread_key_t *)key, hold(50));
    return NULL;
}

static void in_destructor(void *block)
{
    LLM_SCOPE_NAMED("Destructor");
    free(block);
    hold(9);
}

static void thread_ends(void)
{
    pthread_key_t key;
    free(hold(1)); /* so that the tracker's key comes first, and its destructor before this one */
    CHECK(pthread_key_create(&key, in_destructor) == 0);
    for (int i = 0; i < 100; i++) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, allocate_at_thread_end_too, &key) == 0 && pthread_join(thread, NULL) == 0);
    }
}

static void init_from_code(void)
{
    LLM_SCOPE_NAMED("Early");
    void *before = hold(10);
    CHECK(!llm_is_active() && llm_init("-LLMTAGSETS=Assets") && llm_is_active());
    free(before);
    hold(123);
}

static void nothing(void)
{
    LLM_SCOPE_NAMED("Some");
    hold(MIB);
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {
        SCENARIO(pushes),
        SCENARIO(long_jump),
        SCENARIO(summaries),
        SCENARIO(peaks),
        SCENARIO(pauses),
        SCENARIO(by_hand),
        SCENARIO(own_allocator),
        SCENARIO(mappings),
        SCENARIO(switching),
        SCENARIO(deep_scopes),
        SCENARIO(many_tags),
        SCENARIO(many_assets),
        SCENARIO(misuse),
        SCENARIO(marks),
        SCENARIO(flood_of_marks),
        SCENARIO(thread_ends),
        SCENARIO(init_from_code),
        SCENARIO(nothing),
        {0},
    };
    (void)count;
    return probe_main(scenarios, arguments);
}
