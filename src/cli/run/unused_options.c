#include "attribution/read_options.h"
#include "cli/message.h"
#include "cli/run/run.h"

#include <string.h>

enum { NAMED_RULES = 5 };

/* With a family, the tag or the code may have been in a process that is collected. */
static const struct member *only_member(const struct family *family)
{
    return family->count == 1 && family->exited + family->lost.count == 0 ? family_first(family) : NULL;
}

/* Reading also applies the rules to the last moment. */
static void read_last_moment(const struct family *family, const struct member *member, const char *tag)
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

static void tell_of_idle_rules(const struct rules *rules)
{
    size_t idle = 0;
    for (const struct rule *rule = rules->items; rule < rules->items + rules->count; rule++)
        if (!rule->used && idle++ < NAMED_RULES)
            message(
                "the rule '%s = %s' took nothing in the moments that were read; check its glob, and the rules above it",
                rule->glob, rule->tag ? rule->tag : "Untagged");
    if (idle > NAMED_RULES)
        message("likewise %zu more rules", idle - NAMED_RULES);
}

void run_tell_idle_options(const struct run *run, const char *stacks)
{
    const struct read_options *read_options = run->family.read_options;
    const struct member *only = only_member(&run->family);
    const bool ruled = read_options && read_options->rules.count > 0,
               one_tag = stacks && *stacks && strcmp(stacks, "*") != 0;
    if (run->program.running)
        return;
    if (only && !only->image.replaced && (ruled || one_tag))
        read_last_moment(&run->family, only, one_tag && strcmp(stacks, "Untagged") != 0 ? stacks : NULL);
    if (ruled && read_options->rules.applied)
        tell_of_idle_rules(&read_options->rules);
}
