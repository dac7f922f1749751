/* The tracker's reading of a seccomp filter, against the kernel's. */
#include "support/suite.h"
#include "tracker/os/seccomp.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PROGRAMS = 100, BODY = 24, CALLS = 50, SCRATCH = 2 };

static unsigned seed;

static uint32_t below(uint32_t end)
{
    return (uint32_t)rand_r(&seed) % end;
}

#define PICK(...) ((const uint16_t[]){__VA_ARGS__}[below(sizeof((const uint16_t[]){__VA_ARGS__}) / sizeof(uint16_t))])

/* `room` steps may be skipped. No word of the instruction's address is loaded, and nothing is divided by 0. */
static struct bpf_step random_step(uint32_t room)
{
    switch (below(6)) {
    case 0:
        return (struct bpf_step){BPF_LD | BPF_W | BPF_ABS, .constant = 4 * PICK(0, 1, 4, 5, 6, 8, 13, 15)};
    case 1:
        return (struct bpf_step){PICK(BPF_LD | BPF_IMM, BPF_LDX | BPF_IMM, BPF_LD | BPF_MEM, BPF_LDX | BPF_MEM, BPF_ST,
                                      BPF_STX, BPF_LD | BPF_LEN, BPF_LDX | BPF_LEN, BPF_MISC | BPF_TAX,
                                      BPF_MISC | BPF_TXA),
                                 .constant = below(SCRATCH)};
    case 2:
        return (struct bpf_step){
            BPF_ALU | PICK(BPF_ADD, BPF_SUB, BPF_MUL, BPF_DIV, BPF_OR, BPF_XOR, BPF_LSH, BPF_RSH, BPF_NEG),
            .constant = 1 + below(7)};
    case 3:
        return (struct bpf_step){BPF_ALU | BPF_X | PICK(BPF_ADD, BPF_SUB, BPF_MUL, BPF_OR, BPF_AND, BPF_XOR),
                                 .constant = 0};
    case 4:
        return (struct bpf_step){BPF_JMP | BPF_JA, .constant = below(room < 2 ? 1 : 2)};
    default:
        return (struct bpf_step){BPF_JMP | PICK(BPF_JEQ, BPF_JGT, BPF_JGE, BPF_JSET) | PICK(BPF_K, BPF_X),
                                 (uint8_t)below(room < 4 ? room + 1 : 4), 0, below(8)};
    }
}

/* It judges getppid alone, by the low bits of what it has worked out. Check gives each round a process of its own. */
START_TEST(a_random_filter_gives_the_kernels_answers)
{
    seed = (unsigned)_i;
    struct bpf_step steps[BODY + 8] = {{BPF_LD | BPF_W | BPF_ABS, 0, 0, 0},
                                       {BPF_JMP | BPF_JEQ, 1, 0, SYS_getppid},
                                       {BPF_RET, 0, 0, SECCOMP_RET_ALLOW},
                                       {BPF_ST, 0, 0, 0},
                                       {BPF_ST, 0, 0, 1}};
    struct bpf_step *step = steps + 5;
    for (uint32_t i = 0; i < BODY; i++)
        *step++ = random_step(BODY - 1 - i);
    *step++ = (struct bpf_step){BPF_JMP | BPF_JSET, 0, 1, 1U << below(3)};
    *step++ = (struct bpf_step){BPF_RET, 0, 0, SECCOMP_RET_ERRNO | EPERM};
    *step++ = (struct bpf_step){BPF_RET, 0, 0, SECCOMP_RET_ALLOW};
    const struct bpf_program program = {(uint16_t)(step - steps), steps};
    ck_assert_int_eq(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
    ck_assert_int_eq(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program), 0);

    for (int i = 0; i < CALLS; i++) {
        long call[SECCOMP_CALL_WORDS] = {SYS_getppid};
        for (size_t at = 1; at < SECCOMP_CALL_WORDS; at++)
            call[at] = (long)((uint64_t)below(8) << 32 | below(8));
        ck_assert_int_eq(seccomp_program_allows(&program, call),
                         syscall(call[0], call[1], call[2], call[3], call[4], call[5], call[6]) >= 0);
    }
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("seccomp");
    tcase_add_loop_test(tests, a_random_filter_gives_the_kernels_answers, 0, PROGRAMS);
    Suite *suite = suite_create("tracker");
    suite_add_tcase(suite, tests);
    return suite;
}
