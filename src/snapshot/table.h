/* Typed tables, which carry every value that is not a row of memory. A producer fills one and knows nothing of
 * screens or files, and each output shows any table. One thread at a time.
 *
 *     enum { MEAN, MAX };
 *     static const struct table_column columns[] = {[MEAN] = {"mean", "AVG", TABLE_TIME, .importance = 1},
 *                                                   [MAX] = {"max", "MAX", TABLE_TIME, .importance = 2}};
 *     struct table *table = TABLE_ADD(&snapshot->tables, .name = "unit", .title = "Unit", TABLE_COLUMNS(columns),
 *                                     .window = {.length = SECOND, .rate = 60, .scope = "process"});
 *     struct table_row *frame = TABLE_ADD_ROW(table, .name = "Frame");
 *     table_set(frame, MAX, longest);
 *
 * Every text and array is copied, and texts must be safe (base/text.h). A text that is left out reads "". Pointers to
 * tables and rows hold until the tables are reset. Only llmtop may add to tables, since nothing here handles a lack
 * of memory. libllm only resets and frees the empty tables of its snapshots.
 *
 * A `name` is for machines: files, budgets and scripts rest on it, so it never changes. A title or label is for people.
 */
#ifndef SNAPSHOT_TABLE_H
#define SNAPSHOT_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Recordings hold the values of these enums, so add only at their ends. */

enum table_type {
    TABLE_COUNT,     /* whole, unless it is a mean */
    TABLE_TIME,      /* a length, in nanoseconds */
    TABLE_BYTES,     /* signed */
    TABLE_RATIO,     /* 1 is 100% */
    TABLE_RATE,      /* events in a second */
    TABLE_BYTE_RATE, /* bytes in a second */
    TABLE_NUMBER,    /* any other real number */
    TABLE_MOMENT,    /* nanoseconds since the epoch */
    TABLE_TEXT,
    TABLE_BY_ROW, /* for a column whose rows each have a type of their own */
    TABLE_TYPE_COUNT,
};

enum table_state {
    TABLE_BLANK,       /* the row has no such value; files leave it out */
    TABLE_UNAVAILABLE, /* the value was not measured: n/a, an empty cell, null */
    TABLE_EXACT,
    TABLE_ESTIMATE,
    TABLE_STATE_COUNT,
};

enum table_severity { TABLE_PLAIN, TABLE_STRONG, TABLE_FAINT, TABLE_WARNING, TABLE_BAD, TABLE_SEVERITY_COUNT };

enum table_order {
    TABLE_AS_ADDED,      /* until the user sorts; stats.MaxPerGroup keeps the first rows of each level */
    TABLE_LARGEST_FIRST, /* the same, by the most important column */
    TABLE_FIXED,         /* a list of metrics or a timeline, which is never sorted or cut short */
    TABLE_ORDER_COUNT,
};

/* A row deeper than TABLE_MAX_DEPTH becomes its parent's sibling. */
enum { TABLE_MAX_COLUMNS = 24, TABLE_MAX_DEPTH = 300 };

struct table_column {
    const char *name;  /* in lower case, with no unit: "inclusive_max" */
    const char *title; /* short, in capitals, with no unit: "INC MAX" */
    enum table_type type;
    int importance; /* a narrow window drops the lowest first, and of equals the rightmost */
    bool sums;      /* over siblings, so that "(N more)" can give it */
};

/* What values were measured over. In a row, whatever is left out is the table's. */
struct table_window {
    int64_t length;    /* the real time that they cover, in nanoseconds; 0 for a reading at one instant */
    double rate;       /* samples in a second of it; 0 if every event counts, or for one reading */
    const char *scope; /* such as "process", "thread" or "world" */
};

struct table_cell {
    enum table_state state;
    enum table_type type; /* never TABLE_BY_ROW */
    union {
        double value; /* finite */
        const char *text;
    };
};

struct table_row {
    const char *name;               /* a name that a sibling already has gets " (2)", and so on */
    const char *label;              /* the name, if it is left out */
    const struct table_row *parent; /* of the same table; NULL at the top */
    const char *note;               /* a few words beside the values, such as why they are unavailable */
    const char *link;               /* the argument of the view that tells more, such as an asset for `why` */
    enum table_type type;           /* of its cells in columns of TABLE_BY_ROW */
    enum table_severity severity;
    bool folded; /* its children are hidden at first */
    struct table_window window;

    /* Filled in when it is added. */
    const char *path; /* the names from the top down, with slashes; unique in the table */
    uint32_t index, depth, namesakes;
    struct table_cell *cells; /* one for each column, blank at first */
    struct table *table;
};

/* Values for a graph, oldest first, such as the times of the latest frames. */
struct table_series {
    const char *title;
    enum table_type type;
    const double *values; /* NAN for a gap */
    size_t count;
    uint64_t first;   /* the number of values[0], such as its frame's, so that a recording holds each value once */
    double threshold; /* drawn as a line; 0 for none */
};

struct table {
    const char *name;    /* of its kind, in lower case; the parts of one view share a stem: "unit", "unit_threads" */
    const char *subject; /* which table of that kind: a stat group, a world. With the name, unique among the tables. */
    const char *title, *description;
    const char *row_title; /* above the labels: "THREAD" */
    const struct table_column *columns;
    size_t column_count;
    enum table_order order;
    struct table_window window;

    /* Filled in by the calls below. */
    const char *caption; /* sentences above the table, such as a verdict; a newline parts paragraphs */
    struct table_series series;
    struct table_row **rows; /* as added, so a parent comes before its children */
    size_t row_count;
    struct table_store *store;
};

/* Zeroed, it is empty. Filling it again reuses its memory. */
struct tables {
    struct table **items;
    size_t count, capacity;
};

void tables_reset(struct tables *tables);
void tables_free(struct tables *tables);
void tables_copy(struct tables *to, const struct tables *from);

/* Appends a table with no rows, caption or series. It may have no columns either. */
struct table *tables_add(struct tables *tables, const struct table *head);
#define TABLE_ADD(tables, ...) tables_add(tables, &(const struct table){__VA_ARGS__})
#define TABLE_COLUMNS(array) .columns = (array), .column_count = sizeof(array) / sizeof *(array)

/* Appends the whole of a table that belongs to other tables. */
struct table *tables_add_copy(struct tables *tables, const struct table *from);

struct table_row *table_add_row(struct table *table, const struct table_row *head);
#define TABLE_ADD_ROW(table, ...) table_add_row(table, &(const struct table_row){__VA_ARGS__})

/* UNAVAILABLE, NAN and the infinities all make the cell unavailable, and so does a NULL text. */
void table_set(struct table_row *row, size_t column, double value);
void table_estimate(struct table_row *row, size_t column, double value);
void table_set_text(struct table_row *row, size_t column, const char *text);

/* The same as table_set, without a cast. */
static inline void table_set_int(struct table_row *row, size_t column, int64_t value)
{
    table_set(row, column, (double)value);
}

/* Appends a paragraph to the caption. */
__attribute__((format(printf, 2, 3))) void table_say(struct table *table, const char *format, ...);

/* A text that lasts as long as the table, for a name, a label or a cell. */
__attribute__((format(printf, 2, 3))) const char *table_format(struct table *table, const char *format, ...);

void table_set_series(struct table *table, const struct table_series *series);

/* These give NULL if there is none. */
const struct table *tables_find(const struct tables *tables, const char *name, const char *subject);
const struct table_row *table_find_row(const struct table *table, const char *path);
const struct table_cell *table_find_cell(const struct table *table, const char *path, const char *column);

/* Whether its name is the stem, or the stem with an underscore and more. */
bool table_has_stem(const struct table *table, const char *stem);

/* Roughly the memory that they hold. */
size_t tables_size(const struct tables *tables);

static inline bool table_cell_is_known(const struct table_cell *cell)
{
    return cell->state >= TABLE_EXACT;
}

static inline bool table_cell_is_number(const struct table_cell *cell)
{
    return table_cell_is_known(cell) && cell->type != TABLE_TEXT;
}

#endif
