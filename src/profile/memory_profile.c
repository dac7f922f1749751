#include "profile/memory_profile.h"

#include "attribution/rules.h"
#include "base/mem.h"
#include "source/source_loading.h"
#include "wire/layout.h"

/* The heap has all but the last. */
static const struct profile_value_type types[] = {
    {MEMORY_BYTES, QUANTITY_BYTES}, {MEMORY_BLOCKS, QUANTITY_COUNT}, {MEMORY_RESERVED, QUANTITY_BYTES}};

static enum group_id tag_group(bool mappings)
{
    return mappings ? GROUP_PLATFORM : GROUP_DEFAULT;
}

static const char *tag_of(const struct snapshot *snapshot, const struct function_usage *usage)
{
    const struct group *tags = &snapshot->groups[tag_group(usage->mapping)];
    return usage->row < tags->count ? tags->rows[usage->row].name : NULL;
}

/* Returns the depth, which is 0 if only the function is known. */
static size_t name_frames(struct profile_frame named[WIRE_MAX_STACK_DEPTH + 1], struct source *source, uint32_t stack,
                          bool with_lines)
{
    struct frame frames[WIRE_MAX_STACK_DEPTH];
    bool cut = false;
    const size_t count = source_stack(source, stack, frames, COUNT_OF(frames), &cut);
    size_t depth = 0;
    for (const struct frame *frame = frames; frame < frames + count; frame++) {
        if (frame->wrapper)
            continue;
        const bool has_line = with_lines && source_has_loaded_line(source, frame->site);
        const struct code_name place = has_line ? source_name(source, frame->site) : (struct code_name){0};
        named[depth++] = (struct profile_frame){.function = frame->function,
                                                .module = frame->module,
                                                .file = place.file ? place.file : "",
                                                .line = place.line};
    }
    if (cut)
        named[depth++] = (struct profile_frame){.function = "(stack cut short)", .module = "", .file = ""};
    return depth;
}

static void add_usage(struct profile *profile, struct source *source, const char *tag,
                      const struct function_usage *usage, bool with_lines)
{
    struct profile_frame frames[WIRE_MAX_STACK_DEPTH + 1];
    struct profile_sample sample = {.label = tag,
                                    .depth = name_frames(frames, source, usage->stack, with_lines),
                                    .error = usage->error,
                                    .estimate = usage->estimate};
    if (sample.depth > 0)
        sample.stackless = usage->stackless;
    else /* This name has a suffix that says why there is no stack. */
        frames[sample.depth++] =
            (struct profile_frame){.function = usage->function, .module = usage->module, .file = ""};
    profile_add(profile, sample, frames, (const int64_t[]){usage->bytes, usage->blocks, usage->reserved});
}

void memory_profile_build(struct profile *profile, struct source *source, const struct snapshot *snapshot,
                          bool mappings, bool with_lines, usage_filter *filter, const void *context)
{
    profile_free(profile);
    profile->types = types;
    profile->type_count = COUNT_OF(types) - !mappings;
    for (size_t i = 0; i < snapshot->function_usage_count; i++) {
        const struct function_usage *usage = &snapshot->function_usages[i];
        const char *tag = tag_of(snapshot, usage);
        const bool is_live = usage->bytes != 0 || usage->blocks != 0;
        if (tag && usage->mapping == mappings && is_live && filter(context, snapshot, usage))
            add_usage(profile, source, tag, usage, with_lines);
    }
}

static bool check_request(const struct snapshot *snapshot, const struct memory_request *request, struct error *error)
{
    if (!snapshot_is_tracked(snapshot))
        return error_set(error, "process %d is not tracked, so it has no stacks; start it with 'llmtop run -- PROGRAM'",
                         snapshot->pid);
    if (!snapshot->groups[GROUP_FUNCTIONS].on)
        return error_set(error, "the target's last moment holds no stacks; record for longer, or give the process");
    const struct row *row = request->tag ? snapshot_find(snapshot, tag_group(request->mappings), request->tag) : NULL;
    if (request->tag && (!row || row->kind != ROW_TAG))
        return error_set(error, "there is no %s tag '%s'; see the tags with: llmtop exec TARGET 'stat %s'",
                         request->mappings ? "platform" : "heap", request->tag,
                         request->mappings ? "llmplatform" : "llmfull");
    for (size_t i = 0; i < snapshot->function_usage_count && request->mappings && !request->blocks; i++)
        if (snapshot->function_usages[i].mapping && snapshot->function_usages[i].bytes == UNAVAILABLE)
            return error_set(error, "the mappings' resident bytes were not measured; count the mappings with --blocks");
    return true;
}

static bool is_under_tag(const void *tag, const struct snapshot *snapshot, const struct function_usage *usage)
{
    return !tag || tag_is_under(tag_of(snapshot, usage), tag);
}

bool memory_profile_request(struct profile *profile, struct source *source, const struct snapshot *snapshot,
                            const struct memory_request *request, struct error *error)
{
    profile_free(profile);
    if (!check_request(snapshot, request, error))
        return false;
    memory_profile_build(profile, source, snapshot, request->mappings, false, is_under_tag, request->tag);
    return true;
}
