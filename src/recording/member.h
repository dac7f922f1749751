/* What a recording of a run says of each process, so that one can be chosen without reading any. Safe on any thread. */
#ifndef RECORDING_MEMBER_H
#define RECORDING_MEMBER_H

#include "base/text.h"
#include "snapshot/snapshot.h"

/* Over all the programs that the process has run. */
struct member_peaks {
    int64_t rss;        /* the kernel's high-water mark, as last seen; 0 if it never was */
    int64_t likely_rss; /* the same, unless the process was killed as it grew */
    int64_t heap;
};

enum { MEMBER_NAME_SIZE = 256, MEMBER_NAME_ROOM = 20 /* in a sentence */ };

struct recorded_member {
    int32_t pid;
    bool is_tree; /* it is all the processes as one, and has no peaks here */
    struct member_peaks peaks;
    char program[MEMBER_NAME_SIZE]; /* safe text */
};

/* Whether `member` comes before `other`, which may be NULL, in the choice of the process that a recording opens on. */
static inline bool member_outranks(const struct recorded_member *member, const struct recorded_member *other)
{
    return !other || member->peaks.likely_rss > other->peaks.likely_rss;
}

/* The PID too. */
void member_take_names(struct recorded_member *member, const struct snapshot *snapshot);

/* Whether the glob matches the process's PID or its program. */
bool member_matches(const struct recorded_member *member, const char *glob);

/* A few members for a sentence. Zeroed, it has none. */
struct member_names {
    struct recorded_member highest[3];
    size_t count;
};

void member_names_add(struct member_names *names, const struct recorded_member *member);

/* Such as "cc1 (412), make (398), sh (411) and 7 more", highest first. */
struct text member_names_text(const struct member_names *names);

#endif
