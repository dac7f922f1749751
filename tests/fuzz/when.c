/* Any text as what follows the "@" of a recording that has marks. What is accepted shows nothing outside its range. */
#include "fuzz.h"

#include "source/range_source.h"
#include "target/target.h"

#include <limits.h>
#include <stdio.h>

static void require_within(struct source *source, const struct range *range)
{
    struct snapshot snapshot = {0};
    struct error error;
    while (source_next_past(source, &snapshot, &error) == READ_OK)
        REQUIRE(range->from <= snapshot.time && snapshot.time <= range->until);
    REQUIRE(source_now(source, &snapshot, &error) && snapshot.time == range->until && range->from <= range->until);
    snapshot_free(&snapshot);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char target[PATH_MAX];
    struct error error = {""};
    snprintf(target, sizeof target, "seeds/recording/marks-v1.llm@%.*s", (int)size, (const char *)data);
    struct source *source = target_open(target, &error);
    REQUIRE(source ? source_range(source) != NULL : *error.text != '\0');
    if (source)
        require_within(source, source_range(source));
    source_close(source);
    return 0;
}
