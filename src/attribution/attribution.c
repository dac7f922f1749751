#include "attribution/attribution.h"

#include "attribution/name_warnings.h"
#include "attribution/rules_apply.h"
#include "attribution/true_peaks.h"
#include "snapshot/gap.h"
#include "wire/layout.h"

static void take_contents(struct raw_snapshot *raw, struct snapshot *snapshot)
{
    const struct snapshot old = *snapshot;
    *snapshot = raw->counted;
    raw->counted = old;
}

/* A sample from the ring knows no call sites. A process that has allocated nothing has none, and no modules either. */
static bool knows_call_sites(const struct snapshot *snapshot)
{
    const struct group *modules = &snapshot->groups[GROUP_MODULES];
    return snapshot->site_usage_count > 0 || (modules->on && modules->count == 0);
}

struct site_names *attribution_names(struct attribution *attribution, const struct attribution_input *input)
{
    site_names_update(&attribution->names, input->code, input->read_options, attribution->live_pid,
                      !input->from_process);
    return &attribution->names;
}

static void attribute(struct attribution *attribution, const struct attribution_input *input, struct snapshot *snapshot)
{
    struct rules *rules = &input->read_options->rules;
    attribution->live_pid = input->from_process && snapshot->state == PROCESS_LIVE ? snapshot->pid : 0;
    struct site_names *names = attribution_names(attribution, input);
    site_names_take_late_names(names, snapshot->pid);
    peaks_begin(&attribution->peaks, snapshot, input->is_past);
    stack_estimates_divide(&attribution->estimates, snapshot, names);

    rules->applied = true;
    if (rules->count > 0)
        rules_apply_to_rows(snapshot, &attribution->estimates, names, &attribution->peaks);
    function_sets_build(&attribution->function_sets, &attribution->estimates, names, &attribution->peaks, snapshot);
    attribution->wants_peak = true_peaks_find(snapshot, &attribution->estimates, names, &attribution->peaks) &&
                              snapshot_builtin(snapshot, GROUP_DEFAULT, BUILTIN_HEAP)->peak >
                                  attribution->peaks.highest_heap + WIRE_PENDING_LIMIT;
    if (rules->count > 0)
        rules_apply_to_site_usages(snapshot, &attribution->estimates);

    name_warnings_add(names, &attribution->estimates, snapshot);
    if (rules_need_threads(rules) && !snapshot->groups[GROUP_THREADS].on && !input->is_past && !input->threads_pending)
        gap_warn(snapshot, GAP_THREAD_RULES);
}

void attribution_finish(struct attribution *attribution, const struct attribution_input *input,
                        struct raw_snapshot *raw, struct snapshot *snapshot)
{
    take_contents(raw, snapshot);
    attribution->wants_peak = false;
    if (input->code && knows_call_sites(snapshot))
        attribute(attribution, input, snapshot);
    else if (input->read_options->rules.count > 0)
        rules_apply_without_sites(snapshot, &input->read_options->rules);
    gaps_mark_rows(snapshot);
}

void attribution_finish_unnamed(struct raw_snapshot *raw, struct snapshot *snapshot)
{
    take_contents(raw, snapshot);
    gaps_mark_rows(snapshot);
}

void attribution_free(struct attribution *attribution)
{
    site_names_free(&attribution->names);
    stack_estimates_free(&attribution->estimates);
    function_sets_free(&attribution->function_sets);
    peaks_free(&attribution->peaks);
}
