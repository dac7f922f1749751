#include "inject/filter.h"
#include "support/suite.h"

#include <errno.h>
#include <linux/seccomp.h>

enum { OURS = 7, OTHER = 8 };

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define IF(test, value, yes, no) BPF_JUMP(BPF_JMP | (test) | BPF_K, value, yes, no)
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)
#define JUDGE(steps, architecture, call) filter_judge(steps, sizeof(steps) / sizeof *(steps), architecture, call)

static const struct sock_filter list[] = {
    LOAD(arch),
    IF(BPF_JEQ, OURS, 1, 0),
    RETURN(SECCOMP_RET_KILL_PROCESS),
    LOAD(nr),
    IF(BPF_JGE, 100, 0, 1),
    RETURN(SECCOMP_RET_ERRNO | ENOSYS),
    IF(BPF_JEQ, 1, 0, 1),
    RETURN(SECCOMP_RET_ERRNO), /* which feigns success */
    IF(BPF_JEQ, 2, 0, 3),
    LOAD(args[0]),
    IF(BPF_JSET, 4, 0, 1),
    RETURN(SECCOMP_RET_TRAP),
    RETURN(SECCOMP_RET_ALLOW),
};

START_TEST(only_the_paths_of_that_call_count)
{
    ck_assert_int_eq(JUDGE(list, OURS, 3), FILTER_ALLOWS);
    ck_assert_int_eq(JUDGE(list, OURS, 100), FILTER_MAY_FAIL);
    ck_assert_int_eq(JUDGE(list, OURS, 1), FILTER_MAY_HARM);
    ck_assert_int_eq(JUDGE(list, OTHER, 3), FILTER_MAY_HARM);
}
END_TEST

START_TEST(an_argument_may_have_any_value)
{
    ck_assert_int_eq(JUDGE(list, OURS, 2), FILTER_MAY_HARM);
}
END_TEST

START_TEST(what_cannot_be_followed_may_harm)
{
    static const struct sock_filter computed[] = {LOAD(nr), BPF_STMT(BPF_RET | BPF_A, 0)};
    static const struct sock_filter endless[] = {BPF_STMT(BPF_JMP | BPF_JA, 5), RETURN(SECCOMP_RET_ALLOW)};
    ck_assert_int_eq(JUDGE(computed, OURS, 3), FILTER_MAY_HARM);
    ck_assert_int_eq(JUDGE(endless, OURS, 3), FILTER_MAY_HARM);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("filter");
    TCase *tests = tcase_create("filter");
    tcase_add_test(tests, only_the_paths_of_that_call_count);
    tcase_add_test(tests, an_argument_may_have_any_value);
    tcase_add_test(tests, what_cannot_be_followed_may_harm);
    suite_add_tcase(suite, tests);
    return suite;
}
