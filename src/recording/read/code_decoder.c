#include "recording/read/code_decoder.h"

#include "base/bounds.h"
#include "base/xalloc.h"
#include "snapshot/parts.h"
#include "wire/layout.h"

#include <stdlib.h>

static uint32_t get_id(struct varint_reader *reader)
{
    return (uint32_t)get_below(reader, UINT32_MAX);
}

static bool take_module(struct stack_builder *builder, struct varint_reader *reader, const struct decoded_texts *texts)
{
    (void)texts;
    char path[RECORDING_TEXT_SIZE], build_id[2 * sizeof((struct wire_module *)NULL)->build_id + 1];
    get_string(reader, path, sizeof path);
    get_string(reader, build_id, sizeof build_id);
    return stack_builder_add_module(builder, path, build_id);
}

static struct code_name get_name(struct varint_reader *reader, const struct decoded_texts *texts)
{
    struct code_name name = {.function = optional_text(texts, varint_get(reader))};
    name.file = optional_text(texts, varint_get(reader));
    name.line = (uint32_t)varint_get(reader);
    return name;
}

static void take_late_names(struct stack_table *code, struct varint_reader *reader, const struct decoded_texts *texts)
{
    while (has_more(reader)) {
        const size_t site = get_below(reader, code->site_count);
        const struct code_name name = get_name(reader, texts);
        if (site == 0 || reader->failed)
            continue;
        code->sites[site].stored = name;
        code->late_names++;
    }
}

static bool take_site(struct stack_builder *builder, struct varint_reader *reader, const struct decoded_texts *texts)
{
    struct code_site site = {.module = get_id(reader)};
    site.offset = (uint64_t)varint_get(reader);
    site.stored = get_name(reader, texts);
    return stack_builder_add_site(builder, &site);
}

static bool take_frame(struct stack_builder *builder, struct varint_reader *reader, const struct decoded_texts *texts)
{
    (void)texts;
    return stack_builder_add_frame(builder, get_id(reader));
}

static bool take_stack(struct stack_builder *builder, struct varint_reader *reader, const struct decoded_texts *texts)
{
    (void)texts;
    const struct code_stack *before = &builder->code.stacks[builder->code.stack_count - 1];
    struct code_stack stack = {.first = before->first + before->depth + (uint32_t)varint_get(reader)};
    stack.depth = get_id(reader);
    stack.cut = varint_get(reader) != 0;
    return stack_builder_add_stack(builder, &stack);
}

/* Callers that cache ids tell program images apart by their start, so no two may share one, whatever the clock did. */
static bool begin_image(struct code_decoder *decoder, int64_t started)
{
    const struct stack_table before = decoder->builder.code;
    if (before.module_count > 0 && before.started == INT64_MAX)
        return false;
    stack_builder_free(&decoder->builder);
    decoder->started = started;
    stack_builder_begin(&decoder->builder, before.module_count > 0 ? larger(started, before.started + 1) : started);
    return true;
}

bool code_decoder_take_code(struct code_decoder *decoder, struct varint_reader *reader,
                            const struct decoded_texts *texts, struct quota *quota)
{
    static bool (*const takers[])(struct stack_builder *, struct varint_reader *,
                                  const struct decoded_texts *) = {take_module, take_site, take_frame, take_stack};

    const int64_t started = varint_get(reader);
    if ((decoder->builder.code.module_count == 0 || started != decoder->started) && !begin_image(decoder, started))
        return false;
    const struct stack_table *code = &decoder->builder.code;
    const size_t first_new_stack = code->stack_count;
    for (size_t list = 0; list < COUNT_OF(takers); list++)
        for (size_t left = get_count(reader); left > 0; left--)
            if (!takers[list](&decoder->builder, reader, texts) || reader->failed)
                return false;
    take_late_names(&decoder->builder.code, reader, texts);
    /* Stacks may overlap, but a call tree has a node for each frame of each. A frame that is stored pays for itself. */
    for (size_t i = first_new_stack; i < code->stack_count; i++)
        quota_spend(quota, code->stacks[i].depth, QUOTA_PER_BYTE);
    return !reader->failed && quota_holds(quota);
}

bool code_decoder_take_usages(struct code_decoder *decoder, struct varint_reader *reader, struct quota *quota)
{
    /* A usage at a new position differs at least in its row, so a few bytes cannot stand for very many. */
    const size_t count = get_below(reader, decoder->most_usages + (size_t)(reader->end - reader->at));
    if (count > decoder->most_usages) {
        if (!quota_spend(quota, count - decoder->most_usages, sizeof *decoder->site_usages + sizeof(struct site_usage)))
            return false;
        XRESERVE(decoder->site_usages, decoder->site_usage_capacity, count);
        decoder->most_usages = count;
    }
    decoder->site_usage_count = count;
    for (size_t position = 0; has_more(reader);) {
        position = get_changed(reader, position, count);
        if (!reader->failed)
            get_differences(reader, decoder->site_usages[position], USAGE_FIELD_COUNT);
    }
    return !reader->failed;
}

static bool is_valid(const int64_t *fields, const struct stack_table *code, const struct snapshot *snapshot)
{
    const bool mapping = fields[USAGE_FIELD_KIND] == USAGE_MAPPING;
    const struct group *group = &snapshot->groups[mapping ? GROUP_PLATFORM : GROUP_DEFAULT];
    const uint64_t row = (uint64_t)fields[USAGE_FIELD_ROW] - 1;
    return (uint64_t)fields[USAGE_FIELD_KIND] <= USAGE_ESTIMATE && row < group->count &&
           (group->rows[row].kind == ROW_TAG || (mapping && parts_is_outside_mappings(snapshot, (uint32_t)row))) &&
           (uint64_t)fields[USAGE_FIELD_SITE] < code->site_count &&
           (uint64_t)fields[USAGE_FIELD_STACK] < code->stack_count;
}

/* Readers index tables by it, and a host has at most a function and a module for each of its accounts. */
static uint32_t gauge_id(int64_t field)
{
    return (uint64_t)field <= 2U << WIRE_ACCOUNT_BITS ? (uint32_t)field : 0;
}

void code_decoder_add_usages(const struct code_decoder *decoder, const struct stack_table *code,
                             const struct decoded_texts *texts, struct quota *quota, struct snapshot *snapshot)
{
    for (size_t i = 0; i < decoder->site_usage_count; i++) {
        const int64_t *fields = decoder->site_usages[i], bytes = fields[USAGE_FIELD_BYTES];
        if (!is_valid(fields, code, snapshot))
            continue;
        const enum usage_kind kind = (enum usage_kind)fields[USAGE_FIELD_KIND];
        const char *thread = quota_text(quota, optional_text(texts, fields[USAGE_FIELD_THREAD]));
        const struct site_usage usage = {.row = (uint32_t)(fields[USAGE_FIELD_ROW] - 1),
                                         .site = (uint32_t)fields[USAGE_FIELD_SITE],
                                         .stack = (uint32_t)fields[USAGE_FIELD_STACK],
                                         .kind = kind,
                                         .thread = thread ? snapshot_text(snapshot, thread, strlen(thread)) : NULL,
                                         .bytes =
                                             kind == USAGE_MAPPING && bytes == UNAVAILABLE ? bytes : bounded(bytes),
                                         .blocks = bounded(fields[USAGE_FIELD_BLOCKS]),
                                         .reserved = bounded(fields[USAGE_FIELD_RESERVED]),
                                         .allocated = large_sum(0, fields[USAGE_FIELD_ALLOCATED]),
                                         .variance = large_sum(0, fields[USAGE_FIELD_VARIANCE]),
                                         .allocations = large_sum(0, fields[USAGE_FIELD_ALLOCATIONS]),
                                         .untouched = bounded(fields[USAGE_FIELD_UNTOUCHED]),
                                         .function_gauge = gauge_id(fields[USAGE_FIELD_FUNCTION_GAUGE]),
                                         .function_peak = bounded(fields[USAGE_FIELD_FUNCTION_PEAK])};
        snapshot_add_site_usage(snapshot, &usage);
    }
}

static void copy_tables(struct stack_builder *to, const struct stack_table *from)
{
    stack_builder_begin(to, from->started);
    to->code.late_names = from->late_names;
    for (size_t i = 1; i < from->module_count; i++)
        stack_builder_add_module(to, from->modules[i].path, from->modules[i].build_id);
    for (size_t i = 1; i < from->site_count; i++)
        stack_builder_add_site(to, &from->sites[i]);
    for (size_t i = 0; i < from->frame_count; i++)
        stack_builder_add_frame(to, from->frames[i]);
    for (size_t i = 1; i < from->stack_count; i++)
        stack_builder_add_stack(to, &from->stacks[i]);
}

void code_decoder_copy(struct code_decoder *to, const struct code_decoder *from)
{
    to->started = from->started;
    to->site_usage_count = from->site_usage_count;
    to->most_usages = from->most_usages;
    COPY_ITEMS(to->site_usages, to->site_usage_capacity, from->site_usages, from->most_usages);
    if (from->builder.code.module_count > 0)
        copy_tables(&to->builder, &from->builder.code);
}

void code_decoder_free(struct code_decoder *decoder)
{
    stack_builder_free(&decoder->builder);
    free(decoder->site_usages);
}
