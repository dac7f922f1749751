#include "base/job.h"
#include "support/suite.h"

#include <sched.h>
#include <signal.h>
#include <unistd.h>

/* Reports a quarter of its work, says so through the pipe, and goes on until it is cancelled. */
static bool work_until_cancelled(struct job *job, void *pipe_ends)
{
    job_report(job, 1, 4);
    if (write(((int *)pipe_ends)[1], "", 1) != 1)
        return true;
    while (job_report(job, 1, 4))
        sched_yield();
    return false;
}

static bool read_signal_mask(struct job *job, void *mask)
{
    return job_report(job, 0, 0) && pthread_sigmask(SIG_BLOCK, NULL, mask) == 0;
}

START_TEST(a_job_reports_progress_and_stops_when_cancelled)
{
    struct job job = {0};
    int ends[2];
    char byte;
    ck_assert_int_eq(pipe(ends), 0);
    ck_assert(job_start(&job, work_until_cancelled, ends));
    ck_assert_int_eq(read(ends[0], &byte, 1), 1);
    ck_assert_int_eq(job_poll(&job), JOB_RUNNING);
    ck_assert_double_eq(job_progress(&job), 0.25);

    job_cancel(&job);
    ck_assert(!job_wait(&job));
    ck_assert_int_eq(job_poll(&job), JOB_IDLE);

    sigset_t mask;
    ck_assert_msg(job_start(&job, read_signal_mask, &mask) && job_wait(&job), "the next start is not cancelled");
}
END_TEST

START_TEST(a_job_is_done_until_it_has_been_waited_for)
{
    struct job job = {0};
    sigset_t mask;
    ck_assert(!job_wait(&job));
    ck_assert(job_start(&job, read_signal_mask, &mask));
    while (job_poll(&job) == JOB_RUNNING)
        sched_yield();
    ck_assert_int_eq(job_poll(&job), JOB_DONE);
    ck_assert(job_wait(&job));
    ck_assert_int_gt(job.cpu_time, 0);
    ck_assert(!job_wait(&job));
}
END_TEST

START_TEST(a_job_takes_faults_and_no_other_signal)
{
    struct job job = {0};
    sigset_t jobs, owners;
    ck_assert(job_start(&job, read_signal_mask, &jobs) && job_wait(&job));
    ck_assert(sigismember(&jobs, SIGINT) && sigismember(&jobs, SIGWINCH) && sigismember(&jobs, SIGCHLD));
    ck_assert(!sigismember(&jobs, SIGSEGV) && !sigismember(&jobs, SIGBUS));
    ck_assert(read_signal_mask(NULL, &owners) && !sigismember(&owners, SIGINT));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("job");
    TCase *tests = tcase_create("job");
    tcase_add_test(tests, a_job_reports_progress_and_stops_when_cancelled);
    tcase_add_test(tests, a_job_is_done_until_it_has_been_waited_for);
    tcase_add_test(tests, a_job_takes_faults_and_no_other_signal);
    suite_add_tcase(suite, tests);
    return suite;
}
