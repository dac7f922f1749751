/* The code that a process has allocated from: its modules, call sites and stacks. While one program image lasts the
 * tables only grow, so an id from any of its snapshots stays good. Every id in them is in range, and item 0 of each
 * stands for the unknown. Only its builder changes it. */
#ifndef SNAPSHOT_STACK_TABLE_H
#define SNAPSHOT_STACK_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct code_module {
    const char *path;     /* safe text */
    const char *name;     /* its row in Modules: the file's name, made unique among different files */
    const char *build_id; /* in hexadecimal, or "" */
};

/* What the symbols say of a site. All is safe text. */
struct code_name {
    const char *function; /* demangled; NULL if it is not known */
    const char *file;     /* NULL if it is not known */
    uint32_t line;
};

/* A function without a symbol goes by its module, this sign and its offset. */
#define OFFSET_SIGN "+0x"

static inline bool function_is_nameless(const char *function)
{
    return !function || strstr(function, OFFSET_SIGN);
}

struct code_site {
    uint32_t module;         /* 0 for generated code, whose offset is its address */
    uint64_t offset;         /* of a return address, as the module's ELF file counts */
    struct code_name stored; /* from a recording; a segment has only a raw symbol, and only if the file was gone */
    int32_t pid;             /* in a tree, the member whose generated code it is; else 0 */
};

struct code_stack {
    uint32_t first, depth; /* in `frames`, innermost first */
    bool cut;              /* it does not reach the start of its thread */
};

struct stack_table {
    int64_t started; /* as in the image's snapshots: when this changes, all ids have begun anew */
    struct code_module *modules;
    struct code_site *sites;
    struct code_stack *stacks;
    uint32_t *frames; /* sites */
    size_t module_count, site_count, stack_count, frame_count;
    size_t late_names; /* how often a recording has given an earlier site a new `stored` */
};

#endif
