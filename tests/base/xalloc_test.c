/* Each test ends in xalloc's exit. The clean-ups spell their order in its status, a digit each. */
#include "support/suite.h"

#include "base/xalloc.h"

#include <pthread.h>
#include <stdlib.h>

static void append_digit(void *digit)
{
    static int status;
    status = status * 10 + *(const int *)digit;
    xalloc_set_exit_status(status);
}

static void append_digit_and_fail(void *digit)
{
    append_digit(digit);
    xcheck(NULL);
}

static struct cleanup first = {.run = append_digit, .context = &(int){3}};

static void *run_out(void *unused)
{
    return xcheck(unused);
}

START_TEST(cleanups_run_latest_first_and_outlast_a_second_failure)
{
    struct cleanup removed = {.run = append_digit, .context = &(int){9}};
    struct cleanup failing = {.run = append_digit_and_fail, .context = &(int){4}};
    cleanup_add(&first);
    cleanup_add(&removed);
    cleanup_add(&failing);
    cleanup_remove(&removed);
    xcheck(NULL);
}
END_TEST

START_TEST(a_workers_failure_ends_a_main_thread_that_is_busy)
{
    pthread_t worker;
    cleanup_add(&first);
    ck_assert_int_eq(pthread_create(&worker, NULL, run_out, NULL), 0);
    for (;;)
        free(xalloc(1, 1));
}
END_TEST

START_TEST(a_workers_failure_ends_a_main_thread_that_waits_for_it)
{
    pthread_t worker;
    cleanup_add(&first);
    ck_assert_int_eq(pthread_create(&worker, NULL, run_out, NULL), 0);
    pthread_join(worker, NULL);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("xalloc");
    TCase *tests = tcase_create("xalloc");
    tcase_set_timeout(tests, 60);
    tcase_add_exit_test(tests, cleanups_run_latest_first_and_outlast_a_second_failure, 43);
    tcase_add_exit_test(tests, a_workers_failure_ends_a_main_thread_that_is_busy, 3);
    tcase_add_exit_test(tests, a_workers_failure_ends_a_main_thread_that_waits_for_it, 3);
    suite_add_tcase(suite, tests);
    return suite;
}
