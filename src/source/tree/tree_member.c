#include "source/tree/tree_member.h"

#include "base/text.h"
#include "base/xalloc.h"
#include "inject/tracer.h"
#include "proc/procfs.h"
#include "snapshot/row_values.h"
#include "source/live/liveness.h"
#include "source/live/segment_source.h"
#include "source/live/untracked_source.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TREND_STEP (30 * SECOND)

/* What a process allocates as it starts is no trend. */
#define START_UP SECOND

/* The kernel keeps its high-water mark in batches, by each processor. */
enum { MARK_SLACK = 1 << 20 };

static struct source *open_untracked(const struct tree_member *member)
{
    return untracked_source_open(&(struct untracked_process){.pid = member->pid, .start_ticks = member->start_ticks});
}

static void use_source(struct tree_member *member, struct source *source)
{
    source->membership = &member->membership;
    source->in_background = member->source && member->source->in_background;
    source_close(member->source);
    member->source = source;
}

/* Whatever keeps its segment from us, /proc may still tell much. */
static struct source *open_source(const struct tree_member *member)
{
    struct found_segment image;
    struct untracked_process untracked;
    struct error ignored;
    struct source *source = finder_find(member->pid, &image, &untracked, &ignored) == FOUND_SEGMENT
                                ? segment_source_follow(&image, &ignored)
                                : NULL;
    return source ? source : open_untracked(member);
}

static bool is_forbidden(int32_t pid)
{
    const int fd = procfs_descriptor(procfs_folder_of(pid).path, "smaps");
    if (fd >= 0)
        close(fd);
    return fd < 0 && (errno == EACCES || errno == EPERM);
}

struct tree_member *tree_member_open(int32_t pid)
{
    char proc[LIVENESS_PROC_SIZE];
    uint64_t start_ticks;
    clockid_t clock;
    const enum tracer_role role = tracer_role_of(pid);
    if (role == TRACER_ROLE_TRACER || !liveness_find_thread(pid, proc, &start_ticks) ||
        clock_getcpuclockid(pid, &clock) != 0)
        return NULL;
    struct tree_member *member = xalloc(1, sizeof *member);
    *member = (struct tree_member){
        .pid = pid, .start_ticks = start_ticks, .clock = clock, .cpu_time = UNAVAILABLE, .user_id = UNAVAILABLE};
    member->membership.rss = member->membership.anonymous = UNAVAILABLE;
    member->code.pid = pid;
    member->is_copy = role == TRACER_ROLE_COPY;
    member->is_forbidden = is_forbidden(pid);
    use_source(member, open_source(member));
    return member;
}

void tree_member_close(struct tree_member *member)
{
    source_close(member->source);
    membership_free(&member->membership);
    snapshot_free(&member->snapshot);
    code_map_free(&member->code);
    mem_free(member->counted.items);
    mem_free(member->counted_by_orphans.items);
    member_growth_free(&member->growth);
    free(member);
}

static int64_t cpu_time_of(const struct tree_member *member)
{
    struct timespec time;
    return clock_gettime(member->clock, &time) == 0 ? time.tv_sec * SECOND + time.tv_nsec : UNAVAILABLE;
}

bool tree_member_has_run(const struct tree_member *member)
{
    return member->cpu_time == UNAVAILABLE || cpu_time_of(member) != member->cpu_time;
}

/* Not getpwuid, which in the static llmtop would load the libraries of another libc. */
static void name_user(struct tree_member *member, int64_t id)
{
    member->user_id = id;
    snprintf(member->user, sizeof member->user, "%" PRId64, id);
    FILE *users = fopen("/etc/passwd", "re");
    if (!users)
        return;
    const struct passwd *entry;
    do {
        /* cppcheck-suppress fgetpwentCalled ; musl has no fgetpwent_r */
        entry = fgetpwent(users);
    } while (entry && entry->pw_uid != id);
    if (entry)
        text_escape(member->user, sizeof member->user, entry->pw_name, strlen(entry->pw_name));
    fclose(users);
}

/* These seldom change, so they are read only beside a measurement. */
static void read_identity(struct tree_member *member, bool was_measured)
{
    enum { PARENT, USER, KEYS };
    static const char *const keys[KEYS] = {"PPid:", "Uid:"};
    const struct procfs_folder proc = procfs_folder_of(member->pid);
    int64_t values[KEYS];
    procfs_numbers(proc.path, "status", keys, values, KEYS);
    if (values[PARENT] != UNAVAILABLE)
        member->parent_pid = (int32_t)values[PARENT];
    if (values[USER] != UNAVAILABLE && values[USER] != member->user_id)
        name_user(member, values[USER]);
    member->is_forbidden = !was_measured && is_forbidden(member->pid);
    member->has_figures &= !member->is_forbidden;
    member->shares_heap = member->has_figures && !tree_member_is_tracked(member) && finder_may_map_segment(proc.path);
}

static bool still_runs(const struct tree_member *member)
{
    char proc[LIVENESS_PROC_SIZE];
    return liveness_still_there(member->pid, member->start_ticks, proc) && *proc;
}

static bool read_source(struct tree_member *member, struct raw_snapshot *raw)
{
    struct source *current = source_current(member->source);
    struct error ignored;
    return current->ops->read_now(current, raw, &ignored);
}

/* A damaged segment, or an exec of a program without the tracker, leaves the process in the tree. */
static void read_any_source(struct tree_member *member, struct raw_snapshot *raw)
{
    const struct snapshot *snapshot = &raw->counted;
    const bool was_read = read_source(member, raw);
    if (was_read && (snapshot->state == PROCESS_LIVE || !still_runs(member)))
        return;
    const struct stack_table *code = source_code(member->source);
    use_source(member, open_untracked(member));
    member->membership.inherited.count = member->membership.held.count = 0;
    member->membership.parent = member->membership.left_out = 0;
    member->has_figures &= code == NULL;
    read_source(member, raw);
}

static bool has_owners(const struct snapshot *snapshot)
{
    return snapshot_builtin_bytes(snapshot, GROUP_PLATFORM, BUILTIN_TRACKED_TOTAL) != UNAVAILABLE;
}

/* A process in the middle of an exec has no Total, and keeps its figures until it has one again. */
static void take_snapshot(struct tree_member *member, struct merged_code *code, struct snapshot *fresh)
{
    member->has_ended = fresh->state != PROCESS_LIVE;
    const bool has_total = snapshot_builtin_bytes(fresh, GROUP_PLATFORM, BUILTIN_TOTAL) != UNAVAILABLE;
    if (!member->has_ended && (!has_total || member->membership.measured == 0 || member->is_forbidden))
        return;
    const struct snapshot old = member->snapshot;
    member->snapshot = *fresh;
    *fresh = old;
    member->has_figures = member->is_new = true;
    code_map_update(&member->code, code, source_code(member->source));
}

void tree_member_read(struct tree_member *member, struct merged_code *code, struct raw_snapshot *spare)
{
    struct membership *membership = &member->membership;
    const int64_t measured = membership->measured;
    member->cpu_time = cpu_time_of(member);
    membership->is_due |= member->shares_heap || (!member->has_figures && !member->is_forbidden);
    const bool was_due = membership->is_due;
    read_any_source(member, spare);
    if (!was_due && !has_owners(&spare->counted) && !member->is_forbidden) { /* it has changed too much to estimate */
        membership->is_due = true;
        read_any_source(member, spare);
    }
    take_snapshot(member, code, &spare->counted);
    membership->is_due = false;
    if (member->has_ended && !*member->title)
        snprintf(member->title, sizeof member->title, "%s", member->snapshot.program);
    if (member->has_ended)
        return;

    process_title_read(member->pid, member->title);
    member->highest_rss = larger(member->highest_rss, membership->rss);
    if (was_due || membership->measured != measured)
        read_identity(member, membership->measured != measured);
    if (membership->measured != measured)
        member->measured_file_rss = value_subtract(membership->rss, membership->anonymous);
}

static int64_t size_of(const struct tree_member *member)
{
    return tree_member_is_tracked(member) ? member->membership.heap : member->membership.anonymous;
}

static void note_size(struct tree_member *member, int64_t time, int64_t bytes)
{
    if (bytes == UNAVAILABLE || time - member->snapshot.started < START_UP ||
        (member->newer.time != 0 && time - member->newer.time < TREND_STEP))
        return;
    const struct size_sample sample = {time, bytes};
    member->older = member->newer.time != 0 ? member->newer : sample;
    member->newer = sample;
}

void tree_member_read_past(struct tree_member *member, struct raw_snapshot *spare)
{
    struct source *current = source_current(member->source);
    const struct snapshot *past = &spare->counted;
    struct error ignored;
    source_want_past_code(current, PAST_CODE_SPACED);
    while (current->ops->read_past && current->ops->read_past(current, spare, &ignored) == READ_OK &&
           past->time <= member->snapshot.time && past->started == member->snapshot.started) {
        member_growth_add_past(&member->growth, past);
        if (member->snapshot.time - past->time < 2 * TREND_STEP)
            note_size(member, past->time, snapshot_builtin_bytes(past, GROUP_DEFAULT, BUILTIN_HEAP));
    }
}

void tree_member_watch(struct tree_member *member, int64_t time)
{
    if (!member->has_figures)
        return;
    if (member->growth.started != 0 && member->growth.started != member->snapshot.started)
        member->older = member->newer = (struct size_sample){0};
    member_growth_add(&member->growth, &member->snapshot, member->is_new, time, member->membership.anonymous);
    note_size(member, time, size_of(member));
    member->is_new = false;
    member->has_past = true;
}

double tree_member_trend(const struct tree_member *member, int64_t time)
{
    const int64_t length = time - member->older.time;
    if (member->older.time == 0 || length < SECOND || size_of(member) == UNAVAILABLE)
        return NAN;
    return (double)(size_of(member) - member->older.bytes) * SECOND / (double)length;
}

int64_t tree_member_bytes(const struct tree_member *member, enum group_id group, enum builtin_row id)
{
    return member->has_figures ? snapshot_builtin_bytes(&member->snapshot, group, id) : UNAVAILABLE;
}

int64_t tree_member_unseen_growth(const struct tree_member *member)
{
    const struct row *mark = snapshot_builtin(&member->snapshot, GROUP_PLATFORM, BUILTIN_WORKING_SET);
    const int64_t growth = mark ? bounded(mark->peak) - member->highest_rss : 0;
    return growth > MARK_SLACK ? growth : 0;
}
