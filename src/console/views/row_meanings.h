/* What the built-in rows are, in plain words. Any thread. */
#ifndef CONSOLE_VIEWS_ROW_MEANINGS_H
#define CONSOLE_VIEWS_ROW_MEANINGS_H

#include "snapshot/builtin_rows.h"

#include <stdint.h>

/* A phrase that fits 80 columns after "NAME: 999,999,999,999 bytes, ". NULL for BUILTIN_NONE. */
const char *row_meaning(enum group_id group, enum builtin_row id, int64_t bytes);

#endif
