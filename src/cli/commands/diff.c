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
static void print_change(const struct row_change *change, enum quantity quantity, bool of_peaks)
{
    const bool estimate = change->estimate && change->amount != UNAVAILABLE;
    print_cell(format_quantity_change(quantity, change->amount).text, estimate);
    print_cell(format_quantity(quantity, change->before).text, estimate);
    print_cell(format_quantity(quantity, change->after).text, estimate);
    if (!of_peaks) {
        print_cell(format_quantity_change(quantity, change->peak).text, estimate);
        print_cell(change->blocks == UNAVAILABLE ? "" : format_size_change(change->blocks, UNIT_BYTES).text, false);
    }
    printf("  %s\n", change->name);
}

static void print_changes(const struct changes *changes, size_t group, const struct arguments *arguments)
{
    static const char *const titles[2][5] = {{"CHANGE", "A", "B", "+/-PEAK", "+/-BLOCKS"},
                                             {"CHANGE", "PEAK A", "PEAK B"}};
    putchar('\n');
    for (size_t i = 0; i < 5 && titles[arguments->peaks][i]; i++)
        print_cell(titles[arguments->peaks][i], false);
    printf("  %s\n", capture_summary_group_name(group));

    int64_t shown = 0, hidden = 0;
    for (const struct row_change *change = changes->items; change < changes->items + changes->count; change++) {
        if (!change->is_total && arguments->count > 0 && shown == arguments->count) {
            hidden++;
            continue;
        }
        if (change->is_total && change > changes->items && !change[-1].is_total)
            putchar('\n');
        print_change(change, change->quantity, arguments->peaks);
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

/* A sample from the ring has no tag sets, and the summary would give an older snapshot's values for them. */
static bool require_group(const struct named_moment *moment, size_t group, struct error *error)
{
    const struct summarizer *summarizer = &moment->summarizer;
    const bool on =
        group == CAPTURE_SUMMARY_STATS ? summarizer->snapshot.tables.count > 0 : summarizer->snapshot.groups[group].on;
    if (summarizer->summary.groups[group].count > 0 && on)
        return true;
    return error_set(error, "%.300s has no figures for the group %s; %s", moment->title.text,
                     capture_summary_group_name(group),
                     group >= GROUP_FIRST_SET && group != CAPTURE_SUMMARY_STATS
                         ? "marks and the start hold tags alone, so try a time, or --tagsets on 'llmtop run'"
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

static bool has_warning(const struct snapshot *snapshot, const char *text)
{
    for (size_t i = 0; i < snapshot->warning_count; i++)
        if (strcmp(snapshot->warnings[i], text) == 0)
            return true;
    return false;
}

static void tell_caveats(const struct named_moment *a, const struct named_moment *b, size_t group)
{
    const struct snapshot *before = &a->summarizer.snapshot, *after = &b->summarizer.snapshot;
    summarizer_tell_warnings(&a->summarizer);
    for (size_t i = 0; i < after->warning_count; i++)
        if (strcmp(a->target, b->target) != 0 || !has_warning(before, after->warnings[i]))
            message("%s: %s", b->target, after->warnings[i]);
    if (before->times_assumed || after->times_assumed)
        message(TIMES_ASSUMED_NOTICE);
    if (group <= GROUP_PLATFORM && !(owners_are_known(before) && owners_are_known(after)))
        message("who owns resident memory was not measured at both moments, so go by Total and the heap's tags");
}

static bool compare(const struct named_moment *a, const struct named_moment *b, size_t group,
                    const struct arguments *arguments, struct error *error)
{
    /* A Platform file may come without its Default. */
    if (!arguments->group && a->summarizer.summary.groups[group].count + b->summarizer.summary.groups[group].count == 0)
        group = GROUP_PLATFORM;
    if (!require_group(a, group, error) || !require_group(b, group, error))
        return false;
    tell_caveats(a, b, group);
    struct changes changes = {0};
    changes_find(&changes, &a->summarizer.summary, &b->summarizer.summary, group, arguments->peaks);
    printf("A: %s\nB: %s\n", a->title.text, b->title.text);
    print_changes(&changes, group, arguments);
    changes_free(&changes);
    return true;
}

static int diff(const struct arguments *arguments, struct error *error)
{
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
     .help = "default, summary, platform, or a set such as Modules"},
    {.name = "peaks", OPTION_FIELD(OPTION_FLAG, peaks), .help = "Compare the peaks up to each moment"},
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
