#include "recording/member.h"

#include "base/mem.h"
#include "base/text_sanitize.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

void member_take_names(struct recorded_member *member, const struct snapshot *snapshot)
{
    member->pid = snapshot->pid;
    text_sanitize(member->program, sizeof member->program, snapshot->program, strlen(snapshot->program));
}

bool member_matches(const struct recorded_member *member, const char *glob)
{
    char pid[16];
    snprintf(pid, sizeof pid, "%d", member->pid);
    return strcmp(glob, pid) == 0 || fnmatch(glob, member->program, 0) == 0;
}

static size_t count_named(const struct member_names *names)
{
    return names->count < COUNT_OF(names->highest) ? names->count : COUNT_OF(names->highest);
}

void member_names_add(struct member_names *names, const struct recorded_member *member)
{
    size_t at = count_named(names);
    for (; at > 0 && member_outranks(member, &names->highest[at - 1]); at--)
        if (at < COUNT_OF(names->highest))
            names->highest[at] = names->highest[at - 1];
    if (at < COUNT_OF(names->highest))
        names->highest[at] = *member;
    names->count++;
}

struct text member_names_text(const struct member_names *names)
{
    struct text text = {0};
    const size_t named = count_named(names);
    for (size_t i = 0; i < named; i++) {
        const char *before = i + 1 == names->count ? " and " : ", ";
        text_append(&text, "%s%s (%d)", i > 0 ? before : "",
                    text_within(names->highest[i].program, MEMBER_NAME_ROOM).text, names->highest[i].pid);
    }
    if (names->count > named)
        text_append(&text, " and %zu more", names->count - named);
    return text;
}
