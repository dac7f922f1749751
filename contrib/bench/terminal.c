/* Usage: terminal watch|time|assets|alone CONSOLE...
 * Runs the console in a pseudo-terminal, until it shows a live process. Then `watch` says so, and says when that
 * process has exited. `time` leaves the console alone and then presses keys, and prints its share of a core in percent
 * while alone, and the median and the longest wait for the answer to a key, in milliseconds. `assets` prints that
 * share on the first screen, and then with the assets in view. `alone` prints only the first. */
#include "measure.h"

#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_KEYS = 4000 };
static const double millisecond = 1e6, second = 1e9;

/* Each phase spans several of the console's slow measurements, and the gap between keys is shorter than one. */
static const double phase = 30e9, key_gap = 10e6;

/* A process with a small RSS is measured often, so less time will do. */
static const double short_phase = 6e9;

/* A key counts as answered when text arrives that its view always has, and the other never. */
static const struct {
    char key;
    const char *answer;
} keys[] = {{'4', "AllocationMap"}, {'1', "summary"}};

static int terminal;

/* Reads the screen's output until it has `text`, which may be NULL, or for so long. Returns whether the text came. */
static bool await(const char *text, double patience)
{
    enum { OVERLAP = 32 };
    char seen[OVERLAP + 4096] = {0};
    const double deadline = nanoseconds(CLOCK_MONOTONIC) + patience;
    for (;;) {
        const double left = deadline - nanoseconds(CLOCK_MONOTONIC);
        if (left <= 0)
            return false;
        if (poll(&(struct pollfd){.fd = terminal, .events = POLLIN}, 1, (int)(left / millisecond) + 1) <= 0)
            continue;
        const ssize_t length = read(terminal, seen + OVERLAP, sizeof seen - OVERLAP);
        require(length > 0, "terminal: the console has ended");
        if (text && memmem(seen, OVERLAP + (size_t)length, text, strlen(text)))
            return true;
        memmove(seen, seen + length, OVERLAP);
    }
}

static double share_of_a_core(pid_t console, double length)
{
    clockid_t clock;
    require(clock_getcpuclockid(console, &clock) == 0, "terminal: the console has no clock");
    const double began = nanoseconds(clock);
    await(NULL, length);
    return (nanoseconds(clock) - began) / length;
}

static size_t press_keys(double waits[MOST_KEYS])
{
    const double end = nanoseconds(CLOCK_MONOTONIC) + phase;
    size_t count = 0;
    for (; count < MOST_KEYS && nanoseconds(CLOCK_MONOTONIC) < end; count++) {
        const double pressed = nanoseconds(CLOCK_MONOTONIC);
        require(write(terminal, &keys[count % 2].key, 1) == 1 && await(keys[count % 2].answer, 10 * second),
                "terminal: a key got no answer");
        waits[count] = (nanoseconds(CLOCK_MONOTONIC) - pressed) / millisecond;
        await(NULL, key_gap);
    }
    return count;
}

static void time_console(pid_t console)
{
    static double waits[MOST_KEYS];
    const double share = share_of_a_core(console, phase);
    const size_t count = press_keys(waits);
    const double usual = median(waits, count);
    printf("%.3f %.3f %.3f\n", 100 * share, usual, waits[count - 1]);
}

/* The first reading of all the names is no part of being idle, so each view has a moment to settle. */
static void time_assets(pid_t console)
{
    static const char command[] = ":stat llmassets\r";
    await(NULL, 2 * second);
    const double first_screen = share_of_a_core(console, short_phase);
    require(write(terminal, command, strlen(command)) > 0 && await("Prop", 60 * second),
            "terminal: the console shows no asset");
    await(NULL, second);
    printf("%.3f %.3f\n", 100 * first_screen, 100 * share_of_a_core(console, short_phase));
}

int main(int argc, char **argv)
{
    require(argc > 2, "Usage: terminal watch|time|assets|alone CONSOLE...");
    const pid_t console = forkpty(&terminal, NULL, NULL, &(struct winsize){.ws_row = 40, .ws_col = 120});
    require(console >= 0, "terminal: there is no pseudo-terminal");
    if (console == 0) {
        setenv("TERM", "xterm-256color", 1);
        execvp(argv[2], argv + 2);
        _exit(127);
    }
    require(await("LIVE", 60 * second), "terminal: the console shows no live process");
    if (strcmp(argv[1], "time") == 0) {
        time_console(console);
    } else if (strcmp(argv[1], "assets") == 0) {
        time_assets(console);
    } else if (strcmp(argv[1], "alone") == 0) {
        await(NULL, 2 * second);
        printf("%.3f\n", 100 * share_of_a_core(console, phase));
    } else {
        puts("attached");
        fflush(stdout);
        require(await("EXITED", 600 * second), "terminal: the console missed the exit");
        puts("exited");
    }
    kill(console, SIGTERM);
    waitpid(console, NULL, 0);
    return 0;
}
