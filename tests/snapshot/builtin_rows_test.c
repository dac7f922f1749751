/* Which rows are built in. The spellings are the manual's. */
#include "base/mem.h"
#include "snapshot/builtin_rows.h"
#include "support/suite.h"

static const struct {
    enum group_id group;
    const char *name;
    enum row_kind kind;
    enum builtin_row id;
} rows[] = {
    {GROUP_DEFAULT, "Total", ROW_TOTAL, BUILTIN_TOTAL},
    {GROUP_OVERHEAD, "Total", ROW_TOTAL, BUILTIN_TOTAL},
    {GROUP_DEFAULT, "Total (tag)", ROW_TAG, BUILTIN_NONE},
    {GROUP_DEFAULT, "Tot", ROW_TAG, BUILTIN_NONE},
    {GROUP_DEFAULT, "", ROW_TAG, BUILTIN_NONE},
    {GROUP_ASSETS, "Total", ROW_TAG, BUILTIN_NONE},
    {GROUP_ASSETS, "Untagged", ROW_TAG, BUILTIN_UNTAGGED},
    {GROUP_SUMMARY, "Heap", ROW_INFO, BUILTIN_HEAP},
    {GROUP_PLATFORM, "Heap", ROW_TAG, BUILTIN_NONE},
    {GROUP_PLATFORM, "FMalloc", ROW_RESIDENT, BUILTIN_FMALLOC},
    {GROUP_DEFAULT, "FMalloc", ROW_TAG, BUILTIN_NONE},
    {GROUP_DEFAULT, "GfxDev", ROW_RESIDENT, BUILTIN_GFX_DEV},
    {GROUP_DEFAULT, "GfxDev", ROW_TAG, BUILTIN_NONE},
    {GROUP_DEFAULT, "OSAvailable", ROW_INFO, BUILTIN_OS_AVAILABLE},
    {GROUP_DEFAULT, "OSAvailable", ROW_TAG, BUILTIN_NONE},
};

START_TEST(a_row_is_known_by_its_group_name_and_kind)
{
    ck_assert_int_eq(builtin_row_find(rows[_i].group, rows[_i].name, rows[_i].kind), rows[_i].id);
}
END_TEST

START_TEST(every_id_is_found_by_its_own_spelling)
{
    const enum builtin_row id = (enum builtin_row)_i;
    bool found = false;
    for (enum group_id group = 0; group < GROUP_COUNT; group++)
        found |= builtin_row_find(group, builtin_row_name(id), builtin_row_kind(id)) == id;
    ck_assert_msg(found, "%s", builtin_row_name(id));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("builtin_rows");
    TCase *tests = tcase_create("builtin_rows");
    tcase_add_loop_test(tests, a_row_is_known_by_its_group_name_and_kind, 0, COUNT_OF(rows));
    tcase_add_loop_test(tests, every_id_is_found_by_its_own_spelling, BUILTIN_NONE + 1, BUILTIN_COUNT);
    suite_add_tcase(suite, tests);
    return suite;
}
