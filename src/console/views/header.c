/* The rows above the groups: who is watched, and the totals. */
#include "base/clock.h"
#include "console/screen/text_width.h"
#include "console/views/views.h"
#include "snapshot/process_table.h"
#include "source/range_source.h"
#include "source/source_demands.h"

#include <math.h>
#include <string.h>

/* Resident memory is measured as often as its cost allows, so a little age is usual. */
#define NOTABLE_AGE (3 * SECOND)

enum { NARROWEST_BAR = 10, USUAL_BAR = 48, WIDEST_BAR = 80, LEGEND_WIDTH = 84 };

const struct bar_legend bar_legends[] = {
    [BAR_HEAP] = {BUILTIN_HEAP, STYLE_HEAP},
    [BAR_UNUSED] = {BUILTIN_FMALLOC_UNUSED, STYLE_UNUSED},
    [BAR_MAPPINGS] = {BUILTIN_MAPPINGS, STYLE_MAPPINGS},
    [BAR_PROGRAM] = {BUILTIN_PROGRAM_SIZE, STYLE_PROGRAM},
    [BAR_FILES] = {BUILTIN_MMIO, STYLE_FILES},
    [BAR_STACKS] = {BUILTIN_THREAD_STACK, STYLE_STACKS},
    [BAR_ANDROID] = {BUILTIN_NONE, STYLE_ANDROID},
    [BAR_UNTRACKED] = {BUILTIN_UNTRACKED, STYLE_FAINT},
};

static void draw_state(const struct console *console, struct pen *pen)
{
    static const struct {
        const char *word;
        enum style style;
    } states[] = {[PROCESS_LIVE] = {"LIVE", STYLE_GOOD},
                  [PROCESS_EXITED] = {"EXITED", STYLE_WARNING},
                  [PROCESS_DEAD] = {"DEAD", STYLE_BAD}};
    const struct session *session = &console->session;
    const enum process_state state = session->latest.state;
    const bool at_rss_peak = console->rss_peak_time != 0 && session_snapshot(session)->time == console->rss_peak_time;
    const bool at_peak = at_rss_peak || session_shows_peak(session), paused = session_is_paused(session) && !at_peak;
    const bool is_range = source_range(session->source) != NULL;
    const bool still = session_is_recording(session) || paused || is_range;
    const struct value_text age =
        format_duration(value_subtract(session->latest.time, session_snapshot(session)->time));
    if (session->in_past && !at_peak) {
        pen_whole(pen, STYLE_BAD, "  PAST -%s", age.text);
        return;
    }
    if (at_peak)
        pen_whole(pen, STYLE_BAD, "  AT %sPEAK -%s", at_rss_peak ? "RSS " : "", age.text);
    if (still)
        pen_whole(pen, STYLE_WARNING, "  %s", paused ? "PAUSED" : is_range ? "RANGE" : "RECORDING");
    if (session->latest.stopped)
        pen_whole(pen, STYLE_WARNING, "  STOPPED");
    else if (session->latest.oom_killed)
        pen_whole(pen, STYLE_BAD, "  OOM-KILLED");
    else if (!still || state != PROCESS_LIVE)
        pen_whole(pen, states[state].style, "  %s", states[state].word);
}

static void draw_csv(const struct console *console, struct pen *pen)
{
    const struct csv_output *csv = &console->csv;
    if (console->launch && *console->launch->capture)
        pen_whole(pen, STYLE_GOOD, "  %s", console->launch->capture);
    if (!csv->capture)
        return;
    pen_whole(pen, STYLE_GOOD, "  csv:on");
    if (csv->interval == 0)
        pen_whole(pen, STYLE_GOOD, " frames");
    else
        pen_whole(pen, STYLE_GOOD, " %ss", format_interval(csv->interval).text);
    if (csv->pid != console->session.latest.pid)
        pen_whole(pen, STYLE_GOOD, " of %d", csv->pid);
}

static void draw_mark(const struct console *console, struct pen *pen)
{
    enum { LONGEST_NAME = 16 };
    const struct session *session = &console->session;
    const int64_t age = value_subtract(session_snapshot(session)->time, session->mark.snapshot.time);
    const size_t shown = text_fit(session->mark_name, LONGEST_NAME);
    if (pen_whole(pen, STYLE_KEY, "  mark:%s%s", age < 0 ? "+" : "-",
                  format_duration(age < 0 ? value_subtract(0, age) : age).text) &&
        shown > 0)
        pen_whole(pen, STYLE_KEY, " (%.*s%s)", (int)shown, session->mark_name,
                  session->mark_name[shown] ? console->glyphs->ellipsis : "");
}

static void draw_stacks(const struct console *console, struct pen *pen)
{
    const char *tag = console->session.latest.stacks_tag;
    if (!*tag || !pen_whole(pen, STYLE_GOOD, "  stacks:"))
        return;
    struct pen name = *pen;
    if (!console->scripted)
        name.end = clamp(pen->x + 20, 0, pen->end);
    pen_cut_middle(&name, STYLE_GOOD, tag, console->glyphs->ellipsis);
    pen->x = name.x;
}

void view_title(const struct console *console, struct pen pen)
{
    const struct session *session = &console->session;
    if (pen_room(&pen) >= 40) {
        pen_right(&pen, STYLE_FAINT, text_format(" [%s]", unit_names[console->views.unit]).text);
        pen_text(&pen, STYLE_HEADING, "llmtop  ");
    }
    if (!session->source) {
        if (console->launch && console->screen != SCREEN_PICKER)
            pen_whole(&pen, STYLE_WARNING, "%d is not tracked", console->launch->pid);
        else
            pen_text(&pen, STYLE_PLAIN, "choose a process");
        return;
    }
    const struct snapshot *snapshot = session_run_snapshot(session);
    struct pen name = pen;
    if (!console->scripted)
        name.end = pen.x + pen_room(&pen) / 3;
    pen_cut_end(&name, STYLE_STRONG, snapshot->program, console->glyphs->ellipsis);
    pen.x = name.x;
    if (source_is_event_log(session->source)) {
        pen_whole(&pen, STYLE_WARNING, "  EVENT LOG");
    } else {
        pen_whole(&pen, STYLE_PLAIN, " %d", snapshot->pid);
        const struct table *members = snapshot_processes(session_snapshot(session));
        if (members)
            pen_whole(&pen, STYLE_KEY, " tree of %zu", members->row_count);
        draw_state(console, &pen);
        pen_whole(&pen, STYLE_PLAIN, "  %s %s", snapshot->state == PROCESS_LIVE ? "up" : "ran",
                  format_duration(value_subtract(snapshot->time, snapshot->started)).text);
    }
    draw_csv(console, &pen);
    if (session->mark.set)
        draw_mark(console, &pen);
    draw_stacks(console, &pen);
    if (*console->views.filter && pen_whole(&pen, STYLE_WARNING, "  filter:"))
        pen_cut_end(&pen, STYLE_WARNING, console->views.filter, console->glyphs->ellipsis);
    if (*snapshot->allocator)
        pen_whole(&pen, STYLE_FAINT, "  %s", snapshot->allocator);
}

static bool draw_total(struct pen *pen, const char *label, int64_t bytes, enum unit unit)
{
    const struct value_text bytes_text = format_size_brief(bytes, unit);
    if (text_width(label) + text_width(bytes_text.text) > pen_room(pen))
        return false;
    pen_text(pen, STYLE_PLAIN, label);
    pen_text(pen, bytes == UNAVAILABLE ? STYLE_FAINT : STYLE_STRONG, bytes_text.text);
    return true;
}

static enum group_id group_of_totals(const struct snapshot *snapshot)
{
    return snapshot_is_tracked(snapshot) ? GROUP_DEFAULT : GROUP_PLATFORM;
}

void view_totals(const struct console *console, struct pen pen)
{
    const struct snapshot *snapshot = session_snapshot(&console->session);
    const enum unit unit = console->views.unit;
    const int64_t tracked = snapshot_builtin_bytes(snapshot, group_of_totals(snapshot), BUILTIN_TRACKED_TOTAL);
    const int64_t untracked = snapshot_builtin_bytes(snapshot, group_of_totals(snapshot), BUILTIN_UNTRACKED);
    if (source_is_event_log(console->session.source)) {
        pen_text(&pen, STYLE_FAINT, "A log has no figures of memory; join it to a process with --events FILE.");
        return;
    }
    draw_total(&pen, "Total ", snapshot_builtin_bytes(snapshot, GROUP_DEFAULT, BUILTIN_TOTAL), unit);

    /* Half of the equation would be false. */
    const int equation = text_width(" = Tracked  + Untracked ") + text_width(format_size_brief(tracked, unit).text) +
                         text_width(format_size_brief(untracked, unit).text);
    if (equation <= pen_room(&pen)) {
        draw_total(&pen, " = Tracked ", tracked, unit);
        draw_total(&pen, " + Untracked ", untracked, unit);
    }
    if (snapshot_is_tracked(snapshot))
        draw_total(&pen, "   not counting LLMOverhead ",
                   snapshot_builtin_bytes(snapshot, GROUP_OVERHEAD, BUILTIN_TOTAL), unit);
}

static double android_bytes(const struct snapshot *snapshot)
{
    double sum = 0;
    for (enum builtin_row id = BUILTIN_FIRST_ANDROID; id <= BUILTIN_LAST_ANDROID; id++)
        sum += fmax((double)snapshot_builtin_bytes(snapshot, group_of_totals(snapshot), id), 0);
    return sum;
}

const char *bar_part_name(enum bar_part part)
{
    return part == BAR_ANDROID ? "Android" : builtin_row_name(bar_legends[part].row);
}

bool bar_has_part(const struct console *console, enum bar_part part)
{
    return part != BAR_ANDROID || (console->session.source && android_bytes(session_snapshot(&console->session)) > 0);
}

static void draw_parts(const struct console *console, struct pen *pen, int width)
{
    const struct snapshot *snapshot = session_snapshot(&console->session);
    const int end = pen->x + width;
    double parts[BAR_PART_COUNT], total = 0;
    for (size_t part = 0; part < BAR_PART_COUNT; part++)
        parts[part] = (double)snapshot_builtin_bytes(snapshot, group_of_totals(snapshot), bar_legends[part].row);
    parts[BAR_ANDROID] = android_bytes(snapshot);
    /* The bar is resident memory, and FMallocUnused is too low by the heap that is not resident. */
    const struct row *heap = snapshot_builtin(snapshot, GROUP_DEFAULT, BUILTIN_HEAP);
    if (snapshot->has_resident && heap && heap->resident != UNAVAILABLE && parts[BAR_UNUSED] > (double)UNAVAILABLE) {
        parts[BAR_UNUSED] += parts[BAR_HEAP] - (double)heap->resident;
        parts[BAR_HEAP] = (double)heap->resident;
    }
    parts[BAR_HEAP] += fmin(parts[BAR_UNUSED], 0);
    if (!snapshot_is_tracked(snapshot))
        parts[BAR_HEAP] = (double)snapshot_builtin_bytes(snapshot, GROUP_PLATFORM, BUILTIN_FMALLOC);
    for (size_t part = 0; part < BAR_PART_COUNT; part++)
        total += fmax(parts[part], 0);

    if (snapshot_builtin_bytes(snapshot, GROUP_DEFAULT, BUILTIN_TOTAL) == UNAVAILABLE || total == 0) {
        if (width >= 34)
            pen_text(pen, STYLE_FAINT, " resident memory was not measured");
    } else {
        double sum = 0;
        for (size_t part = 0; part < BAR_PART_COUNT; part++) {
            sum += fmax(parts[part], 0);
            const int until = end - width + (int)lround(sum / total * width);
            pen_repeat(pen, bar_legends[part].style, console->glyphs->bar[part], until - pen->x);
        }
    }
    pen->x = end;
}

/* How old the resident values are, where that matters. */
static struct text resident_age(const struct snapshot *snapshot)
{
    struct text note = {0};
    const int64_t age = value_subtract(snapshot->time, snapshot->measured);
    if (age != UNAVAILABLE && age != 0 && snapshot->state != PROCESS_LIVE && !snapshot->is_peak)
        note = text_format("  resident: %s before end", format_duration(age).text);
    else if (age >= NOTABLE_AGE)
        note = text_format("  resident: %s old", format_duration(age).text);
    return note;
}

/* The kernel's high-water mark catches a spike that fell between two measurements of Total. */
static int64_t peak_rss(const struct snapshot *snapshot)
{
    const struct row *kernel = snapshot_builtin(snapshot, GROUP_PLATFORM, BUILTIN_WORKING_SET);
    const struct row *sampled = snapshot_builtin(snapshot, GROUP_PLATFORM, BUILTIN_TOTAL);
    return larger(kernel ? kernel->peak : UNAVAILABLE, sampled ? sampled->peak : UNAVAILABLE);
}

/* What --graphics estimates is in no sum, and so lies far down in its view. */
static int64_t graphics_bytes(const struct snapshot *snapshot)
{
    const struct row *row = snapshot_find(snapshot, GROUP_PLATFORM, "External/Graphics");
    return row && row->estimate ? row->bytes : UNAVAILABLE;
}

void view_bar(const struct console *console, struct pen pen)
{
    const struct snapshot *snapshot = session_snapshot(&console->session);
    if (source_is_event_log(console->session.source))
        return;
    const struct text age = resident_age(snapshot);
    const int64_t graphics = graphics_bytes(snapshot);
    const int beside = text_width("[]  peak RSS 12345.6  available 123456.7") +
                       (graphics == UNAVAILABLE ? 0 : text_width("  GPU ~1234.5")) + text_width(age.text);
    const int legend_width = LEGEND_WIDTH + (bar_has_part(console, BAR_ANDROID) ? text_width("  a Android") : 0);
    const bool legend = !console->scripted && pen_room(&pen) >= USUAL_BAR + beside + legend_width;
    const int width = legend ? clamp(pen_room(&pen) - beside - legend_width, USUAL_BAR, WIDEST_BAR)
                             : clamp(pen_room(&pen) - beside, 0, USUAL_BAR);
    if (width >= NARROWEST_BAR) {
        pen_text(&pen, STYLE_FAINT, "[");
        draw_parts(console, &pen, width);
        pen_text(&pen, STYLE_FAINT, "]");
        draw_total(&pen, snapshot_is_tree(snapshot) ? "  peak PSS " : "  peak RSS ",
                   peak_rss(session_run_snapshot(&console->session)), console->views.unit);
        if (graphics != UNAVAILABLE)
            draw_total(&pen, "  GPU ~", graphics, console->views.unit);
        draw_total(&pen, "  available ", snapshot_builtin_bytes(snapshot, GROUP_PLATFORM, BUILTIN_OS_AVAILABLE),
                   console->views.unit);
    }
    pen_whole(&pen, STYLE_WARNING, "%s", age.text);
    for (int part = BAR_PART_COUNT - 1; legend && part >= 0; part--) {
        if (!bar_has_part(console, (enum bar_part)part))
            continue;
        pen_right(&pen, STYLE_FAINT, bar_part_name((enum bar_part)part));
        pen.end--;
        pen_right(&pen, bar_legends[part].style, console->glyphs->bar[part]);
        pen.end -= 2;
    }
}

void view_position(const struct scroll *scroll, enum style style, struct pen *pen)
{
    const struct text text = text_format(" rows %d-%d/%d", scroll->top + 1,
                                         clamp(scroll->top + scroll->height, 0, scroll->count), scroll->count);
    if (scroll->count > 0 && scroll->height > 0)
        pen_right(pen, style, text.text);
}
