#include "attribution/read_options.h"
#include "cli/message.h"
#include "cli/run/launch/environment.h"
#include "cli/run/run.h"

#include <string.h>

enum { NAMED_RULES = 5 };

/* With several processes, the tag or the code may have been in one whose segment is gone. */
static const struct member *only_member(const struct family *family)
{
    return family_count_processes(family) == 1 ? family_first(family) : NULL;
}

/* Reading also applies the rules to the last snapshot. */
static void read_last_snapshot(const struct family *family, const struct member *member, const char *tag)
{
    struct error ignored;
    struct snapshot snapshot = {0};
    struct source *source = member_open(family, member, &ignored);
    if (source && source_now(source, &snapshot, &ignored) && tag && !snapshot_find(&snapshot, GROUP_DEFAULT, tag))
        message("--stacks recorded nothing, as %s had no heap tag '%s'; check its spelling, or give '*'",
                member->image.program, tag);
    snapshot_free(&snapshot);
    source_close(source);
}

static void tell_of_unused_rules(const struct rules *rules)
{
    size_t unused = 0;
    for (const struct rule *rule = rules->items; rule < rules->items + rules->count; rule++)
        if (!rule->used && unused++ < NAMED_RULES)
            message(
                "the rule '%s = %s' took nothing in the moments that were read; check its glob, and the rules above it",
                rule->glob, rule->tag ? rule->tag : "Untagged");
    if (unused > NAMED_RULES)
        message("likewise %zu more rules", unused - NAMED_RULES);
}

void run_tell_unused_options(const struct run *run, const char *stacks)
{
    const struct read_options *read_options = run->family.read_options;
    const struct member *only = only_member(&run->family);
    const bool ruled = read_options && read_options->rules.count > 0,
               one_tag = stacks && *stacks && strcmp(stacks, "*") != 0;
    if (run->program.running)
        return;
    if (environment_has_graphics() && !run->family.has_frames)
        message("--graphics saw no frame: the program presented none, ran untracked, or has an OpenGL that is not "
                "libglvnd's; see 'If nothing shows' in the manual's games.md");
    if (only && !only->image.replaced && (ruled || one_tag))
        read_last_snapshot(&run->family, only,
                           one_tag && strcmp(stacks, builtin_row_name(BUILTIN_UNTAGGED)) != 0 ? stacks : NULL);
    if (ruled && read_options->rules.applied)
        tell_of_unused_rules(&read_options->rules);
}
