/* A program without tags that goes through the stages that its arguments name. An argument that begins with "@" is a
 * mark. Its clock is its own, so that a minute passes at once. */
#include <llm/llm.h>

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define KEEP_FRAME __attribute__((noinline))
#define MIB ((size_t)1 << 20)

static void *volatile block;
static time_t skipped;

__attribute__((visibility("default"))) int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    const int result = (int)syscall(SYS_clock_gettime, clock_id, tp);
    tp->tv_sec += skipped;
    return result;
}

KEEP_FRAME static void *xmalloc(size_t size)
{
    block = malloc(size);
    return block;
}

static void *allocate_under(const char *tag, size_t size)
{
    LLM_SCOPE(llm_tag_register(tag, "Engine"));
    block = malloc(size);
    return block;
}

static void hold_under_both_tags(size_t size)
{
    allocate_under("Audio", size);
    allocate_under("Meshes", size);
}

static void spike_under_both_tags(size_t size)
{
    void *first = allocate_under("Audio", size);
    free(allocate_under("Meshes", size));
    free(first);
}

/* Each ends in a store, so that its last call is no jump. */
#define STAGE(name, ...)              \
    KEEP_FRAME static void name(void) \
    {                                 \
        __VA_ARGS__;                  \
        block = NULL;                 \
    }
#define SPIKE(allocate, size) block = allocate(size), free(block)

STAGE(hold, block = malloc(MIB))
STAGE(huge_spike, SPIKE(malloc, 200 * MIB))
STAGE(spike, SPIKE(malloc, 40 * MIB))
STAGE(other_spike, SPIKE(malloc, 30 * MIB))
STAGE(wrapped_hold, xmalloc(2 * MIB))
STAGE(wrapped_spike, SPIKE(xmalloc, 60 * MIB))
STAGE(tiny_temp, for (int i = 0; i < 20000; i++) SPIKE(malloc, 16))
STAGE(big_temp, for (int i = 0; i < 20; i++) SPIKE(malloc, 100000))
STAGE(wrapped_many, for (int i = 0; i < 30000; i++) SPIKE(xmalloc, 32))
STAGE(wrapped_few, for (int i = 0; i < 3; i++) SPIKE(xmalloc, MIB))
STAGE(asset_hold, LLM_SCOPE_ASSET("Map"); block = malloc(MIB))
STAGE(asset_spike, LLM_SCOPE_ASSET("Map"); SPIKE(malloc, 40 * MIB))
STAGE(tags_hold, hold_under_both_tags(MIB))
STAGE(tags_spike, spike_under_both_tags(20 * MIB))
STAGE(long_hitch, llm_frame(), skipped += 20, llm_frame())
STAGE(short_hitch, llm_frame(), skipped += 2, llm_frame())
STAGE(brief_leak, for (int i = 0; i < 8; i++, skipped++) block = malloc(MIB))
STAGE(leak, for (int i = 0; i < 80; i++, skipped++) block = malloc(MIB))
STAGE(steady, for (int i = 0; i < 80; i++, skipped++) llm_mark("tick"))
STAGE(pause_briefly, skipped += 5, llm_mark("tick"))
STAGE(die, printf("%d\n", (int)getpid()), fflush(stdout), raise(SIGKILL))

#define NAMED(stage)  \
    {                 \
#stage, stage \
    }

static const struct {
    const char *name;
    void (*run)(void);
} stages[] = {NAMED(hold),          NAMED(huge_spike),  NAMED(spike),     NAMED(other_spike),   NAMED(wrapped_hold),
              NAMED(wrapped_spike), NAMED(tiny_temp),   NAMED(big_temp),  NAMED(wrapped_many),  NAMED(wrapped_few),
              NAMED(brief_leak),    NAMED(leak),        NAMED(steady),    NAMED(pause_briefly), NAMED(die),
              NAMED(asset_hold),    NAMED(asset_spike), NAMED(tags_hold), NAMED(tags_spike),    NAMED(long_hitch),
              NAMED(short_hitch)};

int main(int argc, char **argv)
{
    for (char **word = argv + 1; word < argv + argc; word++) {
        if (**word == '@')
            llm_mark(*word + 1);
        for (size_t i = 0; i < sizeof stages / sizeof *stages; i++)
            if (strcmp(*word, stages[i].name) == 0)
                stages[i].run();
    }
    return 0;
}
