#include "profile/memory_profile.h"

#include "attribution/rules.h"
#include "attribution/site_names.h"
#include "base/text.h"
#include "base/xalloc.h"
#include "snapshot/parts.h"
#include "source/source_loading.h"
#include "wire/layout.h"

#include <stdlib.h>
#include <string.h>

/* A request has the first two, and for mappings the third. */
enum { HEAP_TYPES = 2 };
static const struct profile_value_type types[] = {{MEMORY_BYTES, QUANTITY_BYTES},
                                                  {MEMORY_BLOCKS, QUANTITY_COUNT},
                                                  {MEMORY_RESERVED, QUANTITY_BYTES},
                                                  {MEMORY_CALLS, QUANTITY_COUNT},
                                                  {MEMORY_RESIDENT, QUANTITY_BYTES}};

static const struct profile_value_type whole_heap_types[] = {{MEMORY_BYTES, QUANTITY_BYTES},
                                                             {MEMORY_BLOCKS, QUANTITY_COUNT},
                                                             {MEMORY_ALLOCATED, QUANTITY_BYTES},
                                                             {MEMORY_CALLS, QUANTITY_COUNT}};

static const struct profile_value_type calls_type = {MEMORY_CALLS, QUANTITY_COUNT};

static enum group_id tag_group(bool mappings)
{
    return mappings ? GROUP_PLATFORM : GROUP_DEFAULT;
}

static const char *tag_of(const struct snapshot *snapshot, const struct function_usage *usage)
{
    const struct group *tags = &snapshot->groups[tag_group(usage->mapping)];
    return usage->row < tags->count ? tags->rows[usage->row].name : NULL;
}

struct builder {
    struct profile *profile;
    struct source *source;
    bool with_idle;
    bool for_tree, of_calls, whole;
    const struct stack_table *code; /* for a whole profile; may be NULL */
    uint32_t *frame_of_site;        /* one more than its index in the profile; 0 until the site is met */
    size_t site_capacity;
};

static uint32_t intern_module(struct profile *profile, const struct code_module *module)
{
    return profile_intern_mapping(profile, &(struct profile_mapping){module->path, module->build_id});
}

static uint32_t intern_frame(struct builder *builder, const struct frame *frame)
{
    const bool has_line = builder->whole || (builder->for_tree && source_has_loaded_line(builder->source, frame->site));
    const struct code_name place = has_line ? source_name(builder->source, frame->site) : (struct code_name){0};
    struct profile_frame named = {
        .function = frame->function, .module = frame->module, .file = place.file ? place.file : "", .line = place.line};
    const struct stack_table *code = builder->code;
    if (code && frame->site < code->site_count && code->sites[frame->site].module != 0) {
        named.mapping = intern_module(builder->profile, &code->modules[code->sites[frame->site].module]);
        named.address = site_call_address(&code->sites[frame->site]);
    }
    return profile_intern_frame(builder->profile, &named);
}

static uint32_t intern_site(struct builder *builder, const struct frame *frame)
{
    if (frame->site >= builder->site_capacity)
        XRESERVE(builder->frame_of_site, builder->site_capacity, (size_t)frame->site + 1);
    uint32_t *known = &builder->frame_of_site[frame->site];
    if (*known == 0)
        *known = intern_frame(builder, frame) + 1;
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
    struct profile *profile = builder->profile;
    uint32_t frames[WIRE_MAX_STACK_DEPTH + 1];
    struct profile_sample sample = {.label = tag,
                                    .depth = intern_stack(builder, usage->stack, frames),
                                    .error = usage->error,
                                    .estimate = usage->estimate,
                                    .stackless = usage->stackless};
    const struct frame alone = {.function = usage->function, .module = usage->module, .site = usage->site};
    if (sample.depth == 0)
        frames[sample.depth++] =
            builder->whole ? intern_frame(builder, &alone) : intern_name(profile, usage->function, usage->module);
    const int64_t live[] = {usage->bytes, usage->blocks, usage->reserved, usage->allocations, usage->resident};
    const int64_t whole_heap[] = {usage->bytes, usage->blocks, usage->allocated, usage->allocations};
    profile_add(profile, sample, frames,
                builder->of_calls                    ? &usage->allocations
                : profile->types == whole_heap_types ? whole_heap
                                                     : live);
}

static void choose_types(const struct builder *builder, bool mappings)
{
    struct profile *profile = builder->profile;
    if (builder->of_calls) {
        profile->types = &calls_type;
        profile->type_count = 1;
    } else if (builder->whole && !mappings) {
        profile->types = whole_heap_types;
        profile->type_count = COUNT_OF(whole_heap_types);
    } else {
        profile->types = types;
        profile->type_count = builder->for_tree ? COUNT_OF(types) : (size_t)HEAP_TYPES + mappings;
    }
}

static bool counts(const struct builder *builder, const struct function_usage *usage)
{
    if (builder->of_calls)
        return usage->allocations > 0;
    return usage->bytes != 0 || usage->blocks != 0 || (builder->with_idle && usage->allocations > 0) ||
           (builder->whole && (usage->allocations > 0 || usage->allocated > 0));
}

/* A call tree is for one row, which may be under External. */
static bool belongs(const struct builder *builder, const struct snapshot *snapshot, const struct function_usage *usage)
{
    return !function_usage_is_outside_mappings(snapshot, usage) ||
           (builder->for_tree && parts_is_external(snapshot, usage->row));
}

/* The profile must have no samples. */
static void build(struct builder builder, const struct snapshot *snapshot, bool mappings, usage_filter *filter,
                  const void *context)
{
    choose_types(&builder, mappings);
    for (size_t i = 0; i < snapshot->function_usage_count; i++) {
        const struct function_usage *usage = &snapshot->function_usages[i];
        const char *tag = tag_of(snapshot, usage);
        if (tag && usage->mapping == mappings && belongs(&builder, snapshot, usage) && counts(&builder, usage) &&
            filter(context, snapshot, usage))
            add_usage(&builder, tag, usage);
    }
    free(builder.frame_of_site);
}

void memory_profile_build(struct profile *profile, struct source *source, const struct snapshot *snapshot,
                          bool mappings, bool with_idle, usage_filter *filter, const void *context)
{
    profile_free(profile);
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
            return error_set(error,
                             "the mappings' resident bytes were not measured; count the mappings with %s--blocks",
                             request->whole ? "llmtop stacks " : "");
    return true;
}

static bool is_under_tag(const void *tag, const struct snapshot *snapshot, const struct function_usage *usage)
{
    return !tag || tag_is_under(tag_of(snapshot, usage), tag);
}

/* Nothing marks the executable among the modules, and it is not among them unless it is in a stack. */
static void add_executable(struct profile *profile, const struct stack_table *code, const char *program)
{
    const struct code_module *executable = &(struct code_module){.path = program, .build_id = ""};
    for (size_t i = code ? code->module_count : 0; i-- > 1;)
        if (!strstr(code->modules[i].name, ".so"))
            executable = &code->modules[i];
    intern_module(profile, executable);
}

static void describe(struct profile *profile, const struct snapshot *snapshot)
{
    profile->label_name = "tag";
    profile->period_type = (struct profile_value_type){"space", QUANTITY_BYTES};
    profile->time = snapshot->time;
    for (size_t i = 0; i < snapshot->warning_count; i++)
        profile_comment(profile, snapshot->warnings[i]);
    bool sampled = false;
    for (size_t i = 0; i < profile->sample_count; i++)
        sampled |= profile->samples[i].error > 0;
    if (sampled)
        profile_comment(profile, MEMORY_SAMPLED_NOTE);
    for (const struct profile_value_type *type = profile->types; type < profile->types + profile->type_count; type++)
        if (!profile_is_complete(profile, type))
            profile_comment(profile, text_format("%s is left out, as that moment does not have it", type->name).text);
}

bool memory_profile_request(struct profile *profile, struct source *source, const struct snapshot *snapshot,
                            const struct memory_request *request, struct error *error)
{
    profile_free(profile);
    if (!check_request(snapshot, request, error))
        return false;
    const struct builder builder = {.profile = profile,
                                    .source = source,
                                    .of_calls = request->calls,
                                    .whole = request->whole,
                                    .code = request->whole ? source_code(source) : NULL};
    if (request->whole)
        add_executable(profile, builder.code, snapshot->program);
    build(builder, snapshot, request->mappings, is_under_tag, request->tag);
    if (request->whole)
        describe(profile, snapshot);
    return true;
}
