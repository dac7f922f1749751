/* Divides each call site's exact total among its sampled stacks, and tracks the error. One thread at a time. */
#ifndef ATTRIBUTION_ESTIMATES_H
#define ATTRIBUTION_ESTIMATES_H

#include "attribution/site_names.h"
#include "snapshot/row_values.h"

struct usage_amount {
    int64_t bytes; /* of mappings, it may be UNAVAILABLE */
    int64_t blocks, reserved, allocated;
    int64_t allocations, resident; /* UNAVAILABLE for mappings, and where the snapshot lacks them */
};

/* Memory whose total is known: a usage with a stack, or all that one tag, site and thread hold without any. */
struct known_total {
    struct site_usage *usage; /* any other exact usages of the total have been added to it */
    bool stackless;
    double sampled, sample_variance; /* what the live samples come to, in bytes and bytes squared */
};

/* The part of a total that one stack holds, or the whole. */
struct stack_estimate {
    const struct known_total *total;
    struct site_usage *sample; /* the sample behind the estimate, or NULL */
    uint32_t row, function, stack;
    uint32_t function_row; /* in its set; function_sets_build fills it in */
    bool estimate;         /* it might belong to another function */
    struct usage_amount amount;
};

/* A total's parts are adjacent. They point into the snapshot's site usages, which must not move. */
struct stack_estimates {
    struct stack_estimate *items;
    struct known_total *totals;
    struct site_usage **order;
    bool *has_stacks;     /* by row */
    bool counts_mappings; /* their number and address space */
    bool has_allocated, has_allocations, has_resident;
    size_t count, total_count;
    size_t capacity, total_capacity, order_capacity, row_capacity;
};

void stack_estimates_divide(struct stack_estimates *parts, struct snapshot *snapshot, struct site_names *names);
void stack_estimates_free(struct stack_estimates *parts);

/* A sum of parts, which must be added in their order. Zero it first. */
struct estimate_sum {
    struct usage_amount amount;
    bool used, estimate;
    double variance;

    /* One total's parts err in opposite ways, so their samples are summed before the variance is taken. */
    const struct known_total *total;
    double sampled, sample_variance;
};

void estimate_sum_add(struct estimate_sum *sum, const struct stack_estimate *part, bool estimate);

/* One standard deviation, in bytes. */
int64_t estimate_sum_error(const struct estimate_sum *sum);

/* In the unit of struct site_usage, which is KiB squared. */
int64_t variance_of_error(int64_t error);

#endif
