#include "cli/run/family/unseen.h"

#include "base/bounds.h"
#include "base/clock.h"
#include "base/text.h"
#include "base/xalloc.h"
#include "cli/message.h"
#include "cli/run/launch/preload_check.h"
#include "inject/tracer.h"
#include "proc/procfs.h"
#include "snapshot/format.h"
#include "source/live/finder.h"
#include "source/live/liveness.h"

#include <string.h>

enum { NOTABLE_RSS = 16 << 20 };

/* The kernel's counts of pages are not exact, and a process touches a few more after it has noted its peak. */
enum { MARGIN = 4 << 20, MARGIN_ONE_IN = 16 };

void unseen_begin(struct unseen_search *search, struct family *family, const struct descendants *descendants,
                  struct deferred_errors *errors)
{
    *search = (struct unseen_search){.family = family, .descendants = descendants, .errors = errors};
}

static void tell(struct unseen_search *search, struct text cause)
{
    struct error warning;
    error_set(&warning, "%s", cause.text);
    if (search->errors)
        deferred_errors_warn(search->errors, &warning);
    search->errors = NULL;
}

static struct text describe(const struct suspect *suspect)
{
    return text_format("%s (%d) reached at least %s MiB without the tracker: %s", suspect->name, suspect->pid,
                       format_mib_fixed(suspect->peak_rss).text, suspect->reason.text);
}

/* The run itself tells why its first program is not tracked. */
static void tell_if_notable(struct unseen_search *search, const struct suspect *suspect)
{
    if (suspect->peak_rss >= NOTABLE_RSS && suspect->pid != search->family->first_pid)
        tell(search, describe(suspect));
}

/* Scripts often kill a child that the loader is still setting up. */
static void count_suspect(struct unseen_search *search, const struct suspect *suspect)
{
    struct unseen *unseen = &search->family->unseen;
    if (!suspect->proven && !suspect->lasting && suspect->peak_rss < NOTABLE_RSS)
        return;
    search->watched += suspect->lasting && suspect->last_image == 0;
    search->has_glimpsed |= !suspect->lasting;
    if (unseen->count++ == 0 || suspect->peak_rss > unseen->peak_rss) {
        unseen->peak_rss = suspect->peak_rss;
        unseen->cause = describe(suspect);
    }
    tell_if_notable(search, suspect);
}

/* A forked child needs no segment to touch the blocks that its parent only allocated, hence the heap. */
static void note_image(struct unseen_search *search, const struct catalog_entry *image)
{
    search->explained_rss = larger(search->explained_rss, larger(image->peak_rss, image->heap_peak));
    search->started = larger(search->started, image->untracked_programs);
    struct process *process =
        image->state == PROCESS_LIVE && image->pid_is_ours ? descendants_find(search->descendants, image->pid) : NULL;
    if (process)
        process->has_segment = true;
}

static void note_family(struct unseen_search *search)
{
    const struct family *family = search->family;
    for (size_t i = 0; i < family->catalog.count; i++)
        if (family->catalog.entries[i].run == family->run)
            note_image(search, &family->catalog.entries[i]);
    for (const struct member *member = family->members; member < family->members + family->count; member++) {
        if (member->image.state == PROCESS_LIVE || member->image.has_final_peak)
            continue;
        search->explained_rss = larger(search->explained_rss, member->image.peak_rss + member->image.heap_peak);
    }
}

/* It goes by the PID inside, since a process in another namespace may have ended before its PID here was found. */
static int64_t newest_image(const struct family *family, const struct suspect *suspect)
{
    for (size_t i = family->catalog.count; i-- > 0;) {
        const struct catalog_entry *image = &family->catalog.entries[i];
        if (image->run == family->run && image->own_pid == suspect->own_pid &&
            image->start_ticks == suspect->start_ticks)
            return image->started;
    }
    return 0;
}

static void settle_suspects(struct unseen_search *search)
{
    size_t kept = 0;
    for (const struct suspect *suspect = search->suspects; suspect < search->suspects + search->count; suspect++) {
        if (newest_image(search->family, suspect) > suspect->last_image)
            continue;
        if (descendants_find(search->descendants, suspect->pid))
            search->suspects[kept++] = *suspect;
        else
            count_suspect(search, suspect);
    }
    search->count = kept;
}

static struct suspect *suspect_for(struct unseen_search *search, int32_t pid, const struct procfs_stat *stat)
{
    for (struct suspect *suspect = search->suspects; suspect < search->suspects + search->count; suspect++)
        if (suspect->pid == pid)
            return suspect;
    XRESERVE(search->suspects, search->capacity, search->count + 1);
    struct suspect *suspect = &search->suspects[search->count++];
    *suspect = (struct suspect){
        .pid = pid, .own_pid = procfs_own_pid(pid), .start_ticks = stat->start_ticks, .since = clock_now()};
    suspect->last_image = newest_image(search->family, suspect);
    return suspect;
}

static void find_reason(const struct unseen_search *search, struct suspect *suspect, const char *proc)
{
    suspect->proven = preload_check_find_in_process(proc, search->family->run, &suspect->reason);
    if (!suspect->proven)
        error_set(&suspect->reason, "it has no segment in this run; see whether the loader or libllm said why, and "
                                    "that LLM_DIR is unchanged and has room");
}

static void examine(struct unseen_search *search, struct process *process)
{
    char proc[LIVENESS_PROC_SIZE];
    uint64_t start_ticks;
    struct procfs_stat stat;
    if (!liveness_find_thread(process->pid, proc, &start_ticks) || !procfs_read_stat(proc, &stat))
        return;
    /* A forked child has its parent's segment until it needs one of its own. */
    if (stat.forked && (process->maps_segment || (process->maps_segment = finder_may_map_segment(proc))))
        return;
    const int64_t peak_rss = procfs_number(proc, "status", "VmHWM:");
    if (peak_rss == UNAVAILABLE || tracer_role_of(process->pid) != TRACER_ROLE_NONE)
        return;

    struct suspect *suspect = suspect_for(search, process->pid, &stat);
    char name[sizeof suspect->name];
    text_escape(name, sizeof name, stat.name, strlen(stat.name));
    if (strcmp(name, suspect->name) != 0 || (!suspect->proven && !suspect->lasting))
        find_reason(search, suspect, proc);
    memcpy(suspect->name, name, sizeof name);
    suspect->peak_rss = larger(suspect->peak_rss, peak_rss);
    suspect->lasting = clock_now() - suspect->since >= TRACKER_PATIENCE;
    if (suspect->proven)
        tell_if_notable(search, suspect);
}

void unseen_step(struct unseen_search *search)
{
    note_family(search);
    settle_suspects(search);
    const struct process_list *all = &search->descendants->all;
    for (struct process *process = all->items; process < all->items + all->count; process++)
        if (process->kinship == KINSHIP_DESCENDANT && !process->has_segment)
            examine(search, process);
}

static int64_t with_margin(int64_t rss)
{
    return rss + MARGIN + rss / MARGIN_ONE_IN;
}

static void count_unexplained_peak(struct unseen_search *search)
{
    const int64_t highest = search->family->highest_rss;
    struct unseen *unseen = &search->family->unseen;
    const int64_t explained = larger(search->explained_rss, larger(search->family->own_rss, search->family->child_rss));
    if (!family_had_larger(search->family, with_margin(explained)) || highest <= unseen->peak_rss)
        return;
    if (unseen->count > 0 && highest <= with_margin(unseen->peak_rss)) {
        unseen->peak_rss = highest; /* it grew a little after the last look */
        return;
    }
    if (unseen->count > 0)
        unseen->cause = text_format("a process reached %s MiB unseen, perhaps this one: %s",
                                    format_mib_fixed(highest).text, unseen->cause.text);
    else
        unseen->cause = text_format(
            "a process reached %s MiB and ended unseen: it was %sstatic or setuid, lost LD_PRELOAD, or found no "
            "room for a segment; run it directly to learn which",
            format_mib_fixed(highest).text, search->family->some_were_killed ? "killed as it grew, was " : "");
    unseen->count += unseen->count == 0;
    unseen->peak_rss = highest;
    const struct member *first = family_first(search->family);
    if (highest >= NOTABLE_RSS && !search->family->some_were_killed && first && !first->image.replaced)
        tell(search, unseen->cause);
}

/* A glimpse of a brief program says little of its size, so only the kernel's peak for all descendants bounds it. */
static void count_brief_programs(const struct unseen_search *search)
{
    struct unseen *unseen = &search->family->unseen;
    const int64_t highest = search->family->highest_rss;
    if (search->started <= search->watched && !search->has_glimpsed)
        return;
    const bool has_cause = unseen->count > 0 && highest <= with_margin(unseen->peak_rss);
    unseen->peak_rss = larger(unseen->peak_rss, highest);
    if (has_cause)
        return;
    unseen->count += unseen->count == 0;
    unseen->cause = text_format(
        "a brief program ran without the tracker and may have reached %s MiB, as the largest descendant did: it "
        "was static or setuid, or lost LD_PRELOAD; link it dynamically, or pass the environment on",
        format_mib_fixed(highest).text);
}

/* A tracked daemon is followed to its end. Nobody can say how large an untracked daemon will get. */
static void allow_for_survivor(struct unseen *unseen, const struct suspect *suspect)
{
    char proc[LIVENESS_PROC_SIZE];
    if ((!suspect->proven && !suspect->lasting) || !liveness_still_there(suspect->pid, suspect->start_ticks, proc))
        return;
    unseen->peak_rss = UNAVAILABLE;
    unseen->cause =
        text_format("%s (%d) lives on without the tracker: %s", suspect->name, suspect->pid, suspect->reason.text);
}

void unseen_finish(struct unseen_search *search)
{
    for (size_t i = 0; i < search->count; i++)
        count_suspect(search, &search->suspects[i]);
    count_unexplained_peak(search);
    count_brief_programs(search);
    for (size_t i = 0; i < search->count; i++)
        allow_for_survivor(&search->family->unseen, &search->suspects[i]);
    mem_free(search->suspects);
    *search = (struct unseen_search){0};
}
