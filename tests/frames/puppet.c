/* A program that does what its input says, a line at a time, on real threads and by a clock that moves only when it is
 * told to. With the argument "real" it goes by the system's clock.
 *
 *     pass MS                         THREAD frame                     THREAD queue SLOT
 *     wait                            THREAD begin GROUP NAME          THREAD run SLOT NAME [DETAIL]
 *     die                             THREAD sleep GROUP NAME          THREAD phase [NAME]
 *     verbose GROUP                   THREAD end                       THREAD allocate BYTES
 *     world NAME ...                  THREAD KIND GROUP NAME AMOUNT, where KIND is one of `counters`
 *
 * `wait` prints the PID. `sleep` begins a scope that waits. A slot is a letter, and one that was never queued is an
 * unknown origin. worlds/verbs.h has the lines for worlds. */
#include "tracker/probes/probe.h"
#include "worlds/verbs.h"

#include <llm/command.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/syscall.h>
#include <time.h>

enum { MAX_THREADS = 8, MAX_DEPTH = 16, MAX_WORDS = 6, BILLION = 1000000000 };

static struct thread {
    char name[32];
    sem_t turn;
    size_t depth;
    struct {
        bool is_command;
        llm_cycle cycle;
        llm_command command;
    } open[MAX_DEPTH];
} threads[MAX_THREADS];

static const struct {
    const char *name;
    llm_stat_kind kind;
} counters[] = {{"count", LLM_STAT_COUNTER},
                {"measure", LLM_STAT_FLOAT_COUNTER},
                {"gather", LLM_STAT_ACCUMULATOR},
                {"hold", LLM_STAT_MEMORY}};

static sem_t done;
static const char *words[MAX_WORDS];
static llm_origin slots[128];
static _Atomic int64_t now = INT64_C(1000) * BILLION;
static bool real_time;

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int clock_gettime(clockid_t clock, struct timespec *time)
{
    if (real_time || (clock != CLOCK_BOOTTIME && clock != CLOCK_MONOTONIC_COARSE))
        return (int)syscall(SYS_clock_gettime, clock, time);
    *time = (struct timespec){.tv_sec = now / BILLION, .tv_nsec = now % BILLION};
    return 0;
}

static bool is(size_t word, const char *text)
{
    return strcmp(words[word], text) == 0;
}

static llm_stat named_stat(llm_stat_kind kind)
{
    return llm_stat_register(llm_stat_group_register(words[2], LLM_GROUP_ON), words[3], kind);
}

static void begin(struct thread *thread)
{
    CHECK(thread->depth < MAX_DEPTH);
    const size_t at = thread->depth++;
    thread->open[at].is_command = is(1, "run");
    if (is(1, "run")) {
        const llm_stat_group group = llm_stat_group_register(LLM_COMMAND_GROUP, LLM_GROUP_ON);
        const llm_stat stat = llm_stat_register(group, words[3], LLM_STAT_COMMAND);
        thread->open[at].command = llm_command_enter(&slots[*words[2] & 127], stat, words[4]);
    } else {
        const llm_stat stat = named_stat(is(1, "sleep") ? LLM_STAT_WAIT : LLM_STAT_CYCLE);
        thread->open[at].cycle = llm_cycle_enter(llm_stat_is_on(stat) ? stat : 0);
    }
}

static void end(struct thread *thread)
{
    CHECK(thread->depth > 0);
    const size_t at = --thread->depth;
    if (thread->open[at].is_command)
        llm_command_leave(&thread->open[at].command);
    else
        llm_cycle_leave(thread->open[at].cycle);
}

static void count(void)
{
    size_t i = 0;
    while (!is(1, counters[i].name))
        CHECK(++i < sizeof counters / sizeof *counters);
    llm_stat_add_float(named_stat(counters[i].kind), strtod(words[4], NULL));
}

static void *obey(void *argument)
{
    struct thread *thread = argument;
    llm_stat_thread(thread->name);
    for (; sem_wait(&thread->turn) == 0; sem_post(&done)) {
        if (is(1, "frame"))
            llm_frame();
        else if (is(1, "begin") || is(1, "sleep") || is(1, "run"))
            begin(thread);
        else if (is(1, "end"))
            end(thread);
        else if (is(1, "queue"))
            slots[*words[2] & 127] = llm_origin_capture();
        else if (is(1, "phase"))
            llm_phase_set(*words[2] ? llm_phase_register(words[2]) : 0);
        else if (is(1, "allocate"))
            hold(strtoul(words[2], NULL, 10));
        else if (*words[1])
            count();
    }
    return NULL;
}

static void tell_thread(void)
{
    struct thread *thread = threads;
    while (*thread->name && !is(0, thread->name))
        CHECK(++thread < threads + MAX_THREADS);
    if (!*thread->name) {
        pthread_t handle;
        snprintf(thread->name, sizeof thread->name, "%s", words[0]);
        CHECK(sem_init(&thread->turn, 0, 0) == 0 && pthread_create(&handle, NULL, obey, thread) == 0);
    }
    CHECK(sem_post(&thread->turn) == 0 && sem_wait(&done) == 0);
}

static void pass(int64_t time)
{
    now += time;
    if (real_time)
        nanosleep(&(struct timespec){.tv_sec = time / BILLION, .tv_nsec = time % BILLION}, NULL);
}

int main(int count, char **arguments)
{
    real_time = count > 1 && strcmp(arguments[1], "real") == 0;
    CHECK(llm_init("") && sem_init(&done, 0, 0) == 0);
    dprintf(STDOUT_FILENO, "%d\n", (int)getpid());
    for (char line[512], *rest; fgets(line, sizeof line, stdin);) {
        for (size_t i = 0; i < MAX_WORDS; i++) {
            const char *word = strtok_r(i == 0 ? line : NULL, " \n", &rest);
            words[i] = word ? word : "";
        }
        if (is(0, "pass"))
            pass((int64_t)(strtod(words[1], NULL) * 1e6));
        else if (is(0, "wait"))
            dprintf(STDOUT_FILENO, "%d\n", (int)getpid());
        else if (is(0, "die"))
            raise(SIGKILL);
        else if (is(0, "verbose"))
            llm_stat_group_register(words[1], LLM_GROUP_VERBOSE);
        else if (is(0, "world"))
            feed_world(words + 1);
        else if (*words[0])
            tell_thread();
    }
    return 0;
}
