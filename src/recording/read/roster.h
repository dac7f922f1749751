/* The members of a recording of a run, and where each one's records lie. One pass over the records' headers finds them,
 * so reading all members costs no more than reading the file. Sources share a roster, and it never changes once it is
 * read. Safe on any thread. */
#ifndef RECORDING_READ_ROSTER_H
#define RECORDING_READ_ROSTER_H

#include "base/text.h"
#include "recording/member.h"
#include "recording/read/recording_file.h"

struct roster_entry {
    struct recorded_member member;
    struct extent *extents; /* beginning with the file's header */
    size_t extent_count, extent_capacity;
    bool is_described; /* its MEMBER record has come, and so has a snapshot */
};

struct roster {
    _Atomic size_t users;
    struct roster_entry *entries; /* at least one, in the order in which their recording began */
    size_t count, capacity;
    struct roster_entry tree;   /* not among them; zeroed if there is none */
    bool ended;                 /* the run closed the file */
    struct omissions omissions; /* what no member shows */
    uint32_t gaps;              /* for omissions that only a later release knows */
};

/* For a file whose header has been checked. `*roster` is NULL for a recording of one process. */
bool roster_read(struct recording_file *file, struct roster **roster, struct error *error);

/* Both take NULL. */
struct roster *roster_share(struct roster *roster);
void roster_release(struct roster *roster);

/* The member with the highest peak among those that match, or among all if `glob` is NULL. NULL if none does. */
const struct roster_entry *roster_choose(const struct roster *roster, const char *glob);

/* As member_names_text. */
struct text roster_describe(const struct roster *roster);

#endif
