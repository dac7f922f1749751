/* <llm/stats.h> */
#include "tracker/frames/stats.h"

#include "base/clock.h"
#include "tracker/frames/cycles.h"
#include "tracker/tracker.h"

#include <llm/stats.h>

static_assert(LLM_STAT_WAIT == WIRE_STAT_WAIT && LLM_STAT_COMMAND == WIRE_STAT_COMMAND &&
                  LLM_STAT_COUNTER == WIRE_STAT_COUNTER && LLM_STAT_FLOAT_COUNTER == WIRE_STAT_FLOAT_COUNTER &&
                  LLM_STAT_ACCUMULATOR == WIRE_STAT_ACCUMULATOR &&
                  LLM_STAT_FLOAT_ACCUMULATOR == WIRE_STAT_FLOAT_ACCUMULATOR && LLM_STAT_MEMORY == WIRE_STAT_MEMORY,
              "a kind goes to the wire as it is");

llm_stat_group llm_stat_group_register(const char *name, llm_group_mode mode)
{
    const uintptr_t nested = tracker_use_tables();
    const llm_stat_group group = stats_register_group(name, mode != LLM_GROUP_ON);
    tracker_set_busy(nested);
    return group;
}

llm_stat llm_stat_register(llm_stat_group group, const char *name, llm_stat_kind kind)
{
    const uintptr_t nested = tracker_use_tables();
    const llm_stat stat = stats_register(group, name, kind);
    tracker_set_busy(nested);
    return stat;
}

void llm_stat_group_enable(llm_stat_group group, bool on)
{
    const uintptr_t nested = tracker_use_tables();
    stats_switch_group(group, on);
    tracker_set_busy(nested);
}

void llm_stat_thread(const char *name)
{
    if (tracker_has_started() && tracker_enter_if(name && *name)) {
        tracks_name_mine(name);
        tracker_leave();
    }
}

ALWAYS_INLINE llm_cycle enter(llm_stat stat, bool is_call)
{
    if (UNLIKELY(!llm_stat_is_on(stat) || !tracker_enter()))
        return (llm_cycle){{0}};
    struct track *track = track_get();
    if (UNLIKELY(!track))
        losses_count(WIRE_LOSS_CYCLES);
    const llm_cycle cycle = {{LIKELY(track) ? cycles_enter(track, stat, is_call) : 0, cycles_generation}};
    tracker_leave();
    return cycle;
}

llm_cycle llm_cycle_enter(llm_stat stat)
{
    return enter(stat, true);
}

llm_cycle llm_cycle_resume(llm_stat stat)
{
    return enter(stat, false);
}

llm_cycle llm_cycle_mark(void)
{
    if (!tracker_has_started() || !tracker_enter())
        return (llm_cycle){{0}};
    const struct track *track = self.thread ? self.thread->track : NULL;
    const llm_cycle mark = {{CYCLES_MARK | (track ? track->current->id : 0), cycles_generation}};
    tracker_leave();
    return mark;
}

void llm_cycle_leave(llm_cycle cycle)
{
    if (UNLIKELY(cycle.opaque[0] == 0 || !tracker_enter()))
        return;
    const bool is_own = cycle.opaque[1] == cycles_generation;
    struct track *track = LIKELY(self.thread && is_own) ? self.thread->track : NULL;
    if (UNLIKELY(cycle.opaque[0] & CYCLES_MARK))
        cycles_leave_inside(track, (uint32_t)cycle.opaque[0]);
    else if (LIKELY(is_own))
        cycles_leave(track, (uint32_t)cycle.opaque[0]);
    tracker_leave();
}

/* The value comes in both forms, and the stat's kind chooses. */
static void change(llm_stat stat, bool add, int64_t whole, double real)
{
    const enum wire_stat_kind kind = stats_kind(stat);
    if (kind == WIRE_STAT_KIND_COUNT || wire_stat_is_scope(kind)) {
        if (stat >> STAT_ID_SHIFT != 0)
            losses_count(WIRE_LOSS_BAD_CALLS);
        return;
    }
    if (wire_stat_clears(kind) && !llm_stat_is_on(stat))
        return;
    const bool is_on = tracker_has_started() && tracker_enter();
    if (is_on && atomic_load_explicit(&frames_window_end, memory_order_relaxed) != FRAMES_NO_WINDOW)
        frames_tick(clock_now());
    stats_change(stat, add, wire_stat_is_float(kind) ? wire_bits_of(real) : whole, is_on);
    if (is_on)
        tracker_leave();
}

/* Converting what is out of range, or not a number, would be undefined. */
static int64_t whole_part(double value)
{
    return value > (double)INT64_MIN && value < (double)INT64_MAX ? (int64_t)value : 0;
}

void llm_stat_set(llm_stat stat, int64_t value)
{
    change(stat, false, value, (double)value);
}

void llm_stat_add(llm_stat stat, int64_t amount)
{
    change(stat, true, amount, (double)amount);
}

void llm_stat_set_float(llm_stat stat, double value)
{
    change(stat, false, whole_part(value), value);
}

void llm_stat_add_float(llm_stat stat, double amount)
{
    change(stat, true, whole_part(amount), amount);
}
