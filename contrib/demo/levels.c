/* Streams the next level in, an asset a frame, and then the last one out. Shows marks, which name a moment in the
 * console and in captures. */
#include "asset.h"
#include "system.h"

#include <llm/stats.h>
#include <malloc.h>
#include <stdio.h>

enum { MAX_ASSETS = 96, FRAMES_PER_LEVEL = 8 * FRAMES_PER_SECOND, UNLOAD_FROM_FRAME = 3 * FRAMES_PER_SECOND };

static const struct map {
    const char *name;
    uint32_t assets;
} maps[] = {{"Harbour", 80}, {"Catacombs", 40}, {"Citadel", MAX_ASSETS}, {"Tundra", 56}};

struct level {
    const struct map *map;
    uint32_t loaded;
    struct asset *assets[MAX_ASSETS];
};

static struct level current, previous;
static struct worker *worker;

static void announce(const struct level *level, const char *event)
{
    char text[64];
    snprintf(text, sizeof text, "%s %s", level->map->name, event);
    llm_mark(text);
    game_log("level: %s", text);
}

static void stream_in(struct level *level, struct random *random)
{
    level->assets[level->loaded] = asset_load(level->map->name, level->loaded, worker, random);
    if (++level->loaded == level->map->assets) {
        LLM_WAIT_SCOPE("Game", "WaitForLevel");
        worker_wait(worker);
        announce(level, "loaded");
    }
}

static void stream_out(struct level *level)
{
    asset_unload(level->assets[--level->loaded]);
    if (level->loaded > 0)
        return;
#ifdef __GLIBC__
    /* Until now the allocator has kept the level's pages, and FMallocUnused has shown them. */
    malloc_trim(0);
#endif
    announce(level, "unloaded");
}

static bool start(void)
{
    worker = worker_start("Worker");
    return worker != NULL;
}

static void tick(const struct frame *frame)
{
    LLM_CYCLE_SCOPE("Game", "StreamLevels");
    const uint64_t age = frame->number % FRAMES_PER_LEVEL;
    if (age == 0) {
        previous = current;
        current = (struct level){.map = &maps[frame->number / FRAMES_PER_LEVEL % COUNT_OF(maps)]};
    }
    if (current.loaded < current.map->assets)
        stream_in(&current, frame->random);
    else if (previous.loaded > 0 && age >= UNLOAD_FROM_FRAME)
        stream_out(&previous);
}

static void stop(void)
{
    worker_stop(worker);
    while (previous.loaded > 0)
        stream_out(&previous);
    while (current.loaded > 0)
        stream_out(&current);
}

const struct system level_system = {.name = "levels", .start = start, .tick = tick, .stop = stop};
