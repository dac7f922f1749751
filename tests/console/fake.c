#include "console/fake.h"

#include "base/clock.h"
#include "base/mem.h"
#include "segment/rss/staleness.h"
#include "snapshot/row_values.h"
#include "source/source_ops.h"

#include <check.h>
#include <stdio.h>
#include <string.h>

struct fake_game game;

struct fake_source {
    struct source source;
    size_t next_past;
};

static bool is_within(const char *path, const char *ancestor)
{
    const size_t length = strlen(ancestor);
    return strncmp(path, ancestor, length) == 0 && (!path[length] || path[length] == '/');
}

static struct fake_tag with_children(const struct fake_tag *tag)
{
    struct fake_tag sum = {.peak = tag->peak};
    for (size_t i = 0; i < game.tag_count; i++) {
        if (is_within(game.tags[i].path, tag->path)) {
            sum.bytes += game.tags[i].bytes;
            sum.blocks += game.tags[i].blocks;
            sum.allocated += game.tags[i].allocated;
        }
    }
    return sum;
}

void fake_set_tag(const char *path, int64_t bytes, int64_t blocks)
{
    struct fake_tag *tag = game.tags;
    while (tag < game.tags + game.tag_count && strcmp(tag->path, path) != 0)
        tag++;
    game.tag_count += tag == game.tags + game.tag_count;
    ck_assert_uint_lt(game.tag_count, COUNT_OF(game.tags));
    snprintf(tag->path, sizeof tag->path, "%s", path);
    tag->bytes = bytes;
    tag->blocks = blocks;
    for (size_t i = 0; i < game.tag_count; i++)
        game.tags[i].peak = larger(game.tags[i].peak, with_children(&game.tags[i]).bytes);
}

void fake_reset(void)
{
    for (size_t i = 0; i < game.ring_count; i++)
        snapshot_free(&game.ring[i]);
    game = (struct fake_game){.started = 1798182000 * SECOND, .asset_count = 3};
    game.time = game.started + 192 * (60 * SECOND);
    fake_set_tag("World", 4 * MIB, 7213);
    fake_set_tag("World/Meshes", 98 * MIB, 2210);
    fake_set_tag("World/Navigation", 40 * MIB, 301019);
    fake_set_tag("Net", 0, 0);
    fake_set_tag("Net/Packets", 60 * MIB, 126000);
    fake_set_tag("Net/Replication", 3 * MIB / 2, 118);
    fake_set_tag("Lua", 41 * MIB, 402871);
    fake_set_tag("Lua", 29 * MIB, 402871);
    fake_set_tag("Untagged", 25 * MIB / 2, 18006);
    fake_set_tag("Config", 300, 2);
}

static struct row *add(struct snapshot *snapshot, enum group_id group, const char *name, enum row_kind kind,
                       int64_t bytes)
{
    struct row *row = snapshot_add_row(snapshot, group, snapshot_text(snapshot, name, strlen(name)), kind);
    row->bytes = row->peak = bytes;
    return row;
}

static int64_t resident(int64_t bytes)
{
    return game.measured_age == UNAVAILABLE ? UNAVAILABLE : bytes;
}

static int64_t add_tags(struct snapshot *snapshot, enum group_id group)
{
    int64_t heap = 0;
    for (size_t i = 0; i < game.tag_count; i++) {
        const struct fake_tag sum = with_children(&game.tags[i]);
        heap += game.tags[i].bytes;
        if (group == GROUP_SUMMARY && strchr(game.tags[i].path, '/'))
            continue;
        struct row *row = add(snapshot, group, game.tags[i].path, ROW_TAG, sum.bytes);
        row->peak = sum.peak;
        row->blocks = sum.blocks;
        row->allocated = sum.allocated ? sum.allocated : UNAVAILABLE;
        if (group == GROUP_DEFAULT)
            row->summary = snapshot_text(snapshot, row->name, strcspn(row->name, "/"));
        for (uint32_t parent = 0; parent < i; parent++)
            if (is_within(game.tags[i].path, game.tags[parent].path))
                row->parent = parent;
    }
    return heap;
}

static void add_rest(struct snapshot *snapshot, enum group_id group, int64_t tracked)
{
    add(snapshot, group, "ProgramSize", ROW_RESIDENT, resident(26 * MIB));
    add(snapshot, group, "MMIO", ROW_RESIDENT, resident(12 * MIB));
    add(snapshot, group, "ThreadStack", ROW_RESIDENT, resident(8 * MIB))->reserved = resident(64 * MIB);
    add(snapshot, group, "Total", ROW_TOTAL, resident(tracked + 48 * MIB));
    add(snapshot, group, "TrackedTotal", ROW_TOTAL, resident(tracked + 46 * MIB));
    add(snapshot, group, "Untracked", ROW_TOTAL, resident(2 * MIB));
}

static void add_platform(struct snapshot *snapshot, int64_t heap)
{
    add(snapshot, GROUP_PLATFORM, "External", ROW_INFO, 512 * MIB);
    add(snapshot, GROUP_PLATFORM, "External/Graphics", ROW_INFO, 512 * MIB)->parent = 0;
    add(snapshot, GROUP_PLATFORM, "OSAvailable", ROW_INFO, resident(3389 * MIB));
    add(snapshot, GROUP_PLATFORM, "FMalloc", ROW_RESIDENT, resident(heap + 78 * MIB));
    add(snapshot, GROUP_PLATFORM, "Terrain", ROW_TAG, resident(40 * MIB + game.terrain))->reserved = 1024 * MIB;
    add(snapshot, GROUP_PLATFORM, "LLMOverhead", ROW_RESIDENT, resident(9 * MIB));
    add_rest(snapshot, GROUP_PLATFORM, heap + 127 * MIB);

    add(snapshot, GROUP_OVERHEAD, "Total", ROW_TOTAL, resident(9 * MIB));
    add(snapshot, GROUP_OVERHEAD, "Map", ROW_RESIDENT, resident(8 * MIB));
    add(snapshot, GROUP_OVERHEAD, "Segment", ROW_RESIDENT, resident(MIB));
    snapshot->losses[snapshot->loss_count++] = (struct loss){"UnknownFrees", 1234};
    snapshot->losses[snapshot->loss_count++] = (struct loss){"MissedFrees", 0};
}

static void add_assets(struct snapshot *snapshot, int64_t heap)
{
    snapshot->groups[GROUP_ASSETS].on = true;
    for (int i = 1; i <= game.asset_count; i++) {
        char name[96];
        snprintf(name, sizeof name, "/Game/Characters/Heroes/Meshes/Skeletal/Variants/SK_Hero_%d", i);
        add(snapshot, GROUP_ASSETS, name, ROW_TAG, i * MIB)->blocks = i;
        heap -= i * MIB;
    }
    add(snapshot, GROUP_ASSETS, "(earlier)", ROW_TAG, heap)->blocks = 1000;
}

/* A sample from the ring has no call sites. */
static bool fill(struct snapshot *snapshot, bool has_sites, struct error *error)
{
    snapshot_reset(snapshot);
    if (game.unreadable)
        return error_set(error, "the segment was cut short");
    snapshot->pid = 4121;
    snapshot->program = "gamesrv";
    snapshot->allocator = "glibc";
    snapshot->state = game.state;
    snapshot->started = game.started;
    snapshot->time = game.time;
    snapshot->measured = value_subtract(game.time, game.measured_age);

    int64_t heap = 0;
    for (enum group_id group = GROUP_DEFAULT; group <= GROUP_SUMMARY; group++) {
        heap = add_tags(snapshot, group);
        add(snapshot, group, "FMallocUnused", ROW_RESIDENT, resident(78 * MIB));
        add(snapshot, group, "Mappings", ROW_RESIDENT, resident(40 * MIB));
        add(snapshot, group, "Heap", ROW_INFO, heap);
        add_rest(snapshot, group, heap + 118 * MIB);
    }
    add_platform(snapshot, heap);
    if (has_sites)
        fake_add_site_usages(snapshot);
    if (game.assets_on)
        add_assets(snapshot, heap);
    for (size_t i = 0; i < game.warning_count; i++)
        snapshot_warn(snapshot, "%s", game.warnings[i]);
    return true;
}

void fake_sample(void)
{
    struct error error;
    ck_assert_uint_lt(game.ring_count, COUNT_OF(game.ring));
    struct snapshot *sample = &game.ring[game.ring_count++];
    ck_assert(fill(sample, false, &error));
    const struct staleness staleness = staleness_of_age(game.measured_age, 0, 0);
    staleness_apply(sample, &staleness);
}

static bool read_now(struct source *source, struct raw_snapshot *raw, struct error *error)
{
    (void)source;
    return fill(&raw->counted, true, error);
}

static enum read_result read_past(struct source *source, struct raw_snapshot *raw, struct error *error)
{
    (void)error;
    struct fake_source *fake = (struct fake_source *)source;
    if (fake->next_past == game.ring_count)
        return READ_END;
    snapshot_copy(&raw->counted, &game.ring[fake->next_past++]);
    return READ_OK;
}

static struct source *duplicate(const struct source *source, struct error *error)
{
    (void)error;
    return fake_open(!source_is_process(source));
}

static void close_source(struct source *source)
{
    mem_free(source);
}

static const struct mark *marks(const struct source *source, size_t *count)
{
    (void)source;
    *count = game.mark_count;
    return game.marks;
}

static bool is_live(struct source *source)
{
    (void)source;
    return game.state == PROCESS_LIVE;
}

static bool apply_control(struct source *source, const struct control *control, struct error *error)
{
    (void)source;
    if (control->kind == CONTROL_TAG_SET) {
        ck_assert_int_eq(control->id, GROUP_ASSETS);
        game.assets_on = control->on;
    } else if (control->kind == CONTROL_STACKS) {
        snprintf(game.stacks_tag, sizeof game.stacks_tag, "%s", control->tag);
    } else if (control->kind != CONTROL_FRAME_SAMPLES) {
        return error_set(error, "this needs a live process, and the target is a recording");
    }
    return true;
}

struct source *fake_open(bool as_recording)
{
    static const struct process_ops process = {.is_live = is_live, .control = apply_control};
    static struct source_ops kinds[2];
    struct source_ops *kind = &kinds[as_recording];
    *kind = (struct source_ops){.noun = "a recording",
                                .duplicate = duplicate,
                                .close = close_source,
                                .read_now = read_now,
                                .read_past = read_past,
                                .marks = marks,
                                .code = fake_code,
                                .process = as_recording ? NULL : &process};
    struct fake_source *fake = mem_new(sizeof *fake);
    fake->source.ops = kind;
    return &fake->source;
}
