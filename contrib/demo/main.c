/* A small simulated game for llmtop to watch, and a tour of libllm: each file shows one part of the API.
 * This one has the main loop, and ends each frame with llm_frame(). */
#include "system.h"

#include <errno.h>
#include <inttypes.h>
#include <llm/asset.h>
#include <llm/stats.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const char usage[] = "Usage: llm-demo [--frames N] [--fast] [--seed N] [-LLM...]\n"
                            "A simulated game. Watch it with 'llmtop run -- llm-demo'.\n"
                            "\n"
                            "  --frames N   stop after N frames\n"
                            "  --fast       run frames as fast as they go\n"
                            "  --seed N     play another game\n"
                            "  -LLM...      the tracker's switches, such as -LLM and -LLMCSV\n";

/* They start and tick in this order, and stop in the reverse. */
static const struct system *const systems[] = {
    &level_system, &particle_system, &script_system, &save_system,   &network_system,
    &fault_system, &village_system,  &world_system,  &render_system, &terrain_system,
};

struct options {
    uint64_t frames, seed;
    bool fast, help;
};

static volatile sig_atomic_t quitting;

static void request_quit(int signal_number)
{
    (void)signal_number;
    quitting = 1;
}

static bool parse_number(const char *option, const char *text, uint64_t *number)
{
    char *end = NULL;
    errno = 0;
    if (text && *text >= '0' && *text <= '9')
        *number = strtoull(text, &end, 10);
    if (end && !*end && !errno)
        return true;
    fprintf(stderr, "llm-demo: %s needs a whole number, such as 600\n", option);
    return false;
}

/* The tracker reads these for itself, so a program has only to let them pass. */
static bool is_tracker_switch(const char *argument)
{
    const char *name = argument + (*argument == '-');
    return strncasecmp(name, "LLM", 3) == 0 || strncasecmp(name, "t.", 2) == 0;
}

static bool parse_options(char *const *arguments, struct options *options)
{
    while (*arguments) {
        const char *option = *arguments++;
        if (strcmp(option, "--frames") == 0) {
            if (!parse_number(option, *arguments++, &options->frames))
                return false;
        } else if (strcmp(option, "--seed") == 0) {
            if (!parse_number(option, *arguments++, &options->seed))
                return false;
        } else if (strcmp(option, "--fast") == 0) {
            options->fast = true;
        } else if (strcmp(option, "--help") == 0) {
            options->help = true;
        } else if (!is_tracker_switch(option)) {
            fprintf(stderr, "llm-demo: unknown option '%s'; see 'llm-demo --help'\n", option);
            return false;
        }
    }
    return true;
}

/* Frames begin on a fixed beat, so a late one costs no burst of catching up. */
static void wait_for_next_frame(void)
{
    LLM_WAIT_SCOPE("Game", "WaitForNextFrame");
    const long period = NS_PER_SECOND / FRAMES_PER_SECOND + 1;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    nanosleep(&(struct timespec){.tv_nsec = period - now.tv_nsec % period}, NULL);
}

static void tick(const struct frame *frame)
{
    LLM_CYCLE_SCOPE("Game", "Tick");
    for (size_t i = 0; i < COUNT_OF(systems); i++)
        if (systems[i]->tick)
            systems[i]->tick(frame);
}

static void play(const struct options *options)
{
    struct random random = {options->seed};
    struct frame frame = {.random = &random};
    for (; frame.number < options->frames && !quitting; frame.number++) {
        frame.began = llm_now();
        tick(&frame);
        llm_frame();
        if (!options->fast)
            wait_for_next_frame();
    }
    game_log("game: over after %" PRIu64 " frames", frame.number);
}

int main(int argc, char **argv)
{
    struct options options = {.frames = UINT64_MAX, .seed = 1};
    if (argc < 1 || !parse_options(argv + 1, &options))
        return 2;
    if (options.help)
        return fputs(usage, stdout) == EOF;

    game_is_fast = options.fast;
    llm_stat_thread("Game");
    signal(SIGINT, request_quit);
    signal(SIGTERM, request_quit);
    game_log("game: the tracker is %s", llm_is_active() ? "on" : "off; switch it on with -LLM");

    size_t started = 0;
    while (started < COUNT_OF(systems) && (!systems[started]->start || systems[started]->start()))
        started++;
    const bool ready = started == COUNT_OF(systems);
    if (ready)
        play(&options);
    else
        fprintf(stderr, "llm-demo: could not start the %s\n", systems[started]->name);
    while (started > 0)
        systems[--started]->stop();
    return ready ? EXIT_SUCCESS : EXIT_FAILURE;
}
