#include "budget/changes.h"
#include "cli/message.h"
#include "cli/moment.h"
#include "cli/subcommand.h"
#include "snapshot/format.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static void print_cell(const char *text, bool estimate)
{
    printf("%*s%s%s", strlen(text) + estimate < 13 ? (int)(13 - strlen(text) - estimate) : 1, "", estimate ? "~" : "",
           text);
}

/* Names come last, since they have no bound. */
static void print_change(const struct row_change *change, enum quantity quantity, bool is_brief)
{
    const bool estimate = change->estimate && change->amount != UNAVAILABLE;
    print_cell(format_quantity_change(quantity, change->amount).text, estimate);
    print_cell(format_quantity(quantity, change->before).text, estimate);
    print_cell(format_quantity(quantity, change->after).text, estimate);
    if (!is_brief) {
        print_cell(format_quantity_change(quantity, change->peak).text, estimate);
        print_cell(change->blocks == UNAVAILABLE ? "" : format_size_change(change->blocks, UNIT_BYTES).text, false);
    }
    printf("  %s\n", change->name);
}

static void print_changes(const struct changes *changes, size_t group, const struct arguments *arguments)
{
    static const char *const of_values[] = {"CHANGE", "A", "B", "+/-PEAK", "+/-BLOCKS", NULL},
                             *const of_peaks[] = {"CHANGE", "PEAK A", "PEAK B", NULL},
                             *const of_calls[] = {"CHANGE", "CALLS A", "CALLS B", NULL};
    putchar('\n');
    for (const char *const *title = arguments->calls   ? of_calls
                                    : arguments->peaks ? of_peaks
                                                       : of_values;
         *title; title++)
        print_cell(*title, false);
    printf("  %s\n", capture_summary_group_name(group));

    int64_t shown = 0, hidden = 0;
    for (const struct row_change *change = changes->items; change < changes->items + changes->count; change++) {
        if (!change->is_total && arguments->count > 0 && shown == arguments->count) {
            hidden++;
            continue;
        }
        if (change->is_total && change > changes->items && !change[-1].is_total)
            putchar('\n');
        print_change(change, arguments->calls ? QUANTITY_COUNT : change->quantity,
                     arguments->peaks || arguments->calls);
        shown++;
    }
    if (hidden > 0)
        printf("(%" PRId64 " more changed, %zu did not)\n", hidden, changes->unchanged);
    if (changes->count == 0)
        puts("(nothing changed)");
}

static bool choose_group(const char *name, size_t *group, struct error *error)
{
    return !name || capture_summary_find_group(name, strlen(name), group) ||
           error_set(error, "there is no group '%.60s'; choose from %s", name, capture_summary_group_list().text);
}

static bool is_before_first_block(const struct snapshot *snapshot)
{
    const struct row *heap = snapshot_builtin(snapshot, GROUP_DEFAULT, BUILTIN_HEAP);
    return heap && heap->peak == 0;
}

/* A snapshot may lack a tag set, and the summary would give an older snapshot's values for it. */
static bool require_group(const struct named_moment *moment, size_t group, struct error *error)
{
    const struct summarizer *summarizer = &moment->summarizer;
    const bool is_set = group >= GROUP_FIRST_SET && group < GROUP_COUNT;
    const bool on =
        group >= GROUP_COUNT ? summarizer->snapshot.tables.count > 0 : summarizer->snapshot.groups[group].on;
    const bool is_heap_code = group == GROUP_MODULES || group == GROUP_FUNCTIONS;
    if ((on && (summarizer->summary.groups[group].count > 0 || is_set)) ||
        (is_heap_code && is_before_first_block(&summarizer->snapshot)))
        return true;
    const bool is_always_on = is_heap_code || group == GROUP_PLATFORM_MODULES || group == GROUP_PLATFORM_FUNCTIONS;
    return error_set(error, "%.300s has no figures for the group %s; %s", moment->title.text,
                     capture_summary_group_name(group),
                     is_always_on ? "try a later moment or a mark, in a recording"
                     : is_set     ? "try a later moment, or switch the set on with 'llmtop run --tagsets'"
                                  : "choose another with --group");
}

static bool require_two_moments(const struct named_moment *a, const struct named_moment *b, struct error *error)
{
    return !b->joins_previous || a->summarizer.snapshot.time != b->summarizer.snapshot.time ||
           error_set(error,
                     "%.180s and %.180s are files of one capture; name another capture, or two moments, as in "
                     "'FILE@start @end'",
                     a->target, b->target);
}

static bool owners_are_known(const struct snapshot *snapshot)
{
    const struct row *untracked = snapshot_builtin(snapshot, GROUP_PLATFORM, BUILTIN_UNTRACKED);
    return !untracked || untracked->bytes != UNAVAILABLE;
}

static void tell_caveats(const struct named_moment *a, const struct named_moment *b, size_t group)
{
    const struct snapshot *before = &a->summarizer.snapshot, *after = &b->summarizer.snapshot;
    summarizer_tell_warnings(&a->summarizer);
    for (size_t i = 0; i < after->warning_count; i++)
        if (strcmp(a->target, b->target) != 0 || !snapshot_has_warning(before, after->warnings[i]))
            message("%s: %s", b->target, after->warnings[i]);
    if (before->times_assumed || after->times_assumed)
        message(TIMES_ASSUMED_NOTICE);
    if (group <= GROUP_PLATFORM && !(owners_are_known(before) && owners_are_known(after)))
        message("who owns resident memory was not measured at both moments, so go by Total and the heap's tags");
}

/* Summarises the moment anew, with each row's calls in the place of its bytes. */
static bool count_calls(struct named_moment *moment, size_t group, struct error *error)
{
    struct summarizer *summarizer = &moment->summarizer;
    if (!summarizer->snapshot.has_allocations || group >= GROUP_COUNT)
        return error_set(error, "%.300s has no counts of calls in the group %s; leave out --calls", moment->title.text,
                         capture_summary_group_name(group));
    const struct group *rows = &summarizer->snapshot.groups[group];
    for (struct row *row = rows->rows; row < rows->rows + rows->count; row++) {
        row->bytes = row->allocations;
        row->peak = row->blocks = UNAVAILABLE;
    }
    capture_summary_free(&summarizer->summary);
    capture_summary_add(&summarizer->summary, &summarizer->snapshot);
    return true;
}

static bool compare(struct named_moment *a, struct named_moment *b, size_t group, const struct arguments *arguments,
                    struct error *error)
{
    /* A Platform file may come without its Default. */
    if (!arguments->group && a->summarizer.summary.groups[group].count + b->summarizer.summary.groups[group].count == 0)
        group = GROUP_PLATFORM;
    if (!require_group(a, group, error) || !require_group(b, group, error))
        return false;
    tell_caveats(a, b, group);
    if (arguments->calls && !(count_calls(a, group, error) && count_calls(b, group, error)))
        return false;
    struct changes changes = {0};
    changes_find(&changes, &a->summarizer.summary, &b->summarizer.summary, group, arguments->peaks);
    printf("A: %s\nB: %s\n", a->title.text, b->title.text);
    print_changes(&changes, group, arguments);
    changes_free(&changes);
    return true;
}

static int diff(const struct arguments *arguments, struct error *error)
{
    if (arguments->calls && arguments->peaks)
        return status_of(error_set(error, "a count of calls has no peak; give --calls or --peaks"));
    struct named_moment a = {0}, b = {0};
    size_t group = GROUP_DEFAULT;
    const bool done = choose_group(arguments->group, &group, error) &&
                      moment_read(&a, arguments->operands[0], NULL, arguments, error) &&
                      moment_read(&b, arguments->operands[1], a.target, arguments, error) &&
                      require_two_moments(&a, &b, error) && compare(&a, &b, group, arguments, error);
    summarizer_free(&a.summarizer);
    summarizer_free(&b.summarizer);
    return status_of(done);
}

static const struct option_spec options[] = {
    {.name = "group",
     .value = "GROUP",
     OPTION_FIELD(OPTION_TEXT, group),
     .help = "default, summary, platform, scan, or a set like Assets"},
    {.name = "peaks", OPTION_FIELD(OPTION_FLAG, peaks), .help = "Compare the peaks up to each moment"},
    {.name = "calls", OPTION_FIELD(OPTION_FLAG, calls), .help = "Compare the calls that have allocated"},
    {.name = "count", .value = "N", OPTION_FIELD(OPTION_COUNT, count), .help = "Only the N largest changes"},
    {0},
};

const struct subcommand diff_subcommand = {
    .name = "diff",
    .usage = "A B [OPTION]...",
    .summary = "List what changed between two captures or two marks",
    .details = "A and B are each a TARGET, at its end, or TARGET@WHEN. WHEN is the name of a\n"
               "mark (NAME#2 for the second), start, peak, end, or a time such as 90s. B may\n"
               "leave out the TARGET, as in: llmtop diff game.llm@menu '@level loaded'\n",
    .syntax = {.options = options, .required = {"A", "B"}, .most = 2, .takes_read_options = true},
    .run = diff,
};
