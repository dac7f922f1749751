/* A snapshot's charges, divided among functions, with the arithmetic of estimates. One thread at a time. */
#ifndef ATTRIBUTION_ESTIMATES_H
#define ATTRIBUTION_ESTIMATES_H

#include "attribution/site_names.h"

struct amount {
    int64_t bytes; /* of mappings, it may be UNAVAILABLE */
    int64_t blocks, reserved, allocated;
};

/* Memory whose total is known: a charge with a stack, or all that one tag, site and thread hold without any. */
struct pool {
    struct charge *charge; /* any further charges of the pool have been added to this one */
    bool stackless;
    double sampled, sample_variance; /* what the live samples come to, in bytes and bytes squared */
};

/* The part of a pool that one stack holds, or the whole. */
struct portion {
    const struct pool *pool;
    struct charge *sample; /* that it rests on, or NULL */
    uint32_t row, function, stack;
    bool estimate; /* it might belong to another function */
    struct amount amount;
};

/* A pool's portions are adjacent. All of it holds while the snapshot's charges stay where they are. */
struct portions {
    struct portion *items;
    struct pool *pools;
    struct charge **order;
    bool *has_stacks; /* by row */
    size_t count, pool_count;
    size_t capacity, pool_capacity, order_capacity, row_capacity;
};

/* Fails only when out of memory. */
bool portions_divide(struct portions *portions, struct snapshot *snapshot, struct names *names);
void portions_free(struct portions *portions);

/* Of portions that are added in their order. Zero it first. */
struct sum {
    struct amount amount;
    bool used, estimate;
    double variance;

    /* One pool's portions err in opposite ways, so their samples are summed before the variance is taken. */
    const struct pool *pool;
    double sampled, sample_variance;
};

void sum_add(struct sum *sum, const struct portion *portion, bool estimate);

/* One standard deviation, in bytes. */
int64_t sum_error(const struct sum *sum);

/* As struct charge keeps it. */
int64_t variance_of_error(int64_t error);

/* UNAVAILABLE if either is. */
int64_t figure_plus(int64_t figure, int64_t more);

#endif
