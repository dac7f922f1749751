/* Which of a snapshot's function usages a row stands for: the subject of a call tree. One thread at a time. */
#ifndef SESSION_CALL_SUBJECT_H
#define SESSION_CALL_SUBJECT_H

#include "profile/memory_profile.h"
#include "session/code_rows.h"

/* A part that is "" matches any. A tag of Default or Platform also matches the tags under it. */
struct call_subject {
    enum group_id group; /* Default, Summary or Platform */
    struct code_row code_row;
};

/* False for a row that has no code behind it. */
bool call_subject_of_row(enum group_id group, const char *name, struct call_subject *subject);
bool call_subject_has(const struct call_subject *subject, const struct snapshot *snapshot,
                      const struct function_usage *usage);

/* Replaces the profile with the subject's stacks. If the snapshot has no usages at all, it has no value types either.
 */
void call_subject_profile(struct profile *profile, const struct call_subject *subject, struct source *source,
                          const struct snapshot *snapshot, bool with_idle);

#endif
