/* A snapshot's charges, divided among functions, with the arithmetic of estimates. One thread at a time. */
#ifndef ATTRIBUTION_ESTIMATES_H
#define ATTRIBUTION_ESTIMATES_H

#include "attribution/site_names.h"

struct amount {
    int64_t bytes; /* of mappings, it may be UNAVAILABLE */
    int64_t blocks, reserved, allocated;
};

/* Memory whose total is known: a charge with a stack, or all that one tag, site and thread hold without any. */
struct known_total {
    struct site_usage *usage; /* any further charges of the total have been added to this one */
    bool stackless;
    double sampled, sample_variance; /* what the live samples come to, in bytes and bytes squared */
};

/* The part of a total that one stack holds, or the whole. */
struct stack_estimate {
    const struct known_total *total;
    struct site_usage *sample; /* that it rests on, or NULL */
    uint32_t row, function, stack;
    bool estimate; /* it might belong to another function */
    struct amount amount;
};

/* A total's parts are adjacent. All of it holds while the snapshot's charges stay where they are. */
struct stack_estimates {
    struct stack_estimate *items;
    struct known_total *totals;
    struct site_usage **order;
    bool *has_stacks; /* by row */
    size_t count, total_count;
    size_t capacity, total_capacity, order_capacity, row_capacity;
};

/* Fails only when out of memory. */
bool stack_estimates_divide(struct stack_estimates *parts, struct snapshot *snapshot, struct site_names *names);
void stack_estimates_free(struct stack_estimates *parts);

/* Of parts that are added in their order. Zero it first. */
struct sum {
    struct amount amount;
    bool used, estimate;
    double variance;

    /* One total's parts err in opposite ways, so their samples are summed before the variance is taken. */
    const struct known_total *total;
    double sampled, sample_variance;
};

void sum_add(struct sum *sum, const struct stack_estimate *part, bool estimate);

/* One standard deviation, in bytes. */
int64_t sum_error(const struct sum *sum);

/* As struct site_usage keeps it. */
int64_t variance_of_error(int64_t error);

/* UNAVAILABLE if either is. */
int64_t figure_plus(int64_t figure, int64_t more);

#endif
