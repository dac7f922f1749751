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
static void add_claims(struct claims *claims)
{
    static const struct claim items[] = {{0x20001000, 0x20100000, FIGURE_ALLOCATOR, 0},
                                         {0x20200000, 0x7f0000000000, FIGURE_FILES, 0}};
    REQUIRE(MEM_RESERVE(claims->items, claims->capacity, COUNT_OF(items)));
    memcpy(claims->items, items, sizeof items);
    claims->count = COUNT_OF(items);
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

    struct meter meter = {0};
    meter_init(&meter);
    add_claims(&meter.claims);
    REQUIRE(meter_measure_untracked(&meter, "proc"));
    const struct smaps *smaps = &meter.residency.smaps;
    for (size_t i = 1; i < smaps->count; i++)
        REQUIRE(smaps->vmas[i - 1].end <= smaps->vmas[i].start);

    struct snapshot snapshot = {0};
    snapshot_reset(&snapshot);
    reconcile_untracked(&meter.latest, &snapshot);
    fuzz_require_sound(&snapshot);
    snapshot_free(&snapshot);
    meter_free(&meter);
    return 0;
}
