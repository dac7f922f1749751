/* Rules that give tags to Untagged memory: lines of "module|function|thread GLOB = TAG". A zeroed list is empty. One
 * thread at a time. */
#ifndef ATTRIBUTION_RULES_H
#define ATTRIBUTION_RULES_H

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

#define NO_RULE SIZE_MAX

enum rule_subject { RULE_MODULE, RULE_FUNCTION, RULE_THREAD };

struct rule {
    enum rule_subject subject;
    char *glob; /* safe text, like the names that it matches */
    char *tag;  /* the row's name; NULL where the rule leaves the memory in Untagged */
    bool used;  /* it has been the first to match some memory, in any snapshot */
};

struct rules {
    struct rule *items; /* the first that matches wins */
    size_t count, capacity;
    _Atomic bool applied; /* to some snapshot */
};

/* Appends the file's rules. A failure names as many bad lines as fit. */
bool rules_load(struct rules *rules, const char *path, struct error *error);
void rules_free(struct rules *rules);

/* The index of the first rule on that subject that matches `name`, or that matches anything if `name` is NULL. */
size_t rules_match(const struct rules *rules, enum rule_subject subject, const char *name);

/* Whether any rule is on a thread, and so needs the set Threads. */
bool rules_need_threads(const struct rules *rules);

/* As fnmatch, but a name also matches itself, though it holds brackets or a backslash. */
bool glob_matches(const char *glob, const char *name);

/* Whether `tag` is `ancestor` or lies below it. */
bool tag_is_under(const char *tag, const char *ancestor);

#endif
