/* Threads' counters against plain sums, in a segment of its own. */
#include "support/suite.h"
#include "tracker/heap/accounts.h"
#include "tracker/heap/counters.h"
#include "tracker/names.h"
#include "tracker/os/threads.h"
#include "tracker/segment/segment.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum { ACCOUNTS = 300, THREADS = 3 };
enum call { ALLOCATED, FREED };

static struct thread_counters threads[THREADS];
static uint32_t accounts[ACCOUNTS];

static void set_up(void)
{
    os_prepare_fence();
    ck_assert_int_eq(segment_create(test_folder(), &(struct wire_identity){.pid = 1, .began = getpid()}), 0);
    segment_discard();
    ck_assert(names_publish() && accounts_publish() && segment_reserve(WIRE_THREADS, THREADS));
    for (size_t i = 0; i < THREADS; i++)
        threads[i].wire = SEGMENT_ITEM(struct wire_thread, WIRE_THREADS, i);
    const uint32_t tag = names_register_tag("Audio", NULL);
    for (uint32_t i = 0; i < ACCOUNTS; i++)
        accounts[i] = accounts_find(&(struct wire_key){.kind = WIRE_ACCOUNT_HEAP, .tag = tag, .thread = i + 1});
}

/* By the steps that heap.h and heap.c take. */
static void count_on(struct thread_counters *counters, enum call call, uint32_t account, uint64_t size)
{
    const struct wire_change change = call == ALLOCATED ? change_of_allocation(size) : change_of_free(size);
    size_t slot;
    if (size < 1024 && thread_counters_reserve(counters, call == ALLOCATED ? GAIN : LOSS, account, size, &slot)) {
        thread_counters_add(counters->wire, slot, change);
    } else if (!thread_counters_try(counters, account, change)) {
        thread_counters_record(counters, account, change);
        if (size >= 1024)
            thread_counters_consider_lease(counters, account, size);
    }
}

static void count(enum call call, uint32_t account, uint64_t size)
{
    count_on(threads, call, account, size);
}

static const struct wire_account *totals_of(uint32_t account)
{
    return SEGMENT_ITEM(struct wire_account, WIRE_ACCOUNTS, account);
}

static void expect_the_threads_to_hold(int64_t bytes)
{
    int64_t held = 0;
    for (size_t i = 0; i < THREADS; i++) {
        int64_t gains = 0, losses = 0;
        for (uint32_t entry = 0; entry < WIRE_PENDING_ENTRIES && threads[i].wire->epoch != 0; entry++) {
            struct wire_change change;
            wire_thread_pending(threads[i].wire, entry, &change);
            held += change.bytes;
            if (entry < WIRE_DELTAS)
                *(change.bytes > 0 ? &gains : &losses) += llabs(change.bytes);
        }
        if (gains > WIRE_PENDING_LIMIT || losses > WIRE_PENDING_LIMIT)
            ck_abort_msg("the deltas hold +%lld and -%lld", (long long)gains, (long long)losses);
    }
    if (held != bytes)
        ck_abort_msg("the threads hold %lld, not %lld", (long long)held, (long long)bytes);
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
        expect_the_threads_to_hold(live - heap->total);
        if (heap->peak > peak || heap->peak < peak - WIRE_PENDING_LIMIT)
            ck_abort_msg("the peak is %lld, not %lld", (long long)heap->peak, (long long)peak);
    }
}
END_TEST

START_TEST(blocks_of_no_bytes_do_not_overflow_a_delta)
{
    enum { BLOCKS = 3 << WIRE_DELTA_CALL_BITS };
    for (int i = 0; i < BLOCKS; i++)
        count(ALLOCATED, accounts[0], 0);
    thread_counters_close(threads);
    ck_assert_int_eq(totals_of(accounts[0])->blocks, BLOCKS);
}
END_TEST

START_TEST(churn_seldom_touches_the_gauges_yet_shows_in_the_peak)
{
    enum { SIZE = 1000, FILLINGS = 100 };
    count(ALLOCATED, accounts[0], SIZE);
    const uint32_t epoch = threads->wire->epoch;
    for (int i = 0; i < FILLINGS * WIRE_PENDING_LIMIT / SIZE; i++) {
        count(ALLOCATED, accounts[1], SIZE);
        count(FREED, accounts[1], SIZE);
    }
    ck_assert_uint_le((threads->wire->epoch - epoch) / 2, FILLINGS / 10);
    ck_assert_int_ge(segment.header->heap.peak, SIZE);
}
END_TEST

START_TEST(bytes_that_move_between_tags_count_once_in_the_heaps_peak)
{
    enum { SIZE = 20000 };
    const struct wire_key other = {.kind = WIRE_ACCOUNT_HEAP, .tag = names_register_tag("Physics", NULL)};
    count(ALLOCATED, accounts[0], SIZE);
    thread_counters_close(threads);
    count(ALLOCATED, accounts_find(&other), 0); /* its delta comes first */
    count(FREED, accounts[0], SIZE);
    count(ALLOCATED, accounts_find(&other), SIZE);
    thread_counters_close(threads);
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

/* Threads take turns to replace large blocks, their own and one another's, while the heap swells now and then. */
START_TEST(leases_keep_the_total_exact_and_the_peak_within_the_limit)
{
    enum { BLOCKS = 12, STEPS = 40000 };
    uint64_t sizes[BLOCKS] = {0};
    const struct wire_gauge *heap = &segment.header->heap;
    unsigned seed = 5;
    int64_t live = 0, peak = 0, leased_steps = 0;
    for (int step = 0; step < STEPS; step++) {
        const size_t i = (size_t)rand_r(&seed) % BLOCKS;
        struct thread_counters *thread = &threads[(i + (step % 500 == 0)) % THREADS];
        const uint32_t account = accounts[i % 2 * (_i ? WIRE_LEASES : 1)];
        const bool frees = sizes[i] != 0;
        if (!frees)
            sizes[i] = (UINT64_C(1) << 20) * (uint64_t)(1 + step / 8000) + (uint64_t)rand_r(&seed) % 500000;
        count_on(thread, frees ? FREED : ALLOCATED, account, sizes[i]);
        live += frees ? -(int64_t)sizes[i] : (int64_t)sizes[i];
        sizes[i] *= !frees;
        peak = live > peak ? live : peak;
        leased_steps += segment.header->has_leases;
        expect_the_threads_to_hold(live - heap->total);
        if (llabs(heap->peak - peak) > THREADS * WIRE_PENDING_LIMIT)
            ck_abort_msg("the peak is %lld, not %lld", (long long)heap->peak, (long long)peak);
    }
    ck_assert_int_gt(leased_steps, STEPS / 4);
}
END_TEST

static void *churn_a_large_block(void *thread)
{
    for (int i = 0; i < 100000; i++) {
        count_on(thread, ALLOCATED, accounts[0], 1 << 20);
        count_on(thread, FREED, accounts[0], 1 << 20);
    }
    return NULL;
}

START_TEST(a_large_block_that_comes_and_goes_seldom_touches_the_gauges)
{
    churn_a_large_block(threads);
    ck_assert_uint_lt(threads->wire->epoch / 2, 100000 / 50);
    ck_assert_int_eq(segment.header->heap.peak, 1 << 20);
    count_on(&threads[1], ALLOCATED, accounts[1], 3 << 20);
    ck_assert_int_eq(segment.header->heap.peak, 3 << 20);
    count(ALLOCATED, accounts[0], 1 << 20);
    ck_assert_int_eq(segment.header->heap.peak, 4 << 20);
    thread_counters_close(threads);
    ck_assert_int_eq(totals_of(accounts[0])->allocations, 100001);
}
END_TEST

START_TEST(leases_are_revoked_under_running_threads)
{
    enum { STEPS = 20000, SIZE = 100000 };
    pthread_t churners[THREADS];
    for (size_t i = 1; i < THREADS; i++)
        ck_assert_int_eq(pthread_create(&churners[i], NULL, churn_a_large_block, &threads[i]), 0);
    for (int i = 0; i < STEPS; i++)
        count(ALLOCATED, accounts[1], SIZE);
    for (size_t i = 1; i < THREADS; i++) {
        pthread_join(churners[i], NULL);
        thread_counters_close(&threads[i]);
    }
    const struct wire_gauge *heap = &segment.header->heap;
    ck_assert_int_eq(heap->total, (int64_t)STEPS * SIZE);
    ck_assert_int_eq(totals_of(accounts[0])->bytes, 0);
    ck_assert_int_ge(heap->peak, heap->total);
    ck_assert_int_le(heap->peak, heap->total + (THREADS - 1) * (1 << 20));
}
END_TEST

static int64_t bytes_at_peak(uint32_t account)
{
    const struct wire_account *totals = totals_of(account);
    return totals->peak_number == segment.header->peak_number ? totals->bytes_at_peak : totals->bytes;
}

START_TEST(each_account_keeps_its_calls_and_its_bytes_at_the_peak)
{
    enum { USED = 20, BLOCKS = 512 };
    static uint64_t sizes[BLOCKS];
    int64_t live[USED] = {0}, calls[USED] = {0};
    unsigned seed = 6;
    for (int step = 0; step < 50000; step++) {
        const size_t i = (size_t)rand_r(&seed) % BLOCKS, at = i % USED;
        const bool frees = sizes[i] != 0;
        if (!frees)
            sizes[i] = 1 + (uint64_t)rand_r(&seed) % (i % 8 ? 1000 : 300000);
        count(frees ? FREED : ALLOCATED, accounts[at], sizes[i]);
        live[at] += frees ? -(int64_t)sizes[i] : (int64_t)sizes[i];
        calls[at] += !frees;
        sizes[i] *= !frees;
    }
    count(ALLOCATED, accounts[USED], 100 << 20);
    count(FREED, accounts[USED], 100 << 20);
    for (size_t i = 0; i < BLOCKS; i++)
        if (sizes[i] != 0 && i % 3 != 0)
            count(FREED, accounts[i % USED], sizes[i]);
    thread_counters_close(threads);

    int64_t sum = bytes_at_peak(accounts[USED]);
    for (size_t at = 0; at < USED; at++) {
        ck_assert_int_eq(bytes_at_peak(accounts[at]), live[at]);
        ck_assert_int_eq(totals_of(accounts[at])->allocations, calls[at]);
        sum += live[at];
    }
    ck_assert_int_eq(sum, segment.header->heap.peak);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("counters");
    TCase *tests = tcase_create("counters");
    tcase_add_checked_fixture(tests, set_up, NULL);
    tcase_add_loop_test(tests, the_total_is_exact_and_the_peak_is_within_the_limit, 0, 3);
    tcase_add_test(tests, blocks_of_no_bytes_do_not_overflow_a_delta);
    tcase_add_test(tests, churn_seldom_touches_the_gauges_yet_shows_in_the_peak);
    tcase_add_test(tests, bytes_that_move_between_tags_count_once_in_the_heaps_peak);
    tcase_add_test(tests, a_block_too_large_for_a_delta_comes_after_what_the_deltas_hold);
    tcase_add_loop_test(tests, leases_keep_the_total_exact_and_the_peak_within_the_limit, 0, 2);
    tcase_add_test(tests, a_large_block_that_comes_and_goes_seldom_touches_the_gauges);
    tcase_add_test(tests, leases_are_revoked_under_running_threads);
    tcase_add_test(tests, each_account_keeps_its_calls_and_its_bytes_at_the_peak);
    suite_add_tcase(suite, tests);
    return suite;
}
