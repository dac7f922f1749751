/* `run --summary`: who made the peak, and what kept growing. */
#include "base/leak_trend.h"
#include "base/text_sanitize.h"
#include "cli/message.h"
#include "cli/run/owners.h"
#include "cli/run/run.h"
#include "session/leaks.h"
#include "session/overlay.h"
#include "snapshot/format.h"
#include "snapshot/row_values.h"

#include <string.h>
#include <unistd.h>

enum { MAIN_ROWS = 5, LESSER_ROWS = 3, GROWTH_ROWS = 2, NOTABLE_MAPPINGS = 1 << 20, NOTABLE_SHARE = 10 };

bool run_wants_summary(const struct arguments *arguments)
{
    const bool has_output = arguments->csv || arguments->save || budget_gate_is_wanted(arguments);
    return arguments->summary ||
           (!arguments->no_summary && arguments->headless && !has_output && isatty(STDERR_FILENO));
}

/* A message in which the name gives way, so that the line fits. */
static void tell_named(const char *before, const char *name, const char *after)
{
    const int64_t room = SUMMARY_WIDTH - (int64_t)(strlen("llmtop: ") + strlen(before) + strlen(after));
    message("%s%s%s", before, text_within(name, (size_t)larger(room, 8)).text, after);
}

/* What is known of the highest image's peak RSS. */
struct peak_rss {
    int64_t least, most;
};

/* A killed process leaves no high-water mark, but the kernel gives the run that of its largest descendant. */
static struct peak_rss peak_rss_of(const struct family *family)
{
    const struct catalog_entry *image = &family->highest.image;
    if (image->has_final_peak || image->state == PROCESS_LIVE)
        return (struct peak_rss){image->peak_rss, image->peak_rss};
    if (family_count_processes(family) == 1 && family->unseen.count == 0 && family_had_larger(family, image->peak_rss))
        return (struct peak_rss){family->highest_rss, family->highest_rss};
    return (struct peak_rss){image->peak_rss, larger(image->peak_rss, family_ceiling(family))};
}

static void tell_process(const struct family *family)
{
    const struct catalog_entry *image = &family->highest.image;
    const struct peak_rss rss = peak_rss_of(family);
    const size_t count = family_count_processes(family);
    struct text after = text_format(count > 1 ? " (%d) peaked highest" : " (%d) peaked", image->pid);
    if (rss.least > 0)
        text_append(&after, " at %s%s MiB RSS", rss.most > rss.least ? ">=" : "",
                    format_size_brief(rss.least, UNIT_MIB).text);
    if (family_had_larger(family, rss.least))
        message("by the kernel's count, a process reached %s MiB RSS unseen",
                format_size_brief(family->highest_rss, UNIT_MIB).text);
    tell_named(count > 1 ? text_format("of %zu processes, ", count).text : "", image->program, after.text);
}

static struct value_text age_of(const struct snapshot *snapshot)
{
    return format_duration(value_subtract(snapshot->time, snapshot->started));
}

static void tell_heap(const struct family *family, const struct snapshot *peak, size_t rows)
{
    const int64_t heap = snapshot_builtin_bytes(peak, GROUP_DEFAULT, BUILTIN_HEAP);
    message("its heap peaked at %s MiB, after %s%s", format_mib(heap).text, age_of(peak).text, heap > 0 ? ":" : "");
    owners_print(peak, OWNED_HEAP, peak_rss_of(family).most, rows);
}

/* The program's own mappings at one moment. A brief program ends before their resident bytes are measured. */
struct mappings {
    const struct snapshot *snapshot;
    enum owned owned;
    int64_t bytes;
    int64_t most_resident; /* for weighing them, since address space may be vast and empty */
};

static struct mappings mappings_in(const struct snapshot *snapshot, int64_t peak_rss)
{
    const struct row *row = snapshot_builtin(snapshot, GROUP_DEFAULT, BUILTIN_MAPPINGS);
    if (!row)
        return (struct mappings){0};
    if (row->bytes != UNAVAILABLE)
        return (struct mappings){snapshot, OWNED_MAPPINGS, row->bytes, row->bytes};
    const int64_t rss = snapshot_builtin_bytes(snapshot, GROUP_PLATFORM, BUILTIN_TOTAL),
                  heap = bounded(snapshot_builtin_bytes(snapshot, GROUP_DEFAULT, BUILTIN_HEAP));
    return (struct mappings){snapshot, OWNED_RESERVED, bounded(row->reserved),
                             smaller(bounded(row->reserved), (rss == UNAVAILABLE ? peak_rss : rss) - heap)};
}

/* At the end, or as the run saw them earlier, which leaves that snapshot in `earlier`. */
static struct mappings largest_mappings(const struct family *family, const struct snapshot *end,
                                        struct snapshot *earlier)
{
    const struct highest *highest = &family->highest;
    const int64_t peak_rss = peak_rss_of(family).most;
    const struct mappings last = mappings_in(end, peak_rss);
    struct source *frozen = highest_frozen(highest);
    if (!frozen)
        return last;
    struct error ignored;
    source_use_read_options(frozen, family->read_options);
    const struct mappings then = source_now(frozen, earlier, &ignored) ? mappings_in(earlier, peak_rss) : last;
    return then.most_resident > last.most_resident ? then : last;
}

static void tell_mappings(const struct mappings *mappings, size_t rows)
{
    message("its own mmap calls held %s MiB%s, after %s:", format_mib(mappings->bytes).text,
            mappings->owned == OWNED_RESERVED ? ", resident or not" : " resident", age_of(mappings->snapshot).text);
    owners_print(mappings->snapshot, mappings->owned, NO_CEILING, rows);
}

/* The larger of the heap and the mappings comes first, and gets more lines. */
static void tell_owners(const struct family *family, const struct snapshot *peak, const struct snapshot *end)
{
    struct snapshot earlier = {0};
    const struct mappings mappings = largest_mappings(family, end, &earlier);
    const int64_t heap = snapshot_builtin_bytes(peak, GROUP_DEFAULT, BUILTIN_HEAP);
    const bool mappings_matter = mappings.most_resident >= larger(heap / NOTABLE_SHARE, NOTABLE_MAPPINGS);
    const bool mappings_lead = mappings_matter && mappings.most_resident > heap;
    if (mappings_lead)
        tell_mappings(&mappings, MAIN_ROWS);
    tell_heap(family, peak, mappings_lead ? LESSER_ROWS : MAIN_ROWS);
    if (mappings_matter && !mappings_lead)
        tell_mappings(&mappings, LESSER_ROWS);
    snapshot_free(&earlier);
}

static void tell_graphics(const struct snapshot *end)
{
    const struct row *row = snapshot_find(end, GROUP_PLATFORM, "External/Graphics");
    if (row && row->estimate && row->peak > 0)
        message("its GPU memory peaked at ~%s MiB", format_mib(row->peak).text);
}

static void tell_leak(const struct leak *leak)
{
    struct code_row row;
    code_row_split(leak->name, &row);
    const struct text rate = text_format(
        "%s%s grew %s%s a minute for %s", leak->pid ? " in " : "", leak_place(leak).text, leak->estimate ? "~" : "",
        format_size_in_words(60 * leak->bytes_per_second).text, format_duration_in_words(leak->duration).text);
    tell_named("", code_row_label(&row), rate.text);
}

static void tell_growth(struct source *source, const struct snapshot *end)
{
    if (end->time - end->started < LEAK_TREND_SHORTEST)
        return;
    struct leaks leaks = {0};
    struct overlay overlay = {0};
    struct snapshot past = {0};
    struct error ignored; /* what could be read is judged */
    while (source_next_past(source, &past, &ignored) == READ_OK && past.time <= end->time)
        leaks_add_past(&leaks, overlay_show(&overlay, &past));
    leaks_add(&leaks, overlay_show(&overlay, end));
    for (size_t i = 0; i < leaks.count && i < GROWTH_ROWS; i++)
        tell_leak(&leaks.found[i]);
    snapshot_free(&past);
    overlay_free(&overlay);
    leaks_clear(&leaks);
}

static void tell_doubts(const struct snapshot *end)
{
    const struct row *heap = snapshot_builtin(end, GROUP_DEFAULT, BUILTIN_HEAP);
    if (heap && heap->gap.cause)
        tell_named("the heap may be larger: ", heap->gap.cause->text, "");
}

/* The members' high-water marks prove what came and went between two readings. */
static void tell_tree(const struct run_tree *tree)
{
    const struct row *total = snapshot_builtin(&tree->latest, GROUP_PLATFORM, BUILTIN_TOTAL);
    if (!tree->is_asked_for || !total || total->peak == UNAVAILABLE)
        return;
    const int64_t most = larger(total->peak_bound, run_tree_omissions(tree).ceilings[OMISSION_BRIEF_RSS]);
    struct text line =
        text_format("the tree's highest reading was %s MiB PSS", format_size_brief(total->peak, UNIT_MIB).text);
    if (most - total->peak > total->peak / NOTABLE_SHARE)
        text_append(&line, "; it may have reached %s", format_size_brief(most, UNIT_MIB).text);
    message("%s", line.text);
}

void run_tell_summary(struct run *run)
{
    struct family *family = &run->family;
    for (const struct member *member = family->members; member < family->members + family->count; member++)
        if (member_is_live(member))
            highest_consider(&family->highest, &member->image);
    struct source *source = family->highest.source;
    if (!source)
        return;
    source_use_read_options(source, family->read_options);
    struct snapshot peak = {0}, end = {0};
    struct error error = {"it has no heap"};
    if (source_now(source, &end, &error) && source_peak(source, &peak, &error) == READ_OK) {
        tell_tree(&run->tree);
        tell_process(family);
        tell_doubts(&end);
        tell_owners(family, &peak, &end);
        tell_graphics(&end);
        tell_growth(source, &end);
    } else {
        message("there is no summary of %s: %s", family->highest.image.program, error.text);
    }
    snapshot_free(&peak);
    snapshot_free(&end);
}
