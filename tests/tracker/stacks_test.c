/* The unwinder against libc's backtrace, and sampling against known totals. This file is built without frame pointers.
 */
#include "base/clock.h"
#include "support/suite.h"
#include "tracker/heap/sampling.h"
#include "tracker/modules/module_file.h"
#include "tracker/segment/segment.h"
#include "tracker/unwind/last_walk.h"
#include "tracker/unwind/stack_cache.h"
#include "tracker/unwind/stack_tree.h"
#include "tracker/unwind/stacks.h"

#include <alloca.h>
#include <execinfo.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define KEEP_FRAME __attribute__((noinline))

static struct trace trace;
static void *expected[WIRE_MAX_STACK_DEPTH + 1];
static int expected_depth;
static uintptr_t interrupted; /* its site is one byte further, as if it were a call */
static volatile int sink;

static void make_segment(void)
{
    ck_assert_int_eq(segment_create(test_folder(), &(struct wire_identity){.pid = 1, .began = getpid()}), 0);
    segment_discard();
    ck_assert(sites_publish() && stacks_publish());
}

/* It stands for a hook. */
static KEEP_FRAME void take_both(void)
{
    expected_depth = backtrace(expected, WIRE_MAX_STACK_DEPTH + 1) - 1;
    unwind_trace(CALLER_FRAME(), NULL, &trace);
    sink++;
}

static void expect_same_stack(bool cut)
{
    ck_assert_int_gt(expected_depth, 3);
    ck_assert_int_eq(trace.depth, expected_depth);
    ck_assert_int_eq(trace.cut, cut);
    for (int i = 0; i < expected_depth; i++) {
        const uintptr_t address = (uintptr_t)expected[i + 1];
        ck_assert_uint_ne(trace.sites[i], 0);
        ck_assert_uint_eq(trace.sites[i], sites_find(address + (address == interrupted))->id);
    }
}

/* alloca makes a function count from its frame pointer. */
static KEEP_FRAME void descend(int levels, size_t size)
{
    volatile char *room = alloca(size);
    room[0] = 1;
    levels > 0 ? descend(levels - 1, size) : take_both();
    sink += room[0];
}

static int compare(const void *a, const void *b)
{
    descend(2, 100);
    return *(const int *)a - *(const int *)b;
}

static KEEP_FRAME void *sort_in_a_large_frame(void *unused)
{
    int numbers[100000] = {2, 1};
    qsort(numbers, 2, sizeof *numbers, compare);
    return numbers[0] == 1 ? unused : NULL;
}

START_TEST(a_stack_goes_through_libc_alloca_and_large_frames)
{
    sort_in_a_large_frame(NULL);
    expect_same_stack(false);
}
END_TEST

START_TEST(a_threads_stack_ends_at_its_start)
{
    pthread_t thread;
    ck_assert(pthread_create(&thread, NULL, sort_in_a_large_frame, NULL) == 0 && pthread_join(thread, NULL) == 0);
    expect_same_stack(false);
}
END_TEST

START_TEST(a_deep_stack_is_cut)
{
    descend(200, 3000);
    expect_same_stack(true);
}
END_TEST

static KEEP_FRAME void use(volatile char *a, volatile char *b)
{
    *a = *b = 1;
}

/* gcc keeps the caller's stack pointer in a slot of the frame, and describes that with an expression. */
static KEEP_FRAME void realign(void (*next)(void))
{
    _Alignas(64) volatile char aligned[64];
    use(aligned, alloca((size_t)sink % 64 + 1));
    next();
    sink++;
}

START_TEST(a_stack_goes_through_a_realigned_frame)
{
    realign(take_both);
    expect_same_stack(false);
}
END_TEST

#if defined(__x86_64__)

/* Realigned as the loader's lazy binding and Intel's compiler do it, and as OpenSSL's assembly does. */
void count_from_rbx(void (*next)(void));
void count_from_a_slot(void (*next)(void));
__asm__(".pushsection .text\n"
        "count_from_rbx: .cfi_startproc\n"
        "push %rbx; .cfi_def_cfa_offset 16; .cfi_offset rbx, -16\n"
        "mov %rsp, %rbx; .cfi_def_cfa_register rbx\n"
        "and $-64, %rsp; call *%rdi\n"
        "mov %rbx, %rsp; .cfi_def_cfa_register rsp\n"
        "pop %rbx; .cfi_def_cfa_offset 8; .cfi_restore rbx\n"
        "ret; .cfi_endproc\n"
        "count_from_a_slot: .cfi_startproc\n"
        "mov %rsp, %rax; .cfi_def_cfa_register rax\n"
        "sub $64, %rsp; and $-64, %rsp\n"
        "mov %rax, 16(%rsp); .cfi_escape 0x0f, 5, 0x77, 16, 0x06, 0x23, 8\n"
        "call *%rdi\n"
        "mov 16(%rsp), %rsp; .cfi_def_cfa rsp, 8\n"
        "ret; .cfi_endproc\n"
        ".popsection");

static void (*const odd_frames[])(void (*)(void)) = {realign, count_from_rbx, count_from_a_slot};

static KEEP_FRAME void realign_and_take_both(void)
{
    realign(take_both);
    sink++;
}

START_TEST(a_stack_goes_through_frames_that_count_from_elsewhere)
{
    odd_frames[_i](take_both);
    expect_same_stack(false);
    odd_frames[_i](realign_and_take_both);
    expect_same_stack(false);
}
END_TEST

enum { TRAP_FLAG = 0x100 };
static volatile sig_atomic_t stepping;
static int steps;

static void compare_at_each_step(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    registers[REG_EFL] = stepping ? registers[REG_EFL] | TRAP_FLAG : registers[REG_EFL] & ~TRAP_FLAG;
    interrupted = (uintptr_t)registers[REG_RIP];
    take_both();
    expect_same_stack(false);
    steps++;
}

/* Through the PLT, and the first time through the loader. */
static KEEP_FRAME void call_libc(void)
{
    sink += (int)getpgrp();
}

START_TEST(a_stack_goes_on_from_any_instruction_that_a_signal_interrupts)
{
    static char other_stack[1 << 16];
    const struct sigaction action = {.sa_sigaction = compare_at_each_step,
                                     .sa_flags = SA_SIGINFO | (_i ? SA_ONSTACK : 0)};
    ck_assert(sigaltstack(&(stack_t){.ss_sp = other_stack, .ss_size = sizeof other_stack}, NULL) == 0);
    ck_assert(sigaction(SIGTRAP, &action, NULL) == 0);
    take_both(); /* backtrace loads a library at its first call */
    stepping = true;
    raise(SIGTRAP);
    count_from_rbx(call_libc);
    count_from_a_slot(call_libc);
    realign(call_libc);
    stepping = false;
    ck_assert_int_gt(steps, 50);
}
END_TEST

static void take_both_in_a_handler(int number)
{
    (void)number;
    realign(take_both);
    sink++;
}

/* So that the garbage holds the addresses of every kind of frame. */
static void pass_odd_frames(void)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = take_both_in_a_handler}, NULL);
    raise(SIGUSR1);
    sink++;
}

static void fill_expected(int kind)
{
    if (kind == 0)
        sort_in_a_large_frame(NULL);
    else
        odd_frames[kind](pass_odd_frames);
}

#else

static void fill_expected(int kind)
{
    (void)kind;
    sort_in_a_large_frame(NULL);
}

#endif

/* Real return addresses among wild frame pointers, on one page between two holes. */
START_TEST(a_stack_of_garbage_never_faults)
{
    const size_t page = os_page_size(), words = page / sizeof(uintptr_t);
    char *pages = mmap(NULL, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    uintptr_t *stack = (void *)(pages + page);
    ck_assert_int_eq(mprotect(stack, page, PROT_READ | PROT_WRITE), 0);
    fill_expected(_i);

    ck_assert_uint_gt(words, 1);
    unsigned seed = 1;
    uint32_t deepest = 0;
    for (int round = 0; round < 3000; round++) {
        for (size_t i = 0; i < words; i++)
            stack[i] = rand_r(&seed) % 4 ? (uintptr_t)expected[1 + rand_r(&seed) % expected_depth]
                                         : (uintptr_t)pages + (size_t)rand_r(&seed) % (3 * page) / 8 * 8;
        const struct call_frame frame = {stack[0], (uintptr_t)&stack[1 + (size_t)rand_r(&seed) % (words - 1)],
                                         stack[1]};
        unwind_trace(&frame, NULL, &trace);
        deepest = trace.depth > deepest ? trace.depth : deepest;
    }
    ck_assert_uint_gt(deepest, 3);
}
END_TEST

/* A hook, a function of the runtime's with a frame record and a frame of any size, and its caller. */
static struct unwinder passer;
static bool passed;

static KEEP_FRAME void pass_or_walk(void)
{
    const struct call_frame caller = *CALLER_FRAME();
    uintptr_t address = caller.address, sp = caller.sp;
    passed = unwind_try_to_skip(&passer, &address, &sp);
    sites_find((uintptr_t)expected[0])->in_runtime = false; /* this whole program is the tracker's module */
    ck_assert_uint_eq(unwind_to_program(&caller, &passer)->address, (uintptr_t)expected[0]);
    ck_assert_uint_eq(address, passed ? (uintptr_t)expected[0] : CALLER_ADDRESS());
}

static KEEP_FRAME void allocate_for_caller(size_t frame_size)
{
    void *volatile room = alloca(frame_size + (size_t)(sink < 0));
    expected[0] = __builtin_return_address(0);
    pass_or_walk();
    sink += room != NULL;
}

START_TEST(a_frame_record_is_passed_without_a_walk_while_its_frame_keeps_its_size)
{
    void (*volatile allocate)(size_t) = allocate_for_caller;
    allocate(64);
    ck_assert(!passed);
    allocate(64);
    ck_assert(passed);
    allocate(256);
    ck_assert(!passed);
}
END_TEST

static struct stack_cache *stack_cache;
static struct last_walk *last_walk;
static struct unwinder unwinder;
static uint32_t highest_stack;

static bool is_in_the_segment(uint32_t id)
{
    const struct wire_stack *stack = SEGMENT_ITEM(struct wire_stack, WIRE_STACKS, id);
    bool same = stack->depth == trace.depth && stack->flags == (trace.cut ? WIRE_STACK_IS_CUT : 0);
    for (uint32_t i = 0, at = stack->first; same && i < trace.depth; i++, at++) {
        if (*SEGMENT_ITEM(uint32_t, WIRE_FRAMES, at) & WIRE_FRAME_LINK)
            at = *SEGMENT_ITEM(uint32_t, WIRE_FRAMES, at) - WIRE_FRAME_LINK;
        same = *SEGMENT_ITEM(uint32_t, WIRE_FRAMES, at) == trace.sites[i];
    }
    return same;
}

static KEEP_FRAME void compare_with_a_walk(void)
{
    const uint32_t stack = stack_cache_stack(&stack_cache, CALLER_FRAME(), &unwinder);
    if (stack == 0 || stack != stacks_record_whole(CALLER_FRAME(), NULL))
        ck_abort_msg("stack %u was recalled wrongly", stack);
    if (stack != last_walk_stack(last_walk, CALLER_FRAME(), &unwinder))
        ck_abort_msg("stack %u met the last walk wrongly", stack);
    unwind_trace(CALLER_FRAME(), NULL, &trace);
    if (!is_in_the_segment(stack))
        ck_abort_msg("stack %u was stored wrongly", stack);
    highest_stack = stack > highest_stack ? stack : highest_stack;
}

static void wander(unsigned way, int levels);

/* Frames of equal size bring different stacks to one depth. alloca leaves the frames of earlier calls in its room. */
static KEEP_FRAME void go_left(unsigned way, int levels)
{
    wander(way, levels);
    sink++;
}

static KEEP_FRAME void go_right(unsigned way, int levels)
{
    wander(way, levels);
    sink--;
}

static KEEP_FRAME void go_far(unsigned way, int levels)
{
    void *volatile room = alloca((size_t)16 * (way % 8));
    wander(way / 8, levels);
    sink += room != NULL;
}

static KEEP_FRAME void go_askew(unsigned way, int levels)
{
    _Alignas(64) volatile char aligned[64];
    use(aligned, alloca((size_t)16 * (way % 8) + 1));
    wander(way / 8, levels);
    sink++;
}

static KEEP_FRAME void wander(unsigned way, int levels)
{
    static void (*const turns[])(unsigned, int) = {go_left, go_right, go_far, go_left, go_right, go_far, go_askew};
    levels > 0 ? turns[way % 7](way / 7, levels - 1) : compare_with_a_walk();
    sink++;
}

START_TEST(a_recalled_stack_is_the_one_that_a_walk_finds)
{
    unsigned seed = 1;
    last_walk = last_walk_new();
    for (int round = 0; round < 60000; round++) {
        /* Few ways, so that stacks come again; and now and then one that is too deep to be whole. */
        const unsigned way = (unsigned)rand_r(&seed) % (round % 2 ? 50 : 100000);
        wander(way, round % 16 ? rand_r(&seed) % 6 : 28 + rand_r(&seed) % 6);
    }
    ck_assert_uint_gt(highest_stack, 500);
}
END_TEST

/* The depth drifts between 0 and 400 frames, past all that a thread keeps. */
START_TEST(a_recalled_stack_is_right_at_any_depth)
{
    unsigned seed = 1;
    last_walk = last_walk_new();
    for (int round = 0; round < 8000; round++)
        wander(round % 3 ? 0 : (unsigned)rand_r(&seed) % 50, abs(round / 4 % 400 - 200) + rand_r(&seed) % 3);
    ck_assert_uint_gt(highest_stack, 100);
}
END_TEST

static uint32_t add_stack(const uint32_t *sites, uint32_t depth, bool cut)
{
    struct stack_node nodes[WIRE_MAX_STACK_DEPTH];
    trace = (struct trace){.depth = depth, .cut = cut};
    memcpy(trace.sites, sites, depth * sizeof *sites);
    return stack_tree_add(&(struct stack_path){sites, nodes, depth, depth, cut});
}

/* Every sequence of up to 9 of three sites, so that stacks also end inside others, in either order. */
START_TEST(stacks_that_share_their_callers_stay_apart)
{
    enum { DEEPEST = 9, OF_EACH_DEPTH = 19683 };
    for (int pass = 0; pass < 2; pass++) {
        uint32_t count = 0;
        for (uint32_t turn = 0; turn < 2 * DEEPEST; turn++) {
            const uint32_t depth = turn * 4 % DEEPEST + 1;
            for (uint32_t number = 0, rest = 0; rest == 0 && number < OF_EACH_DEPTH; number++) {
                uint32_t sites[DEEPEST];
                rest = number;
                for (uint32_t i = 0; i < depth; i++, rest /= 3)
                    sites[i] = rest % 3;
                if (rest == 0 && (add_stack(sites, depth, turn >= DEEPEST) != ++count || !is_in_the_segment(count)))
                    ck_abort_msg("stack %u in pass %d", count, pass);
            }
        }
        ck_assert_uint_le(segment.header->sections[WIRE_FRAMES].count, 4 * count);
        make_segment(); /* as a forked child does */
    }
}
END_TEST

static uint64_t stamp_after_writing(const struct module *module, const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    ck_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
    while (module_file_stamp(module, path) == 0)
        usleep(1000);
    return module_file_stamp(module, path);
}

START_TEST(a_files_stamp_lasts_until_it_is_written)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/plugin.so", test_folder());
    const struct module module = module_around(&trace);
    const uint64_t first = stamp_after_writing(&module, path, "one");
    ck_assert_uint_eq(module_file_stamp(&module, path), first);
    ck_assert_uint_ne(stamp_after_writing(&module, path, "two"), first);
    ck_assert(unlink(path) == 0 && module_file_stamp(&module, path) == 0);
}
END_TEST

/* Sizes in a fixed cycle would fool a fixed period. Each gets the same bytes, and about 4,000 samples, so 10% is over
 * six standard deviations. */
START_TEST(samples_estimate_every_size_without_bias)
{
    enum { WINDOW_BITS = 16, WINDOW = 1 << WINDOW_BITS, ROUNDS = 2000, SIZES = 4 };
    static const uint64_t sizes[SIZES] = {64, 4096, WINDOW * 2 / 3, 2 * WINDOW};
    uint64_t truth[SIZES] = {0};
    struct sampling sampling = {0};
    ck_assert(segment_reserve(WIRE_ACCOUNTS, 1 + SIZES));
    segment.header->heap.total = (int64_t)WINDOW * 2048;
    for (int round = 0; round < ROUNDS; round++) {
        for (uint32_t kind = 0; kind < SIZES; kind++) {
            for (uint64_t done = 0; done + sizes[kind] <= 2 * WINDOW; done += sizes[kind]) {
                sampling.debt = 0; /* so that the window stays as it is */
                const uint32_t bits = sampling_pick(&sampling, sizes[kind]);
                if (bits)
                    sample_count(sample_make(1 + kind, bits), sizes[kind], true);
                truth[kind] += sizes[kind];
            }
        }
    }
    for (uint32_t kind = 0; kind < SIZES; kind++)
        ck_assert_double_eq_tol(SEGMENT_ITEM(struct wire_account, WIRE_ACCOUNTS, 1 + kind)->bytes / (double)truth[kind],
                                1, 0.1);
    ck_assert_int_eq(SEGMENT_ITEM(struct wire_account, WIRE_ACCOUNTS, SIZES)->variance, 0);
}
END_TEST

START_TEST(a_window_that_a_burst_has_widened_narrows_after_a_rest)
{
    struct sampling sampling = {.window_bits = 26, .point = 1 << 25, .last_time = clock_now() - 40 * SECOND};
    sampling_review(&sampling);
    ck_assert_uint_lt(sampling.point, 8192);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("tracker stacks");
    TCase *tests = tcase_create("stacks");
    tcase_add_checked_fixture(tests, make_segment, NULL);
    tcase_add_test(tests, a_stack_goes_through_libc_alloca_and_large_frames);
    tcase_add_test(tests, a_threads_stack_ends_at_its_start);
    tcase_add_test(tests, a_deep_stack_is_cut);
    tcase_add_test(tests, a_stack_goes_through_a_realigned_frame);
#if defined(__x86_64__)
    tcase_add_loop_test(tests, a_stack_goes_through_frames_that_count_from_elsewhere, 0, 3);
    tcase_add_loop_test(tests, a_stack_goes_on_from_any_instruction_that_a_signal_interrupts, 0, 2);
#endif
    tcase_add_loop_test(tests, a_stack_of_garbage_never_faults, 0, 3);
    tcase_add_test(tests, a_frame_record_is_passed_without_a_walk_while_its_frame_keeps_its_size);
    tcase_add_test(tests, a_recalled_stack_is_the_one_that_a_walk_finds);
    tcase_add_test(tests, a_recalled_stack_is_right_at_any_depth);
    tcase_add_test(tests, stacks_that_share_their_callers_stay_apart);
    tcase_add_test(tests, a_files_stamp_lasts_until_it_is_written);
    tcase_add_test(tests, samples_estimate_every_size_without_bias);
    tcase_add_test(tests, a_window_that_a_burst_has_widened_narrows_after_a_rest);
    suite_add_tcase(suite, tests);
    return suite;
}
