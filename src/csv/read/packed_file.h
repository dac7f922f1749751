/* One CSV file of a capture, parsed once and kept packed in memory that is smaller than the file. One thread at a
 * time. */
#ifndef CSV_READ_PACKED_FILE_H
#define CSV_READ_PACKED_FILE_H

#include "base/varint.h"
#include "csv/read/file_name.h"
#include "csv/read/row_kinds.h"
#include "recording/format.h"

enum csv_field { CSV_BYTES, CSV_PEAK, CSV_BLOCKS, CSV_FIELD_COUNT };

/* A column of the engine's format, or a group and name of the long one. */
struct csv_series {
    char *name; /* safe text; NULL for a column that holds no values */
    enum group_id group;
    bool derived;                  /* as in struct row */
    int64_t last[CSV_FIELD_COUNT]; /* which the next entry is a change from */
};

/* The values of one snapshot. */
struct csv_record {
    size_t offset, count; /* of its entries in `varints` */
    size_t number;        /* counts the rows that were skipped too, but for those of bare separators */
    size_t blanks;        /* rows of bare separators before it */
    int64_t time;         /* if the file has times */
};

enum csv_time_kind { CSV_NO_TIMES, CSV_ELAPSED, CSV_DATES };
enum { CSV_MAX_WARNINGS = 4 };

struct packed_file {
    struct csv_file file;
    bool is_long;
    enum group_id group; /* of a file in the engine's format */
    int32_t pid;         /* from its name, as is the stamp */
    int64_t stamp;
    int64_t header_line;

    struct csv_series *series;
    size_t series_count, series_capacity;
    struct csv_record *records;
    size_t record_count, record_capacity;
    uint8_t *varints; /* varints: an entry is the bytes' change, or in the long format its series and each field's */
    size_t varints_size, varints_capacity;
    size_t entry_count;
    size_t last_blanks; /* rows of bare separators below the last record */
    enum csv_time_kind times;
    bool ends_in_separator;     /* its header does, as when it was written; a spreadsheet would have dropped that */
    bool lacks_peaks;           /* of a heap tag */
    bool cut_off;               /* in its last row */
    uint32_t gaps;              /* of its capture, by its own lines or the file beside it */
    struct omissions omissions; /* likewise */
    bool from_android;          /* likewise */

    struct text warnings[CSV_MAX_WARNINGS];
    size_t warning_count; /* with those that found no room */
};

/* Finds the header, and from it the format and the group. Takes the descriptor, also on failure. */
struct packed_file *packed_file_open(int fd, const char *path, struct error *error);
/* Whether it is the file of stats that lies beside a capture. Opening refuses that. */
bool csv_is_stats_file(int fd);

void packed_file_close(struct packed_file *packed);

/* Reads the rows, of which there may be none. */
bool packed_file_read(struct packed_file *packed, struct error *error);

static inline struct varint_reader packed_file_entries(const struct packed_file *packed,
                                                       const struct csv_record *record)
{
    return (struct varint_reader){.at = packed->varints + record->offset,
                                  .end = packed->varints + packed->varints_size};
}

/* Applies the next change to a series' field, which begins as zero, and returns the result. */
static inline int64_t csv_take_change(struct varint_reader *entries, int64_t *field)
{
    return *field = recording_sum(*field, varint_get(entries));
}

/* The rest is for the two formats' readers. */
void packed_file_add_series(struct packed_file *packed, enum group_id group, const char *name);
void packed_file_add_record(struct packed_file *packed, struct csv_record record);

/* These add to the last record: a line of the long format, or the engine's whole row, from series 0 on. */
void packed_file_add_entry(struct packed_file *packed, size_t series, const int64_t fields[CSV_FIELD_COUNT]);
void packed_file_add_bytes(struct packed_file *packed, const int64_t *bytes, size_t count);

__attribute__((format(printf, 3, 4))) void packed_file_warn(struct packed_file *packed, int64_t line,
                                                            const char *format, ...);

/* Gives the safe text of a name in that group, or refuses it. */
bool packed_file_name(const struct packed_file *packed, int64_t line, enum group_id group, struct csv_cell cell,
                      char name[CSV_NAME_SIZE], struct error *error);

/* Sets the header's line, the format and the group. `named` tells that the file's name is that of a capture. */
bool csv_find_header(struct packed_file *packed, bool named, struct error *error);

bool csv_is_long_header(const struct csv_row *row);
bool csv_read_long(struct packed_file *packed, struct error *error);
bool csv_read_ue(struct packed_file *packed, struct error *error);

#endif
