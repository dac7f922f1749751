/* One file in Unreal Engine's layout, whose header grows while rows are added. The rules of ue_csv.h hold here too.
 * A function that returns int gives 0 or an errno value, and after a failure the file is as valid as before. */
#ifndef CSV_WRITE_UE_FILE_H
#define CSV_WRITE_UE_FILE_H

#include "base/buffer.h"
#include "base/name_map.h"
#include "csv/write/csv_common.h"

/* Zero it, then set `folder` and `path`. */
struct ue_file {
    const char *folder;
    char path[PATH_MAX];
    struct name_map columns; /* the caller adds to them, and then calls ue_file_fit_header */

    /* What is on disk. */
    bool exists;
    bool uneven; /* the header is padded, or early rows are short */
    size_t column_count;
    int64_t row_count, size;
    size_t header_size, header_room; /* without and with its padding */

    struct buffer out, in;
    char temporary[PATH_MAX + sizeof ".tmp"];
};

/* Puts every column in the header. A file that does not exist yet starts with `rows_missed` rows of empty cells, and
 * gives EEXIST if its name is taken. */
int ue_file_fit_header(struct ue_file *file, int64_t rows_missed);

/* Takes the bytes for each column. */
int ue_file_add_row(struct ue_file *file, const int64_t *bytes);

int ue_file_add_empty_rows(struct ue_file *file, int64_t count);

/* Takes back what was added since the file had that size and that many rows. */
void ue_file_drop_rows(struct ue_file *file, int64_t size, int64_t row_count);

/* Takes the padding out of the header, and makes every row as long as it. */
int ue_file_even_out(struct ue_file *file);

void ue_file_free(struct ue_file *file);

#endif
