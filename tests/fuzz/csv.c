/* Any text as a CSV capture. Its totals need not add up, but its rows must form a tree of safe names. */
#include "fuzz.h"

#include "base/text_sanitize.h"
#include "csv/read/cell.h"

static void require_a_tree(const struct snapshot *snapshot)
{
    for (enum group_id id = 0; id < GROUP_COUNT; id++) {
        const struct group *group = &snapshot->groups[id];
        for (size_t i = 0; i < group->count; i++) {
            const struct row *row = &group->rows[i];
            char mended[CSV_NAME_SIZE];
            text_sanitize(mended, sizeof mended, row->name, strlen(row->name));
            REQUIRE(*row->name && strcmp(mended, row->name) == 0);
            REQUIRE(snapshot_find(snapshot, id, row->name) == row);
            REQUIRE(!row->summary || snapshot_find(snapshot, GROUP_SUMMARY, row->summary));
            if (row->parent == NO_PARENT)
                continue;
            REQUIRE(row->parent < i);
            const char *parent = group->rows[row->parent].name;
            REQUIRE(strncmp(row->name, parent, strlen(parent)) == 0 && row->name[strlen(parent)] == '/');
        }
    }
    REQUIRE(snapshot->time >= snapshot->started);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 8 || memcmp(data + 6, "\r\n", 2) != 0) /* as the magic of a segment and of a recording ends */
        fuzz_target(data, size, require_a_tree);
    return 0;
}
