/* A player walks a ring road, and two worlds stream the props beside it: the client's and a dedicated server's. Shows
 * how to feed `stat world`. */
#include "content.h"
#include "props.h"
#include "render.h"
#include "system.h"

#include <stdlib.h>

enum { ROAD_LENGTH = 64, FRAMES_PER_STEP = 5, STEPS_FORWARD = 7, STEPS_BACK = 2 };
enum { FRAMES_PER_REBUILD = FRAMES_PER_SECOND * 3 / 4, FRAMES_PER_SHORTAGE = 5 * FRAMES_PER_SECOND };

struct world {
    llm_world handle;
    bool is_drawn;
    uint32_t reach; /* props this near are spawned, and the next one is preloaded */
    int64_t budget;
    struct prop props[ROAD_LENGTH];
};

struct census {
    uint32_t candidates, spawned, changed;
};

static struct world client = {.is_drawn = true, .reach = 6, .budget = NS_PER_SECOND / FRAMES_PER_SECOND};
static struct world server = {.reach = 10, .budget = NS_PER_SECOND / 30};
static struct worker *loader;

/* The player keeps turning back, which wastes preloads ahead and brings back props that have only just left. */
static uint32_t player_position(uint64_t frame)
{
    const uint64_t steps = frame / FRAMES_PER_STEP;
    const uint64_t laps = steps / (STEPS_FORWARD + STEPS_BACK), step = steps % (STEPS_FORWARD + STEPS_BACK);
    const uint64_t ahead = step <= STEPS_FORWARD ? step : 2 * STEPS_FORWARD - step;
    return (uint32_t)((laps * (STEPS_FORWARD - STEPS_BACK) + ahead) % ROAD_LENGTH);
}

static uint32_t distance_between(uint32_t a, uint32_t b)
{
    const uint32_t one_way = (a + ROAD_LENGTH - b) % ROAD_LENGTH;
    return one_way < ROAD_LENGTH / 2 ? one_way : ROAD_LENGTH - one_way;
}

static struct census stream(struct world *world, uint32_t player)
{
    struct census census = {0};
    for (struct prop *prop = world->props; prop < world->props + ROAD_LENGTH; prop++) {
        const uint32_t distance = distance_between(prop->number, player);
        const bool is_wanted = distance <= world->reach + 1;
        const enum prop_state before = prop->state;
        if (is_wanted && prop->state == PROP_ABSENT)
            prop_preload(prop, loader);
        else if (distance <= world->reach && prop->state == PROP_PRELOADING && prop_is_loaded(prop))
            prop_spawn(prop);
        else if (!is_wanted && prop_is_loaded(prop))
            prop_unload(prop);
        census.candidates += is_wanted;
        census.spawned += prop->state == PROP_SPAWNED;
        census.changed += prop->state != before;
    }
    return census;
}

static int64_t time_work(uint32_t microseconds)
{
    const int64_t began = llm_now();
    pretend_to_work(microseconds);
    return llm_now() - began;
}

/* Every fourth rebuild is not ready in time, and the last batch stays on screen. */
static void rebuild_proxies(uint32_t proxies, uint64_t rebuilds)
{
    LLM_CYCLE_SCOPE("Streaming", "RebuildProxies");
    llm_rebuild rebuild = {
        .trigger = "PlayerMoved",
        .reason = "ProxiesOutOfDate",
        .size = proxies,
        .stages = {{.name = "Gather"}, {.name = "Merge"}},
        .fallback = rebuilds % 4 == 0 ? "LastBatch" : NULL,
    };
    rebuild.stages[0].duration = time_work(400);
    rebuild.stages[1].duration = time_work(1600);
    llm_world_rebuild(client.handle, &rebuild);
}

/* A prop that is out of reach is drawn as a cheap proxy. */
static void update_view(uint32_t objects, uint64_t frame)
{
    static uint32_t last_proxies = ROAD_LENGTH;
    const uint32_t proxies = ROAD_LENGTH - objects;
    llm_world_report(client.handle, LLM_WORLD_DISTANT_PROXIES, proxies);
    llm_world_report(client.handle, LLM_WORLD_LOD_SWITCHES, llabs((int64_t)proxies - last_proxies));
    last_proxies = proxies;
    if (frame % FRAMES_PER_REBUILD == 0)
        rebuild_proxies(proxies, frame / FRAMES_PER_REBUILD);
    render_set_view((struct view){.world = client.handle, .objects = objects});
}

/* The world's frame has been at work since `began`. */
static void tick_world(struct world *world, uint64_t frame, int64_t began)
{
    const struct census census = stream(world, player_position(frame));
    LLM_COUNTER_ADD("Streaming", "Props changed", census.changed);
    llm_world_report(world->handle, LLM_WORLD_CANDIDATES, census.candidates);
    if (frame % FRAMES_PER_SHORTAGE == 0)
        llm_world_pressure(world->handle);
    if (world->is_drawn)
        update_view(census.spawned, frame);
    llm_world_frame(world->handle, llm_now() - began, census.changed > 0);
}

static void open_world(struct world *world, llm_world handle)
{
    world->handle = handle;
    llm_world_report(handle, LLM_WORLD_FRAME_BUDGET, world->budget);
    for (uint32_t i = 0; i < ROAD_LENGTH; i++)
        world->props[i] = (struct prop){.world = handle, .is_drawn = world->is_drawn, .number = i};
}

static void close_world(struct world *world)
{
    for (size_t i = 0; i < ROAD_LENGTH; i++)
        if (prop_is_loaded(&world->props[i]))
            prop_unload(&world->props[i]);
}

static bool start(void)
{
    open_world(&client, content_client());
    open_world(&server, content_server());
    loader = worker_start("Loader");
    return loader != NULL;
}

/* The client's frame is all that the game thread has done so far; the server's is its own share alone. */
static void tick(const struct frame *frame)
{
    LLM_CYCLE_SCOPE("Streaming", "StreamWorlds");
    tick_world(&client, frame->number, frame->began);
    tick_world(&server, frame->number, llm_now());
}

static void stop(void)
{
    worker_stop(loader);
    close_world(&client);
    close_world(&server);
}

const struct system world_system = {.name = "worlds", .start = start, .tick = tick, .stop = stop};
