/* The part of source.h that writes to the process. Nothing that reads calls it. */
#include "attribution/read_options.h"
#include "source/source_ops.h"

static bool send_control(struct source *source, struct control control, struct error *error)
{
    const struct process_ops *process = source_process(source);
    return process ? process->control(source_current(source), &control, error)
                   : error_set(error, "this needs a live process, and the target is %s", source->ops->noun);
}

bool source_switch_set(struct source *source, enum group_id set, bool on, struct error *error)
{
    return send_control(source, (struct control){.kind = CONTROL_TAG_SET, .id = set, .on = on}, error);
}

bool source_request_frames(struct source *source, struct error *error)
{
    return send_control(source, (struct control){.kind = CONTROL_FRAME_SAMPLES}, error);
}

bool source_switch_stat_group(struct source *source, uint32_t group, bool on, struct error *error)
{
    return send_control(source, (struct control){.kind = CONTROL_STAT_GROUP, .id = group, .on = on}, error);
}

bool source_set_hitch_threshold(struct source *source, int64_t threshold, struct error *error)
{
    return send_control(source, (struct control){.kind = CONTROL_HITCH_THRESHOLD, .threshold = threshold}, error);
}

bool source_record_stacks(struct source *source, const char *tag, struct error *error)
{
    tag = read_options_tag_in_host(source->read_options, tag);
    return send_control(source, (struct control){.kind = CONTROL_STACKS, .tag = tag}, error);
}

/* A failure shows in the next snapshot, as the gap ThreadRules. */
void source_enable_thread_rules(struct source *source)
{
    if (!source->read_options || !rules_need_threads(&source->read_options->rules) || !source_is_live(source))
        return;
    const struct stack_table *code = source_code(source);
    const int64_t image = code ? code->started : UNAVAILABLE;
    struct error ignored;
    if (image != source->threads_image)
        source_switch_set(source, GROUP_THREADS, true, &ignored);
    source->threads_image = image;
}
