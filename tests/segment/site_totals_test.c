/* Site usages, stack tables and the automatic tag sets, from built segments. built_now also checks that the usages add
 * up to their tags, and the sets to the heap. */
#include "builder.h"

#include "base/mem.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define THREADS_AND_SIZES (1U << WIRE_SET_THREADS | 1U << WIRE_SET_SIZES)
#define ANONYMOUS " 00000000 00:00 0 "

static struct built *built;
static uint32_t in_game, in_zlib; /* sites */
static struct error error;

static void build(uint32_t names)
{
    built = built_new(names);
    in_game = built_site(built, built_module(built, "/srv/game", 0x0a), 0x1234);
    in_zlib = built_site(built, built_module(built, "/lib/libz.so.1", 0), 0x99);
}

static void set_up(void)
{
    build(64);
}

static void tear_down(void)
{
    built_free(built);
}

static void expect_row(enum group_id group, const char *name, int64_t bytes, int64_t blocks)
{
    EXPECT_BYTES(&built->snapshot, group, name, bytes);
    ck_assert_int_eq(row_of(&built->snapshot, group, name)->blocks, blocks);
}

static uint32_t add_mapping(const char *tag, uint32_t site, uint64_t start, uint64_t size)
{
    const struct wire_key key = {
        .tag = built_tag(built, tag, WIRE_USE_MAPPING), .kind = WIRE_ACCOUNT_MAPPING, .site = site, .size_class = 22};
    const uint32_t account = built_counted_account(built, key, 0, 0);
    built_mapping(built, start, start + size, account);
    return account;
}

START_TEST(the_code_tables_grow_with_the_segment)
{
    built_now(built, NULL);
    ((struct wire_stack *)built_item(built, WIRE_STACKS, built_stack(built, in_zlib, in_game)))->flags =
        WIRE_STACK_IS_CUT;
    built_module(built, "/tmp/\033[2J.so", 0);
    built_now(built, NULL);
    const struct stack_table *code = segment_reader_stacks(built->reader);
    ck_assert(code->started == BUILT_AT_WALL && code->module_count == 4 && code->site_count == 3);
    ck_assert_str_eq(code->modules[1].path, "/srv/game");
    ck_assert_str_eq(code->modules[1].build_id, "0a");
    ck_assert_str_eq(code->modules[3].name, "\\x1b[2J.so");
    ck_assert(code->sites[in_game].module == 1 && code->sites[in_game].offset == 0x1234);
    const struct code_stack *stack = &code->stacks[1];
    ck_assert(stack->depth == 2 && stack->cut && code->frames[stack->first] == in_zlib);
}
END_TEST

START_TEST(a_module_is_a_file_however_often_it_is_loaded)
{
    const uint32_t modules[] = {2,
                                built_module(built, "/lib/libz.so.1", 0),
                                built_module(built, "/opt/libz.so.1", 0),
                                built_module(built, "/srv/game", 0x0b),
                                built_module(built, "/(unknown)", 0),
                                0,
                                0};
    for (size_t i = 0; i < COUNT_OF(modules); i++)
        built_counted_account(built, (struct wire_key){.site = built_site(built, modules[i], i)}, 1 << i, 1);
    ck_assert_uint_eq(built_now(built, NULL)->groups[GROUP_MODULES].count, 5);
    expect_row(GROUP_MODULES, "libz.so.1", 1 + 2, 2);
    expect_row(GROUP_MODULES, "libz.so.1 (4)", 4, 1);
    expect_row(GROUP_MODULES, "game (5)", 8, 1);
    expect_row(GROUP_MODULES, "(unknown) (6)", 16, 1);
    expect_row(GROUP_MODULES, "(unknown)", 32 + 64, 2);
}
END_TEST

START_TEST(a_site_usage_is_counters_and_deltas_over_all_assets_and_sizes)
{
    struct wire_key key = {.tag = built_tag(built, "World/Meshes", WIRE_USE_HEAP), .site = in_zlib, .size_class = 5};
    const uint32_t first = built_counted_account(built, key, 1000, 40);
    key.names[WIRE_SET_ASSETS] = built_name(built, WIRE_SET_SECTION + WIRE_SET_ASSETS, "Hero");
    key.size_class = 6;
    const uint32_t second = built_counted_account(built, key, -120, -2);
    built_delta(built_thread(built), 1, first, -25, -1);
    built_delta(built_thread(built), 9, second, 180, 3);
    built_counted_account(built, (struct wire_key){.tag = WIRE_ID_OUTSIDE, .site = in_game}, 77, 1);
    built_counted_account(built, (struct wire_key){.kind = WIRE_ACCOUNT_EXTERNAL, .site = in_game}, 88, 1);
    built_counted_account(built, (struct wire_key){.kind = 99, .site = 12345}, 99, 1); /* of a later release */

    const struct snapshot *now = built_now(built, NULL);
    ck_assert_uint_eq(now->site_usage_count, 1);
    const struct site_usage *usage = now->site_usages;
    ck_assert(usage->bytes == 1035 && usage->blocks == 40 && usage->site == in_zlib && !usage->thread);
    ck_assert_str_eq(now->groups[GROUP_DEFAULT].rows[usage->row].name, "World/Meshes");
    ck_assert(!now->groups[GROUP_THREADS].on && !now->groups[GROUP_SIZES].on && !now->groups[GROUP_FUNCTIONS].on);
}
END_TEST

START_TEST(threads_and_sizes_have_readable_rows_and_an_earlier_one)
{
    static const char *const names[] = {
        [0] = "(earlier)", [4] = "0-16",     [5] = "17-32",  [6] = "33-64",  [10] = "513-1K",
        [11] = "1K-2K",    [20] = "512K-1M", [31] = "1G-2G", [64] = "8E-16E"};
    const uint32_t threads[] = {built_name(built, WIRE_THREAD_NAMES, "audio"),
                                built_name(built, WIRE_THREAD_NAMES, "(earlier)")};
    built->header->control.sets = THREADS_AND_SIZES;
    for (uint32_t size_class = 0; size_class < COUNT_OF(names); size_class++) {
        const struct wire_key key = {.thread = size_class ? threads[size_class > 20] : WIRE_ID_OUTSIDE,
                                     .size_class = size_class};
        if (names[size_class])
            built_counted_account(built, key, 100 + size_class, 1);
    }
    built_now(built, NULL);
    for (uint32_t size_class = 0; size_class < COUNT_OF(names); size_class++)
        if (names[size_class])
            expect_row(GROUP_SIZES, names[size_class], 100 + size_class, 1);
    expect_row(GROUP_THREADS, "(earlier)", 100, 1);
    expect_row(GROUP_THREADS, "audio", 656, 6);
    expect_row(GROUP_THREADS, "(earlier) (tag)", 295, 2);
}
END_TEST

START_TEST(estimates_give_the_bytes_ever_allocated_and_are_in_no_sum)
{
    struct wire_key key = {.tag = built_tag(built, "Net/Recv", WIRE_USE_HEAP), .site = in_game};
    built_counted_account(built, key, 500, 5);
    key.stack = built_stack(built, in_game, in_zlib);
    built_account_at(built, built_counted_account(built, key, 30, 1))->allocated = 70;
    key.kind = WIRE_ACCOUNT_ESTIMATE;
    struct wire_account *estimate = built_account_at(built, built_counted_account(built, key, 9000, 90));
    estimate->allocated = INT64_C(1) << 55;
    estimate->variance = 12;

    const struct snapshot *now = built_now(built, NULL);
    const struct row *rows[] = {row_of(now, GROUP_DEFAULT, "Net/Recv"), row_of(now, GROUP_DEFAULT, "Net"),
                                row_of(now, GROUP_DEFAULT, "Heap"), row_of(now, GROUP_SUMMARY, "Net"),
                                row_of(now, GROUP_MODULES, "game")};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        ck_assert(rows[i]->bytes == 530 && rows[i]->allocated == (INT64_C(1) << 55) + 70);
    ck_assert_int_eq(row_of(now, GROUP_DEFAULT, "Untagged")->allocated, 0);
    ck_assert_int_eq(row_of(now, GROUP_DEFAULT, "Total")->allocated, UNAVAILABLE);
    ck_assert(now->site_usages[2].kind == USAGE_ESTIMATE && now->site_usages[2].bytes == 9000 &&
              now->site_usages[2].variance == 12);
}
END_TEST

START_TEST(a_row_keeps_the_highest_value_seen)
{
    const uint32_t account = built_counted_account(built, (struct wire_key){.site = in_zlib}, 5000, 1);
    built_now(built, NULL);
    built_delta(built_thread(built), 0, account, -5000, -1);
    ck_assert_int_eq(row_of(built_now(built, NULL), GROUP_MODULES, "libz.so.1")->peak, 5000);
    expect_row(GROUP_MODULES, "libz.so.1", 0, 0);
}
END_TEST

/* The host moves on between the copy of the tags and that of the accounts. */
START_TEST(a_skew_goes_to_the_account_that_moved)
{
    static const int64_t skews[] = {100, -100, 8 * MIB, -8 * MIB};
    built_counted_account(built, (struct wire_key){.site = in_game}, 500 * MIB, 1);
    const uint32_t busy = built_counted_account(built, (struct wire_key){.site = in_zlib}, 8 * MIB, 2);
    built_now(built, NULL);
    built_account_at(built, busy)->bytes += skews[_i];
    built_account_at(built, busy)->blocks += skews[_i] > 0 ? 1 : -1;
    ck_assert_uint_eq(built_now(built, NULL)->groups[GROUP_MODULES].count, 2);
    expect_row(GROUP_MODULES, "game", 500 * MIB, 1);
    expect_row(GROUP_MODULES, "libz.so.1", 8 * MIB, 2);
}
END_TEST

START_TEST(a_block_that_went_and_came_back_is_not_taken_from_an_idle_account)
{
    built_counted_account(built, (struct wire_key){.site = in_game}, 500 * MIB, 1);
    built_counted_account(built, (struct wire_key){.site = in_zlib}, 8 * MIB, 1);
    const uint32_t samples =
        built_counted_account(built, (struct wire_key){.kind = WIRE_ACCOUNT_ESTIMATE, .site = in_zlib}, 0, 0);
    built_now(built, NULL);
    built_tag_at(built, WIRE_ID_UNTAGGED)->name.heap.bytes -= 8 * MIB;
    built_account_at(built, samples)->allocated += 80 * MIB;
    for (int reading = 0; reading < 2; reading++) /* by the second, the host is stopped in mid-change */
        EXPECT_BYTES(built_now(built, NULL), GROUP_MODULES, "game", 500 * MIB);
}
END_TEST

START_TEST(a_large_block_that_no_account_explains_is_unknown_while_it_lasts)
{
    built_counted_account(built, (struct wire_key){.site = in_game}, 1000, 1);
    built_tag_at(built, WIRE_ID_UNTAGGED)->name.heap.bytes += 64 * MIB;
    EXPECT_BYTES(built_now(built, NULL), GROUP_MODULES, "(unknown)", 64 * MIB);
    built_tag_at(built, WIRE_ID_UNTAGGED)->name.heap.bytes -= 64 * MIB;
    ck_assert_ptr_null(snapshot_find(built_now(built, NULL), GROUP_MODULES, "(unknown)"));
    ck_assert_int_eq(row_of(&built->snapshot, GROUP_MODULES, "game")->peak, 1000);
}
END_TEST

static void expect_neighbours(void)
{
    expect_row(GROUP_PLATFORM_MODULES, "game", MIB, 1);
    expect_row(GROUP_PLATFORM_MODULES, "libz.so.1", 2 * MIB, 2);
    expect_row(GROUP_PLATFORM_MODULES, "(unknown)", 3 * MIB, 1);
    ck_assert_int_eq(row_of(&built->snapshot, GROUP_PLATFORM_MODULES, "libz.so.1")->reserved, 8 * MIB);
    expect_row(GROUP_PLATFORM_SIZES, "2M-4M", 3 * MIB, 3);
    expect_row(GROUP_DEFAULT, "Mappings", 6 * MIB, 4);
}

START_TEST(the_real_kernel_tells_one_tags_mappings_apart_and_death_keeps_that)
{
    char *bytes = mmap(NULL, 20 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    const uintptr_t start = (uintptr_t)bytes;
    madvise(bytes, 20 * MIB, MADV_NOHUGEPAGE);
    memset(bytes + 3 * MIB, 1, 3 * MIB); /* one run of pages over two mappings */
    memset(bytes + 13 * MIB, 1, 7 * MIB);
    built->header->control.sets = THREADS_AND_SIZES;
    add_mapping("Terrain", in_game, start, 4 * MIB);
    const uint32_t zlib = add_mapping("Terrain", in_zlib, start + 4 * MIB, 4 * MIB);
    built_mapping(built, start + 8 * MIB, start + 12 * MIB, zlib);
    built_range(built, start + 12 * MIB, start + 16 * MIB, WIRE_OWNER_TAG, WIRE_ID_UNTAGGED);
    add_mapping("FMalloc", in_game, start + 16 * MIB, 4 * MIB);

    const struct snapshot *now = built_now(built, "/proc/self");
    expect_neighbours();
    ck_assert(now->site_usage_count == 3 && now->site_usages[1].kind == USAGE_MAPPING &&
              now->site_usages[1].bytes == 2 * MIB);
    ck_assert_str_eq(now->groups[GROUP_PLATFORM].rows[now->site_usages[1].row].name, "Terrain");
    built_change_reader(built);
    built_now(built, NULL);
    expect_neighbours();
}
END_TEST

START_TEST(without_pagemap_the_modules_are_estimates_and_their_tag_is_not)
{
    const char *proc = proc_new();
    proc_map("20000000-20800000 rw-p" ANONYMOUS, 2 * MIB, "");
    add_mapping("Terrain", in_game, 0x20000000, 4 * MIB);
    add_mapping("Terrain", in_zlib, 0x20400000, 4 * MIB);
    const struct snapshot *now = built_now(built, proc);
    EXPECT_BYTES(now, GROUP_PLATFORM_MODULES, "game", MIB);
    ck_assert(row_of(now, GROUP_PLATFORM_MODULES, "game")->estimate &&
              !row_of(now, GROUP_PLATFORM, "Terrain")->estimate);
}
END_TEST

START_TEST(a_mapping_that_was_never_measured_has_only_its_size)
{
    add_mapping("Terrain", in_game, 0x20000000, 4 * MIB);
    const struct row *row = row_of(built_now(built, NULL), GROUP_PLATFORM_MODULES, "game");
    ck_assert(row->bytes == UNAVAILABLE && row->peak == UNAVAILABLE && row->reserved == 4 * MIB && row->blocks == 1);
}
END_TEST

START_TEST(where_the_segment_is_short_of_room_it_keeps_the_largest_mappings)
{
    enum { SMALL = 300 };
    tear_down();
    build(2 * SMALL);
    built->header->sections[WIRE_READING].count = WIRE_READING_ROOM(4);
    const char *proc = proc_new();
    proc_map("20000000-2012c000 rw-p" ANONYMOUS, 4 * KIB * SMALL, "");
    proc_map("30000000-30400000 rw-p" ANONYMOUS, 3 * MIB, "");
    for (uint64_t i = 0; i < SMALL; i++)
        add_mapping("Terrain", in_zlib, 0x20000000 + i * 4 * KIB, 4 * KIB);
    add_mapping("Terrain", in_game, 0x30000000, 4 * MIB);
    for (int readers = 0; readers < 2; readers++) {
        EXPECT_BYTES(built_now(built, proc), GROUP_PLATFORM_MODULES, "libz.so.1", 4 * KIB * SMALL);
        built_change_reader(built);
    }
    EXPECT_BYTES(built_now(built, NULL), GROUP_PLATFORM, "Terrain", 3 * MIB + 4 * KIB * SMALL);
    expect_row(GROUP_PLATFORM_MODULES, "game", 3 * MIB, 1);
    expect_row(GROUP_PLATFORM_MODULES, "libz.so.1", UNAVAILABLE, SMALL);
}
END_TEST

START_TEST(a_hundred_thousand_accounts_are_each_a_site_usage)
{
    enum { COUNT = 100000 };
    tear_down();
    build(COUNT + 3);
    for (uint32_t i = 0; i < COUNT; i++)
        built_counted_account(built, (struct wire_key){.site = built_site(built, 1 + i % 2, i)}, 10, 1);
    ck_assert_uint_eq(built_now(built, NULL)->site_usage_count, COUNT);
    expect_row(GROUP_MODULES, "game", 10 * COUNT / 2, COUNT / 2);
}
END_TEST

START_TEST(two_sets_can_be_switched_and_two_are_always_on)
{
    built_now(built, NULL);
    ck_assert(segment_reader_switch_set(built->reader, GROUP_THREADS, true, &error));
    ck_assert(segment_reader_switch_set(built->reader, GROUP_PLATFORM_SIZES, true, &error));
    ck_assert(segment_reader_switch_set(built->reader, GROUP_FUNCTIONS, true, &error));
    ck_assert(!segment_reader_switch_set(built->reader, GROUP_MODULES, false, &error));
    EXPECT_TEXT(error.text, "Modules is always on");
    ck_assert_uint_eq(built->header->control.sets, THREADS_AND_SIZES);
}
END_TEST

START_TEST(the_host_gets_the_path_of_the_row_whose_stacks_are_wanted)
{
    static const char *const cases[][2] = {{"World/Meshes", "World/Meshes"},
                                           {"Total (tag)/Sub", "Total/Sub"},
                                           {"Mine (tag)", "Mine (tag)"},
                                           {"a\\x0ab", "a\nb"},
                                           {"Untagged", "Untagged"},
                                           {"*", "*"},
                                           {"", ""}};
    const struct wire_control *control = &built->header->control;
    built_now(built, NULL);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ck_assert(segment_reader_record_stacks(built->reader, cases[i][0], &error));
        ck_assert_str_eq(control->stacks_tag, cases[i][1]);
        ck_assert_uint_eq(control->stacks_version, i + 1);
        ck_assert_str_eq(built_now(built, NULL)->stacks_tag, cases[i][0]);
    }
    char too_long[WIRE_MAX_NAME + 2];
    snprintf(too_long, sizeof too_long, "%*s", WIRE_MAX_NAME + 1, "");
    ck_assert(!segment_reader_record_stacks(built->reader, too_long, &error));
    EXPECT_TEXT(error.text, "at most 255 bytes");
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("origins");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, the_code_tables_grow_with_the_segment);
    tcase_add_test(tests, a_module_is_a_file_however_often_it_is_loaded);
    tcase_add_test(tests, a_site_usage_is_counters_and_deltas_over_all_assets_and_sizes);
    tcase_add_test(tests, threads_and_sizes_have_readable_rows_and_an_earlier_one);
    tcase_add_test(tests, estimates_give_the_bytes_ever_allocated_and_are_in_no_sum);
    tcase_add_test(tests, a_row_keeps_the_highest_value_seen);
    tcase_add_loop_test(tests, a_skew_goes_to_the_account_that_moved, 0, 4);
    tcase_add_test(tests, a_block_that_went_and_came_back_is_not_taken_from_an_idle_account);
    tcase_add_test(tests, a_large_block_that_no_account_explains_is_unknown_while_it_lasts);
    tcase_add_test(tests, the_real_kernel_tells_one_tags_mappings_apart_and_death_keeps_that);
    tcase_add_test(tests, without_pagemap_the_modules_are_estimates_and_their_tag_is_not);
    tcase_add_test(tests, a_mapping_that_was_never_measured_has_only_its_size);
    tcase_add_test(tests, where_the_segment_is_short_of_room_it_keeps_the_largest_mappings);
    tcase_add_test(tests, a_hundred_thousand_accounts_are_each_a_site_usage);
    tcase_add_test(tests, two_sets_can_be_switched_and_two_are_always_on);
    tcase_add_test(tests, the_host_gets_the_path_of_the_row_whose_stacks_are_wanted);
    Suite *suite = suite_create("segment");
    suite_add_tcase(suite, tests);
    return suite;
}
