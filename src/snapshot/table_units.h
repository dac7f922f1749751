/* A table's values as files give them, the same in every format and locale. Safe on any thread. */
#ifndef SNAPSHOT_TABLE_UNITS_H
#define SNAPSHOT_TABLE_UNITS_H

#include "base/clock.h"
#include "snapshot/table.h"

#include <math.h>

static inline const char *table_unit_name(enum table_type type)
{
    static const char *const names[TABLE_TYPE_COUNT] = {
        [TABLE_COUNT] = "count",   [TABLE_TIME] = "ms",         [TABLE_BYTES] = "bytes",
        [TABLE_RATIO] = "ratio",   [TABLE_RATE] = "per_second", [TABLE_BYTE_RATE] = "bytes_per_second",
        [TABLE_NUMBER] = "number", [TABLE_MOMENT] = "time",     [TABLE_TEXT] = "text",
        [TABLE_BY_ROW] = "by_row"};
    return names[type];
}

/* No file keeps a fraction of a nanosecond or of a byte. */
static inline double table_value_for_file(enum table_type type, double value)
{
    return type == TABLE_TIME || type == TABLE_BYTES || type == TABLE_BYTE_RATE ? round(value) : value;
}

/* In the unit that table_unit_name gives. */
static inline double table_value_in_unit(enum table_type type, double value)
{
    const double rounded = table_value_for_file(type, value);
    return type == TABLE_TIME ? rounded / (double)MILLISECOND : rounded;
}

/* Whether a cell is a time that a date can be written for. */
static inline bool table_cell_is_date(const struct table_cell *cell)
{
    return table_cell_is_number(cell) && cell->type == TABLE_MOMENT && fabs(cell->value) < 0x1p63;
}

static inline struct table_cell table_point(const struct table_series *series, size_t index)
{
    const bool known = isfinite(series->values[index]);
    return (struct table_cell){known ? TABLE_EXACT : TABLE_UNAVAILABLE, series->type,
                               .value = known ? series->values[index] : 0};
}

#endif
