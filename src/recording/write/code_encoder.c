#include "recording/write/code_encoder.h"

#include "base/xalloc.h"
#include "recording/write/encoding.h"

#include <stdlib.h>

static_assert(USAGE_HEAP == 0 && USAGE_MAPPING == 1 && USAGE_ESTIMATE == 2, "stored in recordings");

static void put_count(struct buffer *out, size_t written, size_t count)
{
    put_size(out, count > written ? count - written : 0);
}

static void put_name(struct buffer *out, struct name_map *texts, const struct code_name *name)
{
    put_number(out, optional_text(texts, name->function));
    put_number(out, optional_text(texts, name->file));
    put_number(out, name->line);
}

static void put_site(struct code_encoder *encoder, struct buffer *out, struct name_map *texts,
                     const struct named_code *from, size_t id)
{
    const struct code_site *site = &from->code->sites[id];
    const struct code_name name = from->name(from->context, (uint32_t)id);
    put_number(out, site->module);
    put_number(out, (int64_t)site->offset);
    put_name(out, texts, &name);
    if (!function_is_nameless(name.function))
        return;
    XRESERVE(encoder->nameless, encoder->nameless_capacity, encoder->nameless_count + 1);
    encoder->nameless[encoder->nameless_count++] = (uint32_t)id;
}

static bool has_name(const struct named_code *from, uint32_t site)
{
    return !function_is_nameless(from->name(from->context, site).function);
}

static bool has_late_names(const struct code_encoder *encoder, const struct named_code *from)
{
    for (size_t i = 0; i < encoder->nameless_count; i++)
        if (has_name(from, encoder->nameless[i]))
            return true;
    return false;
}

static void put_late_names(struct code_encoder *encoder, struct buffer *out, struct name_map *texts,
                           const struct named_code *from)
{
    size_t kept = 0;
    for (size_t i = 0; i < encoder->nameless_count; i++) {
        const uint32_t site = encoder->nameless[i];
        const struct code_name name = from->name(from->context, site);
        if (function_is_nameless(name.function)) {
            encoder->nameless[kept++] = site;
        } else {
            put_number(out, site);
            put_name(out, texts, &name);
        }
    }
    encoder->nameless_count = kept;
}

static void put_stack(struct buffer *out, const struct code_stack *stack)
{
    const struct code_stack *before = stack - 1;
    put_number(out, (int64_t)stack->first - before->first - before->depth);
    put_number(out, stack->depth);
    put_number(out, stack->cut);
}

bool code_encoder_put_code(struct code_encoder *encoder, struct buffer *out, struct name_map *texts,
                           const struct named_code *from)
{
    const struct stack_table *code = from->code;
    struct stack_table *written = &encoder->written;
    if (written->module_count == 0 || written->started != code->started) {
        *written = (struct stack_table){.started = code->started, .module_count = 1, .site_count = 1, .stack_count = 1};
        encoder->nameless_count = 0;
    } else if (code->module_count <= written->module_count && code->site_count <= written->site_count &&
               code->frame_count <= written->frame_count && code->stack_count <= written->stack_count &&
               !has_late_names(encoder, from)) {
        return false;
    }

    put_number(out, code->started);
    put_count(out, written->module_count, code->module_count);
    for (; written->module_count < code->module_count; written->module_count++) {
        put_string(out, code->modules[written->module_count].path);
        put_string(out, code->modules[written->module_count].build_id);
    }
    put_count(out, written->site_count, code->site_count);
    for (; written->site_count < code->site_count; written->site_count++)
        put_site(encoder, out, texts, from, written->site_count);
    put_count(out, written->frame_count, code->frame_count);
    for (; written->frame_count < code->frame_count; written->frame_count++)
        put_number(out, code->frames[written->frame_count]);
    put_count(out, written->stack_count, code->stack_count);
    for (; written->stack_count < code->stack_count; written->stack_count++)
        put_stack(out, &code->stacks[written->stack_count]);
    put_late_names(encoder, out, texts, from);
    return true;
}

void code_encoder_put_usages(struct code_encoder *encoder, struct buffer *out, struct name_map *texts,
                             const struct snapshot *snapshot)
{
    XRESERVE(encoder->site_usages, encoder->site_usage_capacity, snapshot->site_usage_count);
    put_size(out, snapshot->site_usage_count);
    int64_t previous = 0;
    for (size_t i = 0; i < snapshot->site_usage_count; i++) {
        const struct site_usage *usage = &snapshot->site_usages[i];
        const int64_t fields[USAGE_FIELD_COUNT] = {
            [USAGE_FIELD_BYTES] = usage->bytes,
            [USAGE_FIELD_BLOCKS] = usage->blocks,
            [USAGE_FIELD_ALLOCATED] = usage->allocated,
            [USAGE_FIELD_VARIANCE] = usage->variance,
            [USAGE_FIELD_RESERVED] = usage->reserved,
            [USAGE_FIELD_ROW] = (int64_t)usage->row + 1,
            [USAGE_FIELD_SITE] = usage->site,
            [USAGE_FIELD_STACK] = usage->stack,
            [USAGE_FIELD_KIND] = usage->kind,
            [USAGE_FIELD_THREAD] = optional_text(texts, usage->thread),
            [USAGE_FIELD_ALLOCATIONS] = usage->allocations,
            [USAGE_FIELD_UNTOUCHED] = usage->untouched,
            [USAGE_FIELD_FUNCTION_GAUGE] = usage->function_gauge,
            [USAGE_FIELD_FUNCTION_PEAK] = usage->function_peak,
        };
        put_change(out, &previous, i, fields, encoder->site_usages[i], USAGE_FIELD_COUNT);
    }
}

void code_encoder_free(struct code_encoder *encoder)
{
    free(encoder->nameless);
    free(encoder->site_usages);
}
