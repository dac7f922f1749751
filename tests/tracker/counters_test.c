/* A thread's counters against plain sums, in a segment of its own. */
#include "support/suite.h"
#include "tracker/heap/accounts.h"
#include "tracker/heap/counters.h"
#include "tracker/names.h"
#include "tracker/segment/segment.h"

#include <stdlib.h>
#include <unistd.h>

enum { ACCOUNTS = 300 };

static struct thread_counters counters;
static uint32_t accounts[ACCOUNTS];

static void set_up(void)
{
    ck_assert_int_eq(segment_create(test_folder(), &(struct wire_identity){.pid = 1, .began = getpid()}), 0);
    segment_discard();
    ck_assert(names_publish() && accounts_publish() && segment_reserve(WIRE_THREADS, 1));
    counters.wire = SEGMENT_ITEM(struct wire_thread, WIRE_THREADS, 0);
    const uint32_t tag = names_register_tag("Audio", NULL);
    for (uint32_t i = 0; i < ACCOUNTS; i++)
        accounts[i] = accounts_find(&(struct wire_key){.kind = WIRE_ACCOUNT_HEAP, .tag = tag, .site = i + 1});
}

static void count(enum change change, uint32_t account, uint64_t size)
{
    if (!thread_counters_try(&counters, change, account, size) &&
        !thread_counters_try_any_delta(&counters, change, account, size))
        thread_counters_record(&counters, change, account, size);
}

static void expect_the_deltas_to_hold(int64_t bytes)
{
    int64_t gains = 0, losses = 0;
    for (size_t i = 0; i < WIRE_DELTAS; i++) {
        const int64_t held = wire_delta_bytes(counters.wire->deltas[i]);
        *(held > 0 ? &gains : &losses) += llabs(held);
    }
    if (gains - losses != bytes || gains > WIRE_PENDING_LIMIT || losses > WIRE_PENDING_LIMIT)
        ck_abort_msg("they hold +%lld and -%lld, for %lld", (long long)gains, (long long)losses, (long long)bytes);
}

/* The heap grows, churns and shrinks in turns, over few accounts or more than there are deltas. */
START_TEST(the_total_is_exact_and_the_peak_is_within_the_limit)
{
    static const size_t accounts_in_use[] = {1, 7, ACCOUNTS};
    static struct {
        uint32_t account, size;
    } blocks[4096];
    const struct wire_gauge *heap = &segment.header->heap;
    unsigned seed = 4;
    int64_t live = 0, peak = 0;
    for (int step = 0; step < 60000; step++) {
        const int percent_allocated = 20 + 30 * (step / 5000 % 3);
        __auto_type block = &blocks[rand_r(&seed) % 4096];
        if (block->account) {
            count(FREED, block->account, block->size);
            live -= block->size;
            block->account = 0;
        }
        if (rand_r(&seed) % 100 < percent_allocated) {
            block->account = accounts[(size_t)rand_r(&seed) % accounts_in_use[_i]];
            block->size = (uint32_t)rand_r(&seed) % (step % 2000 ? 1024 : 100000);
            count(ALLOCATED, block->account, block->size);
            live += block->size;
        }
        peak = live > peak ? live : peak;
        expect_the_deltas_to_hold(live - heap->total);
        if (heap->peak > peak || heap->peak < peak - WIRE_PENDING_LIMIT)
            ck_abort_msg("the peak is %lld, not %lld", (long long)heap->peak, (long long)peak);
    }
}
END_TEST

START_TEST(blocks_of_no_bytes_do_not_overflow_a_delta)
{
    enum { BLOCKS = 3 << WIRE_ACCOUNT_BITS };
    for (int i = 0; i < BLOCKS; i++)
        count(ALLOCATED, accounts[0], 0);
    thread_counters_close(&counters);
    ck_assert_int_eq(SEGMENT_ITEM(struct wire_account, WIRE_ACCOUNTS, accounts[0])->blocks, BLOCKS);
}
END_TEST

START_TEST(churn_seldom_touches_the_gauges_yet_shows_in_the_peak)
{
    enum { SIZE = 1000, FILLINGS = 100 };
    count(ALLOCATED, accounts[0], SIZE);
    const uint32_t epoch = counters.wire->epoch;
    for (int i = 0; i < FILLINGS * WIRE_PENDING_LIMIT / SIZE; i++) {
        count(ALLOCATED, accounts[1], SIZE);
        count(FREED, accounts[1], SIZE);
    }
    ck_assert_uint_le((counters.wire->epoch - epoch) / 2, FILLINGS / 10);
    ck_assert_int_ge(segment.header->heap.peak, SIZE);
}
END_TEST

START_TEST(bytes_that_move_between_tags_count_once_in_the_heaps_peak)
{
    enum { SIZE = 20000 };
    const struct wire_key other = {.kind = WIRE_ACCOUNT_HEAP, .tag = names_register_tag("Physics", NULL)};
    count(ALLOCATED, accounts[0], SIZE);
    thread_counters_close(&counters);
    count(ALLOCATED, accounts_find(&other), 0); /* its delta comes first */
    count(FREED, accounts[0], SIZE);
    count(ALLOCATED, accounts_find(&other), SIZE);
    thread_counters_close(&counters);
    ck_assert_int_eq(segment.header->heap.peak, SIZE);
}
END_TEST

START_TEST(a_block_too_large_for_a_delta_comes_after_what_the_deltas_hold)
{
    count(ALLOCATED, accounts[0], 1000);
    count(ALLOCATED, accounts[1], 1 << 20);
    ck_assert_int_eq(segment.header->heap.peak, 1000 + (1 << 20));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("ledger");
    TCase *tests = tcase_create("ledger");
    tcase_add_checked_fixture(tests, set_up, NULL);
    tcase_add_loop_test(tests, the_total_is_exact_and_the_peak_is_within_the_limit, 0, 3);
    tcase_add_test(tests, blocks_of_no_bytes_do_not_overflow_a_delta);
    tcase_add_test(tests, churn_seldom_touches_the_gauges_yet_shows_in_the_peak);
    tcase_add_test(tests, bytes_that_move_between_tags_count_once_in_the_heaps_peak);
    tcase_add_test(tests, a_block_too_large_for_a_delta_comes_after_what_the_deltas_hold);
    suite_add_tcase(suite, tests);
    return suite;
}
