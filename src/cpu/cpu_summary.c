#include "cpu/cpu_summary.h"

#include "frames/hitch_cause.h"
#include "frames/tables/dumps.h"
#include "snapshot/format.h"

#include <inttypes.h>

enum { NAMED_FUNCTIONS = 3 };

static void tell_of_time(struct cpu_summary *summary, const struct activity_log *log, const char *program)
{
    struct activity activity = activity_between(log, 0, INT64_MAX, false);
    struct tally functions = {0};
    for (size_t i = 0; i < activity.stacks.count; i++) {
        const struct tally_item *item = &activity.stacks.items[i];
        if (item->key.kind > ACTIVITY_KERNEL)
            continue;
        summary->time += item->amount;
        if (item->key.stack != 0)
            tally_add(&functions, (struct tally_key){.stack = log->nodes[item->key.stack].function}, item->amount);
    }
    struct text *line = &summary->lines[summary->count++];
    *line = text_format("%.60s ran for ~%s", program, format_time_in_words(summary->time).text);
    tally_sort(&functions);
    for (size_t i = 0; i < functions.count && i < NAMED_FUNCTIONS; i++)
        text_append(line, "%s%.0f%% in %.120s", i == 0 ? ": " : ", ",
                    100 * (double)functions.items[i].amount / (double)summary->time,
                    log->functions[functions.items[i].key.stack].name);
    tally_free(&functions);
    activity_free(&activity);
}

static void tell_of_hitches(struct cpu_summary *summary, const struct timing *timing)
{
    struct hitch hitch;
    struct hitch_cause cause;
    if (!dumps_find_worst_hitch(timing, UP_TO_NOW, &hitch))
        return;
    hitch_cause_find(timing, hitch.run, &cause);
    summary->lines[summary->count++] = text_format(
        "the longest of %" PRId64 " hitch%s, frame %" PRId64 ", took %s: %.400s",
        timing->hitch_count + cause.frame->open, timing->hitch_count + cause.frame->open == 1 ? "" : "es",
        cause.frame->number, format_time_in_words(cause.frame->length).text, hitch_cause_verdict(&cause).text);
}

struct cpu_summary cpu_summary_of(const struct timing *timing, const char *program)
{
    struct cpu_summary summary = {0};
    if (!timing->activity)
        return summary;
    tell_of_time(&summary, timing->activity, program);
    tell_of_hitches(&summary, timing);
    if (*timing->activity->lack.text)
        summary.lines[summary.count++] = timing->activity->lack;
    summary.lines[summary.count++] = text_format("with --save FILE, 'stat cpu' and 'stat hitches' tell the rest");
    return summary;
}
