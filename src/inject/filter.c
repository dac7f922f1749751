/* Jumps go only forward, so one pass follows every path. Only the accumulator is followed: whatever else a step takes
 * counts as unknown, and a jump on the unknown goes both ways. */
#include "inject/filter.h"

#include "base/xalloc.h"

#include <linux/seccomp.h>
#include <stdlib.h>

struct value {
    enum { UNREACHED, KNOWN, UNKNOWN } kind;
    uint32_t number;
};

static void reach(struct value *values, size_t count, uint64_t step, struct value value)
{
    struct value *there = &values[step < count ? step : count];
    const bool agrees = there->kind == UNREACHED || (there->kind == KNOWN && there->number == value.number);
    *there = agrees ? value : (struct value){.kind = UNKNOWN};
}

static enum filter_verdict verdict_of(const struct sock_filter *step)
{
    const uint32_t action = step->k & SECCOMP_RET_ACTION_FULL;
    if (BPF_RVAL(step->code) != BPF_K)
        return FILTER_MAY_HARM;
    if (action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG)
        return FILTER_ALLOWS;
    return action == SECCOMP_RET_ERRNO && (step->k & SECCOMP_RET_DATA) != 0 ? FILTER_MAY_FAIL : FILTER_MAY_HARM;
}

static bool holds(const struct sock_filter *step, uint32_t number)
{
    switch (BPF_OP(step->code)) {
    case BPF_JEQ:
        return number == step->k;
    case BPF_JGT:
        return number > step->k;
    case BPF_JGE:
        return number >= step->k;
    default:
        return number & step->k;
    }
}

static void jump(struct value *values, size_t count, size_t at, const struct sock_filter *step)
{
    const struct value value = values[at];
    const bool is_known = value.kind == KNOWN && BPF_SRC(step->code) == BPF_K;
    if (BPF_OP(step->code) == BPF_JA) {
        reach(values, count, at + 1 + (uint64_t)step->k, value);
        return;
    }
    if (!is_known || holds(step, value.number))
        reach(values, count, at + 1 + step->jt, value);
    if (!is_known || !holds(step, value.number))
        reach(values, count, at + 1 + step->jf, value);
}

static struct value after(const struct sock_filter *step, uint32_t architecture, uint32_t call)
{
    if (step->code == (BPF_LD | BPF_W | BPF_ABS) && step->k == offsetof(struct seccomp_data, nr))
        return (struct value){KNOWN, call};
    if (step->code == (BPF_LD | BPF_W | BPF_ABS) && step->k == offsetof(struct seccomp_data, arch))
        return (struct value){KNOWN, architecture};
    return (struct value){.kind = UNKNOWN};
}

enum filter_verdict filter_judge(const struct sock_filter *steps, size_t count, uint32_t architecture, uint32_t call)
{
    struct value *values = xalloc(count + 1, sizeof *values); /* on the way into each step, and off the end */
    values[0].kind = UNKNOWN;
    enum filter_verdict worst = FILTER_ALLOWS;
    for (size_t at = 0; at < count; at++) {
        const struct sock_filter *step = &steps[at];
        if (values[at].kind == UNREACHED)
            continue;
        if (BPF_CLASS(step->code) == BPF_RET)
            worst = verdict_of(step) > worst ? verdict_of(step) : worst;
        else if (BPF_CLASS(step->code) == BPF_JMP)
            jump(values, count, at, step);
        else
            reach(values, count, at + 1, after(step, architecture, call));
    }
    if (values[count].kind != UNREACHED)
        worst = FILTER_MAY_HARM;
    free(values);
    return worst;
}
