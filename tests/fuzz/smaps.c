/* Any text as a process's smaps, in a made-up folder of /proc below the current one. */
#include "fuzz.h"

#include "base/mem.h"
#include "segment/reconcile.h"
#include "segment/rss/rss_poller.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static void put_file(const char *path, const void *bytes, size_t size)
{
    FILE *file = fopen(path, "w");
    REQUIRE(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

/* They cut the seed's mappings into pieces. */
static void add_ranges(struct owned_ranges *ranges)
{
    static const struct owned_range items[] = {{0x20001000, 0x20100000, METRIC_ALLOCATOR, 0},
                                               {0x20200000, 0x7f0000000000, METRIC_FILES, 0}};
    REQUIRE(MEM_RESERVE(ranges->items, ranges->capacity, COUNT_OF(items)));
    memcpy(ranges->items, items, sizeof items);
    ranges->count = COUNT_OF(items);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char status[] = "VmRSS: 7000 kB\n";
    static bool ready;
    if (!ready) {
        mkdir("proc", 0700);
        put_file("proc/status", status, strlen(status));
        ready = true;
    }
    put_file("proc/smaps", data, size);

    struct rss_poller poller = {0};
    rss_poller_init(&poller);
    add_ranges(&poller.ranges);
    REQUIRE(rss_poller_measure_untracked(&poller, "proc"));
    const struct smaps *smaps = &poller.residency.smaps;
    for (size_t i = 1; i < smaps->count; i++)
        REQUIRE(smaps->vmas[i - 1].end <= smaps->vmas[i].start);

    struct snapshot snapshot = {0};
    snapshot_reset(&snapshot);
    reconcile_untracked(&poller.latest, &snapshot);
    fuzz_require_sound(&snapshot);
    snapshot_free(&snapshot);
    rss_poller_free(&poller);
    return 0;
}
