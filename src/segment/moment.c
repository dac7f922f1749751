/* From the counters of any moment to its snapshot. */
#include "base/text.h"
#include "segment/heap/stack_sections.h"
#include "segment/part_rows.h"
#include "segment/reader_state.h"
#include "segment/row_name.h"

#include <string.h>

static const char *padded_text(struct snapshot *snapshot, const char *raw, size_t size)
{
    char text[TEXT_ESCAPED_SIZE(sizeof((struct wire_identity *)NULL)->program)];
    return snapshot_text(snapshot, text, text_escape(text, sizeof text, raw, strnlen(raw, size)));
}

bool moment_find_site_totals(struct segment_reader *reader, const struct moment *moment,
                             const struct rss_reading *measured, struct error *error)
{
    const struct site_total_sources counted = {.sections = &reader->sections,
                                               .names = &reader->names,
                                               .counters = moment->counters,
                                               .code = &reader->stacks.code,
                                               .ranges = moment->is_present ? &reader->poller.ranges : NULL,
                                               .measured = measured};
    return stack_sections_read(&reader->stacks, &reader->sections, error) &&
           site_totals_update(moment->site_totals, &counted, error);
}

/* The sets of scopes have gauges only for the live counters. At other moments they are sums of the accounts. */
static bool sum_accounts(struct segment_reader *reader, const struct moment *moment, struct error *error)
{
    if (!moment_find_site_totals(reader, moment, &reader->carried, error) ||
        (moment->has_code_peaks && !section_cache_copy(&reader->sections, WIRE_CODE_GAUGES, error)))
        return false;
    if (moment->counters == &reader->counters)
        return true;
    return (site_totals_by_account(moment->site_totals, &reader->settled) || section_cache_out_of_memory(error)) &&
           heap_counters_sum_sets(moment->counters, &reader->settled, &reader->sections, &reader->names, error);
}

static void describe_process(struct segment_reader *reader, const struct moment *moment, struct snapshot *snapshot)
{
    const struct section_cache *sections = &reader->sections;
    const struct wire_identity *identity = &sections->opened.identity;
    snapshot->pid = identity->pid;
    snapshot->program = padded_text(snapshot, identity->program, sizeof identity->program);
    snapshot->allocator = padded_text(snapshot, identity->allocator, sizeof identity->allocator);
    snapshot->started = identity->began_wall;
    snapshot->time = section_cache_wall_time(sections, moment->time);
    snapshot->frames = moment->counters->frames;
    snapshot->measured = segment_reader_measured_at(reader, moment->time);
    snapshot->has_allocations = moment->counters->heap.allocations != UNAVAILABLE;
    if (moment->counters->torn)
        snapshot_warn(snapshot, "the counters were in mid-change, so the last blocks may count twice or not at all");
    if (moment->counters->clipped)
        snapshot_warn(snapshot, "figures are cut at 1 PiB; check the sizes that the program reports by hand");
}

static void describe_site_totals(struct segment_reader *reader, const struct moment *moment, struct snapshot *snapshot)
{
    const struct section_cache *sections = &reader->sections;
    const struct auto_sets_sources merged = {.site_totals = moment->site_totals,
                                             .accounts = &moment->counters->accounts,
                                             .code_gauges =
                                                 moment->has_code_peaks ? &sections->copies[WIRE_CODE_GAUGES] : NULL,
                                             .names = &reader->names,
                                             .stacks = &reader->stacks,
                                             .reconciler = &reader->reconciler,
                                             .switches = sections->latest.control.sets};
    auto_sets_add(moment->auto_sets, &merged, snapshot);
    part_rows_add_callers(&reader->carried, &sections->copies[WIRE_ACCOUNTS], &reader->stacks.code, snapshot);
    snapshot->stacks_tag = row_name_of_path(snapshot, sections->latest.control.stacks_tag);
}

bool moment_describe(struct segment_reader *reader, const struct moment *moment, struct snapshot *snapshot,
                     struct error *error)
{
    if (moment->site_totals && !sum_accounts(reader, moment, error))
        return false;
    const struct reconcile_inputs inputs = {.names = &reader->names,
                                            .counters = moment->counters,
                                            .measured = &reader->carried,
                                            .mapped = moment->is_present ? &reader->poller.mapped : &reader->carried,
                                            .tags = moment->is_present ? &reader->sections.copies[WIRE_TAGS] : NULL,
                                            .has_own_malloc =
                                                reader->sections.latest.blind_spots & WIRE_BLIND_OWN_MALLOC};
    snapshot_reset(snapshot);
    describe_process(reader, moment, snapshot);
    reconcile(&reader->reconciler, &inputs, snapshot);
    if (moment->site_totals)
        describe_site_totals(reader, moment, snapshot);
    staleness_apply(snapshot, &reader->staleness);
    return !snapshot->out_of_memory || section_cache_out_of_memory(error);
}
