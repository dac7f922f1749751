/* Particle effects, carved from one pool. Shows how to report an allocator of your own: take the pool while paused,
 * so that it is not counted twice, and report each block by hand. Its idle part shows in FMallocUnused.
 * Its stats are in a verbose group, which waits for `stat group enable Particles`. */
#include "system.h"

#include <llm/stats.h>
#include <stdlib.h>

enum { SLOTS = 96, SLOT_SIZE = 64 * KIB, FRAMES_BETWEEN_BATTLES = 5 * FRAMES_PER_SECOND };

LLM_DECLARE_STAT_GROUP(Particles, LLM_GROUP_VERBOSE);
LLM_DECLARE_STAT(emitting, Particles, "EmitEffect", LLM_STAT_CYCLE);
LLM_DECLARE_STAT(emitted_seconds, Particles, "Seconds of effects", LLM_STAT_FLOAT_COUNTER);

static uint8_t (*pool)[SLOT_SIZE];
static uint32_t frames_left[SLOTS]; /* 0 in a free slot */
static llm_tag particles_tag;

/* The block goes to the caller's tag, or to Particles if there is none. A full pool drops the effect. */
static void emit(uint32_t size, uint32_t frames)
{
    LLM_STAT_SCOPE(emitting);
    LLM_STAT_ADD(emitted_seconds, (double)frames / FRAMES_PER_SECOND);
    for (size_t slot = 0; slot < SLOTS; slot++) {
        if (frames_left[slot] == 0) {
            frames_left[slot] = frames;
            llm_report_alloc(LLM_KIND_POOL, pool[slot], size, particles_tag);
            return;
        }
    }
}

static void explode(struct random *random)
{
    LLM_SCOPE_NAMED("Particles/Explosions");
    emit(random_between(random, SLOT_SIZE / 2, SLOT_SIZE), FRAMES_PER_SECOND);
}

static bool start(void)
{
    particles_tag = llm_tag_register("Particles", NULL);

    LLM_SCOPE_PAUSE(LLM_KIND_MALLOC);
    pool = game_alloc(SLOTS * sizeof *pool);
    return true;
}

static void tick(const struct frame *frame)
{
    LLM_GROUP_SCOPE(Particles, "UpdateParticles");
    for (size_t slot = 0; slot < SLOTS; slot++)
        if (frames_left[slot] > 0 && --frames_left[slot] == 0)
            llm_report_free(LLM_KIND_POOL, pool[slot]);

    if (frame->number % 4 == 0)
        emit(random_between(frame->random, SLOT_SIZE / 4, SLOT_SIZE), 2 * FRAMES_PER_SECOND);
    if (frame->number % FRAMES_BETWEEN_BATTLES < FRAMES_BETWEEN_BATTLES / 3)
        explode(frame->random);
}

static void stop(void)
{
    for (size_t slot = 0; slot < SLOTS; slot++)
        if (frames_left[slot] > 0)
            llm_report_free(LLM_KIND_POOL, pool[slot]);
    free(pool);
}

const struct system particle_system = {.name = "particles", .start = start, .tick = tick, .stop = stop};
