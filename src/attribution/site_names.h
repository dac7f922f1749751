/* The functions behind one program image's sites, and the frame that each of its stacks charges. Everything is looked
 * up once, but for names that come late. A zeroed struct is empty. One thread at a time. */
#ifndef ATTRIBUTION_SITE_NAMES_H
#define ATTRIBUTION_SITE_NAMES_H

#include "attribution/read_options.h"
#include "attribution/runtime_heaps.h"
#include "attribution/wrappers.h"
#include "base/name_map.h"
#include "snapshot/snapshot.h"
#include "symbols/perf_maps.h"
#include "symbols/symbols.h"

struct named_function {
    char *name; /* a short name, or module+0xOFFSET */
    char *row;  /* the same, with the module's name too if another module had the name first */
    uint32_t module;
    bool is_nameless; /* it goes by its offset, or lies in no module and no perf map */
    enum role role;
    const struct runtime_heap *heap; /* that it maps memory for, or NULL */
    size_t rule;                     /* the first function rule that matches, or NO_RULE */
};

struct named_site {
    uint32_t function;
    uint32_t heap_function; /* stands for its function's runtime heap, if there is one */
    const char *stored;     /* the code site's function when it was named; only to compare */
    bool known;             /* its function has a symbol or at least a start */
    bool line_sought;       /* and found, if `file` is not NULL */
    uint32_t line;
    char *file;
};

struct site_names {
    const struct stack_table *code;
    const struct read_options *read_options;
    struct search_paths search_paths;

    struct symbols *modules;
    struct named_site *sites;
    struct named_function *functions;
    uint8_t *charged; /* for each stack, one more than its charged frame; 0 until that is asked for */
    size_t module_capacity, site_count, site_capacity, function_count, function_capacity, stack_capacity;
    struct name_map rows; /* to functions */
    size_t wrappers_seen, late_names_seen;

    struct perf_maps perf_maps;
    bool has_new_names;
};

/* A return address may already lie in the next function or on the next line. */
static inline uint64_t site_call_address(const struct code_site *site)
{
    return site->offset - 1;
}

/* Whether the module's files are asked for the site's function, and for its line. */
bool site_needs_functions(const struct code_site *site, bool recorded);
bool site_needs_lines(const struct code_site *site);

/* Catches up with the code and the read options, which must then stay as they are while the names are used. It begins
 * anew for another image. `pid` and `recorded` are as in struct search_paths. */
void site_names_update(struct site_names *names, const struct stack_table *code, struct read_options *read_options,
                       int32_t pid, bool recorded);
void site_names_free(struct site_names *names);

/* After an update, gives sites the names that have come since: from the perf map of that process, from a download, or
 * further on in a recording. */
void site_names_take_late_names(struct site_names *names, int32_t pid);
bool site_names_await_download(const struct site_names *names);

struct code_name site_names_describe(struct site_names *names, uint32_t site);

/* An index into the stack, which must have frames. */
size_t site_names_charged_frame(struct site_names *names, uint32_t stack);

/* The function that a usage is charged to: by its stack if it has one, and else by its site. For a mapping it may be
 * a runtime's heap. */
uint32_t site_names_charged_function(struct site_names *names, const struct site_usage *usage);

/* The row of the nearest function with a name above the charged frame, or NULL. */
const char *site_names_named_caller(struct site_names *names, uint32_t stack);

#endif
