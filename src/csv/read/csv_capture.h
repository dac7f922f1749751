/* The files of one CSV capture, lined up row by row. It does not change once it is bound. One thread at a time. */
#ifndef CSV_READ_CSV_CAPTURE_H
#define CSV_READ_CSV_CAPTURE_H

#include "csv/read/row_index.h"

struct csv_page {
    struct csv_table *table;
    uint32_t *nodes;    /* of its series */
    size_t first_value; /* its place among all the series' figures */
    bool keeps_blanks;  /* a row of bare separators is a moment at which its group had no figures */
    bool is_filled_in;  /* a short row shows every column, unless nearly all of the file would be made up so */
};

struct csv_book {
    struct csv_page pages[GROUP_COUNT]; /* the first is the file that was named */
    size_t page_count;
    int64_t interval; /* as in struct source_options */

    /* From csv_book_bind. */
    struct csv_outline outline;
    size_t value_count;
    size_t first_moment, end_moment;
    const struct csv_page *timed; /* the page whose times count, or NULL */
    int32_t pid;
    int64_t start;
    bool peaks_sampled;
    uint32_t gaps;
    struct omissions omissions;
};

/* The page of that group's file in the engine's format, or NULL. */
const struct csv_page *csv_book_page(const struct csv_book *book, enum group_id group);

/* Every page must have a table with rows. It can be bound again with another page. */
bool csv_book_bind(struct csv_book *book, struct error *error);
void csv_book_free(struct csv_book *book);

static inline size_t csv_page_moment(const struct csv_page *page, size_t record)
{
    const struct csv_record *at = &page->table->records[record];
    return at->number + (page->keeps_blanks ? at->blanks : 0);
}

int64_t csv_book_time(const struct csv_book *book, size_t moment);

/* Says what was not seen, was skipped or does not line up. */
void csv_book_warn(const struct csv_book *book, struct snapshot *snapshot);

#endif
