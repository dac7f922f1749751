/* Which member of a run a source shows, and what the rest of the run then means for a budget. Safe on any thread. */
#ifndef RECORDING_READ_MEMBER_CHOICE_H
#define RECORDING_READ_MEMBER_CHOICE_H

#include "recording/read/roster.h"

enum member_role {
    MEMBER_FOR_RUN, /* nobody chose it, so every other process is left out */
    MEMBER_TREE,    /* it holds the other members, and the run's end has a bound for those that it missed */
    MEMBER_CHOSEN,  /* no other process counts */
};

/* Zeroed for a recording of one process. */
struct member_choice {
    struct roster *roster;
    const struct roster_entry *entry;
    enum member_role role;
};

/* Sets the rest from `roster`, by the options' `process` and `tree`. `path` is for the error. A run that never had two
 * processes at once has no tree, and its highest process stands for that. */
bool member_choice_make(struct member_choice *choice, const struct source_options *options, const char *path,
                        struct error *error);

/* Such as "3 processes, cc1 peaked highest". Empty if it was chosen, or is alone. */
struct text member_choice_describe(const struct member_choice *choice);

/* What only its `last` snapshot tells: whether a recording of one process matches, and whether `run --process` has left
 * out the rest of the tree. */
bool member_choice_check(const struct member_choice *choice, const struct source_options *options,
                         const struct snapshot *last, const char *path, struct error *error);

void member_choice_add_omissions(const struct member_choice *choice, struct snapshot *last);

/* Whether the missing end of the run matters to a member whose own records are whole. */
bool member_choice_is_cut_off(const struct member_choice *choice, const struct snapshot *last);

#endif
