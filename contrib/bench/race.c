/* Starts commands together on one core, so that whatever slows the machine slows them alike, and prints a line for
 * each: its CPU time in microseconds and its peak RSS in KiB. Both include the children that it waited for: their
 * times are added, and the largest RSS is taken. */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_RUNNERS = 8 };

struct runner {
    const char *output;
    char **command;
    pid_t pid;
};

/* Returns how many runners the arguments hold, or 0 if they are malformed. */
static size_t parse_runners(char **arguments, struct runner runners[MAX_RUNNERS])
{
    size_t count = 0;
    while (*arguments) {
        char **end = arguments;
        while (*end && strcmp(*end, ":::") != 0)
            end++;
        if (end - arguments < 2 || count == MAX_RUNNERS)
            return 0;
        runners[count++] = (struct runner){.output = arguments[0], .command = arguments + 1};
        arguments = *end ? end + 1 : end;
        *end = NULL;
    }
    return count;
}

/* Takes the last core that is allowed, since the first tends to serve the interrupts. */
static bool pin_to_one_core(void)
{
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) != 0)
        return false;
    for (size_t core = 0; CPU_COUNT(&cores) > 1; core++)
        CPU_CLR(core, &cores);
    return sched_setaffinity(0, sizeof cores, &cores) == 0;
}

static pid_t start(const struct runner *runner)
{
    const pid_t pid = fork();
    if (pid != 0)
        return pid;
    const int output = open(runner->output, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (output >= 0 && dup2(output, STDOUT_FILENO) >= 0)
        execvp(runner->command[0], runner->command);
    fprintf(stderr, "race: %s: %s\n", output < 0 ? runner->output : runner->command[0], strerror(errno));
    _exit(127);
}

static long long microseconds(struct timeval time)
{
    return time.tv_sec * 1000000LL + time.tv_usec;
}

static bool finish(const struct runner *runner)
{
    int status;
    struct rusage usage;
    if (runner->pid < 0 || wait4(runner->pid, &status, 0, &usage) < 0) {
        fprintf(stderr, "race: could not run %s\n", runner->command[0]);
        return false;
    }
    if (status != 0) {
        fprintf(stderr, "race: %s failed with status %d\n", runner->command[0],
                WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
        return false;
    }
    printf("%lld %ld\n", microseconds(usage.ru_utime) + microseconds(usage.ru_stime), usage.ru_maxrss);
    return true;
}

int main(int argc, char **argv)
{
    struct runner runners[MAX_RUNNERS];
    const size_t count = argc > 1 ? parse_runners(argv + 1, runners) : 0;
    if (count == 0) {
        fputs("Usage: race OUTPUT COMMAND... [::: OUTPUT COMMAND...]...\n", stderr);
        return 2;
    }
    if (!pin_to_one_core()) {
        perror("race: cannot pin to a core");
        return EXIT_FAILURE;
    }

    for (size_t i = 0; i < count; i++)
        runners[i].pid = start(&runners[i]);
    bool all_succeeded = true;
    for (size_t i = 0; i < count; i++)
        all_succeeded &= finish(&runners[i]);
    return all_succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
