#include "segment/rss/rss_poller.h"

#include "base/clock.h"
#include "proc/mem_available.h"
#include "segment/rss/cgroup_metrics.h"

#include <stdio.h>
#include <string.h>

#define SHORTEST_INTERVAL (50 * MILLISECOND)
#define CHEAP_WORK (5 * MILLISECOND)
enum { REST_PER_WORK = 100, HURRIED_REST_PER_WORK = 10, NOTABLE_MOVE = 256 << 10 };

void rss_poller_init(struct rss_poller *poller)
{
    rss_reading_reset(&poller->latest, 0);
}

void rss_poller_join(struct rss_poller *poller, struct membership *membership)
{
    if (!membership || poller->membership)
        return;
    poller->membership = membership;
    poller->residency.proportional = true;
    membership->is_due = true;
    membership->is_measuring = false;
}

void rss_poller_free(struct rss_poller *poller)
{
    job_cancel(&poller->background.job);
    job_wait(&poller->background.job);
    owned_ranges_free(&poller->background.ranges);
    rss_reading_free(&poller->background.reading);
    rss_reading_free(&poller->latest);
    rss_reading_free(&poller->mapped);
    rss_reading_free(&poller->candidate);
    owned_ranges_free(&poller->ranges);
    residency_free(&poller->residency);
}

static bool adopt_candidate(struct rss_poller *poller)
{
    if (!rss_reading_merge_peaks(&poller->candidate, &poller->latest))
        return false;
    rss_reading_swap(&poller->latest, &poller->candidate);
    return true;
}

static bool consult_segment(struct rss_poller *poller, const struct section_cache *sections,
                            const struct tag_names *names, bool live)
{
    const struct rss_reading *stored = &poller->candidate;
    if (poller->membership || !rss_reading_load(&poller->candidate, names, sections))
        return true;
    /* Neither a reader with fewer rights or another clock, nor a lack of room, may keep this reader from measuring. */
    const bool trusted = !live || (rss_reading_has_all_mapping_rss(stored) && stored->time <= clock_now());
    if (trusted && stored->time > poller->latest.time)
        return adopt_candidate(poller);
    return rss_reading_merge_peaks(&poller->latest, stored);
}

static bool start_from_ranges(struct rss_reading *reading, const struct owned_ranges *ranges,
                              const struct tag_names *names)
{
    if (!rss_reading_reset(reading, names->tags.count))
        return false;
    reading->time = clock_now();
    owned_ranges_add_reserved(ranges, reading);
    return true;
}

/* Completes the candidate, whose owners have been measured, and adopts it. */
static bool conclude(struct rss_poller *poller, const struct tag_names *names, const char *proc)
{
    struct rss_reading *fresh = &poller->candidate;
    struct membership *membership = poller->membership;
    if (!membership || membership->is_first) {
        const struct mem_available available = mem_available_read("/proc", proc);
        fresh->metrics[METRIC_AVAILABLE].bytes = available.available;
        fresh->metrics[METRIC_CGROUP_LIMIT].bytes = available.limit;
        cgroup_metrics_fill(fresh, &available.usage);
    }
    if (membership) {
        membership->pss = poller->residency.pss;
        pss_finish(&membership->pss, fresh);
        membership->measured = fresh->time;
    }
    rss_reading_roll_up(fresh, names);
    rss_reading_add_up(fresh, names);
    poller->own_time = fresh->time;
    return adopt_candidate(poller);
}

static bool wants_job(const struct rss_poller *poller)
{
    return poller->in_background && poller->cost > CHEAP_WORK;
}

static bool has_job(const struct rss_poller *poller)
{
    return job_poll(&poller->background.job) != JOB_IDLE;
}

static bool measure_in_job(struct job *job, void *context)
{
    struct rss_poller *poller = context;
    struct background_reading *background = &poller->background;
    return residency_measure(&poller->residency, background->proc, &background->ranges, &background->reading, job);
}

static bool start_job(struct rss_poller *poller, const char *proc)
{
    struct background_reading *background = &poller->background;
    snprintf(background->proc, sizeof background->proc, "%s", proc);
    return owned_ranges_copy(&background->ranges, &poller->ranges) &&
           rss_reading_copy(&background->reading, &poller->candidate) &&
           job_start(&background->job, measure_in_job, poller);
}

/* Returns whether the candidate now holds a reading that is newer than the latest. */
static bool collect_job(struct rss_poller *poller)
{
    const bool succeeded = job_wait(&poller->background.job);
    poller->work_began -= poller->background.job.cpu_time;
    rss_reading_swap(&poller->candidate, &poller->background.reading);
    return succeeded && poller->candidate.time > poller->latest.time;
}

/* Sets whether the candidate now holds the owners of a new reading. Fails only for want of memory. */
static bool read_owners(struct rss_poller *poller, const struct tag_names *names, const char *proc, bool *read)
{
    struct rss_reading *fresh = &poller->candidate;
    if (has_job(poller)) {
        *read = collect_job(poller);
        return true;
    }
    if (!start_from_ranges(fresh, &poller->ranges, names))
        return false;
    poller->ranges.untracked_before = larger(poller->latest.metrics[METRIC_UNTRACKED].bytes, 0);
    const bool started = wants_job(poller) && start_job(poller, proc);
    *read = !started && residency_measure(&poller->residency, proc, &poller->ranges, fresh, NULL);
    return true;
}

static bool measure(struct rss_poller *poller, struct section_cache *sections, const struct tag_names *names,
                    const char *proc, int64_t heap)
{
    struct rss_reading *fresh = &poller->candidate;
    struct error ignored;
    bool read;
    if (!has_job(poller))
        poller->counts = unused_count(sections, heap);
    if (!read_owners(poller, names, proc, &read))
        return false;
    if (!read || !section_cache_update_header(sections, &ignored) || sections->latest.state == WIRE_EXECUTING)
        return true;
    if (rss_reading_has_owners(fresh))
        unused_explain(fresh, sections, &poller->counts);
    if (!conclude(poller, names, proc))
        return false;
    if (!poller->membership)
        rss_reading_store(&poller->latest, sections);
    return true;
}

bool rss_poller_measure_untracked(struct rss_poller *poller, const char *proc)
{
    const struct tag_names none = {0};
    bool read;
    return read_owners(poller, &none, proc, &read) && (!read || conclude(poller, &none, proc));
}

/* The cost is CPU time, so that a busy machine does not make the values any older. */
static bool begin_after(struct rss_poller *poller, int64_t rest)
{
    const int64_t now = clock_now();
    const enum job_state job = job_poll(&poller->background.job);
    if (job == JOB_RUNNING)
        return false;
    if (job == JOB_IDLE) {
        const bool has_rested = poller->interval == 0 || now - larger(poller->attempted, poller->latest.time) >= rest;
        if (!(poller->membership ? poller->membership->is_due : has_rested))
            return false;
        poller->attempted = now;
    }
    poller->work_began = clock_read(CLOCK_THREAD_CPUTIME_ID);
    return true;
}

bool rss_poller_begin(struct rss_poller *poller)
{
    return begin_after(poller, poller->interval);
}

void rss_poller_rest(struct rss_poller *poller)
{
    if (poller->membership) {
        poller->membership->is_due = false;
        poller->membership->is_measuring = has_job(poller);
    }
    if (has_job(poller))
        return;
    poller->cost = clock_read(CLOCK_THREAD_CPUTIME_ID) - poller->work_began;
    if (poller->membership)
        poller->membership->cost = poller->cost;
    poller->interval = larger(REST_PER_WORK * poller->cost, SHORTEST_INTERVAL);
}

/* An older reading beside a heap that has moved would mix two times, so a cheap reading is repeated early. */
static int64_t rest_for(const struct rss_poller *poller, int64_t heap)
{
    /* A job's result reaches the segment late. Readers that fell due together would all go on measuring. */
    if (wants_job(poller) && poller->latest.time > poller->own_time)
        return 2 * poller->interval;
    const bool hurried = poller->cost <= CHEAP_WORK && rss_reading_heap_has_moved(&poller->latest, heap, NOTABLE_MOVE);
    return hurried ? HURRIED_REST_PER_WORK * poller->cost : poller->interval;
}

/* musl's malloc maps its memory past the hooks, with no shape or name to know it by. So did any allocator but glibc's
 * before an attach. */
static uint32_t owner_by_elimination(const struct wire_header *header, const struct tag_names *names)
{
    if (header->attached != 0 && header->block_map.is_spaced)
        return header->earlier_tag < names->tags.count ? OWNER_FIRST_TAG + header->earlier_tag : 0;
    const bool is_musl = memcmp(header->identity.allocator, "musl", sizeof "musl") == 0 &&
                         !(header->blind_spots & (WIRE_BLIND_NO_HOOKS | WIRE_BLIND_LATE_START));
    return is_musl || header->attached != 0 ? METRIC_ALLOCATOR : 0;
}

static bool measure_after(struct rss_poller *poller, int64_t rest, struct section_cache *sections,
                          const struct tag_names *names, const char *proc, int64_t heap)
{
    if (!proc || !*proc || !begin_after(poller, rest))
        return true;
    const bool done = measure(poller, sections, names, proc, heap);
    rss_poller_rest(poller);
    return done;
}

bool rss_poller_update(struct rss_poller *poller, struct section_cache *sections, const struct tag_names *names,
                       const char *proc, int64_t heap)
{
    poller->ranges.rest_owner = owner_by_elimination(&sections->latest, names);
    poller->ranges.is_bionics = memcmp(sections->latest.identity.allocator, "bionic", sizeof "bionic") == 0;
    if (!owned_ranges_collect(&poller->ranges, sections, names) ||
        !start_from_ranges(&poller->mapped, &poller->ranges, names) ||
        !consult_segment(poller, sections, names, proc && *proc))
        return false;
    rss_reading_roll_up(&poller->mapped, names);
    rss_reading_add_up(&poller->mapped, names);
    struct rss_metric *working_set = &poller->latest.metrics[METRIC_WORKING_SET];
    if (sections->latest.final_peak_rss > 0)
        working_set->peak = larger(working_set->peak, bounded(sections->latest.final_peak_rss));

    return measure_after(poller, rest_for(poller, heap), sections, names, proc, heap);
}

bool rss_poller_hurry(struct rss_poller *poller, struct section_cache *sections, const struct tag_names *names,
                      const char *proc, int64_t heap)
{
    return measure_after(poller, HURRIED_REST_PER_WORK * poller->cost, sections, names, proc, heap);
}
