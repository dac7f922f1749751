/* What a seccomp filter may do to a system call, whatever its arguments are. Any thread. */
#ifndef INJECT_FILTER_H
#define INJECT_FILTER_H

#include <linux/filter.h>
#include <stddef.h>
#include <stdint.h>

/* From the best to the worst. */
enum filter_verdict {
    FILTER_ALLOWS,
    FILTER_MAY_FAIL, /* with an errno value */
    FILTER_MAY_HARM, /* by a kill or a signal, or it asks another process */
};

enum filter_verdict filter_judge(const struct sock_filter *steps, size_t count, uint32_t architecture, uint32_t call);

#endif
