/* A profile and its views, with no source behind them. */
#include "export/collapsed.h"
#include "profile/memory_profile.h"
#include "session/call_tree.h"
#include "session/code_rows.h"
#include "support/snapshots.h"

#include <string.h>

static const struct profile_frame in_main = {"main", "app", "main.c", .line = 7},
                                  in_load = {"load", "app", "load.c", .line = 20},
                                  later_in_load = {"load", "app", "load.c", .line = 31},
                                  in_inflate = {"inflate", "libz", .file = ""};

static const struct profile_value_type memory_types[] = {{MEMORY_BYTES, QUANTITY_BYTES},
                                                         {MEMORY_BLOCKS, QUANTITY_COUNT}};

static struct profile profile;

static void add(struct profile_sample sample, struct profile_frame inner, struct profile_frame outer, int64_t first,
                int64_t second)
{
    sample.depth = 2;
    const uint32_t frames[] = {profile_intern_frame(&profile, &inner), profile_intern_frame(&profile, &outer)};
    profile_add(&profile, sample, frames, (int64_t[]){first, second});
}

static void expect_collapsed(const char *type_name, const char *expected, bool sampled)
{
    struct collapsed collapsed = collapsed_make(&profile, type_name);
    struct buffer text = {0};
    collapsed_write(&text, &collapsed);
    buffer_add(&text, "", 1);
    ck_assert_str_eq(text.bytes, expected);
    ck_assert_int_eq(collapsed.sampled, sampled);
    buffer_free(&text);
    collapsed_free(&collapsed);
}

START_TEST(a_profile_keeps_its_own_text_and_each_frame_once)
{
    char label[] = "Audio", function[] = "mix";
    profile = (struct profile){.types = memory_types, .type_count = 2};
    add((struct profile_sample){.label = label}, (struct profile_frame){function, "app", .file = ""}, in_main, 64, 1);
    add((struct profile_sample){.label = "World"}, in_load, in_main, 10, 1);
    add((struct profile_sample){.label = "World"}, later_in_load, in_main, 5, 1);
    label[0] = function[0] = '?';
    ck_assert_uint_eq(profile.frame_count, 4);
    expect_collapsed(MEMORY_BYTES, "Audio;main;mix 64\nWorld;main;load 15\n", false);
    profile_free(&profile);
}
END_TEST

START_TEST(values_of_any_type_collapse)
{
    static const struct profile_value_type types[] = {{"samples", QUANTITY_COUNT}, {"cpu", QUANTITY_TIME}};
    profile = (struct profile){.types = types, .type_count = 2};
    add((struct profile_sample){.label = "Workers/1", .error = 2}, in_inflate, in_load, 3, 0);
    add((struct profile_sample){.label = "Game"}, in_load, in_main, 4, 4000);
    expect_collapsed("samples", "Game;main;load 4\nWorkers;1;load;inflate 3\n", true);
    expect_collapsed("cpu", "Game;main;load 4000\n", false);
    expect_collapsed(MEMORY_BYTES, "", false);
    profile_free(&profile);
}
END_TEST

static void expect_row(const struct call_tree *tree, size_t index, const char *function, const char *location,
                       uint32_t parent, int64_t bytes, bool estimate)
{
    const struct row *row = &tree->rows.groups[GROUP_FUNCTIONS].rows[index];
    ck_assert_str_eq(strrchr(row->name, *CODE_ROW_SEPARATOR) + 1, function);
    ck_assert_str_eq(call_tree_location(tree, row), location);
    ck_assert_ptr_null(row->summary);
    ck_assert_uint_eq(row->parent, parent);
    ck_assert_int_eq(row->bytes, bytes);
    ck_assert_int_eq(row->estimate, estimate);
}

START_TEST(a_call_tree_has_the_callers_under_each_function)
{
    profile = (struct profile){.types = memory_types, .type_count = 2};
    add((struct profile_sample){.label = "World"}, in_inflate, in_load, 100, 1);
    add((struct profile_sample){.label = "Audio", .error = 5}, in_inflate, later_in_load, 30, 2);
    add((struct profile_sample){.label = "World", .stackless = true}, in_inflate, in_load, 7, 1);
    struct call_tree tree = {0};
    call_tree_build(&tree, &profile, false);
    profile_free(&profile);

    ck_assert_uint_eq(tree.rows.groups[GROUP_FUNCTIONS].count, 5);
    expect_row(&tree, 0, "inflate", "", NO_PARENT, 130, false);
    expect_row(&tree, 1, "load", "load.c:20", 0, 100, false);
    expect_row(&tree, 2, "load", "load.c:31", 0, 30, true);
    expect_row(&tree, 3, "inflate (no stack)", "", NO_PARENT, 7, false);
    expect_row(&tree, 4, "load", "load.c:20", 3, 7, false);
    call_tree_free(&tree);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("profile");
    tcase_add_test(tests, a_profile_keeps_its_own_text_and_each_frame_once);
    tcase_add_test(tests, values_of_any_type_collapse);
    tcase_add_test(tests, a_call_tree_has_the_callers_under_each_function);
    return suite_in_folders("profile", tests);
}
