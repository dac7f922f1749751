#include "recording/read/roster.h"

#include "base/bounds.h"
#include "recording/read/decoding.h"
#include "recording/read/gap_decoder.h"

#include <stdlib.h>

/* The pass over a file. */
struct reading {
    struct roster *roster;
    size_t current;
    struct quota quota;
};

static void add_extent(struct roster_entry *entry, int64_t offset, int64_t end)
{
    const struct extent last = entry->extent_count > 0 ? entry->extents[entry->extent_count - 1] : (struct extent){0};
    const bool adjoins = entry->extent_count > 0 && last.offset + (last.end - last.start) == offset;
    if (!adjoins) {
        XRESERVE(entry->extents, entry->extent_capacity, entry->extent_count + 1);
        entry->extents[entry->extent_count++] = (struct extent){last.end, last.end, offset};
    }
    entry->extents[entry->extent_count - 1].end += end - offset;
}

static bool take_switch(struct reading *reading, struct varint_reader content)
{
    struct roster *roster = reading->roster;
    reading->current = get_below(&content, roster->count + 1);
    if (content.failed || reading->current < roster->count)
        return !content.failed;
    XRESERVE(roster->entries, roster->capacity, roster->count + 1);
    struct roster_entry *entry = &roster->entries[roster->count++];
    *entry = (struct roster_entry){0};
    add_extent(entry, 0, sizeof(struct recording_header));
    return quota_spend(&reading->quota, 1, 2 * sizeof *entry + entry->extent_capacity * sizeof *entry->extents);
}

static bool take_member(struct roster_entry *entry, struct varint_reader content)
{
    struct recorded_member *member = &entry->member;
    member->pid = (int32_t)get_below(&content, INT32_MAX);
    member->is_tree = get_below(&content, 2);
    member->peaks.rss = bounded(varint_get(&content));
    member->peaks.likely_rss = bounded(varint_get(&content));
    member->peaks.heap = bounded(varint_get(&content));
    get_string(&content, member->program, sizeof member->program);
    entry->is_described = true;
    return !content.failed;
}

static bool take_end(struct roster *roster, struct varint_reader content)
{
    struct snapshot carrier = {0};
    roster->ended = gap_decoder_take_omissions(content, &carrier);
    roster->omissions = carrier.omissions;
    roster->gaps = carrier.gaps;
    return roster->ended;
}

static bool is_the_rosters(uint32_t type)
{
    return type == RECORD_SWITCH || type == RECORD_MEMBER || type == RECORD_RUN_END;
}

/* False if the record makes no sense. */
static bool take_record(struct reading *reading, const struct record *record)
{
    if (reading->roster->ended)
        return false;
    reading->quota.file_bytes = (uint64_t)record->end;
    if (record->type == RECORD_SWITCH)
        return take_switch(reading, record->content);
    if (record->type == RECORD_RUN_END)
        return take_end(reading->roster, record->content);
    struct roster_entry *entry = &reading->roster->entries[reading->current];
    add_extent(entry, record->offset, record->end);
    return record->type != RECORD_MEMBER || take_member(entry, record->content);
}

static bool read_records(struct recording_file *file, struct reading *reading, struct error *error)
{
    for (struct record record = {.end = sizeof(struct recording_header)};;) {
        const int64_t offset = record.end;
        enum read_result result = recording_file_skim(file, offset, &record, error);
        if (result == READ_OK && is_the_rosters(record.type))
            result = recording_file_read(file, offset, &record, error);
        if (result != READ_OK)
            return result == READ_END;
        if (!take_record(reading, &record))
            return recording_file_damaged(file, offset, error);
        file->has_snapshot |= record.type == RECORD_MEMBER;
    }
}

/* A file that was cut off may have members that had only begun. */
static void sort_out(struct roster *roster)
{
    size_t kept = 0;
    for (const struct roster_entry *entry = roster->entries; entry < roster->entries + roster->count; entry++) {
        if (entry->is_described && !entry->member.is_tree)
            roster->entries[kept++] = *entry;
        else if (entry->is_described && !roster->tree.is_described)
            roster->tree = *entry;
        else
            free(entry->extents);
    }
    roster->count = kept;
}

bool roster_read(struct recording_file *file, struct roster **roster, struct error *error)
{
    struct record first;
    *roster = NULL;
    const enum read_result result = recording_file_skim(file, sizeof(struct recording_header), &first, error);
    if (result != READ_OK || first.type != RECORD_SWITCH)
        return result != READ_FAILED;

    *roster = xalloc(1, sizeof **roster);
    (*roster)->users = 1;
    if (!read_records(file, &(struct reading){.roster = *roster}, error))
        return false;
    sort_out(*roster);
    return (*roster)->count > 0 || recording_file_no_snapshot(file, error);
}

struct roster *roster_share(struct roster *roster)
{
    if (roster)
        roster->users++;
    return roster;
}

void roster_release(struct roster *roster)
{
    if (!roster || --roster->users > 0)
        return;
    for (size_t i = 0; i < roster->count; i++)
        free(roster->entries[i].extents);
    free(roster->entries);
    free(roster->tree.extents);
    free(roster);
}

const struct roster_entry *roster_choose(const struct roster *roster, const char *glob)
{
    const struct roster_entry *best = NULL;
    for (const struct roster_entry *entry = roster->entries; entry < roster->entries + roster->count; entry++)
        if ((!glob || member_matches(&entry->member, glob)) &&
            member_outranks(&entry->member, best ? &best->member : NULL))
            best = entry;
    return best;
}

struct text roster_describe(const struct roster *roster)
{
    struct member_names names = {0};
    for (const struct roster_entry *entry = roster->entries; entry < roster->entries + roster->count; entry++)
        member_names_add(&names, &entry->member);
    return member_names_text(&names);
}
