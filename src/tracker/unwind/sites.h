/* Call sites and the modules that they lie in. A site is looked up once, and then keeps what unwinding needs. Any
 * thread that is busy, with a published segment; only a site that is new, or first unwound, takes a lock. */
#ifndef TRACKER_UNWIND_SITES_H
#define TRACKER_UNWIND_SITES_H

#include "tracker/unwind/dwarf/rules.h"

#include <stdatomic.h>
#include <stdbool.h>

struct site {
    uintptr_t address;
    uint32_t id;       /* 0 when the table is full */
    uint32_t symbol;   /* as in struct wire_site */
    bool in_runtime;   /* libc, the C++ runtime, the allocator or libllm: it allocates for its caller */
    bool is_generated; /* it lies in no module, or the table is full */
    struct known_module *module;
    _Atomic struct step step;
    struct site *_Atomic first_caller;
    struct frame_rules rules; /* filled before the step is released */
};

struct site *sites_find(uintptr_t return_address);

/* The same, for the caller of that site's function. `callee` may be NULL. */
struct site *sites_find_caller(struct site *callee, uintptr_t return_address);

struct step sites_read_step(struct site *site);

static inline struct step sites_step(struct site *site)
{
    const struct step step = atomic_load_explicit(&site->step, memory_order_acquire);
    return step.base != STEP_UNREAD ? step : sites_read_step(site);
}

static inline const struct frame_rules *sites_rules(struct site *site)
{
    sites_step(site);
    return &site->rules;
}

struct site_place {
    uint32_t module;
    uintptr_t function; /* its first address by the module's unwind table, or else the site's own */
};

/* For a site that is calling just now, so that its module is loaded. */
struct site_place sites_place(uint32_t id);

/* After dlclose, another module may have come to any addresses. So each is looked up again when it next allocates. */
void sites_invalidate_modules(void);

/* Brings a new segment up to date. */
/* A site that is no code, in a module of that name; or 0. */
uint32_t sites_add_placeholder(const char *name);

bool sites_publish(void);
void sites_after_fork(void);

#endif
