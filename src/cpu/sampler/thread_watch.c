#include "cpu/sampler/thread_watch.h"

#include "base/bounds.h"
#include "base/clock.h"
#include "base/mem.h"
#include "proc/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum thread_file { FILE_SCHEDSTAT, FILE_STAT, FILE_SYSCALL };

struct file_text {
    char text[512];
};

/* Empty on failure, with errno set. */
static struct file_text read_file(struct thread_watch *watch, const struct watch_context *context,
                                  enum thread_file file)
{
    static const char *const names[] = {"schedstat", "stat", "syscall"};
    struct file_text content;
    if (watch->files[file] < 0) {
        snprintf(content.text, sizeof content.text, "%d/%s", watch->thread.id, names[file]);
        watch->files[file] = openat(context->tasks, content.text, O_RDONLY | O_CLOEXEC);
    }
    const int fd = watch->files[file];
    const ssize_t size = fd < 0 ? 0 : pread(fd, content.text, sizeof content.text - 1, 0);
    content.text[size > 0 ? size : 0] = '\0';
    return content;
}

static bool read_counts(struct thread_watch *watch, const struct watch_context *context,
                        struct scheduler_counts *counts)
{
    struct file_text content = read_file(watch, context, FILE_SCHEDSTAT);
    char *rest = content.text;
    counts->on_processor = large_sum(0, strtoll(rest, &rest, 10));
    counts->runnable = large_sum(0, strtoll(rest, &rest, 10));
    counts->turns = strtoll(rest, &rest, 10);
    return rest != content.text;
}

/* Returns the letter of its state, or that of a dead thread. */
static char read_stat(struct thread_watch *watch, const struct watch_context *context)
{
    enum { STATE = 3, KERNEL_TICKS = 15 };
    struct file_text content = read_file(watch, context, FILE_STAT);
    const char *name = strchr(content.text, '(');
    char *rest = strrchr(content.text, ')');
    if (!name || !rest)
        return 'X';
    *rest++ = '\0';
    snprintf(watch->thread.name, sizeof watch->thread.name, "%s", name + 1);
    const char state = *procfs_word(&rest);
    for (int field = STATE + 1; field < KERNEL_TICKS; field++)
        procfs_word(&rest);
    const int64_t tick = SECOND / sysconf(_SC_CLK_TCK);
    watch->kernel_time = smaller(bounded(strtoll(rest, NULL, 10)), INT64_MAX / tick) * tick;
    return state;
}

/* The line ends with the stack pointer and the instruction's address, unless the thread runs again. */
static bool read_registers(struct thread_watch *watch, struct watch_context *context, struct registers *registers)
{
    errno = 0;
    struct file_text content = read_file(watch, context, FILE_SYSCALL);
    context->stacks_refused |= errno == EPERM;
    for (char *rest = content.text, *word; *(word = procfs_word(&rest));) {
        registers->stack = registers->instruction;
        registers->instruction = strtoull(word, NULL, 16);
    }
    return registers->stack != 0;
}

/* A thread that has had another turn meanwhile may have changed its stack under the walk. */
static void read_stack(struct thread_watch *watch, struct watch_context *context)
{
    struct registers registers = {0};
    struct scheduler_counts after;
    watch->stack.depth = 0;
    if (!read_registers(watch, context, &registers))
        return;
    unwind_in_place(context->code, watch->thread.id, registers, &watch->stack);
    if (!read_counts(watch, context, &after) || after.turns != watch->counts.turns)
        watch->stack.depth = 0;
}

void thread_watch_begin(struct thread_watch *watch, struct watch_context *context, int32_t id, int64_t since)
{
    *watch = (struct thread_watch){
        .thread = {.id = id, .own_id = procfs_own_pid(id)}, .files = {-1, -1, -1}, .busy_at = clock_now()};
    struct scheduler_counts counts = {0};
    read_counts(watch, context, &counts);
    watch->looked_at = since != 0 ? larger(since, clock_now() - counts.on_processor - counts.runnable) : clock_now();
    if (since != 0)
        return;
    read_stat(watch, context);
    watch->given_on_processor = counts.on_processor;
    watch->given_runnable = counts.runnable;
}

/* What a thread did between two looks. */
struct interval {
    struct slice awake, asleep; /* with their moments alone */
    int64_t on_processor, runnable, blocked;
};

/* The kernel counts a wait for a processor only when it ends, so a long one is counted here ahead of that. */
static void split(struct interval *interval, struct thread_watch *watch, int64_t length, bool has_only_waited)
{
    interval->on_processor = smaller(bounded(watch->counts.on_processor - watch->given_on_processor), length);
    const int64_t rest = length - interval->on_processor;
    interval->runnable =
        has_only_waited ? rest : smaller(bounded(watch->counts.runnable - watch->given_runnable), rest);
    interval->blocked = rest - interval->runnable;
    watch->given_on_processor += interval->on_processor;
    watch->given_runnable += interval->runnable;
}

/* A thread that has woken was blocked first, and one that has fallen asleep last. Otherwise the order is not known. */
static void put_in_order(struct interval *interval, bool was_blocked, bool is_blocked)
{
    if (was_blocked && !is_blocked)
        interval->awake.begin = interval->asleep.end = interval->asleep.begin + interval->blocked;
    else if (is_blocked && !was_blocked)
        interval->awake.end = interval->asleep.begin = interval->asleep.end - interval->blocked;
}

static void add(struct watch_context *context, struct slice slice, enum activity_kind kind, int64_t amount,
                const struct unwound_stack *stack)
{
    slice.kind = kind;
    slice.amount = amount;
    batch_add(context->batch, slice, stack);
}

/* The time goes to the stacks that were seen at its ends. */
static void add_blocked_stacks(struct thread_watch *watch, struct watch_context *context,
                               const struct interval *interval, bool has_run)
{
    const struct unwound_stack before = watch->stack;
    if (!watch->is_blocked)
        watch->stack.depth = 0;
    else if (has_run || before.depth == 0)
        read_stack(watch, context);

    struct slice first = interval->asleep, second = interval->asleep;
    const int64_t share = watch->stack.depth == 0 ? 2 : before.depth > 0 && has_run ? 1 : 0;
    first.end = second.begin = first.begin + (first.end - first.begin) / 2 * share;
    if (before.depth > 0)
        add(context, first, ACTIVITY_BLOCKED, interval->blocked / 2 * share, &before);
    if (watch->stack.depth > 0)
        add(context, second, ACTIVITY_BLOCKED, interval->blocked / 2 * (2 - share), &watch->stack);
}

void thread_watch_look(struct thread_watch *watch, struct watch_context *context)
{
    const struct scheduler_counts before = watch->counts;
    const struct slice whole = {watch->looked_at, clock_now(), .thread_id = watch->thread.id};
    const int64_t kernel_before = watch->kernel_time, sampled = watch->sampled;
    const bool was_blocked = watch->is_blocked;
    watch->looked_at = whole.end;
    watch->sampled = 0;

    const int state = read_counts(watch, context, &watch->counts) ? read_stat(watch, context) : 'X';
    watch->thread.has_ended = state == 'X' || state == 'Z';
    if (watch->thread.has_ended) {
        add(context, whole, ACTIVITY_ALL_ON_PROCESSOR, sampled, NULL);
        return;
    }
    const bool has_run = watch->counts.turns != before.turns || watch->counts.on_processor != before.on_processor;
    watch->is_blocked = state != 'R';

    struct interval interval = {.awake = whole, .asleep = whole};
    split(&interval, watch, whole.end - whole.begin, !has_run && !was_blocked && !watch->is_blocked);
    put_in_order(&interval, was_blocked, watch->is_blocked);
    add(context, interval.awake, ACTIVITY_ALL_ON_PROCESSOR, interval.on_processor, NULL);
    add(context, interval.awake, ACTIVITY_RUNNABLE, interval.runnable, NULL);
    add(context, interval.asleep, ACTIVITY_ALL_BLOCKED, interval.blocked, NULL);
    if (!context->samples_kernel)
        add(context, interval.awake, ACTIVITY_KERNEL, watch->kernel_time - kernel_before, NULL);
    add_blocked_stacks(watch, context, &interval, has_run);
    if (interval.on_processor > (whole.end - whole.begin) / 8)
        watch->busy_at = whole.end;
}

void thread_watch_rest(struct thread_watch *watch)
{
    for (size_t i = 0; i < COUNT_OF(watch->files); i++) {
        if (watch->files[i] >= 0)
            close(watch->files[i]);
        watch->files[i] = -1;
    }
}
