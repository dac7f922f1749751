#include "segment/warnings.h"

#include "base/mem.h"
#include "base/plural.h"
#include "snapshot/gap.h"

#include <inttypes.h>

#define MIB (INT64_C(1) << 20)

/* A warning reads "COUNT THING(s) CONSEQUENCE". */
static const struct {
    enum gap_id gap; /* GAP_NONE if it makes no value too low */
    const char *name, *thing, *consequence;
} losses[] = {
    [WIRE_LOSS_UNKNOWN_FREES] = {GAP_UNKNOWN_FREES, "UnknownFrees", "free",
                                 "matched no recorded block, so the heap was larger than shown; switch the tracker on "
                                 "at the start, and report each pool block before its free"},
    [WIRE_LOSS_MISSED_FREES] = {GAP_NONE, "MissedFrees", "block",
                                "went away unseen and stayed counted until the address was used again; report each "
                                "free of a block that is reported by hand"},
    [WIRE_LOSS_BLOCKS] = {GAP_BLOCKS, "Blocks", "block",
                          "went uncounted: the tracker could get no memory, or a signal handler left malloc by "
                          "swapcontext or an exception; raise the limit on address space, and let any seccomp filter "
                          "allow mmap"},
    [WIRE_LOSS_MAPPINGS] = {GAP_MAPPINGS, "Mappings", "mapping",
                            "went into Untracked, as the tracker had no room; make room in the segment's folder"},
    [WIRE_LOSS_RECORDS] = {GAP_HISTORY, "Records", "record",
                           "did not get into the history, which lacks those samples or marks; make room in the "
                           "segment's folder"},
    [WIRE_LOSS_TAGS] = {GAP_NAMES, "Tags", "tag",
                        "went into (other); keep to 4,096 tags of 255 bytes, and leave room in the segment's folder"},
    [WIRE_LOSS_SET_NAMES] = {GAP_NAMES, "SetNames", "name",
                             "of a tag set went into (other); keep to 100,000 names of 255 bytes, and leave room in "
                             "the segment's folder"},
    [WIRE_LOSS_ACCOUNTS] = {GAP_NAMES, "Accounts", "combination",
                            "of tag and set names went into (other); switch a tag set off, or use fewer names"},
    [WIRE_LOSS_DEEP_SCOPES] = {GAP_SCOPES, "DeepScopes", "scope",
                               "lay more than 256 deep and charged (other); look for a push without a pop"},
    [WIRE_LOSS_BAD_CALLS] = {GAP_SCOPES, "BadCalls", "call",
                             "of the API went wrong: an empty or unknown tag charges (other), and the rest are "
                             "ignored; look for those, a pop without a push, an unknown kind or a missing name"},
    [WIRE_LOSS_CHILDREN] = {GAP_CHILDREN, "Children", "fork",
                            "went untracked for want of a segment; switch off any sandbox that forbids files, and make "
                            "sure that children can write to the segment's folder"},
    [WIRE_LOSS_CSV_ROWS] = {GAP_NONE, "CsvRows", "row",
                            "of -LLMCSV could not be written; check the folder and the free space"},
    [WIRE_LOSS_STACKS] = {GAP_STACKS, "Stacks", "stack",
                          "could not be kept, so those blocks have a vaguer origin; record stacks for a narrower tag, "
                          "and leave room in the segment's folder"},
    [WIRE_LOSS_LABELS] = {GAP_CYCLES, "Labels", "name",
                          "of a stat, phase, revision or the like became (other); keep to 200,000 names of 255 bytes, "
                          "and leave room in the segment's folder"},
    [WIRE_LOSS_STATS] = {GAP_CYCLES, "Stats", "stat",
                         "could not be registered and counted nothing; keep to 510 groups and 65,535 stats, and leave "
                         "room in the segment's folder"},
    [WIRE_LOSS_CYCLES] = {GAP_CYCLES, "Cycles", "cycle scope",
                          "went untimed, so the scope outside has the time; keep to 256 deep, 1,023 threads and 65,535 "
                          "places in all threads' trees"},
    [WIRE_LOSS_CYCLE_ORDER] = {GAP_CYCLES, "CycleOrder", "cycle scope",
                               "ended on another thread or after the scope outside, so times are wrong; leave scopes "
                               "before a switch of fibers, and resume them after it"},
    [WIRE_LOSS_SPANS] = {GAP_NONE, "Spans", "cycle scope",
                         "left no detail for 'llmtop trace', though the stats are whole; time fewer threads, and leave "
                         "room in the segment's folder"},
    [WIRE_LOSS_FRAMES] = {GAP_FRAMES, "Frames", "frame",
                          "could not be kept in full; disable a stat group, and leave room in the segment's folder"},
    [WIRE_LOSS_DEMANDS] = {GAP_DEMANDS, "Demands", "unfinished demand",
                           "had to be dropped; keep to 32,768 at a time, and leave room in the segment's folder"},
    [WIRE_LOSS_WORLD_EVENTS] = {GAP_WORLDS, "WorldEvents", "report",
                                "on a world found no room, so 'stat world' is incomplete; keep to 63 worlds, and leave "
                                "room in the segment's folder"},
};
static_assert(COUNT_OF(losses) == WIRE_LOSS_COUNT && COUNT_OF(losses) <= SNAPSHOT_MAX_LOSSES, "a text for each loss");

static const struct {
    uint32_t bit;
    enum gap_id gap;
    const char *text; /* for a blind spot that has no gap */
} blind_spots[] = {
    {WIRE_BLIND_LATE_START, .gap = GAP_LATE_START},
    {WIRE_BLIND_OWN_MALLOC, .gap = GAP_OWN_MALLOC},
    {WIRE_BLIND_EXTENDED_CALLS, .gap = GAP_EXTENDED_CALLS},
    {WIRE_BLIND_NO_HOOKS, .gap = GAP_NO_HOOKS},
    {WIRE_BLIND_NAMESPACE, .gap = GAP_NAMESPACE},
    {WIRE_BLIND_UNKNOWN_CALL, .gap = GAP_UNKNOWN_CALL},
    {WIRE_BLIND_RECOPIED, .text = "an exec failed while other threads allocated, so tags may be a little off from then "
                                  "on; restart the program for exact figures"},
    {WIRE_BLIND_ARENA_RESET, .text = "jemalloc has discarded an arena's blocks, which stay counted, so tags are too "
                                     "high; free the blocks before the arena is reset or destroyed"},
};

void warnings_add_losses(struct snapshot *snapshot, const struct wire_header *header)
{
    if (header->attached != 0)
        gap_note(snapshot, GAP_LATE_START);
    uint32_t unexplained = header->blind_spots;
    for (size_t i = 0; i < COUNT_OF(blind_spots); i++) {
        if ((unexplained & blind_spots[i].bit) && blind_spots[i].gap != GAP_NONE)
            gap_warn(snapshot, blind_spots[i].gap);
        else if (unexplained & blind_spots[i].bit)
            snapshot_warn(snapshot, "%s", blind_spots[i].text);
        unexplained &= ~blind_spots[i].bit;
    }
    for (size_t i = 0; i < COUNT_OF(losses); i++) {
        const int64_t count = header->losses[i] < LARGEST_VALUE ? (int64_t)header->losses[i] : LARGEST_VALUE;
        snapshot->losses[snapshot->loss_count++] = (struct loss){losses[i].name, count};
        if (count <= 0)
            continue;
        gap_note(snapshot, losses[i].gap);
        snapshot_warn(snapshot, "%" PRId64 " %s%s %s", count, losses[i].thing, plural(count), losses[i].consequence);
    }
    for (size_t i = COUNT_OF(losses); i < COUNT_OF(header->losses); i++)
        unexplained |= header->losses[i] != 0;
    if (unexplained)
        gap_warn(snapshot, GAP_UNKNOWN);
}

static const char *why_unmeasured(const struct wire_identity *identity, const char *proc)
{
    if (!proc && identity->run != 0)
        return "the process was gone before llmtop could look; its tags are exact all the same";
    if (!proc)
        return "nothing watched the process while it ran; next time use 'llmtop run', a console or -LLMCSV";
    if (!*proc)
        return "the process has no PID here; give the PID that it has on this side of its container";
    return "the process is starting, ending or hidden in /proc; if that lasts, run llmtop as root";
}

static void warn_of_pages_outside_rss(struct snapshot *snapshot, const struct rss_reading *reading)
{
    const int64_t bytes = reading->metrics[METRIC_HUGE_TLB].bytes;
    if (bytes >= MIB)
        snapshot_warn(snapshot,
                      "%" PRId64 " MiB of hugetlb pages is outside RSS and so in no resident row; report it as "
                      "external memory to see it",
                      bytes / MIB);

    const int64_t graphics = reading->metrics[METRIC_UNCOUNTED_GRAPHICS].peak;
    if (graphics > 0) {
        gap_note(snapshot, GAP_GRAPHICS);
        snapshot_warn(snapshot,
                      "the GPU's driver has mapped up to %" PRId64
                      " MiB whose pages are outside RSS and so not in GfxDev; "
                      "'dumpsys meminfo' has the driver's own count, as GL mtrack and EGL mtrack",
                      (graphics + MIB - 1) / MIB);
    }
}

static void warn_of_total_only(struct snapshot *snapshot)
{
    gap_note(snapshot, GAP_TOTAL_ONLY);
    snapshot_warn(snapshot,
                  "only the total of resident memory is known, as /proc/%d/smaps cannot be read; run llmtop as root",
                  snapshot->pid);
}

static void warn_of_owners(struct snapshot *snapshot, const struct rss_reading *reading, bool sees_mappings)
{
    const struct rss_metric *metrics = reading->metrics;
    const int64_t untracked = metrics[METRIC_UNTRACKED].bytes;
    if (sees_mappings && untracked >= 4 * MIB && untracked >= metrics[METRIC_RSS].bytes / 10)
        snapshot_warn(snapshot,
                      "%" PRId64 " MiB has no known owner: it was mapped while paused, before tracking began, or by a "
                      "direct system call; map it with mmap() to see it",
                      untracked / MIB);
    warn_of_pages_outside_rss(snapshot, reading);

    bool estimated = false;
    for (size_t id = 0; id < METRIC_COUNT; id++)
        estimated |= metrics[id].estimate;
    if (estimated)
        snapshot_warn(snapshot, "rows marked ~ share a mapping whose pages could not be told apart; Linux 6.7 or "
                                "later, with /proc/PID/pagemap readable, gives exact figures");
}

void warnings_add_reading(struct snapshot *snapshot, const struct rss_reading *reading,
                          const struct wire_header *header, const char *proc)
{
    if (reading->time == UNAVAILABLE) {
        const bool has_total = snapshot_builtin_bytes(snapshot, GROUP_PLATFORM, BUILTIN_TOTAL) != UNAVAILABLE;
        snapshot_warn(snapshot, "%sresident memory was not measured: %s", has_total ? "who owns " : "",
                      why_unmeasured(&header->identity, proc));
        return;
    }
    if (rss_reading_has_owners(reading))
        warn_of_owners(snapshot, reading, !(header->blind_spots & WIRE_BLIND_NO_HOOKS));
    else
        warn_of_total_only(snapshot);

    /* A live process's next reading will put this right, and the peak is not the end. */
    if (snapshot->state == PROCESS_DEAD && !snapshot->is_peak && rss_reading_has_owners(reading) &&
        snapshot_builtin_bytes(snapshot, GROUP_PLATFORM, BUILTIN_UNTRACKED) == UNAVAILABLE)
        snapshot_warn(snapshot,
                      "the process changed too much after it was last measured to tell who owned its resident "
                      "memory at the end; go by the tags and the peaks");
}

void warnings_add_untracked(struct snapshot *snapshot, const struct rss_reading *reading)
{
    if (snapshot->state == PROCESS_EXITED)
        snapshot_warn(snapshot, "the process has ended, and only the tracker could tell an exit from a kill");
    if (reading->time == UNAVAILABLE)
        snapshot_warn(snapshot, "resident memory was not measured: the process is starting or ending");
    else if (!rss_reading_has_owners(reading))
        warn_of_total_only(snapshot);
    warn_of_pages_outside_rss(snapshot, reading);
}
