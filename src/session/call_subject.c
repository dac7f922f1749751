#include "session/call_subject.h"

#include "session/mirror_rows.h"
#include "snapshot/parts.h"

#include <stdio.h>
#include <string.h>

bool call_subject_of_row(enum group_id group, const char *name, struct call_subject *subject)
{
    char whole[CODE_ROW_NAME_SIZE];
    if (group <= GROUP_PLATFORM && parts_belongs_to(name, BUILTIN_MMIO))
        return false;
    if (group < GROUP_PLATFORM && mirror_rows_platform_name(name)) {
        group = GROUP_PLATFORM;
        name = mirror_rows_platform_name(name);
    }
    subject->group = group >= GROUP_FIRST_PLATFORM_SET ? GROUP_PLATFORM
                     : group >= GROUP_FIRST_SET        ? GROUP_DEFAULT
                                                       : group;
    if (group_heap_set(group) == GROUP_MODULES)
        code_row_join(whole, "", name, NULL);
    else if (group_heap_set(group) == GROUP_FUNCTIONS)
        code_row_join(whole, "", "", name);
    else if (group < GROUP_OVERHEAD)
        snprintf(whole, sizeof whole, "%s", name);
    else
        return false;
    code_row_split(whole, &subject->code_row);
    return true;
}

static bool matches(const char *part, const char *name)
{
    return !*part || strncmp(part, name, CODE_ROW_PART_SIZE - 1) == 0;
}

bool call_subject_has(const struct call_subject *subject, const struct snapshot *snapshot,
                      const struct function_usage *usage)
{
    const struct code_row *code_row = &subject->code_row;
    const char *tag = code_row_tag_of(snapshot, subject->group, usage);
    if (!tag || !matches(code_row->module, usage->module) || !matches(code_row->function, usage->function))
        return false;
    const size_t length = strlen(code_row->tag);
    if (length == 0)
        return !function_usage_is_outside_mappings(snapshot, usage);
    const bool with_children = subject->group != GROUP_SUMMARY && !*code_row->module;
    return matches(code_row->tag, tag) ||
           (with_children && strncmp(tag, code_row->tag, length) == 0 && tag[length] == '/');
}

static bool filter(const void *subject, const struct snapshot *snapshot, const struct function_usage *usage)
{
    return call_subject_has(subject, snapshot, usage);
}

void call_subject_profile(struct profile *profile, const struct call_subject *subject, struct source *source,
                          const struct snapshot *snapshot, bool with_idle)
{
    if (snapshot->function_usage_count > 0)
        memory_profile_build(profile, source, snapshot, subject->group == GROUP_PLATFORM, with_idle, filter, subject);
    else
        profile_free(profile);
}
