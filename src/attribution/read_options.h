/* What the user has said about reading a target: further wrappers, rules, folders of symbols, and event logs. Sources
 * share the options, and the last to release them frees them. Only wrappers may be added once a source uses them. One
 * thread at a time, but another may share, release and read a past with them while no wrapper changes. */
#ifndef ATTRIBUTION_READ_OPTIONS_H
#define ATTRIBUTION_READ_OPTIONS_H

#include "assets/logs/event_logs.h"
#include "attribution/rules.h"
#include "base/text.h"
#include "symbols/symbol_dirs.h"

struct read_options {
    _Atomic size_t users;
    char **wrappers; /* globs, which exempt after a "!"; the latest that matches wins */
    size_t wrapper_count, wrapper_capacity;
    size_t undoable_wrappers; /* how many at the end of the list came from source_add_wrapper */
    size_t wrappers_version;  /* changes with the list */
    struct rules rules;
    struct symbol_dirs dirs;
    struct event_logs logs;
    bool keeps_idle_stacks; /* a stack that holds nothing has a function usage of its own */
};

struct read_options *read_options_new(void);

/* Both take NULL. */
struct read_options *read_options_share(struct read_options *read_options);
void read_options_release(struct read_options *read_options);

void read_options_add_wrapper(struct read_options *read_options, const char *glob);

/* Removes the latest of the undoable wrappers and gives its glob. False if there is none. */
bool read_options_undo_wrapper(struct read_options *read_options, struct text *glob);

/* To the host, what rules have tagged is still Untagged. `read_options` may be NULL. */
const char *read_options_tag_in_host(const struct read_options *read_options, const char *tag);

#endif
