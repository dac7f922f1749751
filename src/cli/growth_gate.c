#include "cli/growth_gate.h"

#include "base/bounds.h"
#include "base/leak_trend.h"
#include "wire/layout.h"

#include <math.h>

/* So many new highs of the heap, the last of them just now, could be the start of a leak. */
enum { SUSPECT_RISES = 3 };

void growth_gate_see(struct growth_gate *gate, const struct snapshot *snapshot, bool last)
{
    (last ? leaks_add : leaks_add_past)(&gate->leaks, overlay_show(&gate->overlay, snapshot));
    const int64_t heap = bounded(snapshot_builtin_bytes(snapshot, GROUP_DEFAULT, BUILTIN_HEAP));
    if (heap > gate->highest + WIRE_PENDING_LIMIT) {
        gate->rises = snapshot->time - gate->rose_at < LEAK_TREND_WINDOW ? gate->rises + 1 : 0;
        gate->highest = heap;
        gate->rose_at = snapshot->time;
    }
    gate->exited = snapshot->state == PROCESS_EXITED;
}

static void add_leak(const struct leak *leak, const struct capture_summary *summary, struct budget_result *result)
{
    struct code_row row;
    code_row_split(leak->name, &row);
    const bool mapped = leak->group == GROUP_PLATFORM;
    const enum group_id group = *row.function ? (mapped ? GROUP_PLATFORM_FUNCTIONS : GROUP_FUNCTIONS)
                                : *row.module ? (mapped ? GROUP_PLATFORM_MODULES : GROUP_MODULES)
                                              : leak->group;
    const struct budget_check check = {
        .status = BUDGET_STATUS_OVER,
        .group = group,
        .estimate = leak->estimate,
        .growth = {.bytes_per_second = llround(leak->bytes_per_second), .duration = leak->duration}};
    const struct text in_member = text_format("%.400s in process %d", code_row_label(&row), leak->pid);
    budget_result_add_growth(result, check, leak->pid ? in_member.text : code_row_label(&row), summary);
}

/* What could hide growth from the detector. A program that has exited was seen for all of its life. */
static struct gap find_doubt(const struct growth_gate *gate, const struct capture_summary *summary)
{
    static const struct gap_cause too_brief = {
        .name = "TooBrief",
        .text = "the heap was still rising when the capture ended, too soon to tell a leak from a start",
        .remedy = "let the program run for a minute or more"};
    static const struct gap_cause no_heap = {.name = "NoHeap",
                                             .text =
                                                 "the heap is not known, and the capture is too brief to show growth",
                                             .remedy = "start the program with 'llmtop run'"};
    const struct gap gap = gap_widest(summary->gaps & ~gap_bit(GAP_CHILDREN), ROWS_HEAP, 0, &summary->evidence);
    if (gap.ceiling == NO_CEILING)
        return gap;
    const bool rising = gate->rises >= SUSPECT_RISES - 1 && summary->end - gate->rose_at < LEAK_TREND_WINDOW;
    const bool brief = summary->end - summary->begin < LEAK_TREND_SHORTEST;
    const struct capture_summary_row *heap = capture_summary_builtin(summary, GROUP_DEFAULT, BUILTIN_HEAP);
    if (brief && (!heap || heap->peak == UNAVAILABLE))
        return (struct gap){&no_heap, NO_CEILING};
    return rising && brief && !gate->exited ? (struct gap){&too_brief, NO_CEILING} : (struct gap){0};
}

void growth_gate_judge(const struct growth_gate *gate, const struct capture_summary *summary,
                       struct budget_result *result)
{
    for (size_t i = 0; i < gate->leaks.count; i++)
        add_leak(&gate->leaks.found[i], summary, result);
    if (gate->leaks.count > 0)
        return;
    const struct gap doubt = find_doubt(gate, summary);
    const int64_t length = summary->end - summary->begin;
    const struct budget_check check = {.status = doubt.cause ? BUDGET_STATUS_INCOMPLETE : BUDGET_STATUS_WITHIN,
                                       .gap = doubt,
                                       .growth = {.duration = length, .too_brief = length < LEAK_TREND_SHORTEST}};
    budget_result_add_growth(result, check, "*", summary);
}

void growth_gate_free(struct growth_gate *gate)
{
    leaks_clear(&gate->leaks);
    overlay_free(&gate->overlay);
}
