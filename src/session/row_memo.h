/* Caches a number for each row of a group while its rows_version stays the same, so that the rows' names need not be
 * looked up in every snapshot. A zeroed memo is empty. One thread at a time. */
#ifndef SESSION_ROW_MEMO_H
#define SESSION_ROW_MEMO_H

#include "snapshot/snapshot.h"

#define ROW_MEMO_NONE UINT32_MAX

struct row_memo {
    uint64_t rows_version;
    uint32_t *numbers;
    size_t count, capacity;
};

/* The numbers by row, for the caller to fill in. Those of rows that may be new are ROW_MEMO_NONE. */
uint32_t *row_memo_open(struct row_memo *memo, const struct group *group);

/* Leaves it empty and usable. */
void row_memo_free(struct row_memo *memo);

#endif
