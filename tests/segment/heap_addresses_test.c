/* Heaps that the kernel has merged with their neighbours, as it does before Linux 6.7, from made-up /proc folders. */
#include "builder.h"

#define ANONYMOUS " 00000000 00:00 0 "

static struct built *built;
static const char *proc;

static void set_up(void)
{
    built = built_new(64);
    proc = proc_new();
    proc_map("13600000-13601000 ---p" ANONYMOUS, 0, "");
}

static void tear_down(void)
{
    built_free(built);
}

static void see_blocks(uint64_t from, uint64_t to)
{
    _Atomic uint32_t *count = &built->header->sections[WIRE_HEAP_ADDRESSES].count;
    for (uint64_t address = from; address < to; address += WIRE_HEAP_STEP)
        *(uint64_t *)built_item(built, WIRE_HEAP_ADDRESSES, (*count)++) = address;
}

START_TEST(a_heap_is_parted_from_the_stack_below_it)
{
    proc_map("13601000-14300000 rw-p" ANONYMOUS, 13 * MIB - 4 * KIB, "ac");
    see_blocks(0x14000b70, 0x14200000);
    const struct snapshot *now = built_now(built, proc);
    EXPECT_BYTES(now, GROUP_PLATFORM, "ThreadStack", 10 * MIB - 4 * KIB);
    EXPECT_BYTES(now, GROUP_PLATFORM, "FMalloc", 3 * MIB);
}
END_TEST

START_TEST(a_stack_where_a_heap_was_is_a_stack)
{
    proc_map("13601000-14000000 rw-p" ANONYMOUS, 2 * MIB, "ac");
    see_blocks(0x10000000 + (_i ? 0xb70 : 0x8000), 0x14000000);
    EXPECT_BYTES(built_now(built, proc), GROUP_PLATFORM, "ThreadStack", 2 * MIB);
}
END_TEST

START_TEST(another_mapping_where_a_heap_was_is_untracked)
{
    proc_map("15200000-18000000 rw-p" ANONYMOUS, 46 * MIB, "ac");
    see_blocks(0x14000b70, 0x18000000);
    EXPECT_BYTES(built_now(built, proc), GROUP_PLATFORM, "Untracked", 46 * MIB);
}
END_TEST

START_TEST(the_unused_end_of_a_heap_is_no_guard_of_the_next)
{
    proc_map("17f80000-18000000 ---p" ANONYMOUS, 0, "");
    proc_map("18000000-18800000 rw-p" ANONYMOUS, 8 * MIB, "ac");
    see_blocks(0x17f00040, 0x18800000);
    EXPECT_BYTES(built_now(built, proc), GROUP_PLATFORM, "FMalloc", 8 * MIB);
}
END_TEST

START_TEST(a_heap_of_any_shape_is_known_by_its_blocks)
{
    proc_map("15123000-15323000 rw-p" ANONYMOUS, 2 * MIB, "ac");
    proc_map("16123000-16223000 rw-p" ANONYMOUS, MIB, "ac");
    see_blocks(0x15200010, 0x15300000);
    const struct snapshot *now = built_now(built, proc);
    EXPECT_BYTES(now, GROUP_PLATFORM, "FMalloc", 2 * MIB);
    EXPECT_BYTES(now, GROUP_PLATFORM, "Untracked", MIB);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("heap addresses");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, a_heap_is_parted_from_the_stack_below_it);
    tcase_add_loop_test(tests, a_stack_where_a_heap_was_is_a_stack, 0, 2);
    tcase_add_test(tests, another_mapping_where_a_heap_was_is_untracked);
    tcase_add_test(tests, the_unused_end_of_a_heap_is_no_guard_of_the_next);
    tcase_add_test(tests, a_heap_of_any_shape_is_known_by_its_blocks);
    Suite *suite = suite_create("segment");
    suite_add_tcase(suite, tests);
    return suite;
}
