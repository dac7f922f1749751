#include "csv/read/csv_capture.h"

#include "base/clock.h"
#include "base/mem.h"
#include "snapshot/gap.h"

#include <string.h>

#define ENGINE_INTERVAL (5 * SECOND)

const struct csv_page *csv_book_page(const struct csv_book *book, enum group_id group)
{
    for (const struct csv_page *page = book->pages; page < book->pages + book->page_count; page++)
        if (page->table->is_long || page->table->group == group)
            return page;
    return NULL;
}

static bool has_row(const struct csv_page *page, enum group_id group, const char *name)
{
    for (size_t i = 0; page && i < page->table->series_count; i++) {
        const struct csv_series *series = &page->table->series[i];
        if (series->name && series->group == group && strcmp(series->name, name) == 0)
            return true;
    }
    return false;
}

static size_t end_of(const struct csv_page *page)
{
    return csv_page_moment(page, page->table->record_count - 1) + 1;
}

/* A spreadsheet writes an empty row just as we write a moment with no figures. In Default such rows count if the file
 * is as we wrote it, and in the others where the file would be too short without them. With no Default to tell, they
 * count in our own files. */
static bool keeps_blanks(const struct csv_page *page, const struct csv_page *lead)
{
    const struct csv_table *table = page->table;
    if (page == lead)
        return !table->is_long && table->ends_in_separator && has_row(page, GROUP_DEFAULT, "Mappings");
    if (lead)
        return table->records[table->record_count - 1].number + 1 < end_of(lead);
    return table->group >= GROUP_FIRST_SET || has_row(page, GROUP_PLATFORM, "Swap");
}

static void line_up(struct csv_book *book)
{
    enum { MOST_MADE_UP = 16, FEW_CELLS = 1 << 22 };
    const struct csv_page *lead = csv_book_page(book, GROUP_DEFAULT), *named = &book->pages[0];
    for (struct csv_page *page = book->pages; page < book->pages + book->page_count; page++)
        if (page == lead)
            page->keeps_blanks = keeps_blanks(page, lead);
    for (struct csv_page *page = book->pages; page < book->pages + book->page_count; page++)
        page->keeps_blanks = keeps_blanks(page, lead);
    book->first_moment = (lead ? lead : named)->table->records[0].number;
    book->end_moment = lead && end_of(lead) > end_of(named) ? end_of(lead) : end_of(named);
    for (struct csv_page *page = book->pages; page < book->pages + book->page_count; page++)
        page->is_filled_in = !page->table->is_long && book->end_moment * page->table->series_count <=
                                                          MOST_MADE_UP * page->table->entry_count + FEW_CELLS;
}

static void set_clock(struct csv_book *book)
{
    book->timed = NULL;
    book->pid = 0;
    book->start = 0;
    for (const struct csv_page *page = book->pages + book->page_count; page-- > book->pages;) {
        const struct csv_table *table = page->table;
        book->pid = table->pid ? table->pid : book->pid;
        book->start = table->stamp != UNAVAILABLE ? table->stamp : book->start;
        if (table->times != CSV_NO_TIMES && !page->keeps_blanks && table->records[0].number <= book->first_moment)
            book->timed = page;
    }
    if (book->timed && book->timed->table->times == CSV_DATES)
        book->start = book->timed->table->records[0].time;
    if (book->timed && !book->timed->table->is_long && book->interval > 0)
        book->timed = NULL;
}

static void unbind(struct csv_book *book)
{
    csv_outline_free(&book->outline);
    for (size_t i = 0; i < book->page_count; i++) {
        mem_free(book->pages[i].nodes);
        book->pages[i].nodes = NULL;
    }
    book->value_count = 0;
    book->gaps = 0;
    book->omissions = (struct omissions){0};
}

bool csv_book_bind(struct csv_book *book, struct error *error)
{
    unbind(book);
    line_up(book);
    set_clock(book);
    const bool lacks_peaks = book->pages[0].table->lacks_peaks;
    book->outline.from_engine = lacks_peaks && !has_row(csv_book_page(book, GROUP_DEFAULT), GROUP_DEFAULT, "Mappings");
    for (struct csv_page *page = book->pages; page < book->pages + book->page_count; page++) {
        book->gaps |= page->table->gaps;
        omissions_add(&book->omissions, &page->table->omissions);
        page->first_value = book->value_count;
        book->value_count += page->table->series_count * CSV_FIELD_COUNT;
        page->nodes = mem_new(page->table->series_count * sizeof *page->nodes);
        if (!page->nodes) {
            csv_out_of_memory(&page->table->file, error);
            return false;
        }
        if (!csv_outline_add(&book->outline, page->table, page->nodes, error))
            return false;
    }
    csv_outline_finish(&book->outline);
    book->peaks_sampled = lacks_peaks || book->outline.lacks_parents;
    return true;
}

void csv_book_free(struct csv_book *book)
{
    unbind(book);
    for (size_t i = 0; i < book->page_count; i++)
        csv_table_close(book->pages[i].table);
}

int64_t csv_book_time(const struct csv_book *book, size_t moment)
{
    int64_t elapsed = 0;
    if (book->timed) {
        const struct csv_table *table = book->timed->table;
        const size_t wanted = moment - table->records[0].number;
        const size_t record = wanted < table->record_count ? wanted : table->record_count - 1;
        elapsed = table->records[record].time - table->records[0].time;
        moment = wanted - record;
    }
    const int64_t interval = book->interval > 0 ? book->interval : ENGINE_INTERVAL;
    const int64_t room = CSV_LATEST_TIME - book->start - elapsed;
    return (int64_t)moment < room / interval || moment == 0 ? book->start + elapsed + (int64_t)moment * interval
                                                            : CSV_LATEST_TIME;
}

void csv_book_warn(const struct csv_book *book, struct snapshot *snapshot)
{
    for (enum gap_id id = GAP_NONE + 1; id < GAP_COUNT; id++)
        if (book->gaps & gap_bit(id))
            gap_warn(snapshot, id);
    for (const struct csv_page *page = book->pages; page < book->pages + book->page_count; page++) {
        const struct csv_table *table = page->table;
        const char *name = csv_file_name_of(table->file.name).base;
        for (size_t i = 0; i < table->warning_count && i < CSV_MAX_WARNINGS; i++)
            snapshot_warn(snapshot, "%s", table->warnings[i].text);
        if (table->warning_count > CSV_MAX_WARNINGS) {
            const size_t more = table->warning_count - CSV_MAX_WARNINGS;
            snapshot_warn(snapshot, "There %s %zu more %s about %s", more == 1 ? "is" : "are", more,
                          more == 1 ? "warning" : "warnings", name);
        }
        const size_t end = end_of(page), written = end + table->last_blanks;
        if (table->cut_off || end > book->end_moment || written < book->end_moment)
            gap_note(snapshot, GAP_CUT_OFF);
        if (end > book->end_moment)
            snapshot_warn(snapshot, "Rows after the first %zu are left out of %s; open that file to see all %zu",
                          book->end_moment, name, end);
        else if (written < book->end_moment)
            snapshot_warn(snapshot, "There are no figures after row %zu of %zu in %s", end, book->end_moment, name);
    }
}
