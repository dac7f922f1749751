#include "export/trace/counters.h"

#include "base/xalloc.h"

#include <stdlib.h>

struct reading {
    int64_t time, bytes;
    size_t name;
};

static void add_row(struct counters *counters, const char *name, int64_t bytes, bool always)
{
    const size_t known = counters->names.count;
    size_t number;
    XRESERVE(counters->latest, counters->latest_capacity, known + 1);
    XRESERVE(counters->readings, counters->capacity, counters->count + 1);
    name_map_number(&counters->names, name, &number);
    if (always || number == known || counters->latest[number] != bytes)
        counters->readings[counters->count++] = (struct reading){counters->until, bytes, number};
    counters->latest[number] = bytes;
}

void counters_add(struct counters *counters, const struct snapshot *snapshot, bool last)
{
    static const enum group_id trackers[] = {GROUP_DEFAULT, GROUP_PLATFORM};
    if (snapshot->time < counters->until)
        return;
    counters->since = counters->count > 0 ? counters->since : snapshot->time;
    counters->until = snapshot->time;
    struct buffer name = {0};
    for (size_t i = 0; i < COUNT_OF(trackers); i++) {
        const struct group *group = &snapshot->groups[trackers[i]];
        for (size_t k = 0; k < group->count; k++) {
            const struct row *row = &group->rows[k];
            if (row->parent != NO_PARENT || row->bytes == UNAVAILABLE)
                continue;
            buffer_clear(&name);
            buffer_format(&name, "%s:%s", group_name(trackers[i]), row->name);
            add_row(counters, name.bytes, row->bytes, last);
        }
    }
    buffer_free(&name);
}

void counters_write(const struct counters *counters, struct events *events)
{
    for (size_t i = 0; i < counters->count; i++) {
        const struct reading *reading = &counters->readings[i];
        trace_add(events, &(struct event){.phase = 'C',
                                          .name = name_map_name(&counters->names, reading->name),
                                          .category = "memory",
                                          .track = FRAME_TRACK,
                                          .time = reading->time,
                                          .args = json_pack("{so}", "bytes", json_integer(reading->bytes))});
    }
}

void counters_free(struct counters *counters)
{
    name_map_free(&counters->names);
    free(counters->latest);
    free(counters->readings);
}
