/* The commands that decide what the groups show. */
#include "console/actions.h"
#include "console/columns.h"
#include "console/panels.h"
#include "console/state.h"

#include <limits.h>
#include <string.h>

void offer_groups(struct console *console, struct offers *offers)
{
    (void)console;
    for (size_t i = 0; i < GROUP_COUNT; i++)
        offer(offers, "%s", panels[i].name);
}

static const struct panel *find_panel(struct console *console, const char *name, struct error *error)
{
    const struct panel *panel = panel_named(name);
    if (panel)
        return panel;
    char line[PHRASE_SIZE], nearest[PHRASE_SIZE];
    struct error names = {0};
    for (size_t i = 0; i < GROUP_COUNT; i++)
        list_append(&names, panels[i].name);
    snprintf(line, sizeof line, "stat %s", name);
    if (complete_nearest(console, line, nearest) && strncmp(nearest, "stat ", strlen("stat ")) == 0)
        error_set(error, "unknown group '%.100s'; did you mean '%s'? The groups are %s", name, nearest, names.text);
    else
        error_set(error, "unknown group '%.100s'; the groups are %s", name, names.text);
    return NULL;
}

static void show_groups(struct console *console)
{
    listing_leave_calls(&console->listing);
    console->screen = SCREEN_GROUPS;
}

static void show_group(struct console *console, enum group_id group, bool shown)
{
    show_groups(console);
    listing_show(&console->listing, group, shown);
    console_rebuild(console);
    if (shown)
        listing_reveal(&console->listing, group);
}

bool act_stat(struct console *console, const char *argument, struct error *error)
{
    const struct panel *panel = find_panel(console, argument, error);
    if (panel)
        show_group(console, panel->group, !listing_shows(&console->listing, panel->group));
    return panel != NULL;
}

bool act_stat_show(struct console *console, const char *argument, struct error *error)
{
    const struct panel *panel = find_panel(console, argument, error);
    if (panel)
        show_group(console, panel->group, true);
    return panel != NULL;
}

bool act_stat_hide(struct console *console, const char *argument, struct error *error)
{
    const struct panel *panel = find_panel(console, argument, error);
    if (panel)
        show_group(console, panel->group, false);
    return panel != NULL;
}

bool act_stat_none(struct console *console, const char *argument, struct error *error)
{
    (void)argument, (void)error;
    show_groups(console);
    console->listing.shown_count = 0;
    listing_rewind(&console->listing);
    return true;
}

bool act_stat_only(struct console *console, const char *argument, struct error *error)
{
    return find_panel(console, argument, error) && act_stat_none(console, "", error) &&
           act_stat_show(console, argument, error);
}

bool act_max_per_group(struct console *console, const char *argument, struct error *error)
{
    int count;
    if (*argument && !parse_number(argument, 0, INT_MAX, &count))
        return error_set(error, "stats.MaxPerGroup takes a whole number of rows, or 0 for all, not '%.100s'", argument);
    if (*argument)
        console->listing.max_per_group = (size_t)count;
    if (!*argument || !console->scripted)
        console_say(console, "stats.MaxPerGroup = %zu", console->listing.max_per_group);
    console_rebuild(console);
    return true;
}

void offer_sort_orders(struct console *console, struct offers *offers)
{
    (void)console;
    for (size_t i = 0; i < FIGURE_COUNT; i++)
        offer(offers, "%s", figure_columns[i].name);
    offer(offers, "name");
    offer(offers, "next");
    offer(offers, "reverse");
}

/* From left to right through the columns that have figures, and then by name. */
static enum figure next_sort(const struct listing *listing)
{
    bool passed = listing->sort == FIGURE_NONE;
    for (size_t i = 0; i < FIGURE_COUNT; i++) {
        if (passed && column_is_used(&figure_columns[i], &listing->tree))
            return figure_columns[i].figure;
        passed |= figure_columns[i].figure == listing->sort;
    }
    return FIGURE_NONE;
}

static bool find_sort(struct console *console, const char *name, enum figure *sort, struct error *error)
{
    struct error names = {0};
    for (const struct column *column = figure_columns; column < figure_columns + FIGURE_COUNT; column++) {
        list_append(&names, column->name);
        if (!is_word(name, column->name) && !is_word(name, column->title))
            continue;
        if (column->is_change && !console->watch.mark.set)
            return error_set(error, "there is no mark to sort by; set one with 'mark'");
        if (console->listing.tree.count > 0 && !column_is_used(column, &console->listing.tree))
            console_say(console, "no row that is shown has a figure for %s", column->title);
        *sort = column->figure;
        return true;
    }
    return error_set(error, "cannot sort by '%.100s'; the columns are %s and name", name, names.text);
}

bool act_sort(struct console *console, const char *argument, struct error *error)
{
    struct listing *listing = &console->listing;
    if (is_word(argument, "next"))
        listing->sort = next_sort(listing);
    else if (is_word(argument, "name") || is_word(argument, "tag"))
        listing->sort = FIGURE_NONE;
    else if (!is_word(argument, "reverse") && !find_sort(console, argument, &listing->sort, error))
        return false;
    listing->reverse = is_word(argument, "reverse") && !listing->reverse;
    if (listing->sort == FIGURE_RATE && !console->scripted && watch_moment(&console->watch)->share_count > 0 &&
        !listing_shows(listing, GROUP_FUNCTIONS))
        console_say(console, "functions have no rate here; 'stat llmfunctions' shows theirs");
    return true;
}

bool act_filter(struct console *console, const char *argument, struct error *error)
{
    if (strlen(argument) >= FILTER_SIZE)
        return error_set(error, "the filter is too long; the limit is %d bytes", FILTER_SIZE - 1);
    snprintf(console->listing.filter, FILTER_SIZE, "%s", argument);
    listing_rewind(&console->listing);
    return true;
}

void offer_units(struct console *console, struct offers *offers)
{
    (void)console;
    for (enum unit unit = 0; unit < UNIT_COUNT; unit++)
        offer(offers, "%s", unit_names[unit]);
}

bool act_units(struct console *console, const char *argument, struct error *error)
{
    enum unit unit = *argument ? 0 : (console->listing.unit + 1) % UNIT_COUNT;
    while (*argument && unit < UNIT_COUNT && !is_word(argument, unit_names[unit]))
        unit++;
    if (unit == UNIT_COUNT)
        return error_set(error, "'units' takes MiB, KiB, bytes or auto, not '%.100s'", argument);
    console->listing.unit = unit;
    return true;
}
