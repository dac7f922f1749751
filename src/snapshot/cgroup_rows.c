#include "snapshot/cgroup_rows.h"

#include "base/bounds.h"
#include "base/mem.h"

#include <inttypes.h>

enum { MIB = 1 << 20, NEARLY_FULL = 90, FILLING = 50, MUCH = 25, WORTH_NAMING = 10 }; /* the last four in percent */

static const struct competitor {
    enum builtin_row id;
    const char *words;
} competitors[] = {
    {BUILTIN_CGROUP_OTHERS, "other processes"},
    {BUILTIN_CGROUP_TMPFS, "tmpfs"},
    {BUILTIN_CGROUP_KERNEL, "the kernel"},
};

static int64_t bytes_of(const struct snapshot *snapshot, enum builtin_row id)
{
    return snapshot_builtin_bytes(snapshot, GROUP_PLATFORM, id);
}

/* UNAVAILABLE unless the parts are known. */
static int64_t held_in(const struct snapshot *snapshot)
{
    const int64_t used = bytes_of(snapshot, BUILTIN_CGROUP_USED), cache = bytes_of(snapshot, BUILTIN_CGROUP_CACHE);
    return used == UNAVAILABLE || cache == UNAVAILABLE ? UNAVAILABLE : bounded(used) - bounded(cache);
}

static bool reaches(int64_t bytes, int64_t percent, int64_t limit)
{
    return bytes >= limit / 100 * percent;
}

bool cgroup_rows_matter(const struct snapshot *snapshot)
{
    const int64_t limit = bytes_of(snapshot, BUILTIN_CGROUP_LIMIT), held = held_in(snapshot);
    if (limit <= 0 || held == UNAVAILABLE || snapshot->oom_killed)
        return false;
    int64_t taken = 0;
    for (size_t i = 0; i < COUNT_OF(competitors); i++)
        taken += bounded(bytes_of(snapshot, competitors[i].id));
    return reaches(held, NEARLY_FULL, limit) || (reaches(held, FILLING, limit) && reaches(taken, MUCH, limit));
}

/* A process that grew until it was killed leaves only the peaks. */
static int64_t last_known(const struct snapshot *snapshot, enum builtin_row id)
{
    const struct row *row = snapshot_builtin(snapshot, GROUP_PLATFORM, id);
    return !row ? 0 : bounded(row->bytes != UNAVAILABLE ? row->bytes : row->peak);
}

static int64_t in_mib(int64_t bytes)
{
    return (bounded(bytes) + MIB / 2) / MIB;
}

struct text cgroup_rows_describe(const struct snapshot *snapshot)
{
    const int64_t limit = bytes_of(snapshot, BUILTIN_CGROUP_LIMIT), held = held_in(snapshot);
    if (limit <= 0)
        return (struct text){0};
    const struct competitor *largest = competitors;
    for (size_t i = 1; i < COUNT_OF(competitors); i++)
        if (last_known(snapshot, competitors[i].id) > last_known(snapshot, largest->id))
            largest = &competitors[i];

    const bool is_present = snapshot->state == PROCESS_LIVE && held != UNAVAILABLE;
    struct text text = is_present
                           ? text_format("the cgroup holds %" PRId64 " of %" PRId64 " MiB", in_mib(held), in_mib(limit))
                           : text_format("the cgroup's limit was %" PRId64 " MiB", in_mib(limit));
    const int64_t taken = last_known(snapshot, largest->id);
    if (reaches(taken, WORTH_NAMING, limit))
        text_append(&text, ", %s%" PRId64 " for %s", is_present ? "" : "with ~", in_mib(taken), largest->words);
    return text;
}

/* It goes first, since the first screen has room for few warnings. */
void cgroup_rows_note_oom_kill(struct snapshot *snapshot)
{
    const struct text cgroup = cgroup_rows_describe(snapshot);
    snapshot->oom_killed = true;
    snapshot->warning_count -= snapshot->warning_count == SNAPSHOT_MAX_WARNINGS;
    snapshot_warn(snapshot, "ended by the OOM killer%s%s", *cgroup.text ? "; " : "", cgroup.text);
    for (size_t i = snapshot->warning_count; i-- > 1;) {
        const char *later = snapshot->warnings[i];
        snapshot->warnings[i] = snapshot->warnings[i - 1];
        snapshot->warnings[i - 1] = later;
    }
}
