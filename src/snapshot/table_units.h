/* A sheet's figures as files give them, which is the same in every format and locale. Safe on any thread. */
#ifndef SNAPSHOT_TABLE_UNITS_H
#define SNAPSHOT_TABLE_UNITS_H

#include "base/clock.h"
#include "snapshot/table.h"

#include <math.h>

static inline const char *sheet_unit_name(enum sheet_type type)
{
    static const char *const names[SHEET_TYPE_COUNT] = {
        [SHEET_COUNT] = "count",   [SHEET_TIME] = "ms",         [SHEET_BYTES] = "bytes",
        [SHEET_RATIO] = "ratio",   [SHEET_RATE] = "per_second", [SHEET_BYTE_RATE] = "bytes_per_second",
        [SHEET_NUMBER] = "number", [SHEET_MOMENT] = "time",     [SHEET_TEXT] = "text",
        [SHEET_BY_ROW] = "by_row"};
    return names[type];
}

/* No file keeps a fraction of a nanosecond or of a byte. */
static inline double sheet_value_for_file(enum sheet_type type, double value)
{
    return type == SHEET_TIME || type == SHEET_BYTES || type == SHEET_BYTE_RATE ? round(value) : value;
}

/* In the unit that sheet_unit_name gives. */
static inline double sheet_value_in_unit(enum sheet_type type, double value)
{
    const double rounded = sheet_value_for_file(type, value);
    return type == SHEET_TIME ? rounded / (double)MILLISECOND : rounded;
}

/* Whether a cell is a moment that a date can be written for. */
static inline bool sheet_cell_is_date(const struct sheet_cell *cell)
{
    return sheet_cell_is_number(cell) && cell->type == SHEET_MOMENT && fabs(cell->value) < 0x1p63;
}

static inline struct sheet_cell sheet_point(const struct sheet_series *series, size_t index)
{
    const bool known = isfinite(series->values[index]);
    return (struct sheet_cell){known ? SHEET_EXACT : SHEET_UNAVAILABLE, series->type,
                               .value = known ? series->values[index] : 0};
}

#endif
