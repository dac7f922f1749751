#include "frames/hitch_cause.h"

#include "base/bounds.h"
#include "base/xalloc.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* A scope's times, including its children's. A command among them is left out, and counts on its own. */
struct scope_load {
    int64_t work, waiting, excess;
    uint32_t heaviest; /* the child with most excess, or NO_PARENT */
};

struct track_load {
    int64_t excess, in_commands, linked; /* all; the part in commands; the part of that which is_linked */
    uint32_t command, top;               /* the command, and the other scope at the top, with most excess */
};

struct search_context {
    struct hitch_cause *cause;
    const struct frame_stats *frame;
    struct thread_loads now, usual;
    struct track_load tracks[WIRE_MAX_TRACKS];
    struct scope_load loads[];
};

/* The frame just before a hitch often holds its cause and the one after is hurried, so the furthest are tried first. */
static const struct frame_stats *find_usual(const struct frame_run *run)
{
    const int64_t limit = run->frames[run->at]->length / 4 * 3;
    for (size_t step = 0; step + 1 < run->count; step++) {
        const struct frame_stats *frame = run->frames[step < run->at ? step : run->count - 1 - (step - run->at)];
        if (frame->number > 0 && !frame->hitch && frame->length <= limit)
            return frame;
    }
    return NULL;
}

/* An origin holds its thread's name without any number at the end. */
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
static bool is_linked(const struct search_context *search, const struct frame_scope *command)
{
    const struct origin_chain chain = timing_chain(search->cause->timing, command->path);
    for (size_t i = 0; i < chain.count; i++)
        if (names_thread(chain.links[i]->thread, search->frame->thread))
            return true;
    return false;
}

static void keep_heavier(const struct search_context *search, uint32_t *best, uint32_t index)
{
    if (*best == NO_PARENT || search->loads[index].excess > search->loads[*best].excess)
        *best = index;
}

static void weigh_scope(struct search_context *search, uint32_t index)
{
    const struct hitch_cause *cause = search->cause;
    const struct frame_scope *scope = &search->frame->scopes[index];
    const struct frame_scope *usual = cause->usual ? frame_find(cause->usual, scope->node) : NULL;
    struct scope_load *load = &search->loads[index];
    struct track_load *track = &search->tracks[scope->track];
    if (scope_waits(cause->timing, scope)) {
        load->waiting += scope->own_time;
    } else {
        const int64_t excess = bounded(scope->own_time - (usual ? usual->own_time : 0));
        load->work += scope->own_time;
        load->excess += excess;
        track->excess = bounded(track->excess + excess);
    }

    if (scope_is_command(cause->timing, scope)) {
        keep_heavier(search, &track->command, index);
        track->in_commands = bounded(track->in_commands + load->excess);
        track->linked = bounded(track->linked + (is_linked(search, scope) ? load->excess : 0));
    } else if (scope->parent == NO_PARENT) {
        keep_heavier(search, &track->top, index);
    } else {
        struct scope_load *parent = &search->loads[scope->parent];
        parent->work = bounded(parent->work + load->work);
        parent->waiting = bounded(parent->waiting + load->waiting);
        parent->excess = bounded(parent->excess + load->excess);
        keep_heavier(search, &parent->heaviest, index);
    }
}

static void weigh(struct search_context *search)
{
    const struct hitch_cause *cause = search->cause;
    thread_loads_of(cause->timing, cause->frame, &search->now);
    if (cause->usual)
        thread_loads_of(cause->timing, cause->usual, &search->usual);
    for (size_t track = 0; track < search->now.count; track++)
        search->tracks[track].command = search->tracks[track].top = NO_PARENT;
    for (size_t i = 0; i < cause->frame->scope_count; i++)
        search->loads[i].heaviest = NO_PARENT;
    for (size_t i = cause->frame->scope_count; i-- > 0;)
        weigh_scope(search, (uint32_t)i);
}

/* Whether one child has most of the excess. */
static bool leads_inwards(const struct search_context *search, uint32_t index)
{
    const struct scope_load *load = &search->loads[index];
    return load->heaviest != NO_PARENT && 2 * search->loads[load->heaviest].excess > load->excess;
}

static uint32_t descend(const struct search_context *search, uint32_t index)
{
    while (leads_inwards(search, index))
        index = search->loads[index].heaviest;
    return index;
}

static struct candidate candidate_at(const struct search_context *search, uint32_t index)
{
    if (index == NO_PARENT)
        return (struct candidate){0};
    const struct frame_scope *scope = &search->frame->scopes[index];
    const struct scope_load *load = &search->loads[index];
    return (struct candidate){.thread = scope->thread,
                              .track = scope->track,
                              .scope = scope,
                              .time = load->work + (scope_is_command(search->cause->timing, scope) ? load->waiting : 0),
                              .excess = load->excess};
}

static struct candidate candidate_in_scopes(const struct search_context *search, uint32_t track)
{
    const uint32_t top = search->tracks[track].top;
    return candidate_at(search, top == NO_PARENT ? top : descend(search, top));
}

/* A frame limiter sleeps for so much less as there is more work, which leaves the time outside scopes the same. */
static int64_t excess_outside(const struct thread_load *now, const struct thread_load *usual)
{
    const int64_t excess = bounded(now->outside - usual->outside);
    if (now->asleep == UNAVAILABLE || usual->asleep == UNAVAILABLE)
        return excess;
    return larger(excess, bounded(now->outside - now->asleep) - bounded(usual->outside - usual->asleep));
}

static struct candidate candidate_outside(const struct search_context *search)
{
    const uint32_t track = search->frame->track;
    if (track == 0)
        return (struct candidate){0};
    const struct thread_load *now = &search->now.tracks[track];
    return (struct candidate){.thread = search->frame->thread,
                              .track = track,
                              .time = now->outside,
                              .excess = excess_outside(now, &search->usual.tracks[track])};
}

static struct candidate candidate_on(const struct search_context *search, uint32_t track)
{
    const struct track_load *load = &search->tracks[track];
    const bool by_commands = load->command != NO_PARENT && 2 * load->in_commands >= load->excess;
    const struct candidate inside =
        by_commands ? candidate_at(search, load->command) : candidate_in_scopes(search, track);
    const struct candidate outside = candidate_outside(search);
    return track == search->frame->track && (!inside.thread || outside.excess > load->excess) ? outside : inside;
}

/* The track's wait with the most own time. Unless `command` is NO_PARENT, only waits inside that command count. */
static const struct frame_scope *longest_wait(const struct search_context *search, uint32_t track, uint32_t command)
{
    const struct timing *timing = search->cause->timing;
    const struct frame_scope *longest = NULL;
    for (uint32_t i = 0; i < search->frame->scope_count; i++) {
        const struct frame_scope *scope = &search->frame->scopes[i];
        if (scope->track == track && scope_waits(timing, scope) && (!longest || scope->own_time > longest->own_time) &&
            (command == NO_PARENT || frame_command_around(timing, search->frame, i) == command))
            longest = scope;
    }
    return longest;
}

static bool is_always_busy(const struct search_context *search, uint32_t track)
{
    const struct frame_stats *usual = search->cause->usual;
    return usual && search->usual.tracks[track].busy > usual->length / 10 * 9 &&
           2 * search->tracks[track].linked < search->tracks[track].excess;
}

/* Work that the waiting thread asked for is the likeliest, and work that goes on in every frame the least likely. A
 * command that waits lies between: at the end of the longest chain it is waiting for something that is not timed. */
enum { WEIGHT_LINKED = 40, WEIGHT_UNLINKED = 20, WEIGHT_STUCK = 8, WEIGHT_ALWAYS_BUSY = 5 };

static int64_t find_worker(struct search_context *search, int64_t least)
{
    struct hitch_cause *cause = search->cause;
    int64_t best = 0;
    for (uint32_t track = 1; track < search->now.count; track++) {
        const struct track_load *load = &search->tracks[track];
        const bool always_busy = is_always_busy(search, track);
        const int64_t score = always_busy
                                  ? WEIGHT_ALWAYS_BUSY * load->excess
                                  : WEIGHT_LINKED * load->linked + WEIGHT_UNLINKED * (load->excess - load->linked);
        if (track == search->frame->track || load->excess < least || score <= best)
            continue;
        best = score;
        cause->kind = HITCH_CAUSE_OTHER_THREAD;
        cause->cause = candidate_on(search, track);
        cause->always_busy = always_busy;
    }
    return best;
}

static void find_stuck_command(struct search_context *search, int64_t least, int64_t best)
{
    struct hitch_cause *cause = search->cause;
    for (uint32_t i = 0; i < search->frame->scope_count; i++) {
        const struct frame_scope *scope = &search->frame->scopes[i];
        const int64_t waiting = search->loads[i].waiting;
        if (!scope_is_command(cause->timing, scope) || scope->track == search->frame->track || waiting < least)
            continue;
        const int64_t score = (WEIGHT_STUCK + (int64_t)timing_chain(cause->timing, scope->path).count) * waiting;
        if (score <= best)
            continue;
        best = score;
        cause->kind = HITCH_CAUSE_STUCK_COMMAND;
        cause->cause = candidate_at(search, i);
        cause->always_busy = false;
    }
}

static void find_cause(struct search_context *search)
{
    struct hitch_cause *cause = search->cause;
    const uint32_t own = search->frame->track;
    const struct frame_scope *wait = own != 0 ? longest_wait(search, own, NO_PARENT) : NULL;
    if (wait)
        cause->wait = (struct candidate){.thread = wait->thread, .track = own, .scope = wait, .time = wait->own_time};

    const int64_t waited =
        own == 0 ? search->frame->length : bounded(search->now.tracks[own].waiting - search->usual.tracks[own].waiting);
    if (own != 0 && search->tracks[own].excess + candidate_outside(search).excess >= waited) {
        cause->kind = HITCH_CAUSE_OWN_THREAD;
        cause->cause = candidate_on(search, own);
        return;
    }
    cause->kind = HITCH_CAUSE_ALL_WAITED;
    cause->cause = cause->wait;
    const int64_t least = larger(waited / 4, 1);
    find_stuck_command(search, least, find_worker(search, least));
}

static void find_within(struct search_context *search)
{
    struct hitch_cause *cause = search->cause;
    const struct frame_scope *scope = cause->cause.scope;
    if (!scope || !scope_is_command(cause->timing, scope))
        return;
    const uint32_t index = (uint32_t)(scope - search->frame->scopes);
    if (search->loads[index].waiting > search->loads[index].work || cause->kind == HITCH_CAUSE_STUCK_COMMAND)
        cause->within = longest_wait(search, scope->track, index);
    else if (descend(search, index) != index)
        cause->within = &search->frame->scopes[descend(search, index)];
}

static void consider(struct hitch_cause *cause, struct candidate candidate)
{
    if (!candidate.thread || candidate.excess <= cause->frame->length / 6 ||
        (candidate.track == cause->cause.track && candidate.scope == cause->cause.scope))
        return;
    for (struct candidate *other = cause->others; other < cause->others + MAX_OTHER_CANDIDATES; other++) {
        if (candidate.excess > other->excess) {
            const struct candidate displaced = *other;
            *other = candidate;
            candidate = displaced;
        }
    }
}

/* A command, or outside commands the outermost scope that no one child dominates. So no two pieces share any time. */
static bool is_piece(const struct search_context *search, uint32_t index)
{
    const struct timing *timing = search->cause->timing;
    const struct frame_scope *scopes = search->frame->scopes;
    if (scope_is_command(timing, &scopes[index]))
        return true;
    if (leads_inwards(search, index))
        return false;
    for (uint32_t outer = scopes[index].parent; outer != NO_PARENT; outer = scopes[outer].parent)
        if (scope_is_command(timing, &scopes[outer]) || !leads_inwards(search, outer))
            return false;
    return true;
}

static void find_others(struct search_context *search)
{
    consider(search->cause, candidate_outside(search));
    for (uint32_t i = 0; i < search->frame->scope_count; i++)
        if (is_piece(search, i))
            consider(search->cause, candidate_at(search, i));
}

void hitch_cause_find(const struct timing *timing, struct frame_run run, struct hitch_cause *cause)
{
    const struct frame_stats *frame = run.frames[run.at];
    *cause = (struct hitch_cause){.timing = timing, .run = run, .frame = frame, .usual = find_usual(&run)};
    cause->findings = frame->hitch ? findings_of(timing->activity, frame) : NULL;
    if (frame->scope_count == 0)
        return;
    struct search_context *search = xalloc(1, sizeof *search + frame->scope_count * sizeof *search->loads);
    search->cause = cause;
    search->frame = frame;
    weigh(search);
    find_cause(search);
    find_within(search);
    find_others(search);
    free(search);
}
