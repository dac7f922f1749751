/* Rows for the code that holds a tag's memory. They stand under their tag, library above function, and are sorted,
 * compared and remembered like any other row. One thread at a time. */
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
};

/* Its innermost part. */
static inline const char *code_row_label(const struct code_row *row)
{
    return *row->function ? row->function : *row->module ? row->module : row->tag;
}

/* Adds a row for each function usage to Default, Summary and Platform. For a source's snapshot, use session/overlay.h.
 */
void code_rows_add(struct snapshot *snapshot);

/* Whether the row is a library or a function. */
bool code_row_is_code(const char *name);

/* `function` is NULL for a library. */
void code_row_join(char name[CODE_ROW_NAME_SIZE], const char *tag, const char *module, const char *function);
void code_row_split(const char *name, struct code_row *code_row);

/* The name of the row in that group which holds the usage, or NULL. */
const char *code_row_tag_of(const struct snapshot *snapshot, enum group_id group, const struct function_usage *usage);

/* Adds the usage to a row's sums. The `first` replaces the UNAVAILABLE values of a new row. */
void code_row_add_usage(struct row *row, const struct function_usage *usage, bool first);

#endif
