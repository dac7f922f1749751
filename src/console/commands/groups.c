/* The commands that decide what the groups show. */
#include "console/commands/actions.h"
#include "console/state.h"
#include "console/views/columns.h"

#include <limits.h>
#include <string.h>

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

/* The sheet of the first line from `*index` on that holds the titles of a sheet that can be sorted; or NULL. */
static const struct sheet *next_sortable(const struct listing *listing, size_t *index)
{
    while (*index < listing->tree.count) {
        const struct line *line = &listing->tree.lines[(*index)++];
        if (line->kind == LINE_TITLES && line->section && line->section->sheet->order != SHEET_FIXED)
            return line->section->sheet;
    }
    return NULL;
}

void offer_sort_orders(struct console *console, struct offers *offers)
{
    size_t at = 0;
    for (const struct sheet *sheet; (sheet = next_sortable(&console->listing, &at));)
        for (size_t i = 0; i < sheet->column_count; i++)
            offer(offers, "%s", sheet->columns[i].name);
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

/* The same in a sheet, among the columns that are in sight. */
static const char *next_sheet_sort(const struct section *section)
{
    const struct sheet_layout *layout = &section->layout;
    for (size_t i = layout->sorted == NO_COLUMN ? 0 : layout->sorted + 1; i < section->sheet->column_count; i++)
        if (layout->cells[i])
            return section->sheet->columns[i].name;
    return SORT_BY_NAME;
}

static void set_sheet_sort(struct listing *listing, const char *name)
{
    snprintf(listing->sheet_sort, sizeof listing->sheet_sort, "%s", name);
}

/* It is the cursor's table that goes on to its next column. After the names, a sheet returns to its own order. */
static bool sort_by_next(struct listing *listing, struct error *error)
{
    const struct line *line = listing_selected(listing);
    if (!line || !line->section)
        listing->sort = next_sort(listing);
    else if (!line->section->sheet || line->section->sheet->order == SHEET_FIXED)
        return error_set(error, "this table keeps its order");
    else if (strcmp(listing->sheet_sort, SORT_BY_NAME) == 0 && line->section->sheet->order == SHEET_AS_ADDED)
        set_sheet_sort(listing, "");
    else
        set_sheet_sort(listing, next_sheet_sort(line->section));
    return true;
}

/* Lists the columns in `names`, and returns whether a sheet has that one. */
static bool sort_sheets(struct listing *listing, const char *name, struct error *names)
{
    size_t at = 0;
    for (const struct sheet *sheet; (sheet = next_sortable(listing, &at));) {
        const size_t column = sheet_column_named(sheet, name);
        if (column != NO_COLUMN) {
            set_sheet_sort(listing, sheet->columns[column].name);
            return true;
        }
        for (size_t i = 0; i < sheet->column_count; i++)
            if (!strstr(names->text, sheet->columns[i].name))
                list_append(names, sheet->columns[i].name);
    }
    return false;
}

static bool sort_by(struct console *console, const char *name, struct error *error)
{
    struct error names = {0};
    const bool in_sheet = sort_sheets(&console->listing, name, &names);
    for (const struct column *column = figure_columns; column < figure_columns + FIGURE_COUNT; column++) {
        list_append(&names, column->name);
        if (!is_word(name, column->name) && !is_word(name, column->title))
            continue;
        if (column->is_change && !console->watch.mark.set)
            return in_sheet || error_set(error, "there is no mark to sort by; set one with 'mark'");
        if (!in_sheet && console->listing.tree.count > 0 && !column_is_used(column, &console->listing.tree))
            console_say(console, "no row that is shown has a figure for %s", column->title);
        console->listing.sort = column->figure;
        return true;
    }
    return in_sheet || error_set(error, "cannot sort by '%.100s'; the columns are %s and name", name, names.text);
}

bool act_sort(struct console *console, const char *argument, struct error *error)
{
    struct listing *listing = &console->listing;
    if (is_word(argument, "name") || is_word(argument, "tag")) {
        listing->sort = FIGURE_NONE;
        set_sheet_sort(listing, SORT_BY_NAME);
    } else if (is_word(argument, "next") ? !sort_by_next(listing, error)
                                         : !is_word(argument, "reverse") && !sort_by(console, argument, error)) {
        return false;
    }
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
