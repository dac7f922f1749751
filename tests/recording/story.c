#include "recording/story.h"

#include "target/target.h"

static const struct mark story_mark = {STORY_START + 2 * SECOND, "level loaded"};
static struct error error;

struct recorder *open_recorder(const char *path)
{
    struct recorder *recorder = recorder_open(path, &error);
    assert_ok(recorder, error);
    return recorder;
}

struct source *open_source(const char *path)
{
    struct source *source = target_open(path, &error);
    assert_ok(source, error);
    return source;
}

void record_story(const char *path, size_t ends[STORY_LENGTH])
{
    struct snapshot snapshot = {0};
    struct recorder *recorder = open_recorder(path);
    for (int i = 0; i < STORY_LENGTH; i++) {
        story_snapshot(&snapshot, i);
        assert_ok(i != 1 || recorder_add_mark(recorder, &story_mark, &error), error);
        assert_ok(recorder_add_snapshot(recorder, &snapshot, &story_code, &error), error);
        read_file(path, ends ? &ends[i] : NULL);
    }
    assert_ok(recorder_close(recorder, true, &error), error);
    snapshot_free(&snapshot);
}

static bool same_row(const struct row *a, const struct row *b)
{
    return same_text(a->name, b->name) && same_text(a->summary, b->summary) && a->bytes == b->bytes &&
           a->peak == b->peak && a->blocks == b->blocks && a->reserved == b->reserved && a->parent == b->parent &&
           a->kind == b->kind && a->estimate == b->estimate && a->allocated == b->allocated && a->error == b->error &&
           a->allocations == b->allocations && a->resident == b->resident && a->peak_bound == b->peak_bound;
}

void assert_same_snapshot(const struct snapshot *got, const struct snapshot *written)
{
    ck_assert(got->pid == written->pid && got->state == written->state && got->started == written->started);
    ck_assert(same_text(got->program, written->program) && same_text(got->allocator, written->allocator));
    ck_assert(got->time == written->time && got->measured == written->measured && got->frames == written->frames);
    ck_assert(got->ends_frame == written->ends_frame && got->has_allocations == written->has_allocations);
    ck_assert(got->has_resident == written->has_resident && got->resident_error == written->resident_error);
    ck_assert(same_text(got->stacks_tag, written->stacks_tag));
    assert_same_charges(got, written);
    ck_assert(got->loss_count == written->loss_count && got->warning_count == written->warning_count);
    for (size_t i = 0; i < got->loss_count; i++)
        ck_assert(same_text(got->losses[i].name, written->losses[i].name) &&
                  got->losses[i].count == written->losses[i].count);
    for (size_t i = 0; i < got->warning_count; i++)
        ck_assert_str_eq(got->warnings[i], written->warnings[i]);
    for (enum group_id id = 0; id < GROUP_COUNT; id++) {
        if (group_heap_set(id) == GROUP_FUNCTIONS) /* derived on opening */
            continue;
        ck_assert(got->groups[id].on == written->groups[id].on && got->groups[id].count == written->groups[id].count);
        for (size_t i = 0; i < got->groups[id].count; i++)
            if (!same_row(&got->groups[id].rows[i], &written->groups[id].rows[i]))
                ck_abort_msg("row '%s' differs", written->groups[id].rows[i].name);
    }
}

void read_snapshot(struct source *source, struct snapshot *snapshot, bool last)
{
    ck_assert_int_eq(source_next_past(source, snapshot, &error), last ? READ_END : READ_OK);
    assert_ok(!last || source_now(source, snapshot, &error), error);
}

void assert_story_and_close(struct source *source)
{
    struct snapshot written = {0}, got = {0};
    for (int i = 0; i < STORY_LENGTH; i++) {
        story_snapshot(&written, i);
        read_snapshot(source, &got, i == STORY_LENGTH - 1);
        assert_same_snapshot(&got, &written);
    }
    size_t count;
    const struct mark *marks = source_marks(source, &count);
    ck_assert(count == 1 && marks[0].time == story_mark.time && same_text(marks[0].name, story_mark.name));
    snapshot_free(&written);
    snapshot_free(&got);
    source_close(source);
}
