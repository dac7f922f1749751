/* Autosaves to an SQLite database in memory. Shows peaks: a save needs its scratch buffer for a moment between two
 * samples, and the PEAK column still has it. */
#include "system.h"

#include <llm/stats.h>
#include <sqlite3.h>
#include <stdlib.h>

enum { FRAMES_PER_SAVE = 5 * FRAMES_PER_SECOND, SAVE_SLOTS = 3, SCRATCH_SIZE = 4 * MIB };

static sqlite3 *database;
static sqlite3_stmt *store;

static void log_failure(void)
{
    game_log("save: %s", sqlite3_errmsg(database));
}

static bool start(void)
{
    LLM_SCOPE_NAMED("SaveGame/SQLite");
    const bool ready =
        sqlite3_open(":memory:", &database) == SQLITE_OK &&
        sqlite3_exec(database, "CREATE TABLE saves(slot INTEGER PRIMARY KEY, world)", NULL, NULL, NULL) == SQLITE_OK &&
        sqlite3_prepare_v2(database, "REPLACE INTO saves VALUES (?, ?)", -1, &store, NULL) == SQLITE_OK;
    if (!ready)
        log_failure();
    return ready;
}

static void write_slot(int slot, const void *world, uint32_t size)
{
    LLM_SCOPE_NAMED("SaveGame/SQLite");
    sqlite3_bind_int(store, 1, slot);
    sqlite3_bind_blob(store, 2, world, (int)size, SQLITE_STATIC);
    if (sqlite3_step(store) == SQLITE_DONE)
        game_log("save: %u KiB in slot %d", size / KIB, slot);
    else
        log_failure();
    sqlite3_reset(store);
    sqlite3_clear_bindings(store);
}

static void tick(const struct frame *frame)
{
    if (frame->number % FRAMES_PER_SAVE != 0)
        return;
    LLM_CYCLE_SCOPE("Game", "Autosave");
    LLM_SCOPE_NAMED("SaveGame/Scratch");
    void *world = game_alloc(SCRATCH_SIZE);
    const int slot = (int)(frame->number / FRAMES_PER_SAVE % SAVE_SLOTS);
    write_slot(slot, world, random_between(frame->random, 600 * KIB, 900 * KIB));
    free(world);
}

static void stop(void)
{
    sqlite3_finalize(store);
    sqlite3_close(database);
}

const struct system save_system = {.name = "saves", .start = start, .tick = tick, .stop = stop};
