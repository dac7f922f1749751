/* What the user has said about reading a target: further wrappers, rules, folders of symbols, and event logs. Sources
 * share a lens, and the last to let go frees it. All but wrappers are added before any source uses it. One thread at a
 * time. */
#ifndef ATTRIBUTION_READ_OPTIONS_H
#define ATTRIBUTION_READ_OPTIONS_H

#include "assets/logs/event_logs.h"
#include "attribution/rules.h"
#include "symbols/symbol_dirs.h"

struct lens {
    size_t users;
    char **wrappers; /* globs, which exempt after a "!"; the list only grows */
    size_t wrapper_count, wrapper_capacity;
    struct rules rules;
    struct store store;
    struct event_logs logs;
};

/* NULL when out of memory. */
struct lens *lens_new(void);

/* Both take NULL. */
struct lens *lens_share(struct lens *lens);
void lens_release(struct lens *lens);

bool lens_add_wrapper(struct lens *lens, const char *glob, struct error *error);

/* To the host, what rules have tagged is still Untagged. `lens` may be NULL. */
const char *lens_tag_in_host(const struct lens *lens, const char *tag);

#endif
