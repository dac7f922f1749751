/* Who owns resident memory, from made-up /proc folders. */
#include "builder.h"

#include "base/clock.h"
#include "proc/mem_available.h"
#include "segment/rss/cgroup_metrics.h"
#include "segment/rss/rss_poller.h"
#include "support/page_size.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define PRESENT (UINT64_C(1) << 63)
#define EXCLUSIVE (UINT64_C(1) << 56)
#define ANONYMOUS " 00000000 00:00 0 "

static struct built *built;
static const char *proc;

static void set_up(void)
{
    built = built_new(64);
    proc = proc_new();
}

static void tear_down(void)
{
    built_free(built);
}

static void map_pages(uint64_t start, int64_t size, uint64_t entry)
{
    proc_pages(start, (size_t)(size / getpagesize()), entry);
}

/* Each Rss is a bit of its own, so a sum tells which mappings went into it. */
static void map_a_typical_process(void)
{
    proc_map("00400000-00500000 r--p 00000000 fe:00 11    /srv/game server", 4 * KIB, "");
    proc_map("00500000-00600000 r-xp 00100000 fe:00 11    /srv/game server", 8 * KIB, "");
    proc_map("00600000-00700000 rw-p 00200000 fe:00 11    /srv/game server", 16 * KIB, "");
    proc_map("00700000-00800000 rw-p" ANONYMOUS, 32 * KIB, "ac");
    proc_map("01000000-02000000 rw-p" ANONYMOUS "   [heap]", 64 * KIB, "ac");
    proc_map("10000000-10100000 rw-p" ANONYMOUS, 128 * KIB, "nr");
    proc_map("10100000-14000000 ---p" ANONYMOUS, 0, "nr");
    proc_map("14000000-14100000 rw-p" ANONYMOUS, 256 * KIB, "ac");
    proc_map("15000000-15010000 ---p" ANONYMOUS, 0, "");
    proc_map("15010000-15810000 rw-p" ANONYMOUS, 512 * KIB, "ac");
    proc_map("16000000-16200000 r--p 00000000 fe:00 12    /usr/lib/locale/locale-archive", MIB, "");
    proc_map("17000000-17200000 r--p 00000000 fe:00 13    /usr/lib/libicudata.so.72", 2 * MIB, "");
    proc_map("17200000-17210000 rw-p 00200000 fe:00 13    /usr/lib/libicudata.so.72", 0, "");
    proc_map("18000000-18400000 rw-s 00000000 00:19 14    /dev/shm/llm-0/4121-0.llmseg", 4 * MIB, "sh");
    proc_map("19000000-1a000000 rw-p" ANONYMOUS, 8 * MIB, "ac");
    proc_map("7e000000-7f000000 rw-p" ANONYMOUS "   [stack]", 16 * MIB, "gd ac");
    proc_map("ffffffffff600000-ffffffffff601000 --xp" ANONYMOUS "   [vsyscall]", 0, "");
    built_range(built, 0x19000000, 0x1a000000, WIRE_OWNER_TAG, built_tag(built, "World/Terrain", WIRE_USE_MAPPING));
    built_range(built, 0x18000000, 0x18400000, WIRE_OWNER_TRACKER, WIRE_PART_SEGMENT);
    built_heap(built, "Net", 100 * KIB, 1);
}

START_TEST(each_mapping_goes_to_its_owner)
{
    map_a_typical_process();
    const struct snapshot *now = built_now(built, proc);
    EXPECT_BYTES(now, GROUP_PLATFORM, "Total", 32 * MIB - 4 * KIB);
    EXPECT_BYTES(now, GROUP_PLATFORM, "ProgramSize", 60 * KIB + 2 * MIB);
    EXPECT_BYTES(now, GROUP_PLATFORM, "FMalloc", 192 * KIB);
    EXPECT_BYTES(now, GROUP_PLATFORM, "Untracked", 256 * KIB);
    EXPECT_BYTES(now, GROUP_PLATFORM, "ThreadStack", 512 * KIB + 16 * MIB);
    EXPECT_BYTES(now, GROUP_PLATFORM, "MMIO", MIB);
    EXPECT_BYTES(now, GROUP_PLATFORM, "LLMOverhead", 4 * MIB);
    EXPECT_BYTES(now, GROUP_PLATFORM, "World", 8 * MIB);
    ck_assert_int_eq(row_of(now, GROUP_PLATFORM, "World")->reserved, 16 * MIB);
    EXPECT_BYTES(now, GROUP_PLATFORM, "Virtual Memory", 9000000 * KIB);
    EXPECT_BYTES(now, GROUP_PLATFORM, "WorkingSetSize", 32 * MIB - 4 * KIB);
    ck_assert_int_eq(row_of(now, GROUP_PLATFORM, "WorkingSetSize")->peak, 800000 * KIB);
    EXPECT_BYTES(now, GROUP_PLATFORM, "PagefileUsed", 5300 * KIB);
    EXPECT_BYTES(now, GROUP_PLATFORM, "Swap", 300 * KIB);
    EXPECT_BYTES(now, GROUP_DEFAULT, "Total", 28 * MIB - 4 * KIB);
    EXPECT_BYTES(now, GROUP_DEFAULT, "FMallocUnused", 92 * KIB);
    EXPECT_BYTES(now, GROUP_DEFAULT, "Mappings", 8 * MIB);
    EXPECT_BYTES(now, GROUP_OVERHEAD, "Segment", 4 * MIB);
    ck_assert_uint_eq(now->warning_count, 0);
}
END_TEST

START_TEST(untouched_blocks_make_fmalloc_unused_negative_but_not_its_peak)
{
    proc_map("01000000-02000000 rw-p" ANONYMOUS "[heap]", MIB, "");
    built_heap(built, "Sparse", 9 * MIB, 1);
    EXPECT_BYTES(built_now(built, proc), GROUP_DEFAULT, "FMallocUnused", -8 * MIB);
    built_change_reader(built);
    ck_assert_int_eq(row_of(built_now(built, NULL), GROUP_DEFAULT, "FMallocUnused")->peak, 0);
}
END_TEST

/* The usual rest is never under 50 ms. A busy machine, which oversleeps, gets further tries. */
START_TEST(a_cheap_reading_is_repeated_when_the_heap_has_moved)
{
    proc_map("01000000-02000000 rw-p" ANONYMOUS "[heap]", MIB, "");
    bool repeated = false;
    for (int tries = 0; tries < 50 && !repeated; tries++) {
        built_change_reader(built);
        const int64_t began = clock_now(), first = built_now(built, proc)->measured;
        usleep(25000);
        built_heap(built, "Leak", MIB, 1);
        repeated = built_now(built, proc)->measured > first && clock_now() - began < 50 * MILLISECOND;
    }
    ck_assert(repeated);
}
END_TEST

START_TEST(lookalikes_stay_untracked)
{
    /* Aligned like an arena, but reserved the way that Go does. */
    proc_map("10000000-10400000 rw-p" ANONYMOUS, MIB, "ac");
    proc_map("10400000-14000000 ---p" ANONYMOUS, 0, "");
    /* Above a large reservation, and above a guard that is the program's own. */
    proc_map("14000000-14400000 rw-p" ANONYMOUS, MIB, "ac");
    proc_map("15000000-15010000 ---p" ANONYMOUS, 0, "");
    proc_map("15010000-15400000 rw-p" ANONYMOUS, MIB, "ac");
    built_range(built, 0x15000000, 0x15010000, WIRE_OWNER_TAG, WIRE_ID_UNTAGGED);
    /* Above a file that is no program; and mapped while paused. */
    proc_map("16000000-16010000 rw-p 00000000 fe:00 12 /srv/level.pak", 0, "");
    proc_map("16010000-16400000 rw-p" ANONYMOUS, MIB, "ac");
    proc_map("17000000-17400000 r--s 00000000 fe:00 13 /srv/paused.pak", MIB, "");
    built_range(built, 0x17000000, 0x17400000, WIRE_OWNER_PAUSED, 0);
    /* A sparse reservation of 1 GiB that is aligned like an arena by chance. */
    proc_map("40000000-80000000 rw-p" ANONYMOUS, 40 * MIB, "nr");
    EXPECT_BYTES(built_now(built, proc), GROUP_PLATFORM, "Untracked", 45 * MIB);
    ck_assert(warns(&built->snapshot, "45 MiB has no known owner"));
}
END_TEST

START_TEST(a_bss_that_merged_with_the_heap_is_parted_from_it)
{
    proc_map("00400000-00500000 rwxp 00000000 fe:00 11 /srv/game", 0, "");
    proc_map("00500000-00800000 rw-p" ANONYMOUS "[heap]", 3 * MIB, "");
    char fields[256] = "4121 (a) Z (b) S", *end = strchr(fields, '\0');
    for (int field = 4; field < 47; field++)
        end = stpcpy(end, " 0");
    write_file("proc/stat", "%s %d 0\n", fields, 0x600000);
    EXPECT_BYTES(built_now(built, proc), GROUP_PLATFORM, "ProgramSize", MIB);
    EXPECT_BYTES(&built->snapshot, GROUP_PLATFORM, "FMalloc", 2 * MIB);
}
END_TEST

START_TEST(the_tag_fmalloc_and_other_allocators_join_the_row)
{
    proc_map("20000000-20400000 rw-p" ANONYMOUS, 4 * MIB, "");
    built_range(built, 0x20000000, 0x20100000, WIRE_OWNER_TAG, built_tag(built, "FMalloc/Small", WIRE_USE_MAPPING));
    built_range(built, 0x20100000, 0x20300000, WIRE_OWNER_ALLOCATOR, 0);
    built_range(built, 0x20200000, 0x20400000, WIRE_OWNER_FILE, 0); /* overlaps, as in a busy table */
    built_range(built, 0x30000000, 0x30000000, WIRE_OWNER_ALLOCATOR, 0);
    const struct snapshot *now = built_now(built, proc);
    EXPECT_BYTES(now, GROUP_PLATFORM, "FMalloc", 3 * MIB);
    EXPECT_BYTES(now, GROUP_PLATFORM, "MMIO", MIB);
    ck_assert_ptr_null(snapshot_find(now, GROUP_PLATFORM, "FMalloc/Small"));
}
END_TEST

/* One mapping of 8 MiB: the tracker's map, and above it the program's own. */
static void map_merged(int64_t resident)
{
    proc_map("20000000-20800000 rw-p" ANONYMOUS, resident, "");
    built_range(built, 0x20000000, 0x20400000, WIRE_OWNER_TRACKER, WIRE_PART_MAP);
    built_range(built, 0x20400000, 0x20800000, WIRE_OWNER_TAG, WIRE_ID_UNTAGGED);
}

START_TEST(the_zero_page_is_not_resident)
{
    map_merged(3 * MIB);
    map_pages(0x20000000, 4 * MIB, PRESENT);
    map_pages(0x20000000, MIB, PRESENT | EXCLUSIVE);
    map_pages(0x20600000, 2 * MIB, PRESENT | EXCLUSIVE);
    const struct snapshot *now = built_now(built, proc);
    EXPECT_BYTES(now, GROUP_PLATFORM, "LLMOverhead", MIB);
    EXPECT_BYTES(now, GROUP_PLATFORM, "Untagged", 2 * MIB);
    ck_assert(!row_of(now, GROUP_PLATFORM, "Untagged")->estimate);
}
END_TEST

START_TEST(pages_shared_with_a_forked_child_are_resident)
{
    map_merged(3 * MIB);
    map_pages(0x20000000, MIB, PRESENT);
    map_pages(0x20600000, 2 * MIB, PRESENT);
    EXPECT_BYTES(built_now(built, proc), GROUP_PLATFORM, "Untagged", 2 * MIB);
    ck_assert_uint_eq(built->snapshot.warning_count, 0);
}
END_TEST

START_TEST(without_pagemap_a_merged_mapping_is_an_estimate)
{
    map_merged(3 * MIB);
    const struct snapshot *now = built_now(built, proc);
    EXPECT_BYTES(now, GROUP_PLATFORM, "Untagged", 3 * MIB / 2);
    EXPECT_BYTES(now, GROUP_PLATFORM, "Untracked", 0);
    ck_assert(row_of(now, GROUP_PLATFORM, "Untagged")->estimate && row_of(now, GROUP_DEFAULT, "Total")->estimate);
    ck_assert(warns(now, "marked ~"));
}
END_TEST

START_TEST(pages_that_came_after_smaps_leave_the_sum_alone)
{
    map_merged(4 * MIB);
    map_pages(0x20000000, 8 * MIB, PRESENT | EXCLUSIVE);
    EXPECT_BYTES(built_now(built, proc), GROUP_PLATFORM, "Untagged", 2 * MIB);
    EXPECT_BYTES(&built->snapshot, GROUP_PLATFORM, "Untracked", 0);
}
END_TEST

START_TEST(pages_may_have_16_kib)
{
    pretended_page_size = 16384;
    proc_map("7f00000000-7f00100000 rw-p" ANONYMOUS, 128 * KIB, "");
    built_range(built, 0x7f00000000, 0x7f00080000, WIRE_OWNER_TAG, built_tag(built, "Terrain", WIRE_USE_MAPPING));
    proc_pages(0x7f00000000, 64, 0);
    proc_pages(0x7f00080000 - 3 * 16384, 8, PRESENT | EXCLUSIVE);
    const struct snapshot *now = built_now(built, proc);
    EXPECT_BYTES(now, GROUP_PLATFORM, "Terrain", 48 * KIB);
    EXPECT_BYTES(now, GROUP_PLATFORM, "Untracked", 80 * KIB);
}
END_TEST

START_TEST(under_musl_what_has_no_other_owner_is_the_allocators)
{
    strcpy(built->header->identity.allocator, "musl");
    built->header->blind_spots = _i ? WIRE_BLIND_NO_HOOKS : 0;
    map_a_typical_process();
    EXPECT_BYTES(built_now(built, proc), GROUP_PLATFORM, "FMalloc", _i ? 192 * KIB : 448 * KIB);
}
END_TEST

START_TEST(the_real_kernel_tells_neighbours_and_the_zero_page_apart)
{
    const size_t half = 8 * MIB, page = (size_t)getpagesize();
    volatile char *bytes = mmap(NULL, 2 * half, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)bytes, 2 * half, MADV_NOHUGEPAGE);
    for (size_t at = 0; at < half; at += 2 * page) {
        bytes[at] = bytes[at + page];
        bytes[half + at / 4] = 1;
    }
    const uintptr_t start = (uintptr_t)bytes;
    built_range(built, start, start + half, WIRE_OWNER_TAG, built_tag(built, "Striped", WIRE_USE_MAPPING));
    built_range(built, start + half, start + 2 * half, WIRE_OWNER_TAG, built_tag(built, "Solid", WIRE_USE_MAPPING));
    const struct snapshot *now = built_now(built, "/proc/self");
    EXPECT_BYTES(now, GROUP_PLATFORM, "Striped", 4 * MIB);
    EXPECT_BYTES(now, GROUP_PLATFORM, "Solid", 2 * MIB);
}
END_TEST

START_TEST(hugetlb_pages_raise_a_warning)
{
    write_file("proc/smaps", "20000000-20800000 rw-p 00000000 00:0f 7 /anon_hugepage (deleted)\n"
                             "Rss: 0 kB\nPrivate_Hugetlb: 6144 kB\n");
    ck_assert(warns(built_now(built, proc), "6 MiB of hugetlb"));
}
END_TEST

START_TEST(a_line_longer_than_the_buffer_is_cut_and_the_rest_read)
{
    char heading[6000];
    snprintf(heading, sizeof heading, "20000000-20800000 r--s 00000000 fe:00 7 /%05000d", 0);
    proc_map(heading, MIB, "");
    proc_map("7e000000-7f000000 rw-p" ANONYMOUS "[stack]", 2 * MIB, "");
    EXPECT_BYTES(built_now(built, proc), GROUP_PLATFORM, "MMIO", MIB);
    EXPECT_BYTES(&built->snapshot, GROUP_PLATFORM, "ThreadStack", 2 * MIB);
}
END_TEST

START_TEST(without_smaps_only_the_totals_are_known)
{
    map_a_typical_process();
    unlink(path_of("proc/smaps"));
    const struct snapshot *now = built_now(built, proc);
    EXPECT_BYTES(now, GROUP_PLATFORM, "Total", 7000 * KIB);
    EXPECT_BYTES(now, GROUP_PLATFORM, "FMalloc", UNAVAILABLE);
    EXPECT_BYTES(now, GROUP_PLATFORM, "World", UNAVAILABLE);
    EXPECT_BYTES(now, GROUP_PLATFORM, "Untracked", UNAVAILABLE);
    EXPECT_BYTES(now, GROUP_DEFAULT, "Total", UNAVAILABLE);
    EXPECT_BYTES(now, GROUP_DEFAULT, "Net", 100 * KIB);
    ck_assert(warns(now, "smaps cannot be read"));
}
END_TEST

START_TEST(what_was_never_measured_is_unavailable_but_for_reserved)
{
    map_a_typical_process();
    const struct snapshot *now = built_now(built, NULL);
    EXPECT_BYTES(now, GROUP_PLATFORM, "Total", UNAVAILABLE);
    EXPECT_BYTES(now, GROUP_PLATFORM, "World/Terrain", UNAVAILABLE);
    EXPECT_BYTES(now, GROUP_DEFAULT, "FMallocUnused", UNAVAILABLE);
    ck_assert_int_eq(row_of(now, GROUP_PLATFORM, "World/Terrain")->reserved, 16 * MIB);
    ck_assert_int_eq(now->measured, UNAVAILABLE);
    ck_assert(warns(now, "not measured"));
}
END_TEST

START_TEST(a_reading_of_a_dying_or_replaced_process_is_discarded)
{
    map_a_typical_process();
    built_now(built, proc);
    built_change_reader(built);
    proc_new();
    const char *const segment = "18000000-18400000 rw-s 00000000 00:19 14 /x\n";
    switch (_i) {
    case 0: /* empty */
        break;
    case 1:
        write_file("proc/smaps", "%sRss: 4 kB\nPss", segment);
        break;
    case 2:
        write_file("proc/smaps", "%s", segment);
        break;
    case 3: /* another program, without the segment */
        proc_map("01000000-02000000 rw-p" ANONYMOUS "[heap]", 64 * KIB, "");
        break;
    default:
        write_file("proc/smaps", "%sRss: 4 kB\n", segment);
        built->header->state = WIRE_EXECUTING;
    }
    EXPECT_BYTES(built_now(built, proc), GROUP_PLATFORM, "Total", 32 * MIB - 4 * KIB);
}
END_TEST

START_TEST(later_readers_and_the_dead_have_the_last_reading_and_its_peaks)
{
    map_a_typical_process();
    built_now(built, proc);
    built_change_reader(built);
    proc_new();
    proc_map("01000000-02000000 rw-p" ANONYMOUS "[heap]", 2 * MIB, "");
    proc_map("18000000-18400000 rw-s 00000000 00:19 14 /x", 0, "");
    proc_map("19000000-1a000000 rw-p" ANONYMOUS, MIB, "");
    const int64_t measured = built_now(built, proc)->measured;

    built_change_reader(built);
    const struct snapshot *dead = built_now(built, NULL);
    ck_assert_int_eq(dead->measured, measured);
    EXPECT_BYTES(dead, GROUP_PLATFORM, "Total", 3 * MIB);
    EXPECT_BYTES(dead, GROUP_PLATFORM, "World/Terrain", MIB);

    built_heap(built, "Culprit", 80 * MIB, 10);
    dead = built_now(built, NULL);
    EXPECT_BYTES(dead, GROUP_PLATFORM, "Total", UNAVAILABLE);
    EXPECT_BYTES(dead, GROUP_DEFAULT, "FMallocUnused", UNAVAILABLE);
    ck_assert_int_eq(row_of(dead, GROUP_PLATFORM, "Total")->peak, 32 * MIB - 4 * KIB);
    ck_assert_int_eq(row_of(dead, GROUP_PLATFORM, "World")->peak, 8 * MIB);
    ck_assert(warns(dead, "changed too much"));
}
END_TEST

static bool measure_if_due(struct rss_poller *poller)
{
    if (!rss_poller_begin(poller))
        return false;
    ck_assert(rss_poller_measure_untracked(poller, proc));
    rss_poller_rest(poller);
    return true;
}

/* A pipe in the place of `status` holds the reading up until this test writes to it. The second
 * round is under musl. */
START_TEST(a_slow_reading_keeps_no_console_waiting)
{
    struct rss_poller poller = {.in_background = true, .cost = SECOND, .ranges.rest_owner = _i ? METRIC_ALLOCATOR : 0};
    rss_poller_init(&poller);
    map_a_typical_process();
    ck_assert(unlink(path_of("proc/status")) == 0 && mkfifo(path_of("proc/status"), 0600) == 0);

    ck_assert(measure_if_due(&poller));
    ck_assert(!measure_if_due(&poller));
    ck_assert_int_eq(poller.latest.metrics[METRIC_RSS].bytes, UNAVAILABLE);

    write_file("proc/status", "VmRSS: 7000 kB\n");
    while (!measure_if_due(&poller))
        usleep(1000);
    unlink(path_of("proc/status")); /* left behind by a failure, it would hold up the tests that follow */
    ck_assert_int_eq(poller.latest.metrics[METRIC_RSS].bytes, 32 * MIB - 4 * KIB);
    ck_assert_int_eq(poller.latest.metrics[METRIC_ALLOCATOR].bytes, _i ? 8 * MIB + 448 * KIB : 192 * KIB);
    ck_assert_int_ge(poller.cost, poller.background.job.cpu_time);

    rss_poller_free(&poller);
}
END_TEST

START_TEST(a_torn_reading_is_ignored)
{
    map_a_typical_process();
    built_now(built, proc);
    built_change_reader(built);
    *(char *)built_item(built, WIRE_READING, 20) ^= 2;
    EXPECT_BYTES(built_now(built, NULL), GROUP_PLATFORM, "Total", UNAVAILABLE);
}
END_TEST

START_TEST(the_reading_of_every_possible_tag_fits_its_section)
{
    built_free(built);
    built = built_new(WIRE_ID_FIRST + WIRE_MAX_TAGS);
    const uint64_t size = UINT64_C(1) << 35;
    for (uint64_t i = 1; i <= WIRE_MAX_TAGS; i++) {
        char text[96];
        snprintf(text, sizeof text, "%" PRIx64 "-%" PRIx64 " rw-p" ANONYMOUS, i * size, (i + 1) * size);
        proc_map(text, (int64_t)size, "");
        snprintf(text, sizeof text, "T%d", (int)i);
        built_range(built, i * size, (i + 1) * size, WIRE_OWNER_TAG, built_tag(built, text, WIRE_USE_MAPPING));
    }
    built_now(built, proc);
    built_change_reader(built);
    EXPECT_BYTES(built_now(built, NULL), GROUP_PLATFORM, "T4096", (int64_t)size);
}
END_TEST

static struct mem_available read_available(const char *cgroup, const char *mount_root, const char *mount_details)
{
    write_file("meminfo", "MemTotal: 9000000 kB\nMemAvailable:    4096 kB\n");
    write_file("proc/cgroup", "%s", cgroup);
    write_file("self/mountinfo",
               "30 1 0:3 / /nowhere rw - cgroup cgroup rw,cpu\n"
               "31 1 0:4 %s %s/cg\\040%d rw shared:9 - %s\n",
               mount_root, test_folder(), strstr(mount_details, "cgroup2") ? 2 : 1, mount_details);
    return mem_available_read(test_folder(), proc);
}

START_TEST(an_ancestor_in_cgroup_2_limits_what_is_available)
{
    write_file("cg 2/slice/game/memory.max", "max\n");
    struct mem_available available = read_available("0::/slice/game\n", "/", "cgroup2 cgroup2 rw");
    ck_assert(available.available == 4 * MIB && available.limit == UNAVAILABLE);

    write_file("cg 2/slice/memory.max", "1000\n");
    write_file("cg 2/slice/memory.current", "900\n");
    write_file("cg 2/slice/memory.stat", "active_file 7\ninactive_file 200\n");
    available = read_available("0::/slice/game\n", "/", "cgroup2 cgroup2 rw");
    ck_assert(available.available == 300 && available.limit == 1000);
}
END_TEST

START_TEST(cgroup_1_counts_where_both_are_mounted_and_inside_a_container)
{
    const char *const cgroups = "5:cpu:/other\n4:blkio,memory:/docker/abc/job\n0::/\n";
    write_file("cg 1/job/memory.limit_in_bytes", "9223372036854771712\n");
    write_file("cg 1/memory.limit_in_bytes", "5000\n");
    write_file("cg 1/memory.usage_in_bytes", "6000\n");
    const struct mem_available available = read_available(cgroups, "/docker/abc", "cgroup cgroup rw,blkio,memory");
    ck_assert(available.available == 0 && available.limit == 5000);
}
END_TEST

static void expect_parts(struct cgroup_usage usage, int64_t own,
                         const int64_t expected[METRIC_COUNT - METRIC_CGROUP_USED])
{
    struct rss_reading reading = {0};
    rss_reading_reset(&reading, 0);
    reading.metrics[METRIC_PAGEFILE].bytes = own + 3;
    reading.metrics[METRIC_SWAP].bytes = 3;
    cgroup_metrics_fill(&reading, &usage);
    for (enum rss_metric_id id = METRIC_CGROUP_USED; id <= METRIC_CGROUP_REST; id++)
        ck_assert_int_eq(reading.metrics[id].bytes, expected[id - METRIC_CGROUP_USED]);
    rss_reading_free(&reading);
}

/* The total; the process, the others, tmpfs, page cache, the kernel, and the rest. */
#define EXPECT_PARTS(available, own, ...) expect_parts((available).usage, own, (const int64_t[]){__VA_ARGS__})

START_TEST(cgroup_2_is_explained_at_the_lowest_limit)
{
    write_file("cg 2/pod/memory.max", "1000\n");
    write_file("cg 2/pod/memory.current", "900\n");
    write_file("cg 2/pod/memory.stat", "anon 300\nfile 500\nkernel 60\nkernel_stack 10\nsock 7\nshmem 200\nslab 40\n");
    write_file("cg 2/pod/game/memory.max", "2000\n");
    write_file("cg 2/pod/game/memory.current", "111\n");
    EXPECT_PARTS(read_available("0::/pod/game\n", "/", "cgroup2 cgroup2 rw"), 100, 900, 100, 200, 200, 300, 67, 33);

    write_file("cg 2/pod/memory.stat",
               "anon 300\nfile 500\nkernel_stack 10\nsock 7\nshmem 200\nslab_reclaimable 9\nslab 40\n");
    EXPECT_PARTS(read_available("0::/pod/game\n", "/", "cgroup2 cgroup2 rw"), 100, 900, 100, 200, 200, 300, 57, 43);
}
END_TEST

START_TEST(the_parts_add_up_though_the_statistics_lag_or_pages_are_charged_elsewhere)
{
    write_file("cg 1/job/memory.limit_in_bytes", "1000\n");
    write_file("cg 1/job/memory.usage_in_bytes", "700\n");
    write_file("cg 1/job/memory.kmem.usage_in_bytes", "50\n");
    write_file("cg 1/job/memory.stat", "rss 1\ncache 1\ntotal_cache 500\ntotal_rss 300\ntotal_shmem 200\n");
    EXPECT_PARTS(read_available("4:memory:/job\n", "/", "cgroup cgroup rw,memory"), 999, 700, 300, 0, 200, 150, 50, 0);
}
END_TEST

START_TEST(a_limit_whose_cgroup_is_out_of_sight_is_not_explained)
{
    write_file("cg 1/memory.usage_in_bytes", "700\n");
    write_file("cg 1/memory.stat", "hierarchical_memory_limit 1000\ntotal_cache 500\ntotal_rss 200\ntotal_shmem 0\n");
    const struct mem_available available = read_available("4:memory:/pod/a\n", "/pod/a", "cgroup cgroup rw,memory");
    ck_assert(available.limit == 1000 && available.usage.total == UNAVAILABLE);
}
END_TEST

/* As under Android's policy. A link to itself cannot be opened by root either. */
START_TEST(a_cgroup_whose_files_cannot_be_read_has_no_known_limit)
{
    write_file("cg 2/uid_10153/pid_4121/cgroup.procs", "4121\n");
    ck_assert(symlink("memory.max", path_of("cg 2/uid_10153/pid_4121/memory.max")) == 0);
    const struct mem_available available = read_available("0::/uid_10153/pid_4121\n", "/", "cgroup2 cgroup2 rw");
    ck_assert(available.available == 4 * MIB && available.limit == UNAVAILABLE);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("resident");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, each_mapping_goes_to_its_owner);
    tcase_add_test(tests, untouched_blocks_make_fmalloc_unused_negative_but_not_its_peak);
    tcase_add_test(tests, a_cheap_reading_is_repeated_when_the_heap_has_moved);
    tcase_add_test(tests, lookalikes_stay_untracked);
    tcase_add_test(tests, a_bss_that_merged_with_the_heap_is_parted_from_it);
    tcase_add_test(tests, the_tag_fmalloc_and_other_allocators_join_the_row);
    tcase_add_test(tests, the_zero_page_is_not_resident);
    tcase_add_test(tests, pages_shared_with_a_forked_child_are_resident);
    tcase_add_test(tests, without_pagemap_a_merged_mapping_is_an_estimate);
    tcase_add_test(tests, pages_that_came_after_smaps_leave_the_sum_alone);
    tcase_add_test(tests, pages_may_have_16_kib);
    tcase_add_loop_test(tests, under_musl_what_has_no_other_owner_is_the_allocators, 0, 2);
    tcase_add_test(tests, the_real_kernel_tells_neighbours_and_the_zero_page_apart);
    tcase_add_test(tests, hugetlb_pages_raise_a_warning);
    tcase_add_test(tests, a_line_longer_than_the_buffer_is_cut_and_the_rest_read);
    tcase_add_test(tests, without_smaps_only_the_totals_are_known);
    tcase_add_test(tests, what_was_never_measured_is_unavailable_but_for_reserved);
    tcase_add_loop_test(tests, a_reading_of_a_dying_or_replaced_process_is_discarded, 0, 5);
    tcase_add_test(tests, later_readers_and_the_dead_have_the_last_reading_and_its_peaks);
    tcase_add_loop_test(tests, a_slow_reading_keeps_no_console_waiting, 0, 2);
    tcase_add_test(tests, a_torn_reading_is_ignored);
    tcase_add_test(tests, the_reading_of_every_possible_tag_fits_its_section);
    tcase_add_test(tests, an_ancestor_in_cgroup_2_limits_what_is_available);
    tcase_add_test(tests, cgroup_1_counts_where_both_are_mounted_and_inside_a_container);
    tcase_add_test(tests, cgroup_2_is_explained_at_the_lowest_limit);
    tcase_add_test(tests, the_parts_add_up_though_the_statistics_lag_or_pages_are_charged_elsewhere);
    tcase_add_test(tests, a_limit_whose_cgroup_is_out_of_sight_is_not_explained);
    tcase_add_test(tests, a_cgroup_whose_files_cannot_be_read_has_no_known_limit);
    Suite *suite = suite_create("segment");
    suite_add_tcase(suite, tests);
    return suite;
}
