#include "recording/write/activity_encoder.h"

#include "recording/write/encoding.h"

static void put_names(struct activity_encoder *encoder, struct buffer *out, const struct activity_log *log)
{
    struct buffer content = {0};
    if (encoder->node_count == 0)
        encoder->thread_count = encoder->function_count = encoder->node_count = 1;
    encoder->lack = log->lack;
    put_string(&content, log->lack.text);
    put_size(&content, log->thread_count - encoder->thread_count);
    while (encoder->thread_count < log->thread_count)
        put_string(&content, log->threads[encoder->thread_count++]);
    put_size(&content, log->function_count - encoder->function_count);
    while (encoder->function_count < log->function_count) {
        const struct activity_function *function = &log->functions[encoder->function_count++];
        put_string(&content, function->name);
        put_string(&content, function->module);
        put_number(&content, function->is_runtime);
    }
    put_size(&content, log->node_count - encoder->node_count);
    for (; encoder->node_count < log->node_count; encoder->node_count++) {
        put_size(&content, encoder->node_count - log->nodes[encoder->node_count].caller);
        put_number(&content, log->nodes[encoder->node_count].function);
    }
    put_record(out, RECORD_ACTIVITY_NAMES, &content);
    buffer_free(&content);
}

static void put_stretch(struct buffer *out, const struct stretch *stretch, bool is_open)
{
    struct buffer content = {0};
    put_number(&content, (stretch->hitch ? STRETCH_FLAG_HITCH : 0) | (is_open ? STRETCH_FLAG_OPEN : 0));
    put_number(&content, stretch->begin);
    put_number(&content, stretch->end - stretch->begin);
    put_number(&content, stretch->frames);
    put_number(&content, stretch->thread);
    put_size(&content, stretch->item_count);
    for (size_t i = 0; i < stretch->item_count; i++) {
        const struct tally_item *item = &stretch->items[i];
        put_number(&content, item->key.thread);
        put_number(&content, item->key.kind);
        put_number(&content, item->key.stack);
        put_number(&content, item->amount);
    }
    put_size(&content, stretch->sleep_count);
    for (size_t i = 0; i < stretch->sleep_count; i++) {
        put_number(&content,
                   recording_difference(stretch->sleeps[i].end, i > 0 ? stretch->sleeps[i - 1].end : stretch->begin));
        put_number(&content, stretch->sleeps[i].blocked);
    }
    put_record(out, RECORD_STRETCH, &content);
    buffer_free(&content);
}

void activity_encoder_put(struct activity_encoder *encoder, struct buffer *out, const struct activity_log *log,
                          bool last)
{
    if (log->thread_count > encoder->thread_count || log->node_count > encoder->node_count ||
        strcmp(log->lack.text, encoder->lack.text) != 0)
        put_names(encoder, out, log);
    for (size_t i = activity_log_until(log, encoder->until); i < log->stretch_count; i++) {
        if (log->stretches[i]->begin >= encoder->until) /* or it is a merger of some that have been written */
            put_stretch(out, log->stretches[i], false);
        encoder->until = log->stretches[i]->end;
    }
    if (last && log->open)
        put_stretch(out, log->open, true);
}
