#include "frames/hitch_cause.h"

#include "base/mem.h"
#include "segment/section_cache.h"

#include <ctype.h>
#include <string.h>

/* A scope's figures with those of the scopes inside it, but for commands, which stand for themselves. */
struct load {
    int64_t work, waiting, excess;
    uint32_t heaviest; /* the child with most excess, or NO_PARENT */
};

struct lane_load {
    int64_t excess, in_commands, linked; /* each a part of the one before */
    uint32_t command, top;               /* the command, and the other scope at the top, with most excess */
};

struct inquiry {
    struct blame *blame;
    const struct timed_frame *frame;
    struct efforts now, usual;
    struct lane_load lanes[WIRE_MAX_LANES];
    struct load loads[];
};

/* The frames just before a hitch often hold its cause, and those just after it are hurried, so the furthest come first.
 */
static const struct timed_frame *find_usual(const struct frame_run *run)
{
    const int64_t limit = run->frames[run->at]->length / 4 * 3;
    for (size_t step = 0; step + 1 < run->count; step++) {
        const struct timed_frame *frame = run->frames[step < run->at ? step : run->count - 1 - (step - run->at)];
        if (frame->number > 0 && !frame->hitch && frame->length <= limit)
            return frame;
    }
    return NULL;
}

/* An origin knows its thread by the name less a number at its end. */
static bool names_thread(const char *origin, const char *thread)
{
    const size_t length = strlen(origin);
    if (length == 0 || strncmp(origin, thread, length) != 0)
        return false;
    for (thread += length; *thread; thread++)
        if (isalpha((unsigned char)*thread))
            return false;
    return true;
}

/* Whether the frame's own thread is on the command's chain, and so has reason to wait for it. */
static bool is_linked(const struct inquiry *inquiry, const struct timed_scope *command)
{
    const struct origin_chain chain = timing_chain(inquiry->blame->timing, command->path);
    for (size_t i = 0; i < chain.count; i++)
        if (names_thread(chain.links[i]->thread, inquiry->frame->thread))
            return true;
    return false;
}

static void keep_heavier(const struct inquiry *inquiry, uint32_t *best, uint32_t index)
{
    if (*best == NO_PARENT || inquiry->loads[index].excess > inquiry->loads[*best].excess)
        *best = index;
}

static void weigh_scope(struct inquiry *inquiry, uint32_t index)
{
    const struct blame *blame = inquiry->blame;
    const struct timed_scope *scope = &inquiry->frame->scopes[index];
    const struct timed_scope *usual = blame->usual ? frame_find(blame->usual, scope->node) : NULL;
    struct load *load = &inquiry->loads[index];
    struct lane_load *lane = &inquiry->lanes[scope->lane];
    if (scope_waits(blame->timing, scope)) {
        load->waiting += scope->own_time;
    } else {
        const int64_t excess = bounded(scope->own_time - (usual ? usual->own_time : 0));
        load->work += scope->own_time;
        load->excess += excess;
        lane->excess = bounded(lane->excess + excess);
    }

    if (scope_is_command(blame->timing, scope)) {
        keep_heavier(inquiry, &lane->command, index);
        lane->in_commands = bounded(lane->in_commands + load->excess);
        lane->linked = bounded(lane->linked + (is_linked(inquiry, scope) ? load->excess : 0));
    } else if (scope->parent == NO_PARENT) {
        keep_heavier(inquiry, &lane->top, index);
    } else {
        struct load *parent = &inquiry->loads[scope->parent];
        parent->work = bounded(parent->work + load->work);
        parent->waiting = bounded(parent->waiting + load->waiting);
        parent->excess = bounded(parent->excess + load->excess);
        keep_heavier(inquiry, &parent->heaviest, index);
    }
}

static void weigh(struct inquiry *inquiry)
{
    const struct blame *blame = inquiry->blame;
    efforts_of(blame->timing, blame->frame, &inquiry->now);
    if (blame->usual)
        efforts_of(blame->timing, blame->usual, &inquiry->usual);
    for (size_t lane = 0; lane < inquiry->now.count; lane++)
        inquiry->lanes[lane].command = inquiry->lanes[lane].top = NO_PARENT;
    for (size_t i = 0; i < blame->frame->scope_count; i++)
        inquiry->loads[i].heaviest = NO_PARENT;
    for (size_t i = blame->frame->scope_count; i-- > 0;)
        weigh_scope(inquiry, (uint32_t)i);
}

/* Whether one child has most of the excess. */
static bool leads_inwards(const struct inquiry *inquiry, uint32_t index)
{
    const struct load *load = &inquiry->loads[index];
    return load->heaviest != NO_PARENT && 2 * inquiry->loads[load->heaviest].excess > load->excess;
}

static uint32_t descend(const struct inquiry *inquiry, uint32_t index)
{
    while (leads_inwards(inquiry, index))
        index = inquiry->loads[index].heaviest;
    return index;
}

static struct suspect suspect_at(const struct inquiry *inquiry, uint32_t index)
{
    if (index == NO_PARENT)
        return (struct suspect){0};
    const struct timed_scope *scope = &inquiry->frame->scopes[index];
    const struct load *load = &inquiry->loads[index];
    return (struct suspect){.thread = scope->thread,
                            .lane = scope->lane,
                            .scope = scope,
                            .time = load->work + (scope_is_command(inquiry->blame->timing, scope) ? load->waiting : 0),
                            .excess = load->excess};
}

static struct suspect suspect_in_scopes(const struct inquiry *inquiry, uint32_t lane)
{
    const uint32_t top = inquiry->lanes[lane].top;
    return suspect_at(inquiry, top == NO_PARENT ? top : descend(inquiry, top));
}

static struct suspect suspect_outside(const struct inquiry *inquiry)
{
    const uint32_t lane = inquiry->frame->lane;
    if (lane == 0)
        return (struct suspect){0};
    const int64_t time = inquiry->now.lanes[lane].outside;
    return (struct suspect){.thread = inquiry->frame->thread,
                            .lane = lane,
                            .time = time,
                            .excess = bounded(time - inquiry->usual.lanes[lane].outside)};
}

static struct suspect suspect_on(const struct inquiry *inquiry, uint32_t lane)
{
    const struct lane_load *load = &inquiry->lanes[lane];
    const bool by_commands = load->command != NO_PARENT && 2 * load->in_commands >= load->excess;
    const struct suspect inside = by_commands ? suspect_at(inquiry, load->command) : suspect_in_scopes(inquiry, lane);
    const struct suspect outside = suspect_outside(inquiry);
    return lane == inquiry->frame->lane && (!inside.thread || outside.excess > load->excess) ? outside : inside;
}

/* The wait with most time of its own, on that lane, and if `command` is given inside that. */
static const struct timed_scope *longest_wait(const struct inquiry *inquiry, uint32_t lane, uint32_t command)
{
    const struct timing *timing = inquiry->blame->timing;
    const struct timed_scope *longest = NULL;
    for (uint32_t i = 0; i < inquiry->frame->scope_count; i++) {
        const struct timed_scope *scope = &inquiry->frame->scopes[i];
        if (scope->lane == lane && scope_waits(timing, scope) && (!longest || scope->own_time > longest->own_time) &&
            (command == NO_PARENT || frame_command_around(timing, inquiry->frame, i) == command))
            longest = scope;
    }
    return longest;
}

static bool is_always_busy(const struct inquiry *inquiry, uint32_t lane)
{
    const struct timed_frame *usual = inquiry->blame->usual;
    return usual && inquiry->usual.lanes[lane].busy > usual->length / 10 * 9 &&
           2 * inquiry->lanes[lane].linked < inquiry->lanes[lane].excess;
}

/* Work that the waiting thread asked for is the likeliest, and work that goes on in every frame the least likely. A
 * command that waits lies between: at the end of the longest chain it is waiting for something that is not timed. */
enum { WEIGHT_LINKED = 40, WEIGHT_UNLINKED = 20, WEIGHT_STUCK = 8, WEIGHT_ALWAYS_BUSY = 5 };

static int64_t find_worker(struct inquiry *inquiry, int64_t least)
{
    struct blame *blame = inquiry->blame;
    int64_t best = 0;
    for (uint32_t lane = 1; lane < inquiry->now.count; lane++) {
        const struct lane_load *load = &inquiry->lanes[lane];
        const bool always_busy = is_always_busy(inquiry, lane);
        const int64_t score = always_busy
                                  ? WEIGHT_ALWAYS_BUSY * load->excess
                                  : WEIGHT_LINKED * load->linked + WEIGHT_UNLINKED * (load->excess - load->linked);
        if (lane == inquiry->frame->lane || load->excess < least || score <= best)
            continue;
        best = score;
        blame->kind = BLAME_OTHER_THREAD;
        blame->cause = suspect_on(inquiry, lane);
        blame->always_busy = always_busy;
    }
    return best;
}

static void find_stuck_command(struct inquiry *inquiry, int64_t least, int64_t best)
{
    struct blame *blame = inquiry->blame;
    for (uint32_t i = 0; i < inquiry->frame->scope_count; i++) {
        const struct timed_scope *scope = &inquiry->frame->scopes[i];
        const int64_t waiting = inquiry->loads[i].waiting;
        if (!scope_is_command(blame->timing, scope) || scope->lane == inquiry->frame->lane || waiting < least)
            continue;
        const int64_t score = (WEIGHT_STUCK + (int64_t)timing_chain(blame->timing, scope->path).count) * waiting;
        if (score <= best)
            continue;
        best = score;
        blame->kind = BLAME_STUCK_COMMAND;
        blame->cause = suspect_at(inquiry, i);
        blame->always_busy = false;
    }
}

static void find_cause(struct inquiry *inquiry)
{
    struct blame *blame = inquiry->blame;
    const uint32_t own = inquiry->frame->lane;
    const struct timed_scope *wait = own != 0 ? longest_wait(inquiry, own, NO_PARENT) : NULL;
    if (wait)
        blame->wait = (struct suspect){.thread = wait->thread, .lane = own, .scope = wait, .time = wait->own_time};

    const int64_t waited = own == 0 ? inquiry->frame->length
                                    : bounded(inquiry->now.lanes[own].waiting - inquiry->usual.lanes[own].waiting);
    if (own != 0 && inquiry->lanes[own].excess + suspect_outside(inquiry).excess >= waited) {
        blame->kind = BLAME_OWN_THREAD;
        blame->cause = suspect_on(inquiry, own);
        return;
    }
    blame->kind = BLAME_ALL_WAITED;
    blame->cause = blame->wait;
    const int64_t least = larger(waited / 4, 1);
    find_stuck_command(inquiry, least, find_worker(inquiry, least));
}

static void find_within(struct inquiry *inquiry)
{
    struct blame *blame = inquiry->blame;
    const struct timed_scope *scope = blame->cause.scope;
    if (!scope || !scope_is_command(blame->timing, scope))
        return;
    const uint32_t index = (uint32_t)(scope - inquiry->frame->scopes);
    if (inquiry->loads[index].waiting > inquiry->loads[index].work || blame->kind == BLAME_STUCK_COMMAND)
        blame->within = longest_wait(inquiry, scope->lane, index);
    else if (descend(inquiry, index) != index)
        blame->within = &inquiry->frame->scopes[descend(inquiry, index)];
}

static void consider(struct blame *blame, struct suspect suspect)
{
    if (!suspect.thread || suspect.excess <= blame->frame->length / 6 ||
        (suspect.lane == blame->cause.lane && suspect.scope == blame->cause.scope))
        return;
    for (struct suspect *other = blame->others; other < blame->others + MAX_OTHER_SUSPECTS; other++) {
        if (suspect.excess > other->excess) {
            const struct suspect displaced = *other;
            *other = suspect;
            suspect = displaced;
        }
    }
}

/* A command, or outside commands the first scope on its path that leads no further. So no two count the same time. */
static bool is_piece(const struct inquiry *inquiry, uint32_t index)
{
    const struct timing *timing = inquiry->blame->timing;
    const struct timed_scope *scopes = inquiry->frame->scopes;
    if (scope_is_command(timing, &scopes[index]))
        return true;
    if (leads_inwards(inquiry, index))
        return false;
    for (uint32_t outer = scopes[index].parent; outer != NO_PARENT; outer = scopes[outer].parent)
        if (scope_is_command(timing, &scopes[outer]) || !leads_inwards(inquiry, outer))
            return false;
    return true;
}

static void find_others(struct inquiry *inquiry)
{
    consider(inquiry->blame, suspect_outside(inquiry));
    for (uint32_t i = 0; i < inquiry->frame->scope_count; i++)
        if (is_piece(inquiry, i))
            consider(inquiry->blame, suspect_at(inquiry, i));
}

bool blame_find(const struct timing *timing, struct frame_run run, struct blame *blame)
{
    const struct timed_frame *frame = run.frames[run.at];
    *blame = (struct blame){.timing = timing, .run = run, .frame = frame, .usual = find_usual(&run)};
    if (frame->scope_count == 0)
        return true;
    struct inquiry *inquiry = mem_new(sizeof *inquiry + frame->scope_count * sizeof *inquiry->loads);
    if (!inquiry)
        return false;
    inquiry->blame = blame;
    inquiry->frame = frame;
    weigh(inquiry);
    find_cause(inquiry);
    find_within(inquiry);
    find_others(inquiry);
    mem_free(inquiry);
    return true;
}
