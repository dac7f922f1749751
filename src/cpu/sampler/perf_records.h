/* The records that the kernel writes into a ring of perf events. Safe on any thread. */
#ifndef CPU_SAMPLER_PERF_RECORDS_H
#define CPU_SAMPLER_PERF_RECORDS_H

#include "cpu/sampler/machine.h"

#include <stdbool.h>
#include <stddef.h>

struct perf_sample {
    int32_t thread_id;
    int64_t time; /* as clock_now */
    bool in_kernel;
    struct registers registers; /* as the thread left its own code */
    const uint8_t *stack;       /* valid during the visit */
    size_t stack_size;
};

struct perf_visitor {
    void *context;
    void (*sample)(void *context, const struct perf_sample *sample);
    void (*code_changed)(void *context);
};

/* `tail` and `head` count the bytes that have ever been read and written. */
struct perf_records {
    const uint8_t *ring;
    size_t ring_size;
    uint64_t tail, head;
};

/* Samples of any other process are passed over. */
void perf_records_visit(struct perf_records records, int32_t pid, const struct perf_visitor *visitor);

#endif
