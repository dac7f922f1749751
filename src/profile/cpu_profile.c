#include "profile/cpu_profile.h"

#include "base/mem.h"
#include "cpu/sampler/perf_rings.h"
#include "frames/activity/activity.h"
#include "source/range_source.h"
#include "source/source_cpu.h"

enum { TIME, BLOCKED };

static const struct profile_value_type types[] = {
    [TIME] = {CPU_TIME, QUANTITY_TIME}, [BLOCKED] = {CPU_BLOCKED, QUANTITY_TIME}};

static uint32_t frame_of(struct profile *profile, const char *function, const char *module)
{
    return profile_intern_frame(profile, &(struct profile_frame){.function = function, .module = module, .file = ""});
}

static void add_sample(struct profile *profile, const struct activity_log *log, const struct tally_item *item)
{
    uint32_t frames[ACTIVITY_MAX_DEPTH + 1];
    size_t depth = 0;
    if (item->key.kind == ACTIVITY_KERNEL)
        frames[depth++] = frame_of(profile, "(in the kernel)", "");
    for (uint32_t node = item->key.stack; node != 0; node = log->nodes[node].caller)
        frames[depth++] =
            frame_of(profile, activity_function_of(log, node)->name, activity_function_of(log, node)->module);
    if (depth == 0)
        frames[depth++] = frame_of(profile, "(no stack)", "");

    int64_t values[COUNT_OF(types)] = {0};
    values[item->key.kind == ACTIVITY_BLOCKED ? BLOCKED : TIME] = item->amount;
    const struct profile_sample sample = {
        .label = log->threads[item->key.thread], .depth = depth, .error = UNAVAILABLE, .estimate = true};
    profile_add(profile, sample, frames, values);
}

bool cpu_profile_build(struct profile *profile, const struct source *source, struct error *error)
{
    profile_free(profile);
    const struct activity_log *log = source_activity(source, error);
    if (!log)
        return false;
    const struct range *range = source_range(source);
    struct activity activity = activity_between(log, range && !range->is_moment ? range->from : 0,
                                                range && !range->reaches_end ? range->until : INT64_MAX, false);
    *profile = (struct profile){.types = types,
                                .type_count = COUNT_OF(types),
                                .label_name = "thread",
                                .period_type = types[TIME],
                                .period = PERF_PERIOD,
                                .time = activity.begin,
                                .duration = activity.length};
    for (size_t i = 0; i < activity.stacks.count; i++)
        if (activity.stacks.items[i].key.kind <= ACTIVITY_BLOCKED)
            add_sample(profile, log, &activity.stacks.items[i]);
    if (*log->lack.text)
        profile_comment(profile, log->lack.text);
    activity_free(&activity);
    return true;
}
