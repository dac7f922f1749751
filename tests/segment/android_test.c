/* The Platform view of an Android app, from a made-up /proc folder. The names are those that bionic, scudo and ART
 * give. */
#include "builder.h"

#include "segment/reconcile.h"
#include "segment/row_name.h"
#include "segment/rss/rss_poller.h"
#include "segment/rss/staleness.h"
#include "snapshot/gap.h"

#include <inttypes.h>
#include <stdio.h>

#define APP "/data/app/~~Zm9v==/com.example.game-YmFy==/"
#define FIRST UINT64_C(0x20000000)
#define SIZE UINT64_C(0x4000000)

static struct built *built;
static const char *proc;
static uint64_t next_address;

/* Returns where the mapping starts. It has SIZE bytes. */
static uint64_t map(const char *access, const char *name, int64_t resident, const char *flags)
{
    const uint64_t start = next_address;
    const bool is_file = *name && *name != '[';
    char heading[256];
    snprintf(heading, sizeof heading, "%" PRIx64 "-%" PRIx64 " %s 00000000 00:00 %" PRIu64 "    %s", start,
             start + SIZE, access, is_file ? start : 0, name);
    proc_map(heading, resident, flags);
    next_address += 2 * SIZE;
    return start;
}

static void map_main_thread(void)
{
    map("rw-p", "[anon:stack_and_tls:main]", 0, "");
}

static void set_up(void)
{
    built = built_new(64);
    proc = proc_new();
    next_address = FIRST;
}

static void tear_down(void)
{
    built_free(built);
}

static const struct {
    const char *access, *name, *row;
} mappings[] = {
    {"rw-p", "[anon:scudo:primary]", "FMalloc"},
    {"rw-p", "[anon:scudo:secondary]", "FMalloc"},
    {"rw-p", "[anon:libc_malloc]", "FMalloc"},
    {"rw-p", "[anon:GWP-ASan Alive Slot]", "FMalloc"},
    {"rw-p", "[anon:stack_and_tls:4188]", "ThreadStack"},
    {"rw-p", "[anon:thread signal stack]", "ThreadStack"},
    {"rw-p", "[anon:.bss]", "ProgramSize"},
    {"r--p", "[anon:linker_alloc]", "ProgramSize"},
    {"r-xp", APP "base.apk", "ProgramSize"},
    {"r-xp", "/memfd:plugin (deleted)", "ProgramSize"},
    {"r-xp", "/data/app/com.dexter.art/lib/arm64/libgame.so", "ProgramSize"},
    {"rw-p", "[anon:dalvik-main space (region space)]", "DalvikHeap"},
    {"rw-p", "[anon:dalvik-free list large object space]", "DalvikHeap"},
    {"rw-p", "[anon:dalvik-large object space allocation]", "DalvikHeap"},
    {"rw-p", "[anon:dalvik-non moving space]", "DalvikHeap"},
    {"rw-p", "[anon:dalvik-zygote space]", "DalvikHeap"},
    {"rw-p", "[anon:dalvik-LinearAlloc]", "DalvikOther"},
    {"rw-p", "[anon:dalvik-region space live bitmap]", "DalvikOther"},
    {"rw-p", "[anon:dalvik-large object free list space allocation info map]", "DalvikOther"},
    {"rw-p", "[anon:dalvik-allocspace non moving space live-bitmap 1]", "DalvikOther"},
    {"rw-p", "[anon:dalvik-/system/framework/boot-framework.art]", "ArtCode"},
    {"r--p", "[anon:dalvik-classes2.dex extracted in memory from " APP "base.apk]", "ArtCode"},
    {"r-xp", "[anon:dalvik-jit-code-cache]", "ArtCode"},
    {"r-xs", "[anon_shmem:dalvik-jit-code-cache]", "ArtCode"},
    {"r-xs", "/memfd:jit-cache (deleted)", "ArtCode"},
    {"r--s", "/dev/ashmem/jit-zygote-cache (deleted)", "ArtCode"},
    {"r-xp", "/system/framework/arm64/boot.oat", "ArtCode"},
    {"r-xp", APP "oat/arm64/base.odex (deleted)", "ArtCode"},
    {"r--p", APP "oat/arm64/base.vdex", "ArtCode"},
    {"rw-p", "/data/dalvik-cache/arm64/system@framework@boot.art", "ArtCode"},
    {"rw-s", "/dev/ashmem/CursorWindow: /data/user/0/com.example.game/databases/saves (deleted)", "Ashmem"},
    {"rw-s", "/dev/ashmem5f0c2a1e-7d31-4c55-9b1e-0a6c3f9d2e47", "Ashmem"},
    {"rw-s", "/memfd:bitmap/allocate_0 (deleted)", "Ashmem"},
    {"rw-s", "/dev/kgsl-3d0", "GfxDev"},
    {"rw-s", "/dev/mali0", "GfxDev"},
    {"rw-s", "/dmabuf:", "GfxDev"},
    {"rw-s", "anon_inode:dmabuf", "GfxDev"},
};

static void expect_only(const struct snapshot *snapshot, const char *row)
{
    EXPECT_BYTES(snapshot, GROUP_PLATFORM, row, MIB);
    EXPECT_BYTES(snapshot, GROUP_PLATFORM, "TrackedTotal", MIB);
    EXPECT_BYTES(snapshot, GROUP_PLATFORM, "Untracked", 0);
    ck_assert(!row_of(snapshot, GROUP_PLATFORM, row)->estimate);
}

START_TEST(a_name_gives_the_row_without_the_tracker)
{
    map_main_thread();
    map(mappings[_i].access, mappings[_i].name, MIB, "");
    struct rss_poller poller = {0};
    rss_poller_init(&poller);
    ck_assert(rss_poller_measure_untracked(&poller, proc));
    snapshot_reset(&built->snapshot);
    reconcile_untracked(&poller.latest, &built->snapshot);
    expect_only(&built->snapshot, mappings[_i].row);
    rss_poller_free(&poller);
}
END_TEST

START_TEST(a_name_goes_before_the_range_of_the_hook)
{
    map_main_thread();
    const uint64_t start = map(mappings[_i].access, mappings[_i].name, MIB, "");
    built_range(built, start, start + SIZE / 4, WIRE_OWNER_TAG, WIRE_ID_UNTAGGED);
    built_range(built, start + SIZE / 4, start + SIZE / 2, WIRE_OWNER_FILE, 0);
    built_range(built, start + SIZE / 2, start + SIZE - MIB, WIRE_OWNER_PAUSED, 0);
    const struct snapshot *now = built_now(built, proc);
    expect_only(now, mappings[_i].row);
    EXPECT_BYTES(now, GROUP_DEFAULT, "Mappings", 0);
    EXPECT_BYTES(now, GROUP_DEFAULT, "TrackedTotal", MIB);
    ck_assert_uint_eq(now->warning_count, 0);
}
END_TEST

static void give_range_to(const char *tag, uint64_t start)
{
    built_range(built, start, start + SIZE, WIRE_OWNER_TAG, built_tag(built, tag, WIRE_USE_MAPPING));
}

START_TEST(a_scope_keeps_the_programs_mappings_and_none_of_the_runtimes)
{
    give_range_to("World", map("rw-p", "", 4 * KIB, ""));
    give_range_to("World", map("rw-p", "[anon:terrain]", 8 * KIB, ""));
    give_range_to("World", map("rw-s", "/dev/ashmem/tiles (deleted)", 16 * KIB, ""));
    give_range_to("World", map("rw-s", "/dev/kgsl-3d0", 32 * KIB, ""));
    give_range_to("World", map("rw-p", "[anon:scudo:secondary]", 64 * KIB, ""));
    give_range_to("World", map("rw-p", "[anon:stack_and_tls:4188]", 128 * KIB, ""));
    give_range_to("World", map("rw-p", "[anon:dalvik-large object space allocation]", 256 * KIB, ""));
    const uint64_t bss = map("rw-p", "[anon:.bss]", 512 * KIB, "");
    built_range(built, bss, bss + SIZE, WIRE_OWNER_TRACKER, WIRE_PART_LIBRARY);
    built_heap(built, "Net", 60 * KIB, 1);

    const struct snapshot *now = built_now(built, proc);
    EXPECT_BYTES(now, GROUP_PLATFORM, "World", 60 * KIB);
    EXPECT_BYTES(now, GROUP_PLATFORM, "LLMOverhead", 512 * KIB);
    EXPECT_BYTES(now, GROUP_DEFAULT, "Mappings", 60 * KIB);
    EXPECT_BYTES(now, GROUP_DEFAULT, "FMallocUnused", 4 * KIB);
    EXPECT_BYTES(now, GROUP_DEFAULT, "ThreadStack", 128 * KIB);
    EXPECT_BYTES(now, GROUP_DEFAULT, "DalvikHeap", 256 * KIB);
    EXPECT_BYTES(now, GROUP_SUMMARY, "DalvikHeap", 256 * KIB);
    ck_assert_ptr_null(snapshot_find(now, GROUP_PLATFORM, "Ashmem"));
}
END_TEST

START_TEST(glibcs_shapes_mean_nothing_where_heaps_and_stacks_have_names)
{
    proc_map("10000000-10001000 ---p 00000000 00:00 0", 0, "");
    proc_map("10001000-10800000 rw-p 00000000 00:00 0", MIB, "");
    map("rw-p", "", 2 * MIB, "nr");
    map_main_thread();
    map("r--s", APP "base.apk", 4 * MIB, "");
    EXPECT_BYTES(built_now(built, proc), GROUP_PLATFORM, "Untracked", 3 * MIB);
    EXPECT_BYTES(&built->snapshot, GROUP_PLATFORM, "MMIO", 4 * MIB);
}
END_TEST

START_TEST(a_library_with_padding_between_its_parts_is_one_image)
{
    map_main_thread();
    proc_map("70000000-70100000 r--p 00000000 fd:01 77    " APP "lib/arm64/libgame.so", MIB / 2, "");
    proc_map("70100000-70103000 ---p 00000000 00:00 0", 0, "");
    proc_map("70103000-70203000 r-xp 00100000 fd:01 77    " APP "lib/arm64/libgame.so", MIB / 4, "");
    proc_map("70203000-70206000 ---p 00000000 00:00 0    [page size compat]", 0, "");
    proc_map("70206000-70306000 rw-p 00200000 fd:01 77    " APP "lib/arm64/libgame.so", MIB / 4, "");
    expect_only(built_now(built, proc), "ProgramSize");
}
END_TEST

START_TEST(other_systems_get_none_of_these_rows)
{
    map("rw-s", "/dev/dri/renderD128", MIB, "");
    map("rw-s", "/dev/mali0", 0, "pf io");
    map("rw-s", "/dmabuf:", MIB, "");
    map("rw-s", "/memfd:wayland-shm (deleted)", MIB, "");
    map("r--p", "/usr/share/games/tiles.art", MIB, "");
    const struct snapshot *now = built_now(built, proc);
    EXPECT_BYTES(now, GROUP_PLATFORM, "MMIO", 4 * MIB);
    for (size_t i = 0; i < sizeof mappings / sizeof *mappings; i++)
        if (!strstr("FMalloc ThreadStack ProgramSize", mappings[i].row))
            ck_assert_ptr_null(snapshot_find(now, GROUP_PLATFORM, mappings[i].row));
    ck_assert_uint_eq(now->warning_count, 0);
}
END_TEST

START_TEST(pages_that_the_kernel_does_not_count_put_gfxdev_alone_in_doubt)
{
    map("rw-p", "[anon:dalvik-main space]", MIB, "");
    map("rw-s", "/dev/mali0", 0, "pf io de dd");
    ck_assert(warns(built_now(built, proc), "64 MiB whose pages are outside RSS"));
    gaps_mark_rows(&built->snapshot);
    const struct row *graphics = row_of(&built->snapshot, GROUP_PLATFORM, "GfxDev");
    ck_assert(graphics->bytes == 0 && graphics->gap.cause && graphics->gap.ceiling == NO_CEILING);
    ck_assert_ptr_null(row_of(&built->snapshot, GROUP_PLATFORM, "DalvikHeap")->gap.cause);
    EXPECT_BYTES(&built->snapshot, GROUP_PLATFORM, "Total", MIB);
}
END_TEST

START_TEST(a_dead_app_keeps_its_rows_and_their_peaks)
{
    map("rw-p", "[anon:dalvik-main space]", 8 * MIB, "");
    map("rw-s", "/dev/ashmem/frame (deleted)", 2 * MIB, "");
    built_now(built, proc);
    built_change_reader(built);
    proc_new();
    map("rw-p", "[anon:dalvik-main space]", MIB, "");
    built_now(built, proc);

    built_change_reader(built);
    const struct snapshot *dead = built_now(built, NULL);
    EXPECT_BYTES(dead, GROUP_PLATFORM, "DalvikHeap", MIB);
    EXPECT_BYTES(dead, GROUP_PLATFORM, "Ashmem", 0);
    ck_assert_int_eq(row_of(dead, GROUP_PLATFORM, "Ashmem")->peak, 2 * MIB);
    ck_assert_ptr_null(snapshot_find(dead, GROUP_PLATFORM, "GfxDev"));
}
END_TEST

START_TEST(growth_between_measurements_goes_to_the_java_heap_where_that_is_largest)
{
    map("rw-p", "[anon:dalvik-main space]", 40 * MIB, "");
    map("rw-p", "[anon:scudo:primary]", 8 * MIB, "");
    write_file("proc/status", "VmRSS: 49152 kB\nRssAnon: 49152 kB\nVmSwap: 0 kB\n");
    struct rss_poller poller = {0};
    rss_poller_init(&poller);
    ck_assert(rss_poller_measure_untracked(&poller, proc));

    const int64_t later = poller.latest.time + 1;
    const struct instant instant = {
        .time = later, .heap = UNAVAILABLE, .rss = {.time = later, .heap = UNAVAILABLE, .resident = 50 * MIB}};
    struct rss_reading carried = {0};
    struct staleness staleness;
    ck_assert(staleness_carry(&carried, &staleness, &poller.latest, &instant, &(struct tag_names){0}));
    ck_assert_int_eq(carried.metrics[METRIC_DALVIK_HEAP].bytes, 42 * MIB);
    ck_assert_int_eq(staleness.errors[RESIDENT_OWNER], 2 * MIB);
    rss_reading_free(&carried);
    rss_poller_free(&poller);
}
END_TEST

START_TEST(a_tag_gives_way_to_an_android_row_only_on_android)
{
    built_heap(built, "GfxDev/Textures", KIB, 1);
    built_heap(built, "Ashmem (tag)", 2 * KIB, 1);
    map("rw-p", "[heap]", MIB, "");
    const struct snapshot *now = built_now(built, proc);
    EXPECT_BYTES(now, GROUP_DEFAULT, "GfxDev/Textures", KIB);
    ck_assert_int_eq(row_of(now, GROUP_DEFAULT, "GfxDev")->builtin, BUILTIN_NONE);
    EXPECT_BYTES(now, GROUP_DEFAULT, "Ashmem (tag) (tag)", 2 * KIB);

    built_free(built);
    built = built_new(64);
    built_heap(built, "GfxDev/Textures", KIB, 1);
    map_main_thread();
    map("rw-s", "/dev/kgsl-3d0", MIB, "");
    now = built_now(built, proc);
    EXPECT_BYTES(now, GROUP_DEFAULT, "GfxDev", MIB);
    EXPECT_BYTES(now, GROUP_DEFAULT, "GfxDev (tag)/Textures", KIB);
}
END_TEST

START_TEST(a_tag_on_bionic_has_its_name_before_the_first_reading)
{
    strcpy(built->header->identity.allocator, "bionic");
    built_heap(built, "GfxDev", KIB, 1);
    EXPECT_BYTES(built_now(built, NULL), GROUP_DEFAULT, "GfxDev (tag)", KIB);
}
END_TEST

START_TEST(the_row_of_such_a_tag_leads_back_to_its_path)
{
    char on_linux[] = "GfxDev/A", on_android[] = "GfxDev (tag)/A", look_alike[] = "GfxDev (tag) (tag)";
    ck_assert_uint_eq(row_name_to_path(on_linux), strlen("GfxDev/A"));
    ck_assert_uint_eq(row_name_to_path(on_android), strlen("GfxDev/A"));
    ck_assert_str_eq(on_android, "GfxDev/A");
    ck_assert_uint_eq(row_name_to_path(look_alike), strlen("GfxDev (tag)"));
}
END_TEST

Suite *test_suite(void)
{
    const int count = sizeof mappings / sizeof *mappings;
    TCase *tests = tcase_create("android");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, a_name_gives_the_row_without_the_tracker, 0, count);
    tcase_add_loop_test(tests, a_name_goes_before_the_range_of_the_hook, 0, count);
    tcase_add_test(tests, a_scope_keeps_the_programs_mappings_and_none_of_the_runtimes);
    tcase_add_test(tests, glibcs_shapes_mean_nothing_where_heaps_and_stacks_have_names);
    tcase_add_test(tests, a_library_with_padding_between_its_parts_is_one_image);
    tcase_add_test(tests, other_systems_get_none_of_these_rows);
    tcase_add_test(tests, pages_that_the_kernel_does_not_count_put_gfxdev_alone_in_doubt);
    tcase_add_test(tests, a_dead_app_keeps_its_rows_and_their_peaks);
    tcase_add_test(tests, growth_between_measurements_goes_to_the_java_heap_where_that_is_largest);
    tcase_add_test(tests, a_tag_gives_way_to_an_android_row_only_on_android);
    tcase_add_test(tests, a_tag_on_bionic_has_its_name_before_the_first_reading);
    tcase_add_test(tests, the_row_of_such_a_tag_leads_back_to_its_path);
    Suite *suite = suite_create("segment");
    suite_add_tcase(suite, tests);
    return suite;
}
