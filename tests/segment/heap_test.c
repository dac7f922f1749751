/* What the host counts: tags, summary groups, sets, external memory, losses and the control block. */
#include "builder.h"

#include "base/clock.h"
#include "base/mem.h"

#include <stdio.h>

static struct built *built;

static void set_up(void)
{
    built = built_new(64);
}

static void tear_down(void)
{
    built_free(built);
}

static struct wire_gauge *asset(uint32_t id)
{
    return &((struct wire_name *)built_item(built, WIRE_SET_SECTION + WIRE_SET_ASSETS, id))->heap;
}

START_TEST(a_parent_includes_its_children)
{
    built_heap(built, "World", 4, 1);
    built_heap(built, "World/Meshes/Static", 90, 2);
    built_heap(built, "World/Navigation", 40, 3);
    built_heap(built, "Net", 7, 1);
    const struct snapshot *now = built_now(built, NULL);
    EXPECT_BYTES(now, GROUP_DEFAULT, "World", 134);
    EXPECT_BYTES(now, GROUP_DEFAULT, "World/Meshes", 90);
    EXPECT_BYTES(now, GROUP_DEFAULT, "Untagged", 0);
    EXPECT_BYTES(now, GROUP_DEFAULT, "Heap", 141);
    ck_assert_int_eq(row_of(now, GROUP_DEFAULT, "World")->blocks, 6);
    ck_assert_str_eq(now->program, "gamesrv");
    ck_assert_int_eq(now->pid, BUILT_PID);
}
END_TEST

START_TEST(a_tag_is_a_row_only_where_it_was_used)
{
    built_tag(built, "Registered", 0);
    built_tag(built, "Terrain", WIRE_USE_MAPPING);
    built_tag(built, "Audio", WIRE_USE_HEAP);
    const struct snapshot *now = built_now(built, NULL);
    const char *const absent[] = {"Registered", "Terrain", "(other)", "(earlier)"};
    for (size_t i = 0; i < COUNT_OF(absent); i++) {
        ck_assert_ptr_null(snapshot_find(now, GROUP_DEFAULT, absent[i]));
        ck_assert_ptr_null(snapshot_find(now, GROUP_SUMMARY, absent[i]));
    }
    EXPECT_BYTES(now, GROUP_SUMMARY, "Audio", 0);
    EXPECT_BYTES(now, GROUP_PLATFORM, "Terrain", UNAVAILABLE);
    ck_assert_ptr_null(snapshot_find(now, GROUP_PLATFORM, "Audio"));
    ck_assert_ptr_null(snapshot_find(now, GROUP_PLATFORM, "External"));
}
END_TEST

START_TEST(deltas_add_to_tags_and_sets_but_paused_memory_does_not)
{
    built->header->control.sets = 1 << WIRE_SET_ASSETS;
    const uint32_t hero = built_name(built, WIRE_SET_SECTION + WIRE_SET_ASSETS, "/Game/Hero");
    built_name(built, WIRE_SET_SECTION + WIRE_SET_ASSETS, "/Game/NeverLoaded");
    const uint32_t meshes = built_heap(built, "Meshes", 1000, 10);
    asset(WIRE_ID_OUTSIDE)->total = 1000;
    built_tag_at(built, WIRE_ID_OUTSIDE)->name.heap.bytes = 5000;

    struct wire_thread *first = built_thread(built), *second = built_thread(built);
    built_delta(first, 3, built_account(built, meshes, hero), 300, 3);
    built_delta(first, 4, built_account(built, WIRE_ID_OUTSIDE, hero), 77, 1);
    built_delta(second, 127, built_account(built, meshes, WIRE_ID_OUTSIDE), -200, -2);

    const struct snapshot *now = built_now(built, NULL);
    EXPECT_BYTES(now, GROUP_DEFAULT, "Meshes", 1100);
    EXPECT_BYTES(now, GROUP_DEFAULT, "Heap", 1100);
    ck_assert_int_eq(row_of(now, GROUP_DEFAULT, "Meshes")->blocks, 11);
    EXPECT_BYTES(now, GROUP_ASSETS, "/Game/Hero", 300);
    EXPECT_BYTES(now, GROUP_ASSETS, "(earlier)", 800);
    EXPECT_BYTES(now, GROUP_ASSETS, "Untagged", 0);
    ck_assert_uint_eq(now->groups[GROUP_ASSETS].count, 3);
    ck_assert(!now->groups[GROUP_ASSET_CLASSES].on);
}
END_TEST

START_TEST(a_summary_group_sums_its_tags_own_bytes)
{
    built_heap(built, "World", 5, 1);
    built_heap(built, "World/Meshes", 20, 1);
    const uint32_t sound = built_name(built, WIRE_SUMMARIES, "Sound");
    built_tag_at(built, built_heap(built, "World/Ambience", 300, 1))->summary = sound;
    built_tag_at(built, built_heap(built, "Mixer", 4000, 1))->summary = sound;
    ((struct wire_name *)built_item(built, WIRE_SUMMARIES, sound))->heap.peak = 9000;

    const struct snapshot *now = built_now(built, NULL);
    EXPECT_BYTES(now, GROUP_SUMMARY, "World", 25);
    EXPECT_BYTES(now, GROUP_SUMMARY, "Sound", 4300);
    ck_assert_int_eq(row_of(now, GROUP_SUMMARY, "World")->peak, 25);
    ck_assert_int_eq(row_of(now, GROUP_SUMMARY, "Sound")->peak, 9000);
    ck_assert_ptr_null(snapshot_find(now, GROUP_SUMMARY, "Mixer"));
    ck_assert_str_eq(row_of(now, GROUP_DEFAULT, "World/Ambience")->summary, "Sound");
}
END_TEST

START_TEST(a_peak_never_falls)
{
    const uint32_t tag = built_heap(built, "Net", 100, 1);
    built_tag_at(built, tag)->name.heap.peak = 120;
    ck_assert_int_eq(row_of(built_now(built, NULL), GROUP_DEFAULT, "Net")->peak, 120);
    struct wire_thread *thread = built_thread(built);
    built_delta(thread, 0, built_account(built, tag, 0), 50, 1);
    ck_assert_int_eq(row_of(built_now(built, NULL), GROUP_DEFAULT, "Net")->peak, 150);
    thread->deltas[0] = 0;
    ck_assert_int_eq(row_of(built_now(built, NULL), GROUP_DEFAULT, "Net")->peak, 150);
    ck_assert_int_eq(row_of(&built->snapshot, GROUP_DEFAULT, "Heap")->peak, 150);
}
END_TEST

START_TEST(external_memory_is_in_no_sum)
{
    built_tag_at(built, built_tag(built, "Graphics/Textures", WIRE_USE_EXTERNAL))->external =
        (struct wire_gauge){.bytes = 64 * MIB, .blocks = 2, .peak = 80 * MIB};
    built_tag_at(built, WIRE_ID_UNTAGGED)->external.bytes = MIB;
    const struct snapshot *now = built_now(built, NULL);
    EXPECT_BYTES(now, GROUP_PLATFORM, "External", 65 * MIB);
    EXPECT_BYTES(now, GROUP_PLATFORM, "External/Untagged", MIB);
    const struct row *graphics = row_of(now, GROUP_PLATFORM, "External/Graphics");
    ck_assert(graphics->kind == ROW_INFO && graphics->blocks == 2 && graphics->peak == 80 * MIB);
    EXPECT_BYTES(now, GROUP_DEFAULT, "Heap", 0);
}
END_TEST

/* The names come from a snapshot, so a new built-in row that lacks its suffix rule fails here. */
START_TEST(a_tag_named_like_any_built_in_row_gets_a_suffix)
{
    const enum group_id group = _i == 0 ? GROUP_DEFAULT : GROUP_PLATFORM;
    const uint32_t use = _i == 0 ? WIRE_USE_HEAP : WIRE_USE_MAPPING;
    built_tag_at(built, WIRE_ID_OTHER)->uses = use | WIRE_USE_EXTERNAL;
    struct snapshot before = {0};
    snapshot_copy(&before, built_now(built, NULL));

    for (size_t i = 0; i < before.groups[group].count; i++) {
        const struct row *row = &before.groups[group].rows[i];
        char suffixed[64];
        if (row->parent != NO_PARENT || strcmp(row->name, "FMalloc") == 0)
            continue;
        built_tag(built, row->name, use);
        snprintf(suffixed, sizeof suffixed, "%s (tag)", row->name);
        ck_assert_int_eq(row_of(built_now(built, NULL), group, suffixed)->kind, ROW_TAG);
    }
    snapshot_free(&before);
}
END_TEST

START_TEST(names_stay_unique_and_safe)
{
    built->header->control.sets = 1 << WIRE_SET_ASSETS;
    built_heap(built, "Total/Child", 1, 1);
    built_heap(built, "Total (tag)", 2, 1);
    built_heap(built, "Net/Total", 3, 1);
    built_heap(built, "Swap", 4, 1);
    built_heap(built, "\033[2J\xff", 5, 1);
    asset(built_name(built, WIRE_SET_SECTION + WIRE_SET_ASSETS, "(earlier)"))->total = 15;
    const struct snapshot *now = built_now(built, NULL);
    EXPECT_BYTES(now, GROUP_DEFAULT, "Total (tag)/Child", 1);
    EXPECT_BYTES(now, GROUP_DEFAULT, "Total (tag) (tag)", 2);
    EXPECT_BYTES(now, GROUP_SUMMARY, "Total (tag)", 1);
    EXPECT_BYTES(now, GROUP_DEFAULT, "Net/Total", 3);
    EXPECT_BYTES(now, GROUP_DEFAULT, "Swap", 4);
    EXPECT_BYTES(now, GROUP_DEFAULT, "\\x1b[2J\\xff", 5);
    EXPECT_BYTES(now, GROUP_ASSETS, "(earlier) (tag)", 15);
}
END_TEST

/* Moves a delta of 500 bytes to its gauge after the reader has copied the delta. */
static void flush_once(struct built *host, uint64_t offset)
{
    if (offset != host->header->sections[WIRE_TAGS].offset)
        return;
    struct wire_thread *thread = built_item(host, WIRE_THREADS, 0);
    built_heap(host, "Net", 500, 1);
    thread->deltas[0] = 0;
    thread->epoch += 2;
    host->before_read = NULL;
}

START_TEST(a_delta_that_moves_during_the_copy_counts_once)
{
    built_delta(built_thread(built), 0, built_account(built, built_heap(built, "Net", 0, 0), 0), 500, 1);
    built->before_read = flush_once;
    EXPECT_BYTES(built_now(built, ""), GROUP_DEFAULT, "Net", 500);
    ck_assert(!built->before_read);
}
END_TEST

static void add_a_tag_at_each_read(struct built *host, uint64_t offset)
{
    char name[16];
    const uint32_t accounts = host->header->sections[WIRE_ACCOUNTS].count;
    if (accounts == 16 || offset < offsetof(struct wire_header, sections))
        return;
    snprintf(name, sizeof name, "Late%u", accounts);
    struct wire_thread *thread = built_item(host, WIRE_THREADS, 0);
    built_delta(thread, accounts, built_account(host, built_heap(host, name, 0, 0), 0), 1, 1);
}

START_TEST(names_that_appear_between_reads_resolve)
{
    built_thread(built);
    built->before_read = add_a_tag_at_each_read;
    built_now(built, "");
    EXPECT_BYTES(built_now(built, ""), GROUP_DEFAULT, "Heap", 15);
}
END_TEST

START_TEST(an_epoch_that_stays_odd_is_accepted_and_nothing_is_negative)
{
    struct wire_thread *thread = built_thread(built);
    thread->epoch = 7;
    built_delta(thread, 0, built_account(built, built_heap(built, "Net", 10, 1), 0), -500, -3);
    EXPECT_BYTES(built_now(built, ""), GROUP_DEFAULT, "Net", 0);
    ck_assert_int_eq(row_of(built_now(built, NULL), GROUP_DEFAULT, "Net")->blocks, 0);
}
END_TEST

START_TEST(absurd_values_are_cut_with_a_warning)
{
    built_heap(built, "A", INT64_MAX, INT64_MAX);
    built_heap(built, "B", INT64_MAX, 1);
    const struct snapshot *now = built_now(built, NULL);
    EXPECT_BYTES(now, GROUP_DEFAULT, "Heap", INT64_C(1) << 50);
    ck_assert(warns(now, "1 PiB"));
}
END_TEST

static void refuse_to_read_assets(struct built *host, uint64_t offset)
{
    ck_assert_uint_ne(offset, host->header->sections[WIRE_SET_SECTION + WIRE_SET_ASSETS].offset);
}

START_TEST(a_full_set_is_read_only_once_it_is_switched_on)
{
    struct error error;
    built_free(built);
    built = built_new(WIRE_ID_FIRST + WIRE_MAX_SET_NAMES);
    for (int i = 1; i <= WIRE_MAX_SET_NAMES; i++) {
        char name[32];
        snprintf(name, sizeof name, "/Game/%d", i);
        asset(built_name(built, WIRE_SET_SECTION + WIRE_SET_ASSETS, name))->total = i;
    }
    built->before_read = refuse_to_read_assets;
    ck_assert(!built_now(built, "")->groups[GROUP_ASSETS].on);

    built->before_read = NULL;
    ck_assert(segment_reader_switch_set(built->reader, GROUP_ASSET_CLASSES, true, &error));
    ck_assert(segment_reader_switch_set(built->reader, GROUP_ASSETS, true, &error));
    ck_assert_uint_eq(built->header->control.sets, 3);
    ck_assert_uint_eq(built_now(built, "")->groups[GROUP_ASSETS].count, 1 + WIRE_MAX_SET_NAMES);
    EXPECT_BYTES(&built->snapshot, GROUP_ASSETS, "/Game/100000", 100000);

    ck_assert(segment_reader_switch_set(built->reader, GROUP_ASSETS, false, &error));
    ck_assert_uint_eq(built_now(built, "")->groups[GROUP_ASSETS].count, 0);
    ck_assert(built->snapshot.groups[GROUP_ASSET_CLASSES].on);
}
END_TEST

START_TEST(the_frame_lease_is_one_that_the_host_honours)
{
    struct error error;
    built_now(built, "");
    const int64_t before = clock_now();
    ck_assert(segment_reader_request_frames(built->reader, &error));
    ck_assert_int_gt(built->header->control.sample_frames_until, before + SECOND);
    ck_assert_int_lt(built->header->control.sample_frames_until, clock_now() + WIRE_MAX_LEASE);

    built->read_only = true;
    ck_assert(!segment_reader_switch_set(built->reader, GROUP_ASSETS, true, &error));
    EXPECT_TEXT(error.text, "cannot be written");
}
END_TEST

START_TEST(every_loss_and_blind_spot_warns_even_an_unknown_one)
{
    const size_t quiet = built_now(built, NULL)->warning_count;
    ck_assert_uint_eq(built->snapshot.loss_count, WIRE_LOSS_COUNT);
    built->header->losses[_i] = 7;
    ck_assert_uint_eq(built_now(built, NULL)->warning_count, quiet + 1);
    ck_assert(warns(&built->snapshot, _i < WIRE_LOSS_COUNT ? "7 " : "upgrade llmtop"));

    built->header->losses[_i] = 0;
    built->header->blind_spots = 1U << _i;
    ck_assert_uint_eq(built_now(built, NULL)->warning_count, quiet + 1);
}
END_TEST

START_TEST(a_process_that_never_said_it_ended_is_dead)
{
    ck_assert_int_eq(built_now(built, NULL)->state, PROCESS_DEAD);
    built->header->state = WIRE_EXITING;
    built->header->ended = 5 * SECOND;
    ck_assert_int_eq(built_now(built, NULL)->state, PROCESS_EXITED);
    ck_assert_int_eq(built->snapshot.time, BUILT_AT_WALL + 5 * SECOND);
    ck_assert_int_eq(built_now(built, "")->state, PROCESS_LIVE);
}
END_TEST

static uint32_t load_asset(const char *name, int64_t bytes)
{
    const uint32_t id = built_name(built, WIRE_SET_SECTION + WIRE_SET_ASSETS, name);
    asset(id)->total = bytes;
    return id;
}

static struct group assets_now(void)
{
    return built_now(built, NULL)->groups[GROUP_ASSETS];
}

START_TEST(the_version_of_a_set_tells_how_its_rows_have_changed)
{
    built->header->control.sets = 1 << WIRE_SET_ASSETS;
    const uint32_t late = load_asset("Late", 0), hero = load_asset("Hero", 10);
    const struct group first = assets_now();
    ck_assert_uint_ne(first.rows_version, 0);
    asset(hero)->total = 20;
    ck_assert_uint_eq(assets_now().rows_version, first.rows_version);

    load_asset("Villain", 30);
    const struct group appended = assets_now();
    ck_assert(appended.rows_version != first.rows_version && appended.appended_to == first.rows_version);

    asset(late)->total = 40;
    const struct group inserted = assets_now();
    ck_assert(inserted.rows_version != appended.rows_version && inserted.appended_to == 0);
    ck_assert_str_eq(inserted.rows[1].name, "Late");
}
END_TEST

START_TEST(a_copy_keeps_the_names_of_a_set_after_its_reader_has_gone)
{
    built->header->control.sets = 1 << WIRE_SET_ASSETS;
    load_asset("Hero", 10);
    struct snapshot copy = {0};
    ck_assert(snapshot_copy(&copy, built_now(built, NULL)));
    tear_down();
    set_up();
    built->header->control.sets = 1 << WIRE_SET_ASSETS;
    load_asset("Zero", 20);
    built_now(built, NULL);
    EXPECT_BYTES(&copy, GROUP_ASSETS, "Hero", 10);
    snapshot_free(&copy);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("heap");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, a_parent_includes_its_children);
    tcase_add_test(tests, a_tag_is_a_row_only_where_it_was_used);
    tcase_add_test(tests, deltas_add_to_tags_and_sets_but_paused_memory_does_not);
    tcase_add_test(tests, a_summary_group_sums_its_tags_own_bytes);
    tcase_add_test(tests, a_peak_never_falls);
    tcase_add_test(tests, external_memory_is_in_no_sum);
    tcase_add_loop_test(tests, a_tag_named_like_any_built_in_row_gets_a_suffix, 0, 2);
    tcase_add_test(tests, names_stay_unique_and_safe);
    tcase_add_test(tests, a_delta_that_moves_during_the_copy_counts_once);
    tcase_add_test(tests, names_that_appear_between_reads_resolve);
    tcase_add_test(tests, an_epoch_that_stays_odd_is_accepted_and_nothing_is_negative);
    tcase_add_test(tests, absurd_values_are_cut_with_a_warning);
    tcase_add_test(tests, a_full_set_is_read_only_once_it_is_switched_on);
    tcase_add_test(tests, the_frame_lease_is_one_that_the_host_honours);
    tcase_add_loop_test(tests, every_loss_and_blind_spot_warns_even_an_unknown_one, 0, WIRE_LOSS_COUNT + 1);
    tcase_add_test(tests, a_process_that_never_said_it_ended_is_dead);
    Suite *suite = suite_create("segment");
    tcase_add_test(tests, the_version_of_a_set_tells_how_its_rows_have_changed);
    tcase_add_test(tests, a_copy_keeps_the_names_of_a_set_after_its_reader_has_gone);
    suite_add_tcase(suite, tests);
    return suite;
}
