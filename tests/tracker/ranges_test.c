/* A change of ranges, interrupted at each of its instructions in turn by the processor's trap flag. */
#include "support/suite.h"
#include "tracker/ranges.h"
#include "tracker/segment/segment.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PAGES = 64, NEIGHBOURS = 16 };

static char *page(size_t number)
{
    return (char *)0x10000000 + number * os_page_size();
}

static void make_segment(void)
{
    ck_assert_int_eq(segment_create(test_folder(), &(struct wire_identity){.pid = 1, .began = getpid()}), 0);
    segment_discard();
    ranges_publish();
}

static uint32_t expected[PAGES];

static void map(size_t first, size_t count, uint32_t tag)
{
    if (tag)
        ranges_add(page(first), count * os_page_size(), WIRE_OWNER_TAG, tag);
    else
        ranges_remove(page(first), count * os_page_size(), ranges_ticket());
}

static void map_and_expect(size_t first, size_t count, uint32_t tag)
{
    map(first, count, tag);
    for (size_t i = 0; i < count; i++)
        expected[first + i] = tag;
}

static void expect_success(pid_t process)
{
    int status;
    ck_assert_int_eq(waitpid(process, &status, 0), process);
    ck_assert_int_eq(status, 0);
}

START_TEST(a_change_makes_no_system_call)
{
    struct sock_filter only_clock_and_exit[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clock_gettime, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    map(0, 1, 1);
    const pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){5, only_clock_and_exit});
        for (uint32_t i = 0; i < 1000; i++)
            map(i % 20, i % 7 + 1, i % 3);
        enum wire_owner owner;
        _exit(ranges_find_owner(page(PAGES), &owner));
    }
    expect_success(child);
}
END_TEST

#if defined(__x86_64__)

enum { TRAP_FLAG = 0x100 };

static volatile sig_atomic_t stepping, steps_left;
static void (*interruption)(void);
static sigjmp_buf jumped;

static void step(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    greg_t *flags = &((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL];
    *flags &= ~TRAP_FLAG;
    if (stepping && --steps_left > 0)
        *flags |= TRAP_FLAG;
    else if (stepping)
        interruption();
}

/* Returns the number of the tracker's own ranges. */
static size_t check_slots(void)
{
    uint32_t found[PAGES] = {0};
    size_t own = 0;
    for (uint32_t slot = 0; slot < segment.header->sections[WIRE_RANGES].count; slot++) {
        const struct wire_range *range = SEGMENT_ITEM(struct wire_range, WIRE_RANGES, slot);
        own += range->owner == WIRE_OWNER_TRACKER && range->end > range->start;
        for (uint64_t at = range->start; range->owner == WIRE_OWNER_TAG && at < range->end; at += os_page_size())
            found[(at - (uintptr_t)page(0)) / os_page_size()] += range->id;
    }
    ck_assert_mem_eq(found, expected, sizeof found);
    return own;
}

/* The interrupted change splits a range, whose tail this one splits again. */
static void map_in_the_handler(void)
{
    enum wire_owner owner;
    ck_assert(ranges_find_owner(page(7), &owner) && owner == WIRE_OWNER_TAG);
    map_and_expect(7, 1, 0);
    map_and_expect(20, 2, 1000);
}

static void jump_away(void)
{
    siglongjmp(jumped, 1);
}

static void *map_in_a_thread(void *unused)
{
    map_in_the_handler();
    return unused;
}

/* As a garbage collector stops a thread. */
static void wait_for_another_thread(void)
{
    pthread_t thread;
    ck_assert(pthread_create(&thread, NULL, map_in_a_thread, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static pid_t child = -1;

/* The child gets a segment of its own, and then both go on with the interrupted change. */
static void fork_and_go_on(void)
{
    if ((child = fork()) != 0)
        return;
    const struct segment inherited = segment;
    ranges_after_fork();
    make_segment();
    segment_drop_inherited(&inherited);
    map_in_the_handler();
}

static const struct {
    void (*interruption)(void);
    int stride;
} cases[] = {{map_in_the_handler, 1}, {jump_away, 1}, {wait_for_another_thread, 13}, {fork_and_go_on, 1}};

/* False if the change has fewer instructions. */
static bool interrupt_after(int steps)
{
    map_and_expect(0, PAGES, 0);
    map_and_expect(0, 10, 1);
    for (uint32_t i = 0; i < NEIGHBOURS; i++)
        map_and_expect(16 + 2 * i, 1, 10 + i);
    steps_left = steps;
    stepping = true;
    if (sigsetjmp(jumped, 1) == 0)
        raise(SIGTRAP);
    map(3, 2, 500); /* after a jump, again */
    stepping = false;
    expected[3] = expected[4] = 500;
    if (child == 0) {
        check_slots();
        _exit(0);
    }
    if (child > 0)
        expect_success(child);
    child = -1;
    return steps_left == 0;
}

START_TEST(a_change_may_be_interrupted_anywhere)
{
    ck_assert(sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = step, .sa_flags = SA_SIGINFO}, NULL) == 0);
    interruption = cases[_i].interruption;
    int steps = 1;
    for (; interrupt_after(steps); steps += cases[_i].stride)
        ck_assert_uint_le(check_slots(), 3);
    ck_assert_int_gt(steps, 100);
}
END_TEST

#endif

Suite *test_suite(void)
{
    Suite *suite = suite_create("tracker ranges");
    TCase *tests = tcase_create("ranges");
    tcase_set_timeout(tests, 120);
    tcase_add_checked_fixture(tests, make_segment, NULL);
    tcase_add_test(tests, a_change_makes_no_system_call);
#if defined(__x86_64__)
    tcase_add_loop_test(tests, a_change_may_be_interrupted_anywhere, 0, sizeof cases / sizeof *cases);
#endif
    suite_add_tcase(suite, tests);
    return suite;
}
