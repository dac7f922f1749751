#include "export/json.h"
#include "support/snapshots.h"

#include <jansson.h>

static struct snapshot snapshot;
static struct error error;

static json_t *dump(const struct mark *marks, size_t mark_count)
{
    FILE *out = fopen("dump.json", "w");
    assert_ok(json_report(out, &snapshot, marks, mark_count, NULL, &error), error);
    fclose(out);
    json_t *root = json_load_file("dump.json", JSON_REJECT_DUPLICATES, NULL);
    ck_assert_ptr_nonnull(root);
    return root;
}

START_TEST(holds_the_format)
{
    story_snapshot(&snapshot, 1);
    json_t *got = dump(&(struct mark){STORY_START + 2 * SECOND, "level loaded"}, 1);
    json_t *expected = json_load_file(fixture("dump.json"), 0, NULL);
    ck_assert_msg(json_equal(got, expected), "%s", read_file("dump.json", NULL));
    json_decref(got);
    json_decref(expected);
}
END_TEST

START_TEST(what_was_never_measured_is_null)
{
    story_snapshot(&snapshot, 0);
    json_t *root = dump(NULL, 0);
    ck_assert_int_eq(json_unpack(root, "{s:n, s:{s:{s:n}}, s:{!}}", "measured", "default", "Total", "bytes", "sets"),
                     0);
    json_decref(root);
}
END_TEST

START_TEST(the_platform_sets_stand_apart_under_their_plain_names)
{
    begin_snapshot(&snapshot, STORY_START);
    add_row(&snapshot, GROUP_MODULES, "libz.so.1", 1);
    add_row(&snapshot, GROUP_PLATFORM_MODULES, "libv8.so", 2)->reserved = 3;
    snapshot.groups[GROUP_PLATFORM_SIZES].on = true;
    json_t *root = dump(NULL, 0);
    json_t *sets = json_pack("{s:{s:{s:i}}}", "Modules", "libz.so.1", "bytes", 1);
    json_t *twins = json_pack("{s:{s:{s:i,s:i}}, s:{}}", "Modules", "libv8.so", "bytes", 2, "reserved", 3, "Sizes");
    ck_assert(json_equal(json_object_get(root, "sets"), sets));
    ck_assert(json_equal(json_object_get(root, "platform_sets"), twins));
    ck_assert(json_is_null(json_object_get(root, "stacks_tag")));
    json_decref(sets);
    json_decref(twins);
    json_decref(root);
}
END_TEST

START_TEST(awkward_names_are_keys)
{
    begin_snapshot(&snapshot, STORY_START);
    for (int i = 0; awkward_names[i]; i++)
        add_row(&snapshot, GROUP_DEFAULT, safe(awkward_names[i]), i + 1);
    json_t *root = dump(NULL, 0);
    for (int i = 0; awkward_names[i]; i++) {
        const json_t *row = json_object_get(json_object_get(root, "default"), safe(awkward_names[i]));
        ck_assert_int_eq(json_integer_value(json_object_get(row, "bytes")), i + 1);
    }
    json_decref(root);
}
END_TEST

START_TEST(a_warning_cut_inside_a_character_is_escaped)
{
    begin_snapshot(&snapshot, STORY_START);
    snapshot_warn(&snapshot, "tag \xe9\x9f");
    json_t *root = dump(NULL, 0);
    ck_assert_str_eq(json_string_value(json_array_get(json_object_get(root, "warnings"), 0)), "tag \\xe9\\x9f");
    json_decref(root);
}
END_TEST

START_TEST(a_full_disk_is_an_error)
{
    story_snapshot(&snapshot, 1);
    FILE *out = fopen("/dev/full", "w");
    ck_assert(!json_report(out, &snapshot, NULL, 0, NULL, &error));
    assert_says(error, "No space left on device");
    fclose(out);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("json");
    tcase_add_test(tests, holds_the_format);
    tcase_add_test(tests, what_was_never_measured_is_null);
    tcase_add_test(tests, the_platform_sets_stand_apart_under_their_plain_names);
    tcase_add_test(tests, awkward_names_are_keys);
    tcase_add_test(tests, a_warning_cut_inside_a_character_is_escaped);
    tcase_add_test(tests, a_full_disk_is_an_error);
    return suite_in_folders("json", tests);
}
