#include "recording/read/member_choice.h"

#include "base/text_sanitize.h"
#include "snapshot/gap.h"

#include <string.h>

static bool refuse(const char *glob, const char *path, struct text members, struct error *error)
{
    char safe[64];
    text_sanitize(safe, sizeof safe, glob, strlen(glob));
    return error_set(error, "no process in %s matches '%s'; it holds %s", path, safe, members.text);
}

bool member_choice_make(struct member_choice *choice, const struct source_options *options, const char *path,
                        struct error *error)
{
    const struct roster *roster = choice->roster;
    const char *glob = options->process;
    if (glob && options->tree)
        return error_set(error, "--tree takes all the processes of %s, and --process one; give either", path);
    if (!roster)
        return true;
    const bool takes_tree = options->tree && roster->tree.is_described;
    choice->entry = takes_tree ? &roster->tree : roster_choose(roster, glob);
    choice->role = options->tree ? MEMBER_TREE : glob ? MEMBER_CHOSEN : MEMBER_FOR_RUN;
    return choice->entry || refuse(glob ? glob : "*", path, roster_describe(roster), error);
}

struct text member_choice_describe(const struct member_choice *choice)
{
    if (choice->role != MEMBER_FOR_RUN || choice->roster->count < 2)
        return (struct text){0};
    return text_format("%zu processes, %s peaked highest", choice->roster->count,
                       text_within(choice->entry->member.program, MEMBER_NAME_ROOM).text);
}

bool member_choice_check(const struct member_choice *choice, const struct source_options *options,
                         const struct snapshot *last, const char *path, struct error *error)
{
    if (options->tree && last->omissions.ceilings[OMISSION_BY_CHOICE] > 0)
        return error_set(error, "%s was recorded with --process, and so has no tree; leave --tree out", path);
    if (choice->roster || !options->process)
        return true;
    struct member_names only = {.count = 1};
    member_take_names(&only.highest[0], last);
    return member_matches(&only.highest[0], options->process) ||
           refuse(options->process, path, member_names_text(&only), error);
}

/* By the reader, or already by `run --process`. */
static bool is_chosen(const struct member_choice *choice, const struct snapshot *last)
{
    return choice->role == MEMBER_CHOSEN || last->omissions.ceilings[OMISSION_BY_CHOICE] > 0;
}

/* `omissions` begin with the largest of the unrecorded. */
static void omit_other_members(const struct member_choice *choice, struct omissions *omissions)
{
    const struct roster *roster = choice->roster;
    omissions->ceilings[OMISSION_BRIEF_HEAP] = omissions->ceilings[OMISSION_BRIEF_RSS] = 0;
    for (const struct roster_entry *entry = roster->entries; entry < roster->entries + roster->count; entry++) {
        if (entry == choice->entry)
            continue;
        omission_raise(omissions, OMISSION_OTHER_HEAP, entry->member.peaks.heap);
        omission_raise(omissions, OMISSION_OTHER_RSS, entry->member.peaks.rss);
    }
}

void member_choice_add_omissions(const struct member_choice *choice, struct snapshot *last)
{
    if (!choice->roster)
        return;
    const struct omissions *of_run = &choice->roster->omissions;
    if (is_chosen(choice, last)) {
        omission_raise(&last->omissions, OMISSION_BY_CHOICE, 1);
        if (last->state == PROCESS_DEAD)
            omission_raise(&last->omissions, OMISSION_KILLED, of_run->ceilings[OMISSION_KILLED]);
        return;
    }
    struct omissions others = *of_run;
    if (choice->role == MEMBER_TREE)
        others.ceilings[OMISSION_OTHER_HEAP] = 0;
    else
        omit_other_members(choice, &others);
    omissions_add(&last->omissions, &others);
    last->gaps |= choice->roster->gaps;
}

bool member_choice_is_cut_off(const struct member_choice *choice, const struct snapshot *last)
{
    return choice->roster && !choice->roster->ended && (!is_chosen(choice, last) || last->state == PROCESS_DEAD);
}
