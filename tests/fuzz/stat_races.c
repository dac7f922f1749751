/* Times scopes, passes commands and reports assets from several threads while others end frames, for ThreadSanitizer.
 * Whatever the interleaving, the frames must add up to what the threads did. */
#include "base/varint.h"
#include "segment/ring_cursor.h"
#include "source/live/segment_file.h"
#include "tracker/segment/segment.h"
#include "wire/assets.h"
#include "wire/timing.h"

#include <fcntl.h>
#include <glob.h>
#include <llm/asset.h>
#include <llm/command.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition) ((condition) ? (void)0 : fail(#condition, __LINE__))

enum { WAVES = 2, THREADS = 4, ROUNDS = 4000, ALL_ROUNDS = WAVES * THREADS * ROUNDS, ROUNDS_A_FRAME = 100 };

static llm_world world;

static _Noreturn void fail(const char *condition, int line)
{
    fprintf(stderr, "%s:%d: not true: %s\n", __FILE__, line, condition);
    abort();
}

static llm_origin trade(llm_origin mine)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static llm_origin queued;
    pthread_mutex_lock(&lock);
    const llm_origin theirs = queued;
    queued = mine;
    pthread_mutex_unlock(&lock);
    return theirs;
}

static void stream(uint64_t object, uint64_t mesh)
{
    const llm_demand demand = llm_demand_begin(&(llm_demand_info){.asset = "Rock", .world = world});
    llm_world_stream_in(world, object, 100);
    llm_world_retain(world, LLM_RESOURCE_MESH, mesh, 1000);
    llm_demand_advance(demand, LLM_ASSET_RESIDENT, LLM_REASON_NONE);
    llm_demand_advance(demand, LLM_ASSET_MATERIALIZED_LOGIC, LLM_REASON_NONE);
    llm_world_release(world, LLM_RESOURCE_MESH, mesh);
    llm_world_stream_out(world, object);
}

static void *work(void *number)
{
    llm_origin origin = {{0}};
    for (int round = 0; round < ROUNDS; round++) {
        /* A detail is one letter, as many times over as that letter says, so a torn one shows. */
        char detail[200] = "";
        memset(detail, 'A' + round % 26, (size_t)(1 + round % 26) * 7);
        LLM_CYCLE_SCOPE("Work", "Round");
        LLM_COMMAND_SCOPE(origin, "Step", detail);
        LLM_COUNTER_ADD("Work", "Rounds", 1);
        origin = trade(llm_origin_capture());
        stream((uintptr_t)number, (uint64_t)round % 3);
        if (round % ROUNDS_A_FRAME == 0)
            llm_frame();
    }
    return NULL;
}

struct sums {
    int64_t calls, counted;
};

static bool is_command(int64_t node)
{
    const uint32_t path = SEGMENT_ITEM(struct wire_node, WIRE_NODES, node)->path;
    const uint32_t stat = SEGMENT_ITEM(struct wire_path, WIRE_PATHS, path)->stat;
    return SEGMENT_ITEM(struct wire_stat, WIRE_STATS, stat)->kind == WIRE_STAT_COMMAND;
}

static void skip(struct varint_reader *in, int numbers)
{
    while (numbers-- > 0)
        CHECK(varint_get(in) >= 0);
}

static void check_detail(struct varint_reader *in)
{
    const int64_t length = varint_get(in);
    CHECK(length >= 0 && length <= in->end - in->at);
    for (int64_t i = 0; i < length; i++)
        CHECK(*in->at++ == 'A' + length / 7 - 1);
}

static void add_frame(struct sums *sums, struct varint_reader in)
{
    skip(&in, 5);
    for (int64_t node; (node = varint_get(&in)) != 0;) {
        sums->calls += varint_get(&in);
        skip(&in, is_command(node) ? 6 : 2);
        if (is_command(node))
            check_detail(&in);
    }
    while (varint_get(&in) != 0)
        sums->counted += varint_get(&in);
    CHECK(!in.failed && in.at == in.end);
}

static struct sums add_frames(void)
{
    glob_t found;
    CHECK(glob("stat-segments/*.llmseg", 0, NULL, &found) == 0 && found.gl_pathc == 1);
    int fd = open(found.gl_pathv[0], O_RDONLY);
    struct section_cache reader = {0};
    struct ring_cursor cursor = {0};
    struct error error;
    struct wire_record record;
    struct sums sums = {0};
    const uint8_t *body;
    CHECK(section_cache_open(&reader, segment_file_io(&fd), &error) &&
          ring_cursor_fill(&cursor, WIRE_FRAME_RING, &reader, &error));
    while (ring_cursor_next(&cursor, &record, &body, &error) == READ_OK)
        add_frame(&sums, (struct varint_reader){.at = body, .end = body + record.size});
    return sums;
}

int main(void)
{
    setenv("LLM_DIR", "stat-segments", 1);
    CHECK(llm_init("t.HitchFrameTimeThreshold=0.5"));
    world = llm_world_register("Server", LLM_WORLD_DEDICATED_SERVER);
    for (uintptr_t wave = 0; wave < WAVES; wave++) {
        pthread_t workers[THREADS];
        for (uintptr_t i = 0; i < THREADS; i++)
            CHECK(pthread_create(&workers[i], NULL, work, (void *)i) == 0);
        for (size_t i = 0; i < THREADS; i++)
            pthread_join(workers[i], NULL);
    }
    llm_frame();

    const struct sums sums = add_frames();
    CHECK(sums.calls == 2L * ALL_ROUNDS && sums.counted == ALL_ROUNDS);
    CHECK(segment.header->demands == ALL_ROUNDS);
    CHECK(segment.header->sections[WIRE_DEMANDS].count <= WIRE_KEPT_FINISHED + THREADS);
    const struct wire_level *levels = SEGMENT_ITEM(struct wire_world, WIRE_WORLDS, world)->levels;
    CHECK(levels[WIRE_LEVEL_OBJECTS].value == 0 && levels[WIRE_LEVEL_RESOURCE_BYTES].value == 0);
    for (size_t loss = 0; loss < WIRE_LOSS_COUNT; loss++)
        CHECK(segment.header->losses[loss] == 0);
    printf("%u nodes and %d hitches\n", segment.header->sections[WIRE_NODES].count, (int)segment.header->hitches);
    return 0;
}
