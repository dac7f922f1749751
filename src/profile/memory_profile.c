#include "profile/memory_profile.h"

#include "attribution/rules.h"
#include "base/xalloc.h"
#include "snapshot/parts.h"
#include "source/source_loading.h"
#include "wire/layout.h"

#include <stdlib.h>

/* A request has the first two, and for mappings the third. */
enum { HEAP_TYPES = 2 };
static const struct profile_value_type types[] = {{MEMORY_BYTES, QUANTITY_BYTES},
                                                  {MEMORY_BLOCKS, QUANTITY_COUNT},
                                                  {MEMORY_RESERVED, QUANTITY_BYTES},
                                                  {MEMORY_CALLS, QUANTITY_COUNT},
                                                  {MEMORY_RESIDENT, QUANTITY_BYTES}};

static const struct profile_value_type calls_type = {MEMORY_CALLS, QUANTITY_COUNT};

static enum group_id tag_group(bool mappings)
{
    return mappings ? GROUP_PLATFORM : GROUP_DEFAULT;
}

static const char *tag_of(const struct snapshot *snapshot, const struct function_usage *usage)
{
    const struct group *tags = &snapshot->groups[tag_group(usage->mapping)];
    return usage->row < tags->count && !function_usage_is_of_file(snapshot, usage) ? tags->rows[usage->row].name : NULL;
}

struct builder {
    struct profile *profile;
    struct source *source;
    bool with_idle;
    bool for_tree, of_calls;
    uint32_t *frame_of_site; /* one more than its index in the profile; 0 until the site is met */
    size_t site_capacity;
};

static uint32_t intern_site(struct builder *builder, const struct frame *frame)
{
    if (frame->site >= builder->site_capacity)
        XRESERVE(builder->frame_of_site, builder->site_capacity, (size_t)frame->site + 1);
    uint32_t *known = &builder->frame_of_site[frame->site];
    if (*known == 0) {
        const bool has_line = builder->for_tree && source_has_loaded_line(builder->source, frame->site);
        const struct code_name place = has_line ? source_name(builder->source, frame->site) : (struct code_name){0};
        const struct profile_frame named = {.function = frame->function,
                                            .module = frame->module,
                                            .file = place.file ? place.file : "",
                                            .line = place.line};
        *known = profile_intern_frame(builder->profile, &named) + 1;
    }
    return *known - 1;
}

static uint32_t intern_name(struct profile *profile, const char *function, const char *module)
{
    return profile_intern_frame(profile, &(struct profile_frame){.function = function, .module = module, .file = ""});
}

/* Returns the depth, which is 0 if only the function is known. */
static size_t intern_stack(struct builder *builder, uint32_t stack, uint32_t indexes[WIRE_MAX_STACK_DEPTH + 1])
{
    struct frame frames[WIRE_MAX_STACK_DEPTH];
    bool cut = false;
    const size_t count = source_stack(builder->source, stack, frames, COUNT_OF(frames), &cut);
    size_t depth = 0;
    for (const struct frame *frame = frames; frame < frames + count; frame++)
        if (!frame->wrapper)
            indexes[depth++] = intern_site(builder, frame);
    if (cut)
        indexes[depth++] = intern_name(builder->profile, "(stack cut short)", "");
    return depth;
}

static void add_usage(struct builder *builder, const char *tag, const struct function_usage *usage)
{
    uint32_t frames[WIRE_MAX_STACK_DEPTH + 1];
    struct profile_sample sample = {.label = tag,
                                    .depth = intern_stack(builder, usage->stack, frames),
                                    .error = usage->error,
                                    .estimate = usage->estimate,
                                    .stackless = usage->stackless};
    if (sample.depth == 0)
        frames[sample.depth++] = intern_name(builder->profile, usage->function, usage->module);
    const int64_t live[] = {usage->bytes, usage->blocks, usage->reserved, usage->allocations, usage->resident};
    profile_add(builder->profile, sample, frames, builder->of_calls ? &usage->allocations : live);
}

static void build(struct builder builder, const struct snapshot *snapshot, bool mappings, usage_filter *filter,
                  const void *context)
{
    profile_free(builder.profile);
    builder.profile->types = builder.of_calls ? &calls_type : types;
    builder.profile->type_count = builder.of_calls   ? 1
                                  : builder.for_tree ? COUNT_OF(types)
                                                     : (size_t)HEAP_TYPES + mappings;
    for (size_t i = 0; i < snapshot->function_usage_count; i++) {
        const struct function_usage *usage = &snapshot->function_usages[i];
        const char *tag = tag_of(snapshot, usage);
        const bool counts = ((builder.of_calls || builder.with_idle) && usage->allocations > 0) ||
                            (!builder.of_calls && (usage->bytes != 0 || usage->blocks != 0));
        if (tag && usage->mapping == mappings && counts && filter(context, snapshot, usage))
            add_usage(&builder, tag, usage);
    }
    free(builder.frame_of_site);
}

void memory_profile_build(struct profile *profile, struct source *source, const struct snapshot *snapshot,
                          bool mappings, bool with_idle, usage_filter *filter, const void *context)
{
    build((struct builder){.profile = profile, .source = source, .for_tree = true, .with_idle = with_idle}, snapshot,
          mappings, filter, context);
}

static bool check_request(const struct snapshot *snapshot, const struct memory_request *request, struct error *error)
{
    if (!snapshot_is_tracked(snapshot))
        return error_set(error, "process %d is not tracked, so it has no stacks; start it with 'llmtop run -- PROGRAM'",
                         snapshot->pid);
    if (!snapshot->groups[GROUP_FUNCTIONS].on)
        return error_set(
            error, "that moment of the target holds no stacks; try another, record for longer, or give the process");
    if (request->calls && !snapshot->has_allocations)
        return error_set(error, "that moment of the target has no counts of calls; try its end, or leave out --calls");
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
    build((struct builder){.profile = profile, .source = source, .of_calls = request->calls}, snapshot,
          request->mappings, is_under_tag, request->tag);
    return true;
}
