/* Untouched blocks: measured from made-up /proc folders, and carried to later moments. */
#include "builder.h"

#include "base/clock.h"
#include "base/mem.h"
#include "segment/rss/block_residency.h"
#include "segment/rss/staleness.h"

#include <unistd.h>

#define BASE UINT64_C(0x10000000)
#define PRESENT_AND_OWN (UINT64_C(1) << 63 | UINT64_C(1) << 56)

static struct section_copy listing(struct wire_listed_block *blocks, size_t count)
{
    return (struct section_copy){.bytes = (uint8_t *)blocks, .count = (uint32_t)count, .stride = sizeof *blocks};
}

static int64_t untouched_of(const struct rss_reading *reading, uint32_t account)
{
    for (size_t i = 0; i < reading->untouched.count; i++)
        if (reading->untouched.items[i].account == account)
            return reading->untouched.items[i].bytes;
    return 0;
}

/* Of a mapping of 16 MiB, the first 6 are resident. */
START_TEST(blocks_are_measured_also_inside_others_and_not_where_nothing_is_mapped)
{
    struct wire_listed_block blocks[] = {{BASE, 8 * MIB, 3, 9},     {BASE + 5 * MIB, 2 * MIB, 4, 0},
                                         {0, 64 * MIB, 5, 0},       {BASE + 8 * MIB, 4 * MIB, 6, 9},
                                         {2 * BASE, 4 * MIB, 7, 0}, {UINT64_MAX - MIB, 4 * MIB, 8, 0}};
    const struct section_copy listed = listing(blocks, COUNT_OF(blocks));
    const struct smaps smaps = {.vmas = &(struct vma){.start = BASE, .end = BASE + 16 * MIB, .resident = 6 * MIB},
                                .count = 1};
    const char *proc = proc_new();
    proc_pages(BASE, (size_t)(16 * MIB / getpagesize()), 0);
    proc_pages(BASE, (size_t)(6 * MIB / getpagesize()), PRESENT_AND_OWN);
    struct block_residency residency = {0};
    struct rss_reading reading = {0};
    ck_assert(block_residency_measure(&residency, proc, &smaps, &listed, &reading));

    const int64_t expected[] = {[3] = 2 * MIB, [4] = MIB, [6] = 4 * MIB, [9] = 6 * MIB};
    for (uint32_t account = 0; account < COUNT_OF(expected); account++)
        ck_assert_int_eq(untouched_of(&reading, account), expected[account]);
    ck_assert_int_eq(reading.metrics[METRIC_UNTOUCHED_DOUBT].bytes, 0);
    block_residency_free(&residency);
    rss_reading_free(&reading);
}
END_TEST

/* In MiB. At the reading, RSS and the heap are 100, and account 3 has an untouched block of 50. */
static const struct change {
    int64_t rss, heap;
    int64_t first_block, new_block; /* UNAVAILABLE in the past, which has no list */
    int64_t untouched, error;
} changes[] = {
    {100, 100, 50, 0, 50, 0},
    {130, 130, 50, 0, 50, 0},                  /* small blocks on new pages */
    {100, 70, 50, 0, 50, 0},                   /* small blocks are freed */
    {100, 130, 50, 0, 50, 0},                  /* and allocated from free memory */
    {100, 50, 0, 0, 0, 0},                     /* the block is freed */
    {105, 100, 50, 0, 50, 5},                  /* it may have been touched */
    {140, 100, 50, 0, 50, UNAVAILABLE},        /* or much of it */
    {100, 105, 50, 5, 50, 5},                  /* a new block may be untouched */
    {100, 100, 0, 50, 0, UNAVAILABLE},         /* another has taken its place */
    {130, 130, UNAVAILABLE, 0, 50, 0},         /* growth that RSS has followed */
    {100, 50, UNAVAILABLE, 0, 50, UNAVAILABLE} /* this block or others are freed */
};

static void make_reading(struct rss_reading *reading)
{
    struct rss_metric *metrics = reading->metrics;
    ck_assert(rss_reading_reset(reading, 0));
    reading->time = SECOND;
    for (enum rss_metric_id id = 0; id < METRIC_COUNT; id++)
        if (rss_metric_is_owner(id) || id == METRIC_SWAP || id == METRIC_UNUSED)
            metrics[id].bytes = 0;
    metrics[METRIC_RSS].bytes = metrics[METRIC_PAGEFILE].bytes = metrics[METRIC_ALLOCATOR].bytes = 100 * MIB;
    metrics[METRIC_LISTED].bytes = metrics[METRIC_UNTOUCHED].bytes = metrics[METRIC_FREE].bytes = 50 * MIB;
    ck_assert(untouched_add(&reading->untouched, &(struct untouched_account){.account = 3, .bytes = 50 * MIB}));
    rss_reading_add_up(reading, &(struct tag_names){0});
}

START_TEST(a_later_moment_is_right_an_estimate_or_unavailable)
{
    const struct change *change = &changes[_i];
    struct wire_listed_block blocks[] = {{BASE, (uint64_t)(bounded(change->first_block) * MIB), 3, 0},
                                         {2 * BASE, (uint64_t)(change->new_block * MIB), 4, 0}};
    const struct section_copy listed = listing(blocks, COUNT_OF(blocks));
    const struct instant instant = {
        .time = 2 * SECOND,
        .heap = change->heap * MIB,
        .rss = {.time = 2 * SECOND, .heap = change->heap * MIB, .resident = change->rss * MIB},
        .listed = change->first_block == UNAVAILABLE ? NULL : &listed};
    struct rss_reading measured = {0}, carried = {0};
    struct staleness staleness;
    make_reading(&measured);
    ck_assert(staleness_carry(&carried, &staleness, &measured, &instant, &(struct tag_names){0}));
    ck_assert_int_eq(untouched_of(&carried, 3), change->untouched * MIB);
    ck_assert_int_eq(staleness.errors[RESIDENT_BLOCKS],
                     change->error == UNAVAILABLE ? UNAVAILABLE : change->error * MIB);
    rss_reading_free(&measured);
    rss_reading_free(&carried);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("untouched");
    tcase_add_test(tests, blocks_are_measured_also_inside_others_and_not_where_nothing_is_mapped);
    tcase_add_loop_test(tests, a_later_moment_is_right_an_estimate_or_unavailable, 0, COUNT_OF(changes));
    Suite *suite = suite_create("segment");
    suite_add_tcase(suite, tests);
    return suite;
}
