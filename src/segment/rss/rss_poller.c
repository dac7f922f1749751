#include "segment/rss/rss_poller.h"

#include "base/clock.h"
#include "proc/mem_available.h"

#include <string.h>

#define SHORTEST_INTERVAL (50 * MILLISECOND)
#define CHEAP_WORK (5 * MILLISECOND)
enum { REST_PER_WORK = 100, HURRIED_REST_PER_WORK = 10, NOTABLE_MOVE = 256 << 10 };

static bool errands_allowed;

void meter_allow_errands(bool allowed)
{
    errands_allowed = allowed;
}

void meter_init(struct meter *meter)
{
    measurement_reset(&meter->latest, 0);
}

void meter_free(struct meter *meter)
{
    measurement_free(&meter->latest);
    measurement_free(&meter->mapped);
    measurement_free(&meter->candidate);
    claims_free(&meter->claims);
    residency_free(&meter->residency);
    errand_free(&meter->errand);
}

static bool adopt_candidate(struct meter *meter)
{
    if (!measurement_merge_peaks(&meter->candidate, &meter->latest))
        return false;
    measurement_swap(&meter->latest, &meter->candidate);
    return true;
}

static bool consult_segment(struct meter *meter, const struct reader *reader, const struct labels *labels, bool live)
{
    const struct measurement *stored = &meter->candidate;
    if (!measurement_load(&meter->candidate, labels, reader))
        return true;
    /* Neither a reader with fewer rights or another clock, nor a lack of room, may keep this one from measuring. */
    const bool trusted = !live || (measurement_has_all_holdings(stored) && stored->time <= clock_now());
    if (trusted && stored->time > meter->latest.time)
        return adopt_candidate(meter);
    return measurement_merge_peaks(&meter->latest, stored);
}

static bool start_from_claims(struct measurement *measurement, const struct claims *claims, const struct labels *labels)
{
    if (!measurement_reset(measurement, labels->tags.count))
        return false;
    measurement->time = clock_now();
    claims_add_reserved(claims, measurement);
    return true;
}

/* Completes the candidate, whose owners have been measured, and adopts it. */
static bool conclude(struct meter *meter, const struct labels *labels, const char *proc)
{
    struct measurement *fresh = &meter->candidate;
    const struct headroom headroom = headroom_read("/proc", proc);
    fresh->figures[FIGURE_AVAILABLE].bytes = headroom.available;
    fresh->figures[FIGURE_CGROUP_LIMIT].bytes = headroom.limit;
    measurement_roll_up(fresh, labels);
    measurement_add_up(fresh, labels);
    meter->own_time = fresh->time;
    return adopt_candidate(meter);
}

static bool wants_errand(const struct meter *meter)
{
    return errands_allowed && meter->cost > CHEAP_WORK;
}

/* Sets whether the candidate now holds the owners of a new measurement. Fails only for want of memory. */
static bool read_owners(struct meter *meter, const struct labels *labels, const char *proc, int64_t heap, bool *read)
{
    struct measurement *fresh = &meter->candidate;
    if (meter->errand.is_out) {
        *read = errand_collect(&meter->errand, fresh) && fresh->time > meter->latest.time;
        meter->work_began -= meter->errand.cost;
        return true;
    }
    if (!start_from_claims(fresh, &meter->claims, labels))
        return false;
    meter->claims.untracked_before = larger(meter->latest.figures[FIGURE_UNTRACKED].bytes, 0);
    meter->heap = heap;
    const bool sent = wants_errand(meter) && errand_send(&meter->errand, proc, &meter->claims, fresh);
    *read = !sent && residency_measure(&meter->residency, proc, &meter->claims, fresh);
    return true;
}

static bool measure(struct meter *meter, struct reader *reader, const struct labels *labels, const char *proc,
                    int64_t heap)
{
    struct measurement *fresh = &meter->candidate;
    struct error ignored;
    bool read;
    if (!read_owners(meter, labels, proc, heap, &read))
        return false;
    if (!read || !reader_update_header(reader, &ignored) || reader->latest.state == WIRE_EXECUTING)
        return true;
    if (measurement_has_owners(fresh))
        fresh->figures[FIGURE_UNUSED].bytes = fresh->figures[FIGURE_ALLOCATOR].bytes - meter->heap;
    if (!conclude(meter, labels, proc))
        return false;
    measurement_store(&meter->latest, reader);
    return true;
}

bool meter_measure_untracked(struct meter *meter, const char *proc)
{
    const struct labels none = {0};
    bool read;
    return read_owners(meter, &none, proc, 0, &read) && (!read || conclude(meter, &none, proc));
}

/* The cost is CPU time, so that a busy machine does not make the figures any older. */
static bool begin_after(struct meter *meter, int64_t rest)
{
    const int64_t now = clock_now();
    if (meter->errand.is_out) {
        if (!atomic_load(&meter->errand.is_done))
            return false;
    } else {
        if (meter->interval > 0 && now - larger(meter->attempted, meter->latest.time) < rest)
            return false;
        meter->attempted = now;
    }
    meter->work_began = clock_read(CLOCK_THREAD_CPUTIME_ID);
    return true;
}

bool meter_begin(struct meter *meter)
{
    return begin_after(meter, meter->interval);
}

void meter_rest(struct meter *meter)
{
    if (meter->errand.is_out)
        return;
    meter->cost = clock_read(CLOCK_THREAD_CPUTIME_ID) - meter->work_began;
    meter->interval = larger(REST_PER_WORK * meter->cost, SHORTEST_INTERVAL);
}

/* An older measurement beside a heap that has moved would mix two moments, so a cheap one is repeated early. */
static int64_t rest_for(const struct meter *meter, int64_t heap)
{
    /* An errand's result reaches the segment late. Readers that fell due together would all go on measuring. */
    if (wants_errand(meter) && meter->latest.time > meter->own_time)
        return 2 * meter->interval;
    const bool hurried = meter->cost <= CHEAP_WORK && measurement_heap_has_moved(&meter->latest, heap, NOTABLE_MOVE);
    return hurried ? HURRIED_REST_PER_WORK * meter->cost : meter->interval;
}

/* musl's malloc maps its memory past the hooks, with no shape or name to know it by. */
static bool allocator_is_known_by_elimination(const struct wire_header *header)
{
    return memcmp(header->identity.allocator, "musl", sizeof "musl") == 0 &&
           !(header->blind_spots & (WIRE_BLIND_NO_HOOKS | WIRE_BLIND_LATE_START));
}

static bool measure_after(struct meter *meter, int64_t rest, struct reader *reader, const struct labels *labels,
                          const char *proc, int64_t heap)
{
    if (!proc || !*proc || !begin_after(meter, rest))
        return true;
    const bool done = measure(meter, reader, labels, proc, heap);
    meter_rest(meter);
    return done;
}

bool meter_update(struct meter *meter, struct reader *reader, const struct labels *labels, const char *proc,
                  int64_t heap)
{
    meter->claims.rest_is_allocators = allocator_is_known_by_elimination(&reader->latest);
    meter->claims.is_bionics = memcmp(reader->latest.identity.allocator, "bionic", sizeof "bionic") == 0;
    if (!claims_collect(&meter->claims, reader, labels) || !start_from_claims(&meter->mapped, &meter->claims, labels) ||
        !consult_segment(meter, reader, labels, proc && *proc))
        return false;
    measurement_roll_up(&meter->mapped, labels);
    measurement_add_up(&meter->mapped, labels);
    struct figure *working_set = &meter->latest.figures[FIGURE_WORKING_SET];
    if (reader->latest.final_peak_rss > 0)
        working_set->peak = larger(working_set->peak, bounded(reader->latest.final_peak_rss));

    return measure_after(meter, rest_for(meter, heap), reader, labels, proc, heap);
}

bool meter_hurry(struct meter *meter, struct reader *reader, const struct labels *labels, const char *proc,
                 int64_t heap)
{
    return measure_after(meter, HURRIED_REST_PER_WORK * meter->cost, reader, labels, proc, heap);
}
