/* Rows for the code that holds a tag's memory. Grafted into a snapshot under their tag, library above function, they
 * are sorted, compared and remembered like any other row. One thread at a time. */
#ifndef SESSION_CODE_ROWS_H
#define SESSION_CODE_ROWS_H

#include "snapshot/snapshot.h"

/* Stands between tag, library and function in such a row's name. No safe text holds it, so no tag can be mistaken for
 * code, and it must not reach the screen. */
#define CODE_ROW_SEPARATOR "\x1f"

enum { CODE_ROW_PART_SIZE = 1100, CODE_ROW_NAME_SIZE = 3 * CODE_ROW_PART_SIZE };

/* A row's name, taken apart. What the name lacks is "". */
struct code_row {
    char tag[CODE_ROW_PART_SIZE], module[CODE_ROW_PART_SIZE], function[CODE_ROW_PART_SIZE];
    bool stackless;
};

/* Adds the rows of the snapshot's shares to Default, Summary and Platform. Fails only when out of memory. */
bool add_code_rows(struct snapshot *snapshot);

/* Whether the row is a library or a function. */
bool code_row_is_code(const char *name);
bool code_row_is_stackless(const char *name);

/* `function` is NULL for a library. */
void code_row_join(char name[CODE_ROW_NAME_SIZE], const char *tag, const char *module, const char *function);
void code_row_split(const char *name, struct code_row *code_row);

/* The name of the row in that group which holds the share, or NULL. */
const char *code_row_tag_of(const struct snapshot *snapshot, enum group_id group, const struct function_usage *share);

/* Adds a share's figures to a row whose figures are all UNAVAILABLE, if it is the `first`, or else sums of shares. */
void code_row_add_share(struct row *row, const struct function_usage *share, bool first);

#endif
