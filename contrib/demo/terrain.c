/* A height map in one large mapping, of which only the tiles near the player are resident. Shows a platform scope:
 * `stat llmplatform` gives both the resident and the reserved size. */
#include "system.h"

#include <errno.h>
#include <llm/stats.h>
#include <string.h>
#include <sys/mman.h>

enum { TILE_SIZE = 2 * MIB, TILES = 128, TILES_IN_VIEW = 8, FRAMES_PER_TILE = FRAMES_PER_SECOND };

static uint8_t (*tiles)[TILE_SIZE];

static void generate_tile(uint64_t position)
{
    memset(tiles[position % TILES], (uint8_t)position, TILE_SIZE);
}

static void discard_tile(uint64_t position)
{
    madvise(tiles[position % TILES], TILE_SIZE, MADV_DONTNEED);
}

static bool start(void)
{
    LLM_PLATFORM_SCOPE_NAMED("Terrain");
    /* cppcheck-suppress invalidFunctionArg ; an anonymous mapping takes the descriptor -1 */
    tiles = mmap(NULL, TILES * sizeof *tiles, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (tiles == MAP_FAILED) {
        game_log("terrain: %s", strerror(errno));
        return false;
    }
    /* A huge page would make a neighbouring tile resident too. */
    madvise(tiles, TILES * sizeof *tiles, MADV_NOHUGEPAGE);
    for (uint64_t position = 0; position < TILES_IN_VIEW; position++)
        generate_tile(position);
    return true;
}

static void tick(const struct frame *frame)
{
    if ((frame->number + 1) % FRAMES_PER_TILE != 0)
        return;
    LLM_CYCLE_SCOPE("Game", "GenerateTerrain");
    const uint64_t behind = frame->number / FRAMES_PER_TILE;
    discard_tile(behind);
    generate_tile(behind + TILES_IN_VIEW);
}

static void stop(void)
{
    munmap(tiles, TILES * sizeof *tiles);
}

const struct system terrain_system = {.name = "terrain", .start = start, .tick = tick, .stop = stop};
