/* Stack tables and site usages in recordings, read without what source/ derives from them. */
#include "recording/read/recording_source.h"
#include "recording/write/recorder.h"
#include "snapshot/stack_builder.h"
#include "support/snapshots.h"

#include <fcntl.h>

static struct snapshot written;
static struct raw_snapshot got;
static struct stack_builder tables;
static struct recorder *recorder;
static struct source *source;
static struct error error;

static void set_up(void)
{
    ck_assert(stack_builder_begin(&tables, STORY_START));
    recorder = recorder_open("a.llm", &error);
    assert_ok(recorder, error);
}

static void record(void)
{
    const struct named_code named = {.code = &tables.code, .name = stored_name, .context = &tables.code};
    assert_ok(recorder_add_snapshot(recorder, &written, &named, &error), error);
}

static void open_file(const char *path)
{
    assert_ok(recorder_close(recorder, true, &error), error);
    source = recording_ops.open(open(path, O_RDONLY), path, &(struct source_options){0}, &error);
    assert_ok(source, error);
}

static const struct stack_table *read_snapshot(bool last)
{
    assert_ok(last ? recording_ops.read_now(source, &got, &error)
                   : recording_ops.read_past(source, &got, &error) == READ_OK,
              error);
    return recording_ops.code(source);
}

/* They must be the first items of `code`. */
static void assert_has_tables(const struct stack_table *code, const struct stack_table *expected)
{
    bool same = code->module_count >= expected->module_count && code->site_count >= expected->site_count &&
                code->frame_count >= expected->frame_count && code->stack_count >= expected->stack_count;
    for (size_t i = 0; same && i < expected->module_count; i++) {
        const struct code_module *a = &code->modules[i], *b = &expected->modules[i];
        same = same_text(a->path, b->path) && same_text(a->name, b->name) && same_text(a->build_id, b->build_id);
    }
    for (size_t i = 0; same && i < expected->site_count; i++) {
        const struct code_site *a = &code->sites[i], *b = &expected->sites[i];
        same = a->module == b->module && a->offset == b->offset && a->stored.line == b->stored.line &&
               same_text(a->stored.function, b->stored.function) && same_text(a->stored.file, b->stored.file);
    }
    for (size_t i = 0; same && i < expected->frame_count; i++)
        same = code->frames[i] == expected->frames[i];
    for (size_t i = 0; same && i < expected->stack_count; i++) {
        const struct code_stack *a = &code->stacks[i], *b = &expected->stacks[i];
        same = a->first == b->first && a->depth == b->depth && a->cut == b->cut;
    }
    ck_assert_msg(same, "the code tables differ");
}

START_TEST(a_version_1_file_names_its_code)
{
    open_file(fixture("version1.llm"));
    assert_has_tables(read_snapshot(true), story_code.code);
    ck_assert_int_eq(recording_ops.code(source)->started, got.counted.started);
}
END_TEST

static uint32_t below(uint64_t *seed, size_t limit)
{
    return (uint32_t)(next_random(seed) % limit);
}

static const char *random_name(uint64_t *seed)
{
    return below(seed, 3) ? safe(awkward_names[below(seed, 18)]) : NULL;
}

/* Now and then the process calls exec, with a clock that may have been set back. */
static void grow_tables(uint64_t *seed)
{
    const struct stack_table *code = &tables.code;
    if (below(seed, 8) == 0) {
        const int64_t started = code->started + (below(seed, 2) ? SECOND : -SECOND);
        stack_builder_free(&tables);
        ck_assert(stack_builder_begin(&tables, started));
    }
    for (uint32_t left = below(seed, 3); left > 0; left--) {
        const char *path = format("/lib%u/%s", below(seed, 2), safe(awkward_names[below(seed, 4)]));
        ck_assert(stack_builder_add_module(&tables, path, below(seed, 2) ? "00ff" : ""));
        const struct code_site site = {.module = below(seed, code->module_count),
                                       .offset = next_random(seed),
                                       .stored = {random_name(seed), random_name(seed), below(seed, UINT32_MAX)}};
        ck_assert(stack_builder_add_site(&tables, &site) &&
                  stack_builder_add_frame(&tables, below(seed, code->site_count)));
        const uint32_t first = below(seed, code->frame_count);
        ck_assert(
            stack_builder_add_stack(&tables, &(struct code_stack){first, code->frame_count - first, below(seed, 2)}));
    }
}

static void random_snapshot(uint64_t *seed)
{
    grow_tables(seed);
    begin_snapshot(&written, STORY_START);
    for (int i = 0; i < 6; i++)
        add_row(&written, i % 2 ? GROUP_DEFAULT : GROUP_PLATFORM, format("Tag%d", i), i);
    for (uint32_t left = 1 + below(seed, 20); left > 0; left--) {
        struct site_usage usage = {.row = below(seed, 3),
                                   .site = below(seed, tables.code.site_count),
                                   .stack = below(seed, tables.code.stack_count),
                                   .kind = below(seed, 3),
                                   .thread = random_name(seed),
                                   .bytes = below(seed, 3) * MIB,
                                   .blocks = below(seed, 2),
                                   .reserved = below(seed, 2) * MIB * MIB,
                                   .allocated = (int64_t)below(seed, 2) << 60,
                                   .variance = below(seed, 2)};
        if (usage.kind == USAGE_MAPPING && below(seed, 2))
            usage.bytes = UNAVAILABLE;
        snapshot_add_site_usage(&written, &usage);
    }
}

START_TEST(usages_and_their_code_survive_through_every_exec)
{
    enum { SNAPSHOTS = 60 };
    uint64_t seed = _i;
    for (int i = 0; i < SNAPSHOTS; i++) {
        random_snapshot(&seed);
        record();
    }
    open_file("a.llm");

    seed = _i;
    stack_builder_free(&tables);
    ck_assert(stack_builder_begin(&tables, STORY_START));
    for (int i = 0; i < SNAPSHOTS; i++) {
        random_snapshot(&seed);
        assert_has_tables(read_snapshot(i == SNAPSHOTS - 1), &tables.code);
        assert_same_charges(&got.counted, &written);
    }
}
END_TEST

START_TEST(a_snapshot_from_the_ring_has_no_usages_and_the_next_has_them_again)
{
    for (int i = 0; i < 3; i++) {
        begin_snapshot(&written, STORY_START + i);
        add_row(&written, GROUP_DEFAULT, "Net", 5);
        if (i != 1)
            snapshot_add_site_usage(&written, &(struct site_usage){.bytes = 5});
        record();
    }
    open_file("a.llm");
    for (int i = 0; i < 3; i++) {
        read_snapshot(i == 2);
        ck_assert_uint_eq(got.counted.site_usage_count, i != 1);
    }
    assert_same_charges(&got.counted, &written);
}
END_TEST

START_TEST(the_sets_of_functions_are_not_stored)
{
    begin_snapshot(&written, STORY_START);
    add_row(&written, GROUP_MODULES, "gamesrv", 5);
    add_row(&written, GROUP_FUNCTIONS, "zmalloc", 5);
    add_row(&written, GROUP_PLATFORM_FUNCTIONS, "zmalloc", 5);
    record();
    open_file("a.llm");
    read_snapshot(true);
    ck_assert_int_eq(snapshot_bytes(&got.counted, GROUP_MODULES, "gamesrv"), 5);
    ck_assert(!got.counted.groups[GROUP_FUNCTIONS].on && !got.counted.groups[GROUP_PLATFORM_FUNCTIONS].on);
}
END_TEST

START_TEST(only_the_usages_that_change_take_room)
{
    enum { SNAPSHOTS = 1000, SITES = 2000 };
    begin_snapshot(&written, STORY_START);
    add_row(&written, GROUP_DEFAULT, "Untagged", MIB);
    for (uint32_t site = 1; site <= SITES; site++) {
        stack_builder_add_site(&tables, &(struct code_site){.offset = site, .stored = {"parse", "parser.c", site}});
        snapshot_add_site_usage(&written,
                                &(struct site_usage){.site = site, .thread = "main", .bytes = MIB, .blocks = 9});
    }
    for (int i = 0; i < SNAPSHOTS; i++) {
        written.site_usages[i].bytes += 1000;
        record();
    }
    size_t size;
    read_file("a.llm", &size);
    ck_assert_uint_lt(size, 32 * SITES + 80 * SNAPSHOTS);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("code");
    Suite *suite = suite_in_folders("recording", tests);
    tcase_add_checked_fixture(tests, set_up, NULL);
    tcase_add_test(tests, a_version_1_file_names_its_code);
    tcase_add_loop_test(tests, usages_and_their_code_survive_through_every_exec, 0, 10);
    tcase_add_test(tests, a_snapshot_from_the_ring_has_no_usages_and_the_next_has_them_again);
    tcase_add_test(tests, the_sets_of_functions_are_not_stored);
    tcase_add_test(tests, only_the_usages_that_change_take_room);
    return suite;
}
