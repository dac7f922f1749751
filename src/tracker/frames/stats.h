/* Stat groups with their switches, stats, and the values of counters. They may be registered, and accumulators count,
 * before the tracker is on. Any thread that is busy; only a name that is new takes a lock. */
#ifndef TRACKER_FRAMES_STATS_H
#define TRACKER_FRAMES_STATS_H

#include "wire/timing.h"

/* A handle is a stat's id above the offset of its group's switch, which <llm/stats.h> reads. A group's has no id. */
enum { STAT_ID_SHIFT = 12 };

/* These count a loss where they fail, and then give a handle that is always off. */
uint32_t stats_register_group(const char *name, bool verbose);
uint32_t stats_register(uint32_t group, const char *name, uint32_t kind);

void stats_switch_group(uint32_t group, bool on);

/* `list` is as in -LLMSTATS, and must last. It also applies to groups that come later. */
void stats_choose_groups(const char *list);

/* WIRE_STAT_KIND_COUNT for anything but a stat's handle. */
enum wire_stat_kind stats_kind(uint32_t stat);

/* `value` is an integer, or the bits of a double, as the stat's kind has it. Only with the tracker on may `mirror` be
 * set. */
void stats_change(uint32_t stat, bool add, int64_t value, bool mirror);

/* Writes the values for a frame's record, and clears the counters. Returns whether they all fitted. One thread at a
 * time. */
bool stats_end_frame(uint8_t **out, const uint8_t *end);

/* Brings a new segment up to date, and keeps it so. */
bool stats_publish(void);
void stats_after_fork(void);

#endif
