#include "snapshot/gap.h"

#include "base/bounds.h"
#include "base/mem.h"
#include "snapshot/parts.h"

#include <assert.h>
#include <string.h>

enum {
    ROWS_ALL = ROWS_MEMORY | ROWS_STATS,
    ROWS_OF_MALLOC = ROWS_OF_HEAP & ~ROWS_TAGS, /* a program with its own allocator may report its tags by hand */
    ROWS_NAMED = (ROWS_OF_HEAP & ~ROWS_HEAP) | ROWS_EXTERNAL | ROWS_MAPPINGS,
};

/* A block that is never touched is not resident, so RSS is no bound where a whole allocator is out of sight. */
static const struct gap_cause causes[] = {
    [GAP_OWN_MALLOC] =
        {.name = "OwnMalloc",
         .text = "another malloc comes before the tracker's, such as an allocator or a sanitizer inside the "
                 "executable, so its blocks are in no tag",
         .remedy = "build the program without it, or go by Total; for one in a library, use 'llmtop run' or link "
                   "with -lllm first; an engine's own can call llm_report_alloc",
         .unbounded = ROWS_OF_MALLOC,
         .bounded = ROWS_TAGS | ROWS_ALLOCATOR,
         .bound = BOUND_UNREPORTED},
    [GAP_EXTENDED_CALLS] =
        {.name = "ExtendedCalls",
         .text = "the system would not let the tracker hook the allocator's operator new and own calls, so "
                 "their blocks are in no tag",
         .remedy = "run with libc's malloc for exact figures",
         .unbounded = ROWS_OF_HEAP},
    [GAP_NAMESPACE] = {.name = "Namespace",
                       .text = "dlmopen or LD_AUDIT has loaded another libc, whose blocks and mappings are in no tag",
                       .remedy = "load that code with dlopen, or go by Total",
                       .unbounded = ROWS_OF_HEAP,
                       .bounded = ROWS_MAPPINGS | ROWS_ALLOCATOR,
                       .bound = BOUND_RSS},
    [GAP_UNKNOWN_CALL] =
        {.name = "UnknownCall",
         .text = "the program uses an entry point of its allocator that the tracker does not know, so blocks "
                 "may be missing or stay counted",
         .remedy = "run with libc's malloc for exact figures",
         .unbounded = ROWS_OF_HEAP},
    [GAP_NO_HOOKS] =
        {.name = "NoHooks",
         .text = "libllm-nohooks counts only what the program reports: malloc's blocks are in no tag, and other "
                 "mappings in Untracked",
         .remedy = "use 'llmtop run' or preload libllm to see those",
         .bounded = ROWS_HEAP | ROWS_UNTAGGED | ROWS_ALLOCATOR,
         .bound = BOUND_UNREPORTED},
    [GAP_LATE_START] = {.name = "LateStart",
                        .text = "blocks from before llm_init or attach are in no tag, but in FMallocUnused, Untracked "
                                "or (earlier)",
                        .remedy = "start the program with -LLM or 'llmtop run'",
                        .bounded = ROWS_OF_HEAP | ROWS_MAPPINGS,
                        .bound = BOUND_RSS},
    [GAP_BLOCKS] = {.name = "Blocks",
                    .text = "some blocks went uncounted",
                    .remedy = "raise the limit on address space, and let any seccomp filter allow mmap",
                    .unbounded = ROWS_OF_HEAP | ROWS_EXTERNAL},
    [GAP_UNKNOWN_FREES] = {.name = "UnknownFrees",
                           .text = "blocks were freed that had never been counted",
                           .remedy = "switch the tracker on at the start, and report each pool block before its free",
                           .bounded = ROWS_OF_HEAP,
                           .bound = BOUND_RSS},
    [GAP_MAPPINGS] = {.name = "Mappings",
                      .text = "some mappings went into Untracked",
                      .remedy = "make room in the segment's folder",
                      .bounded = ROWS_MAPPINGS | ROWS_ALLOCATOR,
                      .bound = BOUND_RSS},
    [GAP_NAMES] = {.name = "Names",
                   .text = "some names found no room, and their memory went into (other)",
                   .remedy = "leave room in the segment's folder, and use fewer or shorter names",
                   .bounded = ROWS_NAMED,
                   .bound = BOUND_OTHER},
    [GAP_SCOPES] = {.name = "Scopes",
                    .text = "scopes that lay too deep or had no valid tag charged (other)",
                    .remedy = "look for a push without a pop, and for an empty or unknown tag",
                    .bounded = ROWS_NAMED,
                    .bound = BOUND_OTHER},
    [GAP_STACKS] = {.name = "Stacks",
                    .text = "some stacks could not be kept, so their blocks have a vaguer origin",
                    .remedy = "record stacks for a narrower tag, and leave room in the segment's folder",
                    .bounded = ROWS_ORIGINS | ROWS_RULED,
                    .bound = BOUND_HEAP},
    [GAP_THREAD_RULES] = {.name = "ThreadRules",
                          .text = "thread rules match only what is allocated while the tag set Threads is on",
                          .remedy = "start the program with 'llmtop run --tagsets Threads'",
                          .bounded = ROWS_RULED,
                          .bound = BOUND_HEAP},
    [GAP_TOTAL_ONLY] = {.name = "TotalOnly",
                        .text = "only the total of resident memory could be read",
                        .remedy = "run llmtop as root, or go by platform:Total",
                        .bounded = ROWS_RESIDENT & ~ROWS_RSS,
                        .bound = BOUND_RSS},
    [GAP_FRAMES] = {.name = "Frames",
                    .text = "some frames were lost or overwritten before they were read",
                    .remedy =
                        "record with 'llmtop run --save', disable a stat group, and leave room in the segment's folder",
                    .unbounded = ROWS_FRAMES | ROWS_CYCLES},
    [GAP_HISTORY] = {.name = "History",
                     .text = "the history lacks samples, so stats are averaged over longer windows",
                     .remedy = "make room in the segment's folder",
                     .unbounded = ROWS_FRAMES | ROWS_CYCLES | ROWS_WORLDS},
    [GAP_CYCLES] = {.name = "Cycles",
                    .text = "some stats or cycle scopes were not counted, or not under their names",
                    .remedy = "'stat llmoverhead' tells which limit was passed",
                    .unbounded = ROWS_CYCLES},
    [GAP_DEMANDS] = {.name = "Demands",
                     .text = "some unfinished demands had to be dropped",
                     .remedy = "keep to 32,768 at a time, and leave room in the segment's folder",
                     .unbounded = ROWS_DEMANDS},
    [GAP_WORLDS] = {.name = "Worlds",
                    .text = "some events of worlds were lost or overwritten before they were read",
                    .remedy =
                        "record with 'llmtop run --save', keep to 63 worlds, and leave room in the segment's folder",
                    .unbounded = ROWS_WORLDS},
    [GAP_GRAPHICS] = {.name = "Graphics",
                      .text = "the kernel does not count the pages of some of the GPU driver's mappings",
                      .remedy = "report the GPU's memory as external, and budget that",
                      .unbounded = ROWS_GRAPHICS},
    [GAP_UNTRACKED_MEMBER] = {.name = "UntrackedMember",
                              .text = "a process of the tree is not tracked, so its heap is in no tag",
                              .remedy = "start it with the tracker, or go by Total",
                              .bounded = ROWS_OF_HEAP | ROWS_MAPPINGS | ROWS_ALLOCATOR,
                              .bound = BOUND_RSS},
    [GAP_FORBIDDEN_MEMBER] = {.name = "ForbiddenMember",
                              .text = "a process of the tree is left out, as you may not look into it",
                              .remedy = "run llmtop as root",
                              .unbounded = ROWS_MEMORY},
    [GAP_UNKNOWN] = {.name = "Unknown",
                     .text = "the tracker reports a loss that this llmtop does not know",
                     .remedy = "upgrade llmtop",
                     .unbounded = ROWS_ALL},
    [GAP_CHILDREN] = {.name = "Children",
                      .text =
                          "a forked child went untracked, as a sandbox or the segment's folder let it make no segment",
                      .remedy = "switch the sandbox off, or make sure that children can write to that folder",
                      .unbounded = ROWS_MEMORY},
    [GAP_EXEC] = {.name = "Exec",
                  .text = "the figures end at an exec, and the next program was not tracked",
                  .remedy = "run that program directly, with the tracker",
                  .unbounded = ROWS_ALL},
    [GAP_CUT_OFF] = {.name = "CutOff",
                     .text = "the capture was cut off or is still being written",
                     .remedy = "let its writer finish, or copy it again",
                     .unbounded = ROWS_ALL},
    [GAP_HEAP_SPIKE] = {.name = "HeapSpike",
                        .text = "the heap's true peak fell between two samples, and this row is only sampled",
                        .remedy = "give that code a scope of its own and budget the tag, or budget Heap"},
    [GAP_RESIDENT_SPIKE] = {.name = "ResidentSpike",
                            .text = "resident memory had a spike between two measurements",
                            .remedy = "budget platform:Total, whose peak the kernel keeps"},
    [GAP_KILLED] = {.name = "Killed",
                    .text = "a process was killed, and may have grown after it was last measured",
                    .remedy = "budget Heap or its tags, which are exact to the end"},
    [GAP_NOT_MEASURED] = {.name = "NotMeasured",
                          .text = "resident memory was never measured",
                          .remedy =
                              "take the capture with 'llmtop run', and for a short program budget platform:Total"},
};
static_assert(COUNT_OF(causes) == GAP_COUNT && GAP_COUNT <= 32, "a text and a bit for each cause");

#define OTHER_PROCESS_REMEDY \
    "give the budgets to 'llmtop run', which judges every process, or choose with --process or --tree"
#define BRIEF_TEXT "brief processes came and went between two readings of the tree"
#define BRIEF_REMEDY "raise the budget to that figure, or leave --tree out to judge each by itself"
#define BETWEEN_ROWS_REMEDY "check a recording or long CSV, which keep true peaks"

static const struct gap_cause omission_causes[] = {
    [OMISSION_KILLED] = {.name = "GrewUntilKilled",
                         .text = "a process was killed and the kernel's figure is above all that was measured",
                         .remedy = "let it exit, or raise the budget to that figure",
                         .bounded = ROWS_RESIDENT},
    [OMISSION_HEAP_SPIKE] = {.name = "HeapBetweenRows",
                             .text = "the heap's true peak fell between two rows",
                             .remedy = BETWEEN_ROWS_REMEDY,
                             .bounded = ROWS_OF_HEAP},
    [OMISSION_RSS_SPIKE] = {.name = "RssBetweenRows",
                            .text = "the true peak of RSS fell between two rows",
                            .remedy = BETWEEN_ROWS_REMEDY,
                            .bounded = ROWS_RESIDENT},
    [OMISSION_LOST_CHILD] = {.name = "LostChild",
                             .text = "a forked child could make no segment and may have been the largest descendant",
                             .remedy = "switch the sandbox off, or let children write to the segment's folder",
                             .bounded = ROWS_WITHIN_RSS},
    [OMISSION_UNTRACKED] =
        {.name = "UnseenProcess",
         .text = "a process may have reached that size unseen: it lacked the tracker or was killed as it grew",
         .remedy = "give the budgets to 'llmtop run' to learn which, or choose one with --process",
         .bounded = ROWS_WITHIN_RSS},
    [OMISSION_OTHER_HEAP] = {.name = "OtherHeap",
                             .text = "a descendant that is not in this capture had a heap of that size",
                             .remedy = OTHER_PROCESS_REMEDY,
                             .bounded = ROWS_OF_HEAP},
    [OMISSION_OTHER_RSS] = {.name = "OtherRss",
                            .text = "a descendant that is not in this capture had that much resident",
                            .remedy = OTHER_PROCESS_REMEDY,
                            .bounded = ROWS_RESIDENT},
    [OMISSION_BRIEF_HEAP] = {.name = "BriefHeap", .text = BRIEF_TEXT, .remedy = BRIEF_REMEDY, .bounded = ROWS_OF_HEAP},
    [OMISSION_BRIEF_RSS] = {.name = "BriefRss", .text = BRIEF_TEXT, .remedy = BRIEF_REMEDY, .bounded = ROWS_RESIDENT},
    [OMISSION_BY_CHOICE] = {.name = "OneProcess", .text = "this process was chosen and no other counts"},
    [OMISSION_RSS_LIMIT] = {.name = "RssLimit", .text = "the killed process was never larger than this"},
};
static_assert(COUNT_OF(omission_causes) == OMISSION_COUNT, "a text for each");

const struct gap_cause *omission_cause(enum omission id)
{
    return &omission_causes[id];
}

enum omission omission_named(const char *name)
{
    enum omission id = 0;
    while (id < OMISSION_COUNT && strcmp(omission_causes[id].name, name) != 0)
        id++;
    return id;
}

void omissions_add(struct omissions *to, const struct omissions *from)
{
    for (enum omission id = 0; id < OMISSION_COUNT; id++)
        omission_raise(to, id, from->ceilings[id]);
}

const struct gap_cause *gap_cause(enum gap_id id)
{
    return &causes[id];
}

enum gap_id gap_named(const char *name)
{
    for (enum gap_id id = GAP_NONE + 1; id < GAP_COUNT; id++)
        if (strcmp(causes[id].name, name) == 0)
            return id;
    return GAP_UNKNOWN;
}

void gap_warn(struct snapshot *snapshot, enum gap_id id)
{
    gap_note(snapshot, id);
    snapshot_warn(snapshot, "%s; %s", causes[id].text, causes[id].remedy);
}

static void raise_to_peak(int64_t *highest, const struct snapshot *snapshot, enum group_id group, enum builtin_row id)
{
    const struct row *row = snapshot_builtin(snapshot, group, id);
    if (row)
        *highest = larger(*highest, bounded(row->peak));
}

void gap_gather_evidence(struct gap_evidence *evidence, const struct snapshot *snapshot)
{
    raise_to_peak(&evidence->heap, snapshot, GROUP_DEFAULT, BUILTIN_HEAP);
    raise_to_peak(&evidence->rss, snapshot, GROUP_PLATFORM, BUILTIN_WORKING_SET);
    raise_to_peak(&evidence->other, snapshot, GROUP_PLATFORM, BUILTIN_EXTERNAL_OTHER);
    for (enum group_id id = 0; id < GROUP_COUNT; id++)
        raise_to_peak(&evidence->other, snapshot, id,
                      group_heap_set(id) == GROUP_MODULES ? BUILTIN_UNKNOWN_MODULE : BUILTIN_OTHER);
}

static enum row_class class_of_heap_tag(enum group_id group, const struct row *row)
{
    if (row->builtin == BUILTIN_OTHER)
        return ROWS_HEAP;
    if (group >= GROUP_THREADS)
        return ROWS_ORIGINS;
    return row->derived ? ROWS_RULED : row->builtin == BUILTIN_UNTAGGED ? ROWS_UNTAGGED : ROWS_TAGS;
}

static enum row_class class_of_platform_info(const struct row *row)
{
    if ((row->parent != NO_PARENT && !builtin_row_is_cgroup_usage(row->builtin)) || row->builtin == BUILTIN_EXTERNAL)
        return ROWS_EXTERNAL;
    return row->builtin == BUILTIN_WORKING_SET ? ROWS_RSS : row->builtin == BUILTIN_PAGEFILE ? ROWS_PARTS : ROWS_SYSTEM;
}

static bool is_part_of(const struct row *row, enum builtin_row whole)
{
    return row->kind == ROW_PART && parts_belongs_to(row->name, whole);
}

enum row_class gap_class_of(enum group_id group, const struct row *row)
{
    const bool in_platform = group == GROUP_PLATFORM || group >= GROUP_FIRST_PLATFORM_SET;
    if (row->kind == ROW_TAG)
        return in_platform ? ROWS_MAPPINGS : class_of_heap_tag(group, row);
    if (row->kind == ROW_INFO)
        return in_platform ? class_of_platform_info(row) : ROWS_HEAP;
    if (row->builtin == BUILTIN_FMALLOC || row->builtin == BUILTIN_FMALLOC_UNUSED ||
        is_part_of(row, BUILTIN_FMALLOC_UNUSED))
        return ROWS_ALLOCATOR;
    if (row->builtin == BUILTIN_MAPPINGS || is_part_of(row, BUILTIN_MAPPINGS))
        return ROWS_MAPPINGS;
    if (row->builtin == BUILTIN_GFX_DEV)
        return ROWS_PARTS | ROWS_GRAPHICS;
    return in_platform && row->builtin == BUILTIN_TOTAL ? ROWS_RSS : ROWS_PARTS;
}

static int64_t upper_bound_of(enum gap_bound bound, enum row_class class, int64_t peak,
                              const struct gap_evidence *evidence)
{
    if (bound == BOUND_OTHER)
        return peak + evidence->other;
    if (bound == BOUND_HEAP)
        return evidence->heap;
    if (evidence->rss == 0)
        return NO_CEILING;
    if (class & ROWS_RESIDENT)
        return evidence->rss;
    return peak + evidence->rss - (bound == BOUND_UNREPORTED ? evidence->heap : 0);
}

struct gap gap_widest(uint32_t gaps, enum row_class class, int64_t peak, const struct gap_evidence *evidence)
{
    struct gap widest = {.ceiling = bounded(peak)};
    for (; gaps != 0; gaps &= gaps - 1) {
        const struct gap_cause *cause = &causes[__builtin_ctz(gaps)];
        const int64_t ceiling = (cause->unbounded & class) ? NO_CEILING
                                : (cause->bounded & class)
                                    ? upper_bound_of(cause->bound, class, bounded(peak), evidence)
                                    : 0;
        if (ceiling > widest.ceiling)
            widest = (struct gap){cause, ceiling};
    }
    return widest.cause ? widest : (struct gap){0};
}

void gaps_mark_rows(struct snapshot *snapshot)
{
    const uint32_t gaps = snapshot->gaps & (gap_bit(GAP_CHILDREN) - 1);
    if (gaps == 0)
        return;
    struct gap_evidence evidence = {0};
    gap_gather_evidence(&evidence, snapshot);
    for (enum group_id id = 0; id < GROUP_COUNT; id++) {
        const struct group *group = &snapshot->groups[id];
        for (struct row *row = group->rows; row && row < group->rows + group->count; row++)
            if (row->bytes != UNAVAILABLE)
                row->gap = gap_widest(gaps, gap_class_of(id, row), larger(row->peak, row->bytes), &evidence);
    }
}
