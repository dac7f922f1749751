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
        console->views.max_per_group = (size_t)count;
    if (!*argument || !console->scripted)
        console_say(console, "stats.MaxPerGroup = %zu", console->views.max_per_group);
    console_rebuild(console);
    return true;
}

/* The table of the first line from `*index` on that holds the titles of a table that can be sorted; or NULL. */
static const struct table *next_sortable(const struct view_stack *views, size_t *index)
{
    while (*index < views->tree.count) {
        const struct line *line = &views->tree.lines[(*index)++];
        if (line->kind == LINE_TITLES && line->section && line->section->table->order != TABLE_FIXED)
            return line->section->table;
    }
    return NULL;
}

void complete_sort_orders(struct console *console, struct completer *completer)
{
    size_t at = 0;
    for (const struct table *table; (table = next_sortable(&console->views, &at));)
        for (size_t i = 0; i < table->column_count; i++)
            complete_add(completer, "%s", table->columns[i].name);
    for (size_t i = 0; i < VALUE_COUNT; i++)
        complete_add(completer, "%s", value_columns[i].name);
    complete_add(completer, "name");
    complete_add(completer, "next");
    complete_add(completer, "reverse");
}

/* From left to right through the columns that have values, and then by name. */
static enum row_value next_sort(const struct view_stack *views)
{
    const enum row_value sorted = column_sorted(views);
    bool passed = sorted == VALUE_NONE;
    for (size_t i = 0; i < VALUE_COUNT; i++) {
        if (passed && column_is_used(&value_columns[i], &views->tree))
            return value_columns[i].value;
        passed |= value_columns[i].value == sorted;
    }
    return VALUE_NONE;
}

/* The same in a table, among the columns that are in sight. */
static const char *next_table_sort(const struct section *section)
{
    const struct layout *layout = &section->layout;
    for (size_t i = layout->sorted == NO_COLUMN ? 0 : layout->sorted + 1; i < section->table->column_count; i++)
        if (layout->columns[i].width)
            return section->table->columns[i].name;
    return SORT_BY_NAME;
}

static void set_table_sort(struct view_stack *views, const char *name)
{
    snprintf(views->table_sort, sizeof views->table_sort, "%s", name);
}

/* It is the cursor's table that goes on to its next column. After the names, a table returns to its own order. */
static bool sort_by_next(struct view_stack *views, struct error *error)
{
    const struct line *line = view_stack_selected(views);
    if (!line || !line->section)
        views->sort = next_sort(views);
    else if (!line->section->table || line->section->table->order == TABLE_FIXED)
        return error_set(error, "this table keeps its order");
    else if (strcmp(views->table_sort, SORT_BY_NAME) == 0 && line->section->table->order == TABLE_AS_ADDED)
        set_table_sort(views, "");
    else
        set_table_sort(views, next_table_sort(line->section));
    return true;
}

/* Sorts by the column of that name if a table has it. Otherwise lists the columns in `names` and returns false. */
static bool sort_tables(struct view_stack *views, const char *name, struct text *names)
{
    size_t at = 0;
    for (const struct table *table; (table = next_sortable(views, &at));) {
        const size_t column = tree_column_named(table, name);
        if (column != NO_COLUMN) {
            set_table_sort(views, table->columns[column].name);
            return true;
        }
        for (size_t i = 0; i < table->column_count; i++)
            if (!strstr(names->text, table->columns[i].name))
                list_add(names, table->columns[i].name);
    }
    return false;
}

static void leave_peak_for_calls(struct console *console)
{
    const struct session *session = &console->session;
    struct error ignored;
    if (!console->scripted && session_shows_peak(session) && !session->frozen.has_allocations &&
        session->latest.has_allocations && console_go_to(console, SEEK_TO_END, &ignored))
        console_say(console, "The peak has no counts of calls, so these are the latest; P goes back.");
}

static bool sort_by(struct console *console, const char *name, struct error *error)
{
    struct text names = {0};
    const bool in_table = sort_tables(&console->views, name, &names);
    for (const struct value_column *column = value_columns; column < value_columns + VALUE_COUNT; column++) {
        list_add(&names, column->name);
        if (!is_word(name, column->name) && !is_word(name, column->title))
            continue;
        if (column->is_change && !console->session.mark.set)
            return in_table || error_set(error, "there is no mark to sort by; set one with 'mark'");
        console->views.sort = column->value;
        if (!in_table && tree_is_calls(column->value))
            leave_peak_for_calls(console);
        console_rebuild(console);
        if (!in_table && console->views.tree.count > 0 && column->value != VALUE_RESIDENT &&
            !column_is_used(column, &console->views.tree))
            console_say(console, "no row that is shown has a figure for %s", column->title);
        return true;
    }
    return in_table || error_set(error, "cannot sort by '%.100s'; the columns are %s and name", name, names.text);
}

bool act_sort(struct console *console, const char *argument, struct error *error)
{
    struct view_stack *views = &console->views;
    if (is_word(argument, "name") || is_word(argument, "tag")) {
        views->sort = VALUE_NONE;
        set_table_sort(views, SORT_BY_NAME);
    } else if (is_word(argument, "next") ? !sort_by_next(views, error)
                                         : !is_word(argument, "reverse") && !sort_by(console, argument, error)) {
        return false;
    }
    views->reverse = is_word(argument, "reverse") && !views->reverse;
    if (views->sort == VALUE_RATE && !console->scripted &&
        session_snapshot(&console->session)->function_usage_count > 0 && !view_stack_shows(views, GROUP_FUNCTIONS))
        console_say(console, "functions have no rate here; 'stat llmfunctions' shows theirs");
    return true;
}

/* Whatever the groups and tables that are shown have a row for. */
void complete_filters(struct console *console, struct completer *completer)
{
    const struct view_stack *views = &console->views;
    if (!complete_typed_argument(completer))
        return;
    complete_tags(console, GROUP_DEFAULT, completer);
    for (const struct shown *shown = views->shown; shown < views->shown + views->shown_count; shown++) {
        if (!shown->open_view)
            complete_tags(console, shown->group, completer);
        for (size_t i = 0; shown->open_view && i < shown->open_view->tables.count; i++)
            for (size_t row = 0; row < shown->open_view->tables.items[i]->row_count; row++)
                complete_add(completer, "%s", shown->open_view->tables.items[i]->rows[row]->label);
    }
    complete_tags(console, GROUP_FUNCTIONS, completer);
}

bool act_filter(struct console *console, const char *argument, struct error *error)
{
    if (strlen(argument) >= FILTER_SIZE)
        return error_set(error, "the filter is too long; the limit is %d bytes", FILTER_SIZE - 1);
    snprintf(console->views.filter, FILTER_SIZE, "%s", argument);
    view_stack_rewind(&console->views);
    return true;
}

void complete_units(struct console *console, struct completer *completer)
{
    (void)console;
    for (enum unit unit = 0; unit < UNIT_COUNT; unit++)
        complete_add(completer, "%s", unit_names[unit]);
}

bool act_units(struct console *console, const char *argument, struct error *error)
{
    enum unit unit = *argument ? 0 : (console->views.unit + 1) % UNIT_COUNT;
    while (*argument && unit < UNIT_COUNT && !is_word(argument, unit_names[unit]))
        unit++;
    if (unit == UNIT_COUNT)
        return error_set(error, "'units' takes MiB, KiB, bytes or auto, not '%.100s'", argument);
    console->views.unit = unit;
    return true;
}
