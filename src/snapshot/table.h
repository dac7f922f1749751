/* Sheets: the tables that carry every figure which is not a row of memory. A producer fills one and knows nothing of
 * screens or files, and each output shows any sheet. One thread at a time.
 *
 *     enum { MEAN, MAX };
 *     static const struct sheet_column columns[] = {[MEAN] = {"mean", "AVG", SHEET_TIME, .importance = 1},
 *                                                   [MAX] = {"max", "MAX", SHEET_TIME, .importance = 2}};
 *     struct sheet *sheet = SHEET_ADD(&snapshot->sheets, .name = "unit", .title = "Unit", SHEET_COLUMNS(columns),
 *                                     .basis = {.window = SECOND, .rate = 60, .scope = "process"});
 *     struct sheet_row *frame = SHEET_ADD_ROW(sheet, .name = "Frame");
 *     sheet_set(frame, MAX, longest);
 *
 * Every text and array is copied, and texts must be safe (base/text.h). A text that is left out reads "". Pointers to
 * sheets and rows hold until the sheets are reset. Out of memory, adding gives NULL, which every call here accepts, so
 * a producer checks once, with sheets_failed.
 *
 * A `name` is for machines: files, budgets and scripts rest on it, so it never changes. A title or label is for people.
 */
#ifndef SNAPSHOT_TABLE_H
#define SNAPSHOT_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Recordings hold the values of these enums, so add only at their ends. */

enum sheet_type {
    SHEET_COUNT,     /* whole, unless it is a mean */
    SHEET_TIME,      /* a length, in nanoseconds */
    SHEET_BYTES,     /* signed */
    SHEET_RATIO,     /* 1 is 100% */
    SHEET_RATE,      /* events in a second */
    SHEET_BYTE_RATE, /* bytes in a second */
    SHEET_NUMBER,    /* any other real number */
    SHEET_MOMENT,    /* nanoseconds since the epoch */
    SHEET_TEXT,
    SHEET_BY_ROW, /* for a column whose rows each have a type of their own */
    SHEET_TYPE_COUNT,
};

enum sheet_state {
    SHEET_BLANK,       /* the row has no such figure; files leave it out */
    SHEET_UNAVAILABLE, /* it has one, which was not measured: n/a, an empty cell, null */
    SHEET_EXACT,
    SHEET_ESTIMATE,
    SHEET_STATE_COUNT,
};

enum sheet_tone { SHEET_PLAIN, SHEET_STRONG, SHEET_FAINT, SHEET_WARNING, SHEET_BAD, SHEET_TONE_COUNT };

enum sheet_order {
    SHEET_AS_ADDED,      /* until the user sorts; stats.MaxPerGroup keeps the first rows of each level */
    SHEET_LARGEST_FIRST, /* the same, by the most important column */
    SHEET_FIXED,         /* a list of metrics or a timeline, which is never sorted or cut short */
    SHEET_ORDER_COUNT,
};

/* A row deeper than SHEET_MAX_DEPTH becomes its parent's sibling. */
enum { SHEET_MAX_COLUMNS = 24, SHEET_MAX_DEPTH = 300 };

struct sheet_column {
    const char *name;  /* in lower case, with no unit: "inclusive_max" */
    const char *title; /* short, in capitals, with no unit: "INC MAX" */
    enum sheet_type type;
    int importance; /* a narrow window drops the lowest first, and of equals the rightmost */
    bool sums;      /* over siblings, so that "(N more)" can give it */
};

/* What figures rest on. In a row, whatever is left out is the sheet's. */
struct sheet_basis {
    int64_t window;    /* the real time that they cover, in nanoseconds; 0 for a reading at one instant */
    double rate;       /* samples in a second of it; 0 if every event counts, or for one reading */
    const char *scope; /* such as "process", "thread" or "world" */
};

struct sheet_cell {
    enum sheet_state state;
    enum sheet_type type; /* never SHEET_BY_ROW */
    union {
        double value; /* finite */
        const char *text;
    };
};

struct sheet_row {
    const char *name;               /* one that a sibling has already gets " (2)", and so on */
    const char *label;              /* the name, if it is left out */
    const struct sheet_row *parent; /* of the same sheet; NULL at the top */
    const char *note;               /* a few words beside the figures, such as why they are unavailable */
    const char *link;               /* the argument of the view that tells more, such as an asset for `why` */
    enum sheet_type type;           /* of its cells in columns of SHEET_BY_ROW */
    enum sheet_tone tone;
    bool folded; /* its children are hidden at first */
    struct sheet_basis basis;

    /* Filled in when it is added. */
    const char *path; /* the names from the top down, with slashes; unique in the sheet */
    uint32_t index, depth, namesakes;
    struct sheet_cell *cells; /* one for each column, blank at first */
    struct sheet *sheet;
};

/* Values for a graph, oldest first, such as the times of the latest frames. */
struct sheet_series {
    const char *title;
    enum sheet_type type;
    const double *values; /* NAN for a gap */
    size_t count;
    uint64_t first;   /* the number of values[0], such as its frame's, so that a recording holds each value once */
    double threshold; /* drawn as a line; 0 for none */
};

struct sheet {
    const char *name;    /* of its kind, in lower case; the parts of one view share a stem: "unit", "unit_threads" */
    const char *subject; /* which one of that kind: a stat group, a world. With the name, unique among the sheets. */
    const char *title, *description;
    const char *row_title; /* above the labels: "THREAD" */
    const struct sheet_column *columns;
    size_t column_count;
    enum sheet_order order;
    struct sheet_basis basis;

    /* Filled in by the calls below. */
    const char *lead; /* sentences above the table, such as a verdict; a newline parts paragraphs */
    struct sheet_series series;
    struct sheet_row **rows; /* as added, so a parent comes before its children */
    size_t row_count;
    struct sheet_store *store;
};

/* A zeroed one is empty, and filling one again reuses its memory. */
struct sheets {
    struct sheet **items;
    size_t count, capacity;
    bool out_of_memory;
};

void sheets_reset(struct sheets *sheets);
void sheets_free(struct sheets *sheets);
bool sheets_copy(struct sheets *to, const struct sheets *from);
bool sheets_failed(const struct sheets *sheets);

/* Appends a sheet with no rows, lead or series. It may have no columns either. */
struct sheet *sheets_add(struct sheets *sheets, const struct sheet *head);
#define SHEET_ADD(sheets, ...) sheets_add(sheets, &(const struct sheet){__VA_ARGS__})
#define SHEET_COLUMNS(array) .columns = (array), .column_count = sizeof(array) / sizeof *(array)

/* Appends the whole of a sheet that belongs to other sheets. */
struct sheet *sheets_add_copy(struct sheets *sheets, const struct sheet *from);

struct sheet_row *sheet_add_row(struct sheet *sheet, const struct sheet_row *head);
#define SHEET_ADD_ROW(sheet, ...) sheet_add_row(sheet, &(const struct sheet_row){__VA_ARGS__})

/* UNAVAILABLE, NAN and the infinities all make the cell unavailable, and so does a NULL text. */
void sheet_set(struct sheet_row *row, size_t column, double value);
void sheet_estimate(struct sheet_row *row, size_t column, double value);
void sheet_set_text(struct sheet_row *row, size_t column, const char *text);

/* The same as sheet_set, without a cast. */
static inline void sheet_set_int(struct sheet_row *row, size_t column, int64_t value)
{
    sheet_set(row, column, (double)value);
}

/* Appends a paragraph to the lead. */
__attribute__((format(printf, 2, 3))) void sheet_say(struct sheet *sheet, const char *format, ...);

/* A text that lasts as long as the sheet, for a name, a label or a cell. */
__attribute__((format(printf, 2, 3))) const char *sheet_format(struct sheet *sheet, const char *format, ...);

void sheet_set_series(struct sheet *sheet, const struct sheet_series *series);

/* These give NULL if there is none. */
const struct sheet *sheets_find(const struct sheets *sheets, const char *name, const char *subject);
const struct sheet_row *sheet_find_row(const struct sheet *sheet, const char *path);
const struct sheet_cell *sheet_find_cell(const struct sheet *sheet, const char *path, const char *column);

/* Whether its name is the stem, or the stem with an underscore and more. */
bool sheet_has_stem(const struct sheet *sheet, const char *stem);

/* Roughly the memory that they hold. */
size_t sheets_size(const struct sheets *sheets);

static inline bool sheet_cell_is_known(const struct sheet_cell *cell)
{
    return cell->state >= SHEET_EXACT;
}

static inline bool sheet_cell_is_number(const struct sheet_cell *cell)
{
    return sheet_cell_is_known(cell) && cell->type != SHEET_TEXT;
}

#endif
